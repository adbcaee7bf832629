/** The tabs of goroutines and of regions. Each part is built when it is first seen, and again only when its subject changes. */
class Tables {
  constructor(model, app) {
    Object.assign(this, { model, app, details: new Details(model, app), subjects: {} });
    const time = (title, nanos) => ({ ...Table.time(title, nanos), cell: row => row.platform ? '–' : duration(nanos(row)) });
    this.times = [...[RUNNING, RUNNABLE, SYSCALL, DETACHED].map(state => time(model.states[state], row => row.times[state])),
      time('blocked', row => sum(row.times.slice(FIRST_REASON)))];
    this.count = Table.number('count', row => row.count);
    this.maxLatency = Table.time('max latency', row => row.longest);
    this.split = { cell: row => row.platform ? element('span', { className: 'hint' }, 'platform thread') : this.bar(row.times) };
  }

  /** Builds a part, unless it shows that subject already. */
  renew(part, subject, build) {
    if (this.subjects[part] !== subject) build();
    this.subjects[part] = subject;
  }

  bar(times) {
    const total = sum(times);
    return element('div', { className: 'split' }, ...[...times.keys()].filter(state => times[state] > 0).map(state => element('span', {
      title: `${this.model.stateName(state)} ${duration(times[state])}`,
      style: `width: ${100 * times[state] / total}%; background: ${this.model.stateColor(state)}`,
    })));
  }

  nameColumn(title, open) {
    const texts = this.model.texts;
    return { title, text: true, value: row => texts[row.name], cell: row => link(texts[row.name], () => open(row.name)) };
  }

  /** `members` are the goroutines of the search or the group, if there is one. */
  showGoroutines({ query, group, goroutine, step }, members = this.everyone ??= [...this.model.goroutineId.keys()]) {
    const { model, app } = this, subset = query ? `“${query}”` : model.texts[group];
    const path = [['All goroutines', () => app.selectGroup(-1)], subset !== undefined && [subset, () => app.clear()], goroutine >= 0 && [model.label(goroutine)]].filter(Boolean);
    $('path').replaceChildren(...path.flatMap(([text, open], i) => i < path.length - 1 ? [link(text, open), ' › '] : [element('b', {}, text)]));
    this.renew('groups', model, () => {
      const rows = [...model.groups].map(([name, all]) => ({ name, ...model.account(all) }));
      this.groups = new Table($('groups'), 'Groups', rows,
        [this.nameColumn('group', name => app.selectGroup(name)), this.count, ...this.times, this.maxLatency, this.split], this.times[0], DETAIL_ROWS);
    });
    this.renew('members', members, () => {
      const rows = members.map(member => Object.assign(model.account([member]), { member }));
      const name = { title: 'goroutine', text: true, value: row => model.goroutineId[row.member], cell: row => link(model.label(row.member), () => app.select(row.member)) };
      this.members = new Table($('members'), subset === undefined ? 'Goroutines' : 'Goroutines: ' + subset, rows, [name, ...this.times, this.maxLatency, this.split], this.times[0]);
    });
    this.groups.choose(row => row.name === group);
    this.members.choose(row => row.member === goroutine);
    $('detail').classList.toggle('selected', goroutine >= 0);
    this.renew('detail', goroutine >= 0 ? goroutine : members, () =>
      goroutine >= 0 ? this.details.showGoroutine(goroutine) : this.details.showGoroutines(subset ?? 'All goroutines', members));
    this.details.showBar(step);
    this.details.fitHistogram();
  }

  showRegions({ regionName, region }) {
    const model = this.model;
    if (model.regions.length === 0) return $('region-names').replaceChildren('There is no region here. A program marks one with Trace.region(name).');
    this.renew('region names', model, () => this.listRegionNames());
    const { name, regions, slowest } = this.regionNames.rows.find(row => row.name === regionName) ?? this.slowestName;
    this.renew('regions', name, () => this.listRegions(name, regions));
    this.regionNames.choose(row => row.name === name);
    this.regions.choose(row => row === region);
    $('region-detail').classList.toggle('selected', Boolean(region));
    this.renew('region', region ?? slowest, () => this.details.showRegion(region ?? slowest));
  }

  listRegionNames() {
    const model = this.model, length = region => region.end - region.start;
    model.accountRegions();
    const rows = [...Map.groupBy(model.regions, region => region.name)].map(([name, regions]) => ({
      name, regions, count: regions.length, platform: regions.every(region => region.platform),
      slowest: regions.reduce((most, region) => length(region) > length(most) ? region : most),
      times: model.states.map((_, state) => regions.reduce((total, region) => total + region.times[state], 0)),
    }));
    const longest = { title: 'longest', value: row => length(row.slowest), cell: row => model.regionLength(row.slowest) };
    this.regionNames = new Table($('region-names'), 'Regions', rows,
      [this.nameColumn('region', name => this.app.selectRegionName(name)), this.count, longest, ...this.times, this.split], longest, DETAIL_ROWS);
    this.slowestName = this.regionNames.shown[0];
    if (model.regions.some(region => region.platform)) {
      $('region-names').append(element('p', { className: 'hint' }, 'A region on a platform thread has a length, but no time by state: only goroutines’ states are recorded.'));
    }
  }

  listRegions(name, regions) {
    const model = this.model, owner = region => region.goroutine < 0 ? model.threads[region.thread] : model.id(region.goroutine);
    const marks = region => regionMarks(region).length ? [' ', element('span', { className: 'mark', title: model.regionNote(region) }, regionMarks(region).join(', '))] : [];
    const length = { title: 'length', value: region => region.end - region.start, cell: region => model.regionLength(region) };
    this.regions = new Table($('region-list'), 'Regions: ' + model.texts[name], regions, [
      { title: 'in', text: true, value: owner, cell: region => [link(owner(region), () => this.app.selectRegion(region)), ...marks(region)] },
      Table.moment('from', region => region.start), length, ...this.times, this.split], length);
  }
}
