/** Browsers limit how often a page may change its address, so a zoom is written once it rests. */
const REST_MILLIS = 150;

/**
 * Keeps what is on show in the address's fragment. Each choice is an entry of the history, and so is each run of moves
 * or of typing. Anyone can write an address, so what it says is only ever looked up in the model, or shown as text.
 */
class Address {
  constructor(model, app) {
    Object.assign(this, { model, app });
    addEventListener('popstate', () => this.restore());
  }

  /** Writes it soon. */
  moved() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.write('move'), REST_MILLIS);
  }

  flush() {
    if (this.timer) this.write('move');
  }

  /** Replaces the last entry if that was of the same `run`, and otherwise adds one. */
  write(run) {
    const fragment = this.fragment();
    if (fragment !== this.written) {
      history[run && run === this.run ? 'replaceState' : 'pushState'](null, '', '#' + fragment);
      this.run = run;
    }
    this.settle(fragment);
  }

  settle(fragment) {
    clearTimeout(this.timer);
    Object.assign(this, { timer: 0, written: fragment });
  }

  fragment() {
    const { model, app: { timeline, replay, state } } = this, seconds = nanos => (nanos / 1e9).toFixed(9).replace(/\.?0+$/, '');
    return String(new URLSearchParams(Object.entries({
      tab: state.tab,
      from: timeline.isWhole ? undefined : seconds(timeline.from),
      to: timeline.isWhole ? undefined : seconds(timeline.to),
      search: state.query || undefined,
      group: model.texts[state.group],
      regions: model.texts[state.regionName],
      g: model.goroutineId[state.goroutine],
      bar: state.step < 0 ? undefined : state.step,
      region: state.region && model.regions.indexOf(state.region),
      event: state.tab === 'replay' ? replay.position + 1 : undefined,
    }).filter(([, value]) => value !== undefined)));
  }

  /** Shows what the address says, and leaves out whatever this recording does not have. */
  restore() {
    const { model, app } = this, given = new URLSearchParams(location.hash.slice(1));
    const number = name => given.get(name)?.trim() ? Number(given.get(name)) : NaN, text = name => model.texts.indexOf(given.get(name));
    const region = model.regions[number('region')], goroutine = region?.goroutine ?? model.goroutineId.indexOf(number('g'));
    const query = given.get('search') ?? '', regionName = text('regions');
    $('search').value = query;
    app.render({
      tab: app.tabs.find(tab => tab === given.get('tab')) ?? app.tabs[0],
      query,
      group: !query && model.groups.has(text('group')) ? text('group') : -1,
      regionName: region?.name ?? (model.regions.some(({ name }) => name === regionName) ? regionName : -1),
      goroutine,
      step: goroutine >= 0 && model.spans(goroutine).includes(number('bar')) ? number('bar') : -1,
      region,
    });
    const [from, to] = [number('from') * 1e9, number('to') * 1e9], hasRange = Number.isFinite(from) && Number.isFinite(to) && from < to;
    if (app.state.tab === 'replay') app.replay.seek(Number.isInteger(number('event')) ? number('event') - 1 : hasRange ? model.stepAt(from) : 0);
    app.timeline.show(...hasRange ? [from, to] : [0, Infinity]);
    app.timeline.scrollToFollowed();
    this.run = undefined;
    this.settle(this.fragment());
  }
}
