const MOST_ROWS = 50;
const LATENCY_LABELS = ['<1 µs', '<10 µs', '<100 µs', '<1 ms', '<10 ms', '<100 ms', '<1 s', '≥1 s'];

const blockedTime = times => times.slice(FIRST_REASON).reduce((sum, nanos) => sum + nanos, 0);

/** Where the time went: for each group, goroutine and region. */
class Tables {
  /** `app` selects a goroutine and reveals a stretch of time. */
  constructor(model, app) {
    Object.assign(this, { model, app });
    const time = (title, value) => ({ title, value, text: duration });
    this.count = { title: 'count', value: row => row.count, text: count };
    this.times = [...[RUNNING, RUNNABLE, SYSCALL, DETACHED].map(state => time(model.states[state], row => row.times[state])),
      time('blocked', row => blockedTime(row.times))];
    this.longestWait = time('worst wait', row => row.longest);
    this.longest = time('longest', row => row.longest);
  }

  /** Shows the first rows by one column, and sorts by another on a click. */
  table(place, title, rows, columns, sorted) {
    const first = rows.map(row => [sorted.value(row), row]).sort((a, b) => b[0] - a[0]).slice(0, MOST_ROWS).map(([, row]) => row);
    const heads = columns.map(column => element('th', { ariaSort: column === sorted ? 'descending' : null },
      link(column.title, () => this.table(place, title, rows, columns, column))));
    const body = first.map(row => {
      const line = element('tr', {}, element('td', {}, link(row.name(), () => {
        place.querySelector('.chosen')?.classList.remove('chosen');
        line.classList.add('chosen');
        row.open();
      })), ...columns.map(column => element('td', {}, column.text(column.value(row)))), element('td', {}, this.split(row.times)));
      return line;
    });
    const more = rows.length > first.length ? `: the first ${first.length} of ${count(rows.length)}` : '';
    place.replaceChildren(element('h2', {}, title + more),
      element('table', { className: 'data' }, element('tr', {}, element('th'), ...heads, element('th')), ...body));
  }

  split(times) {
    const total = times.reduce((sum, nanos) => sum + nanos, 0);
    return element('div', { className: 'split' }, ...this.statesIn(times).map(state => element('span', {
      title: `${this.model.stateName(state)} ${duration(times[state])}`,
      style: `width: ${100 * times[state] / total}%; background: ${this.model.stateColor(state)}`,
    })));
  }

  statesIn(times) {
    return [...times.keys()].filter(state => times[state] > 0);
  }

  /** `delays` are parts of the runnable time. */
  breakdown(times, delays = []) {
    const total = times.reduce((sum, nanos) => sum + nanos, 0);
    const row = (name, color, nanos, className = '') => element('tr', { className },
      element('td', {}, element('span', { className: 'swatch', style: 'background: ' + color }), name),
      element('td', {}, duration(nanos)), element('td', {}, (100 * nanos / total).toFixed(1) + '%'));
    const parts = DELAYS.filter(queue => delays[queue] > 0).map(queue => row(this.model.delayName(queue), DELAY_COLORS[queue - SUSPENDED], delays[queue], 'part'));
    const rows = this.statesIn(times).sort((a, b) => times[b] - times[a]).flatMap(state =>
      [row(this.model.stateName(state), this.model.stateColor(state), times[state]), ...state === RUNNABLE ? parts : []]);
    return element('table', { className: 'data breakdown' }, ...rows);
  }

  showGroups() {
    const model = this.model;
    if ($('groups').firstChild) return;
    const rows = [...model.groups].map(([group, members]) => ({
      ...model.account(members), name: () => model.texts[group], open: () => this.showMembers(model.texts[group], members),
    }));
    this.table($('groups'), 'Groups', rows, [this.count, ...this.times, this.longestWait], this.times[0]);
    if (!$('detail').firstChild) this.showDetail('All goroutines', [...model.goroutineId.keys()]);
  }

  showMembers(title, members) {
    const rows = members.map(goroutine => ({
      ...this.model.account([goroutine]), name: () => this.model.label(goroutine), open: () => this.app.select(goroutine),
    }));
    this.table($('members'), 'Goroutines: ' + title, rows, [...this.times, this.longestWait], this.times[0]);
    this.showDetail(title, members);
  }

  showDetail(title, goroutines) {
    const model = this.model, histogram = LATENCY_LABELS.map(() => 0), worst = [];
    const { times, delays } = model.account(goroutines, (span, nanos) => {
      histogram[clamp(Math.floor(Math.log10(nanos)) - 2, 0, histogram.length - 1)]++;
      if (worst.length === WORST_WAITS && nanos <= worst.at(-1).nanos) return;
      worst.splice(firstWhere(worst.length, i => worst[i].nanos < nanos), 0, { span, nanos });
      worst.length = Math.min(worst.length, WORST_WAITS);
    });
    const waits = worst.map(({ span, nanos }) => element('tr', {},
      element('td', {}, link(model.label(model.goroutine[span]), () => this.reveal(model.goroutine[span], span, model.time[span], model.end(span)))),
      element('td', {}, duration(nanos)), element('td', {}, 'from ' + instant(model.time[span]))));
    const chart = element('div'), creator = goroutines.length === 1 && model.goroutineCreator[goroutines[0]];
    const groups = goroutines.length === 1 ? model.schedulingGroups(goroutines[0]).join(', ') : '';
    $('detail').replaceChildren(element('h2', {}, title + (creator ? `, created by G${creator}` : '') + (groups && ', in ' + GROUP_REGION + groups)),
      this.breakdown(times, delays),
      element('h2', {}, 'Scheduling latency: waits from runnable to running'), chart,
      element('h2', {}, 'Worst waits'), element('table', { className: 'data', id: 'worst' }, ...waits));
    this.drawHistogram(chart, histogram);
  }

  drawHistogram(place, histogram) {
    const buckets = [...histogram.keys()];
    this.histogram?.destroy();
    this.histogram = new uPlot({
      width: $('detail').clientWidth || 480, height: 140, cursor: { drag: { x: false }, y: false },
      scales: { x: { time: false, range: [-0.5, buckets.length - 0.5] }, y: { range: (_, least, most) => [0, Math.max(most, 1)] } },
      axes: [{ size: 28, splits: () => buckets, values: () => LATENCY_LABELS, grid: { show: false } }, { size: 64 }],
      series: [{ label: 'latency', value: (_, bucket) => LATENCY_LABELS[bucket] ?? '' },
        { label: 'waits', fill: STATE_COLORS.runnable, paths: uPlot.paths.bars({ size: [0.8] }), points: { show: false } }],
    }, [buckets, histogram], place);
  }

  reveal(goroutine, step, start, end) {
    this.app.timeline.follow(goroutine);
    this.app.replay.seek(step);
    this.app.timeline.reveal(start, end);
  }

  showRegions() {
    const model = this.model;
    if ($('region-names').firstChild) return;
    if (model.regions.length === 0) return $('region-names').append('The program marked no region with Trace.region(name).');
    model.accountRegions();
    const rows = [...Map.groupBy(model.regions, region => region.name)].map(([name, regions]) => ({
      name: () => model.texts[name], open: () => this.showInstances(model.texts[name], regions), count: regions.length,
      longest: regions.reduce((most, region) => Math.max(most, region.end - region.start), 0),
      times: model.states.map((_, state) => regions.reduce((sum, region) => sum + region.times[state], 0)),
    }));
    this.table($('region-names'), 'Regions', rows, [this.count, this.longest, ...this.times], this.longest);
    $('region-names').querySelector('td button').click();
  }

  showInstances(name, regions) {
    const model = this.model, list = element('div'), detail = element('div', { id: 'region-detail' });
    const length = { ...this.longest, title: 'length' };
    const rows = regions.map(({ goroutine, step, start, end, times }) => {
      const title = () => `${goroutine < 0 ? model.threads[model.thread[step]] : model.id(goroutine)} from ${instant(start)}`;
      return { times, longest: end - start, name: title, open: () => {
        detail.replaceChildren(element('h2', {}, `${name} in ${title()}`), this.breakdown(times));
        this.reveal(goroutine, step, start, end);
      } };
    });
    $('region-list').replaceChildren(detail, list);
    this.table(list, 'Slowest of ' + name, rows, [length], length);
  }
}
