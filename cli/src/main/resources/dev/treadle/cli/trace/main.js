const NO_SELECTION = { goroutine: -1, step: -1, region: undefined };

/**
 * Holds what is on show, and is the only one to change it. Its `state` has the `tab`; the search's `query` or else a `group`;
 * the `regionName` whose regions are listed; and the selected `goroutine`, with the `step` of its picked bar or a `region`.
 */
class App {
  constructor(model) {
    this.model = model;
    this.describe();
    this.address = new Address(model, this);
    this.timeline = new Timeline(model, this);
    this.charts = new Charts(model, this.timeline);
    this.tables = new Tables(model, this);
    this.replay = new Replay(model, this);
    const tabs = [...document.querySelectorAll('[role=tab]')];
    this.tabs = tabs.map(tab => tab.dataset.panel);
    for (const tab of tabs) tab.onclick = () => this.open(tab.dataset.panel);
    $('search').oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.search($('search').value.trim()), 150);
    };
    theme.onChange = () => {
      this.timeline.redraw();
      this.charts.update();
      this.tables.details.fitHistogram();
    };
    showLegend(model, this);
    bindKeys(this);
    this.address.restore();
    this.timeline.draw();
    this.charts.update();
  }

  describe() {
    const model = this.model, { machines, steals, preemptions, suspensions, handOffs, detaches } = model.counts;
    document.title = model.title + ' – Treadle trace';
    $('title').textContent = model.title;
    $('title').title = `Process ${model.pid}, recorded at ${model.recorded}`;
    const facts = [duration(model.to - model.from), some(model.events, 'event'), some(model.goroutineId.length, 'goroutine'),
      some(model.processorId.length, 'P'), some(machines, 'M'), some(steals, 'steal'),
      some(preemptions, 'preemption'), some(handOffs, 'hand-off'), `${count(detaches)} detached`,
      ...suspensions ? [`${count(suspensions)} suspended`] : []];
    $('facts').replaceChildren(...facts.flatMap((fact, i) => [i ? ' · ' : '', element('span', {}, fact)]));
    $('warnings').append(...[...model.warnings, ...model.violations].map(warning => element('li', {}, warning)));
  }

  /** Changes the state, then lets `move` change the range, and makes both one entry of the history. */
  go(changes, move, run) {
    this.address.flush();
    this.render({ ...this.state, ...changes });
    move?.();
    this.address.write(run);
  }

  render(state) {
    const { model, timeline } = this, { tab, query, group, goroutine, step, region } = state, before = this.state;
    this.state = state;
    if (query !== before?.query || group !== before?.group) {
      const found = this.find(query);
      this.members = found?.goroutines ?? model.groups.get(group);
      $('found').textContent = found ?? '';
      if ($('search').value.trim() !== query) $('search').value = query;
      timeline.highlight(this.members && new Set(this.members), found?.lanes ?? []);
    }
    timeline.follow(goroutine, step, region);
    const selection = goroutine >= 0 ? model.id(goroutine) : region ? 'the region' : group >= 0 ? 'the group' : '';
    $('selection').hidden = !selection;
    $('selection').replaceChildren(element('button', { onclick: () => this.clear() }, `Clear ${selection} ×`));
    if (tab !== before?.tab) this.switchTo(tab);
    if (tab === 'goroutines') this.tables.showGoroutines(state, this.members);
    if (tab === 'regions') this.tables.showRegions(state);
  }

  switchTo(panel) {
    for (const tab of document.querySelectorAll('[role=tab]')) {
      tab.ariaSelected = tab.dataset.panel === panel;
      $(tab.dataset.panel).hidden = tab.dataset.panel !== panel;
    }
    this.replay.play(false);
    this.timeline.mark(undefined);
  }

  find(query) {
    if (query !== this.lastSearch?.query) this.lastSearch = { query, found: query ? new Search(this.model, this.timeline.lanes, query) : undefined };
    return this.lastSearch.found;
  }

  /** The timeline's range or its mark has changed. */
  moved() {
    this.charts.updateSoon();
    this.address.moved();
  }

  open(tab) {
    this.go({ tab }, () => {
      if (tab === 'charts') this.charts.update();
      if (tab !== 'replay') return;
      const { from, to } = this.timeline, time = this.model.time[this.replay.position];
      this.replay.seek(time >= from && time <= to ? this.replay.position : this.model.stepAt(from));
    });
  }

  showWhole() {
    this.go({}, () => this.timeline.show(0, Infinity));
  }

  /** Returns the tab in which to show a selection. The replay stays open, to step through what is selected. */
  tabFor(preferred) {
    return this.state.tab === 'replay' ? 'replay' : preferred;
  }

  /** Selects, lets `move` bring the selection into the timeline's range, and scrolls the lanes and the page to it. */
  pick(selection, move, run) {
    this.go({ ...NO_SELECTION, ...selection }, () => {
      move();
      this.timeline.scrollToFollowed();
      $('timeline-section').scrollIntoView({ block: 'nearest' });
    }, run);
  }

  select(goroutine) {
    this.pick({ goroutine, tab: this.tabFor('goroutines') }, () => this.timeline.revealFollowed());
  }

  /** With `stay`, it is in view already. */
  selectSpan(step, { stay } = {}) {
    const model = this.model;
    this.pick({ goroutine: model.goroutine[step], step, tab: this.tabFor('goroutines') }, () => {
      const { from, to } = this.timeline;
      this.replay.seek(step);
      if (stay) this.timeline.show(from, to);
      else this.timeline.reveal(model.time[step], model.end(step));
    });
  }

  /** Selects the bar that a goroutine had at a moment, and keeps the zoom. */
  selectAt(goroutine, time) {
    const model = this.model, spans = model.spans(goroutine), step = spans[firstWhere(spans.length, i => model.end(spans[i]) >= time)] ?? -1;
    this.pick({ goroutine, step, tab: this.tabFor('goroutines') }, () => step < 0 ? this.timeline.revealFollowed() : this.timeline.include(time));
  }

  /** Moves on to the selected goroutine's next bar, or with -1 to its previous one. */
  selectNeighbor(direction) {
    const { model, timeline } = this, { goroutine, step } = this.state, spans = goroutine < 0 ? [] : model.spans(goroutine);
    const neighbor = spans[step < 0 ? firstWhere(spans.length, i => model.end(spans[i]) > timeline.from) : spans.indexOf(step) + direction];
    if (neighbor === undefined) return;
    this.pick({ goroutine, step: neighbor, tab: this.tabFor('goroutines') }, () => {
      this.replay.seek(neighbor);
      if (model.end(neighbor) <= timeline.from || model.time[neighbor] >= timeline.to) timeline.include(model.time[neighbor]);
    }, 'neighbor');
  }

  selectRegion(region, { stay } = {}) {
    const { from, to } = this.model;
    this.pick({ goroutine: region.goroutine, region, regionName: region.name, tab: this.tabFor('regions') }, () => {
      if (!stay) this.timeline.reveal(Math.max(region.start, from), Math.min(region.end, to));
    });
  }

  selectRegionName(regionName) {
    this.go({ ...this.state.region && NO_SELECTION, regionName });
  }

  /** With -1, goes back to all goroutines. */
  selectGroup(group) {
    this.go({ ...NO_SELECTION, group, query: '', tab: 'goroutines' });
  }

  /** Clears the selection, or if there is none, the search or the group. */
  clear() {
    const { goroutine, region } = this.state;
    if (goroutine >= 0 || region) return this.go(NO_SELECTION);
    $('search').value = '';
    this.go({ query: '', group: -1 });
  }

  search(query) {
    if (query === this.state.query) return;
    const { goroutines = [], regions = [], lanes = [] } = this.find(query) ?? {}, changes = { ...NO_SELECTION, query, group: -1 };
    if (regions.length > 0) changes.regionName = regions[0].name;
    if (goroutines.length === 1) changes.goroutine = goroutines[0];
    if (goroutines.length > 0 && this.state.tab !== 'regions') changes.tab = this.tabFor('goroutines');
    else if (regions.length > 0) changes.tab = this.tabFor('regions');
    else if (goroutines.length > 0) changes.tab = 'goroutines';
    this.go(changes, () => {
      if (goroutines.length === 1) this.timeline.revealFollowed();
      if (lanes.length > 0) this.timeline.scrollTo(lanes[0]);
      else this.timeline.scrollToFollowed();
    }, 'search');
  }
}

var app;
Model.load().then(model => {
  app = new App(model);
  document.body.dataset.ready = 'true';
}).catch(error => {
  $('facts').textContent = 'This browser cannot show the trace: ' + error;
  throw error;
});
