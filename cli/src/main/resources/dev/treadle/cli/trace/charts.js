const BUCKETS = 500;
/** Beyond this many Ps, their queues are summed. */
const MOST_QUEUE_LINES = 8;
// The counters that follow the states up to FIRST_REASON, which stands for all reasons. The queues come last.
const THREADS = FIRST_REASON + 1, WITH_P = THREADS + 1, QUEUES = WITH_P + 1;

/** Counts over the timeline's range. Each point is the mean over its share of the range, so no burst is missed. */
class Charts {
  constructor(model) {
    this.model = model;
    this.perProcessor = model.processorId.length <= MOST_QUEUE_LINES;
    const locals = this.perProcessor ? model.processorId.map((_, p) => model.processorName(p)) : ['all Ps'];
    const state = index => [model.states[index], index, model.stateColor(index)];
    const delay = queue => [model.delayName(queue), QUEUES + queue, DELAY_COLORS[queue - SUSPENDED]];
    this.counters = QUEUES + FIRST_LOCAL + locals.length;
    this.plots = [
      ['Goroutines by state', [...[RUNNING, RUNNABLE, SYSCALL, DETACHED].map(state), ['blocked (right axis)', FIRST_REASON, '#6f8bb0', 'right']]],
      ['Queue lengths', [['global', QUEUES + GLOBAL, '#1d2733'], ...DELAYS.map(delay),
        ...model.queue.includes(GROUP) ? [['scheduling groups', QUEUES + GROUP, '#0f8b8d']] : [],
        ...locals.map((name, i) => [name, QUEUES + FIRST_LOCAL + i, `hsl(${210 + i * 137} 65% 48%)`])]],
      ['Threads', [['all Ms', THREADS, '#1d2733'], ['with a P', WITH_P, model.stateColor(RUNNING)], ...[SYSCALL, DETACHED].map(state), delay(SUSPENDED)]],
    ].map(([title, lines]) => ({ lines, plot: this.plot(title, lines) }));
    addEventListener('resize', () => this.update());
  }

  plot(title, lines) {
    const range = (_, least, most) => [0, Math.max(most * 1.1, 1)];
    const value = (_, mean) => mean === null ? '' : mean.toFixed(1);
    return new uPlot({
      title, width: 800, height: 120, padding: [6, 0, 0, 0],
      cursor: { drag: { x: false }, sync: { key: 'time' } },
      scales: { x: { time: false }, y: { range }, right: { range } },
      axes: [{ size: 8, values: () => [], ticks: { show: false }, grid: { show: false } }, { size: LABELS_WIDTH },
        { scale: 'right', show: lines.some(([, , , scale]) => scale), side: 1, size: 0, gap: -56, ticks: { show: false }, grid: { show: false }, stroke: '#6f8bb0' }],
      series: [{ label: 'at', value: (_, time) => time === null ? '' : instant(time) },
        ...lines.map(([label, , stroke, scale = 'y']) => ({ label, stroke, scale, value, width: 1.5, points: { show: false } }))],
    }, [[], ...lines.map(() => [])], $('charts'));
  }

  /** Waits for a zoom to rest, since this reads every step. */
  show(from, to) {
    Object.assign(this, { from, to });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.update(), 120);
  }

  update() {
    if ($('charts').hidden) return;
    const width = (this.to - this.from) / BUCKETS, means = this.means(width);
    const times = Array.from({ length: BUCKETS }, (_, i) => this.from + (i + 0.5) * width);
    for (const { plot, lines } of this.plots) {
      plot.setSize({ width: $('charts').clientWidth, height: 120 });
      plot.setData([times, ...lines.map(([, counter]) => means[counter])]);
    }
  }

  means(width) {
    const { ACTION, action, time, state, queue, previous, processor, length } = this.model;
    const level = new Float64Array(this.counters), area = new Float64Array(this.counters);
    const means = Array.from(level, () => []), held = new Uint8Array(this.model.processorId.length);
    const queueCounter = at => QUEUES + (at < FIRST_LOCAL ? at : FIRST_LOCAL + (this.perProcessor ? (at - FIRST_LOCAL) >> 1 : 0));
    const releases = this.model.actions.map(name => ['HAND_OFF', 'DETACH', 'SUSPEND', 'PROCESSOR_IDLE', 'PROCESSOR_PASS', 'FORGET'].includes(name));
    let left; // The share of the bucket that follows the step.
    const add = (counter, change) => {
      level[counter] += change;
      area[counter] += change * left;
    };
    const move = (step, change) => {
      add(Math.min(state[step], FIRST_REASON), change);
      if (queue[step] >= 0) add(queueCounter(queue[step]), change);
    };
    for (let bucket = 0, i = 0; bucket < BUCKETS; bucket++) {
      const end = this.from + (bucket + 1) * width;
      area.set(level);
      for (; i < length && time[i] < end; i++) {
        left = Math.min((end - time[i]) / width, 1);
        if (state[i] >= 0) move(i, 1);
        if (previous[i] >= 0) move(previous[i], -1);
        if (action[i] === ACTION.MACHINE_START) add(THREADS, 1);
        else if (action[i] === ACTION.MACHINE_END) add(THREADS, -1);
        if (processor[i] < 0 || (action[i] === ACTION.FORGET && state[i] >= 0)) continue;
        const holds = releases[action[i]] ? 0 : 1;
        add(WITH_P, holds - held[processor[i]]);
        held[processor[i]] = holds;
      }
      area.forEach((mean, counter) => means[counter].push(Math.max(mean, 0)));
    }
    return means;
  }
}
