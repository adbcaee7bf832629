/** Finds the `goroutines`, `regions` and `lanes` that bear a label as the page shows it, or a part of one, whatever its case. */
class Search {
  constructor(model, lanes, query) {
    // A label that was cut has an ellipsis. Only one is a wildcard, since many would let an address hang the page.
    const wanted = Search.plain(query).replace(/\.\.\.$/, '…'), pattern = wanted.replace(/[^\w\s…]/g, '\\$&').replace(/ ?…/, '.*');
    const [anywhere, whole] = [pattern, `(?<![a-z0-9])${pattern}(?![a-z0-9])`].map(source => new RegExp(source));
    Object.assign(this, { model, wanted, contains: label => anywhere.test(Search.plain(label)), goroutines: [], regions: [], lanes: [] });
    // The page's own words count only whole, or "lock" would find all that were blocked, and "P1" P10 too.
    this.says = label => whole.test(Search.plain(label));
    const withId = id => model.goroutineId.indexOf(Number(id));
    let only = withId(/^g?(\d+)$/.exec(wanted)?.[1]);
    if (only < 0) this.find(lanes);
    // Such as "G7 worker", "G7 syscall" or "checkout in G7".
    if (only < 0 && this.goroutines.length + this.regions.length === 0) only = withId(/\bg(\d+)\b/.exec(wanted)?.[1]);
    if (only >= 0) this.goroutines = [only];
  }

  static plain(text) {
    return text.toLowerCase().replace(/\s+/g, ' ').trim();
  }

  find(lanes) {
    const { model, says } = this, texts = model.texts.map(this.contains), threads = model.threads.map(says), found = this.findByBars(threads);
    const names = model.texts.map((text, i) => texts[i] || says('region ' + text));
    this.regions = model.regions.filter(region => names[region.name] || region.platform && threads[region.thread]
      || regionMarks(region).length > 0 && says([model.texts[region.name], ...regionMarks(region)].join(', ')));
    for (const { goroutine } of this.regions) found[goroutine] = 1;
    this.goroutines = [...found.keys()].filter(g => found[g] || texts[model.goroutineName[g]] || texts[model.goroutineGroup[g]]);
    this.lanes = lanes.all.filter(lane => says(lane.name) || lanes.gaps.includes(lane) && lane.items.some(gap => says(model.gapCause[gap])));
  }

  /** Flags each goroutine that has been in such a state, waited at such a line, had such a waker, or run on such a P or thread. */
  findByBars(threads) {
    const { model, says } = this, found = new Uint8Array(model.goroutineId.length), queues = [], waits = model.states.map(() => new Map());
    const processors = model.processorId.map((_, processor) => says(model.processorName(processor)));
    const states = model.states.map((name, state) => says(model.stateName(state)) || state >= FIRST_REASON && this.contains(name));
    for (const queue of DELAYS) {
      const label = 'runnable, ' + model.delayName(queue);
      queues[queue] = says(label) || this.wanted.startsWith(label + ', '); // A bar lists all its reasons.
    }
    const waitsAt = (state, line) => {
      if (!waits[state].has(line)) waits[state].set(line, this.contains(line) || says(`${model.stateName(state)} at ${line}`));
      return waits[state].get(line);
    };
    // A waker that is a goroutine is found by its own id.
    const wakers = model.causes.map(() => []);
    const wokenBy = step => model.other[step] < 0 && (wakers[model.why[step]][model.thread[step]] ??= says('woken by ' + model.cause(step)));
    for (let i = 0; i < model.length; i++) {
      const state = model.state[i];
      if (state < RUNNING) continue;
      if (states[state] || (state >= FIRST_REASON ? model.lines.of(i) && waitsAt(state, model.lines.of(i))
        : state === RUNNABLE ? queues[model.queue[i]] || model.action[i] === model.ACTION.WAKE && wokenBy(i)
          : threads[model.thread[i]] || state === RUNNING && processors[model.processor[i]])) found[model.goroutine[i]] = 1;
    }
    return found;
  }

  toString() {
    const others = this.regions.filter(region => region.platform).length;
    const parts = [[this.goroutines.length, 'goroutine'], [others, 'region'], [this.lanes.length, 'lane']].filter(([number]) => number > 0);
    return parts.map(([number, noun]) => some(number, noun)).join(', ') || 'nothing found';
  }
}
