const LATENCY_LABELS = ['<1 µs', '<10 µs', '<100 µs', '<1 ms', '<10 ms', '<100 ms', '<1 s', '≥1 s'];
const DETAIL_ROWS = 8;

/** All that is known of the selection: some goroutines, one of them, or a region. */
class Details {
  constructor(model, app) {
    Object.assign(this, { model, app, bar: element('div', { id: 'bar', className: 'wide' }) });
    addEventListener('resize', () => this.fitHistogram());
  }

  card(id, title, ...content) {
    return element('div', { id }, element('h2', {}, ...[title].flat()), ...content);
  }

  /** Names who woke or created the goroutine of a step. A goroutine is a link to what it did at that moment. */
  cause(step) {
    const model = this.model, waker = model.other[step];
    return waker < 0 ? model.cause(step) : Object.assign(link(model.cause(step), () => this.app.selectAt(waker, model.time[step])), { title: model.label(waker) });
  }

  spanLink(text, span) {
    return link(text, () => this.app.selectSpan(span));
  }

  showGoroutines(title, goroutines) {
    const model = this.model, histogram = LATENCY_LABELS.map(() => 0), worst = [], chart = element('div');
    const { times, delays } = model.account(goroutines, (span, nanos) => {
      histogram[clamp(Math.floor(Math.log10(nanos)) - 2, 0, histogram.length - 1)]++;
      if (worst.length === WORST_WAITS && nanos <= worst.at(-1).nanos) return;
      worst.splice(firstWhere(worst.length, i => worst[i].nanos < nanos), 0, { span, nanos });
      worst.length = Math.min(worst.length, WORST_WAITS);
    });
    const name = { title: 'goroutine', text: true, value: ({ span }) => model.goroutineId[model.goroutine[span]],
      cell: ({ span }) => this.spanLink(model.label(model.goroutine[span]), span) };
    const length = Table.time('length', wait => wait.nanos), waits = element('div', { id: 'worst', hidden: worst.length === 0 });
    new Table(waits, 'Worst waits for a P', worst, [name, length, Table.moment('from', ({ span }) => model.time[span])], length);
    $('detail').replaceChildren(element('div', {}, this.card('totals', title, this.breakdown(times, delays)), this.lines(goroutines)),
      element('div', {}, this.card('latency', 'Scheduling latency: waits from runnable to running', chart), waits));
    this.drawHistogram(chart, histogram);
  }

  showGoroutine(goroutine) {
    const model = this.model, groups = model.schedulingGroups(goroutine).join(', '), first = model.first[goroutine];
    const creatorId = model.goroutineCreator[goroutine], creator = model.goroutineId.indexOf(creatorId);
    const by = creator < 0 ? 'G' + creatorId : link(model.id(creator), () => this.app.selectAt(creator, model.time[first]));
    this.showGoroutines([model.label(goroutine), ...creatorId ? [', created by ', by] : [], groups && ', in ' + GROUP_REGION + groups], [goroutine]);
    $('lines').after(this.waits('waits', model.spans(goroutine)));
    $('detail').prepend(this.bar);
  }

  /** Says what the tooltip of the picked bar says, with links. */
  showBar(span) {
    const lines = span < 0 ? [] : this.app.timeline.lanes.describe(span, step => this.cause(step));
    this.bar.hidden = span < 0;
    this.bar.replaceChildren(...span < 0 ? [] : [element('b', {}, this.model.id(this.model.goroutine[span]) + ': '), ...lines.flatMap((parts, i) => [i ? ', ' : '', ...parts])]);
  }

  showRegion(region) {
    const model = this.model, { goroutine, start, end } = region, note = model.regionNote(region);
    const owner = goroutine < 0 ? model.threads[region.thread] : link(model.id(goroutine), () => this.app.select(goroutine));
    const spans = goroutine < 0 ? [] : model.spans(goroutine).filter(span => model.end(span) > start && model.time[span] < end);
    $('region-detail').replaceChildren(this.card('region-totals', [model.texts[region.name], ' in ', owner],
      element('p', {}, `${model.regionLength(region)} from ${instant(start)}`), element('p', { className: 'mark', hidden: !note }, note),
      region.platform ? '' : this.breakdown(region.times)), this.waits('region-waits', spans));
  }

  /** `delays` are parts of the runnable time. */
  breakdown(times, delays = []) {
    const model = this.model, total = sum(times);
    const row = (name, color, nanos, className = '') => element('tr', { className }, element('td', { className: 'text' }, swatch(color), name),
      element('td', {}, duration(nanos)), element('td', {}, (100 * nanos / total).toFixed(1) + '%'));
    const parts = DELAYS.filter(queue => delays[queue] > 0).map(queue => row(model.delayName(queue), DELAY_COLORS[queue - SUSPENDED], delays[queue], 'part'));
    const rows = [...times.keys()].filter(state => times[state] > 0).sort((a, b) => times[b] - times[a]).flatMap(state =>
      [row(model.stateName(state), model.stateColor(state), times[state]), ...state === RUNNABLE ? parts : []]);
    return element('table', { className: 'data breakdown' }, ...rows);
  }

  /** Each line leads to the longest wait there. */
  lines(goroutines) {
    const model = this.model, rows = model.lines.any ? model.lines.times(goroutines) : [], place = element('div', { id: 'lines', hidden: rows.length === 0 });
    const line = { title: 'line', text: true, value: row => row.line,
      cell: row => row.line && row.longest >= 0 ? this.spanLink(row.line, row.longest) : row.line || 'line not recorded' };
    const reason = { title: 'blocked in', text: true, value: row => model.states[row.state], cell: row => model.states[row.state] };
    const time = { title: 'time', value: row => row.nanos, cell: row => (row.estimated ? '≈ ' : '') + duration(row.nanos) };
    new Table(place, 'Blocked time by line', rows, [line, reason, Table.number('waits', row => row.count), time], time, DETAIL_ROWS);
    if (rows.some(row => row.estimated)) place.append(element('p', { className: 'hint' }, '≈ marks a time that is estimated from a sample of the waits.'));
    return place;
  }

  /** Lists those of the spans that are blocked, and who ended each. */
  waits(id, spans) {
    const model = this.model, rows = spans.filter(span => model.state[span] >= FIRST_REASON), place = element('div', { id, hidden: rows.length === 0 });
    const title = span => model.states[model.state[span]] + (model.lines.of(span) && ' at ' + model.lines.of(span));
    const woken = span => model.action[model.next[span]] === model.ACTION.WAKE;
    const length = { title: 'length', value: span => model.end(span) - model.time[span], cell: span => this.app.timeline.lanes.length(span) };
    new Table(place, 'Its waits', rows, [{ title: 'blocked in', text: true, value: title, cell: span => this.spanLink(title(span), span) },
      length, Table.moment('from', span => model.time[span]),
      { title: 'woken by', text: true, value: span => woken(span) ? model.cause(model.next[span]) : '', cell: span => woken(span) ? this.cause(model.next[span]) : '–' },
    ], length, DETAIL_ROWS);
    return place;
  }

  drawHistogram(place, histogram) {
    const buckets = [...histogram.keys()];
    this.histogram?.destroy();
    this.histogram = new uPlot({
      width: place.clientWidth, height: 140, cursor: { drag: { x: false }, y: false }, legend: { show: false }, padding: [18, 0, 0, 0],
      scales: { x: { time: false, range: [-0.5, buckets.length - 0.5] }, y: { range: (_, least, most) => [0, Math.max(most, 1)] } },
      axes: [themedAxis({ size: 28, font: '11px system-ui, sans-serif', splits: () => buckets, values: () => LATENCY_LABELS, grid: { show: false } }), { show: false }],
      series: [{}, { fill: STATE_COLORS.runnable, paths: uPlot.paths.bars({ size: [0.8] }), points: { show: false } }],
      hooks: { draw: [plot => {
        Object.assign(plot.ctx, { fillStyle: theme.ink, textAlign: 'center', textBaseline: 'bottom', font: `${12 * devicePixelRatio}px system-ui, sans-serif` });
        histogram.forEach((waits, bucket) => plot.ctx.fillText(count(waits), plot.valToPos(bucket, 'x', true), plot.valToPos(waits, 'y', true) - 2));
      }] },
    }, [buckets, histogram], place);
  }

  /** Also draws it anew, in the theme's colors. */
  fitHistogram() {
    const width = this.histogram?.root.parentElement.clientWidth;
    if (width) this.histogram.setSize({ width, height: this.histogram.height });
  }
}
