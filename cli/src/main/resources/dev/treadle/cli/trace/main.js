class App {
  constructor(model) {
    this.model = model;
    this.describe();
    this.charts = new Charts(model);
    this.tables = new Tables(model, this);
    this.replay = new Replay(model, this);
    this.timeline = new Timeline(model, (goroutine, step) => this.pick(goroutine, step), (from, to) => this.charts.show(from, to));
    Object.assign(this.charts, { from: this.timeline.from, to: this.timeline.to });
    for (const tab of document.querySelectorAll('[role=tab]')) tab.onclick = () => this.open(tab.dataset.panel);
    $('search').oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.search($('search').value.trim()), 150);
    };
    this.open('charts');
    this.timeline.draw();
  }

  describe() {
    const model = this.model, { ACTION } = model, counts = model.actions.map(() => 0);
    model.action.forEach((action, i) => {
      if (action === ACTION.DETACH && model.queue[model.next[i]] === SUSPENDED) counts[ACTION.SUSPEND]++;
      else counts[action] += action !== ACTION.STEAL || model.queue[i] < 0;
    });
    const some = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
    document.title = model.title + ' – Treadle trace';
    $('title').textContent = model.title;
    $('title').title = `Process ${model.pid}, recorded at ${model.recorded}`;
    $('facts').textContent = [duration(model.to - model.from), some(model.events, 'event'), some(model.goroutineId.length, 'goroutine'),
      some(model.processorId.length, 'P'), some(counts[ACTION.MACHINE_START], 'M'), some(counts[ACTION.STEAL], 'steal'),
      some(counts[ACTION.PREEMPT] + counts[ACTION.SUSPEND], 'preemption'), `${count(counts[ACTION.SUSPEND])} by suspension`,
      some(counts[ACTION.HAND_OFF], 'hand-off'), `${count(counts[ACTION.DETACH])} detached`].join(' · ');
    $('warnings').append(...[...model.warnings, ...model.violations].map(warning => element('li', {}, warning)));
  }

  open(panel) {
    for (const tab of document.querySelectorAll('[role=tab]')) {
      tab.ariaSelected = tab.dataset.panel === panel;
      $(tab.dataset.panel).hidden = tab.dataset.panel !== panel;
    }
    this.replay.play(false);
    if (panel === 'charts') this.charts.update();
    if (panel === 'goroutines') this.tables.showGroups();
    if (panel === 'regions') this.tables.showRegions();
    if (panel === 'replay') {
      const { from, to } = this.timeline, time = this.model.time[this.replay.position];
      this.replay.seek(time >= from && time <= to ? this.replay.position : this.model.stepAt(from));
    }
  }

  /** A click on a bar. */
  pick(goroutine, step) {
    if ($('replay').hidden) this.open('goroutines');
    this.select(goroutine);
    this.replay.seek(step);
  }

  select(goroutine) {
    this.timeline.follow(goroutine);
    this.tables.showDetail(this.model.label(goroutine), [goroutine]);
  }

  /** Finds goroutines by id, or by part of their name, their group or one of their regions. */
  search(query) {
    const model = this.model;
    $('found').textContent = '';
    this.timeline.follow(-1);
    this.timeline.highlight(null);
    if (!query) return;
    const id = Number(/^g?(\d+)$/i.exec(query)?.[1]);
    const matches = model.texts.map(text => text.toLowerCase().includes(query.toLowerCase()));
    let found = [model.goroutineId.indexOf(id)];
    if (found[0] < 0) {
      found = [...model.goroutineId.keys()].filter(g => matches[model.goroutineName[g]] || matches[model.goroutineGroup[g]]
        || model.regionsOf.get(g)?.some(region => matches[region.name]));
    }
    $('found').textContent = count(found.length) + ' found';
    this.timeline.highlight(new Set(found));
    this.open('goroutines');
    this.tables.showMembers(`“${query}”`, found);
    if (found.length === 1) this.select(found[0]);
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
