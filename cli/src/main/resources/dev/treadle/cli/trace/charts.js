const BUCKETS = 400, CHART_HEIGHT = 124;
/** Beyond this many Ps, their queues are summed. */
const MOST_QUEUE_LINES = 8;

/** Returns a uPlot axis in the theme's colors. */
function themedAxis(axis) {
  const lines = { stroke: () => theme.line, width: 1 };
  return { font: '12px system-ui, sans-serif', stroke: () => theme.faint, grid: lines, ticks: { ...lines, size: 4 }, gap: 3, ...axis };
}

/** Returns a uPlot axis for counts, which have no fractions. */
function countAxis(size) {
  const incrs = Array.from({ length: 30 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3));
  return themedAxis({ size, incrs, space: 22, values: (_, counts) => counts.map(count) });
}

/** Counts over the timeline's range. Each point is the peak in its share of the range, so the briefest burst shows in full. */
class Charts {
  constructor(model, timeline) {
    Object.assign(this, { model, timeline, perProcessor: model.processorId.length <= MOST_QUEUE_LINES });
    const { THREADS, WITH_P, QUEUES } = LEVEL;
    const locals = this.perProcessor ? model.processorId.map((_, p) => model.processorName(p)) : ['all Ps'];
    const state = index => [model.states[index], index, model.stateColor(index)];
    const delays = DELAYS.filter(queue => model.queue.includes(queue)).map(queue => [model.delayName(queue), QUEUES + queue, DELAY_COLORS[queue - SUSPENDED]]);
    this.plots = [
      ['Goroutines that wait', [state(RUNNABLE), ['blocked', FIRST_REASON, REASON_COLORS[2]]]],
      ['Goroutines at work', [RUNNING, SYSCALL, DETACHED].map(state)],
      ['Goroutines in each queue', [['global', QUEUES + GLOBAL, NEUTRAL_COLOR], ...delays,
        ...model.queue.includes(GROUP) ? [['scheduling groups', QUEUES + GROUP, '#12a0a3']] : [],
        ...locals.map((name, i) => [name, QUEUES + FIRST_LOCAL + i, `hsl(${210 + i * 137} 65% 55%)`])]],
      ['Threads', [['all Ms', THREADS, NEUTRAL_COLOR], ['with a P', WITH_P, model.stateColor(RUNNING)], ...[SYSCALL, DETACHED].map(state),
        ...delays.filter(([, counter]) => counter === QUEUES + SUSPENDED)]],
    ].map(([title, lines]) => ({ lines, plot: this.plot(title, lines) }));
    addEventListener('resize', () => this.updateSoon());
  }

  plot(title, lines) {
    const timeline = this.timeline, timeTicks = () => ticks(timeline.from, timeline.to - 30 * timeline.nanosPerPixel, TICK_PIXELS * timeline.nanosPerPixel);
    const plot = new uPlot({
      title, width: 800, height: CHART_HEIGHT, padding: [8, 1, 0, 0],
      cursor: { y: false, drag: { setScale: false, dist: 4 }, bind: { dblclick: () => null }, sync: { key: 'time', filters: { pub: type => type === 'mousemove' } } },
      scales: { x: { time: false, range: () => [timeline.from, timeline.to] }, y: { range: (_, least, most) => [0, Math.max(most * 1.1, 1)] } },
      axes: [themedAxis({ size: 24, splits: () => timeTicks().map(tick => tick.time), values: () => timeTicks().map(tick => tick.label) }), countAxis(LABELS_WIDTH + 1)],
      series: [{ label: 'time', value: (_, time) => time === null ? 'whole range' : instant(time, timeline.nanosPerPixel) },
        ...lines.map(([label, counter, stroke]) => ({ label, stroke, width: 1.5, points: { show: false }, paths: uPlot.paths.stepped({ align: 1 }),
          value: (_, peak, series, bucket) => this.figures(counter, bucket) }))],
      hooks: { setSelect: [() => this.zoomToSelection(plot)] },
    }, [[], ...lines.map(() => [])], $('charts'));
    plot.over.onclick = () => {
      const time = plot.posToVal(plot.cursor.left, 'x'), reach = (timeline.to - timeline.from) / 4;
      timeline.show(time - reach, time + reach);
    };
    return plot;
  }

  zoomToSelection(plot) {
    const { left, width } = plot.select;
    if (width === 0) return;
    plot.setSelect({ width: 0 }, false);
    this.timeline.show(plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x'));
  }

  /** Words a counter's figures for one bucket, or without one for the whole range. */
  figures(counter, bucket) {
    if (!this.peaks) return '';
    const [peaks, means] = [this.peaks, this.means].map(all => bucket == null ? all[counter] : [all[counter][Math.min(bucket, BUCKETS - 1)]]);
    return `peak ${count(Math.max(...peaks))}, mean ${(sum(means) / means.length).toFixed(1)}`;
  }

  /** Waits for a zoom to rest, since an update reads every step. */
  updateSoon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.update(), 120);
  }

  update() {
    clearTimeout(this.timer);
    if ($('charts').hidden) return;
    const { from, to } = this.timeline, width = (to - from) / BUCKETS;
    Object.assign(this, levels(this.model, from, to, BUCKETS, this.perProcessor));
    // A last point closes the last step.
    const times = Array.from({ length: BUCKETS + 1 }, (_, i) => from + i * width);
    for (const { plot, lines } of this.plots) {
      plot.setSize({ width: $('charts').clientWidth, height: CHART_HEIGHT });
      plot.setData([times, ...lines.map(([, counter]) => [...this.peaks[counter], this.peaks[counter].at(-1)])]);
      plot.setLegend({ idx: null });
    }
    $('charts-hint').textContent = `Each line is the peak count in each ${duration(Math.max(width, 1))}. Drag across a chart, or click it, to zoom the timeline there.`;
  }
}
