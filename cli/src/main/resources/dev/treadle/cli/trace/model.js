// States, as State.java numbers them. Each from FIRST_REASON on is a reason for blocking.
const UNKNOWN = 0, ENDED = 1, RUNNING = 2, RUNNABLE = 3, SYSCALL = 4, DETACHED = 5, FIRST_REASON = 6;
// Queues: the global one, one for each of the policy's delays, and one for all scheduling groups. From FIRST_LOCAL on, each P has two: its runnext and its ring.
const GLOBAL = 0, SUSPENDED = 1, LONG_WORK = 2, HELD = 3, HELD_FOR_MEMORY = 4, GROUP = 5, FIRST_LOCAL = 6;
// A stay in a scheduling group is a region, whose name begins with this.
const GROUP_REGION = 'scheduling group ';
const DELAYS = [SUSPENDED, LONG_WORK, HELD, HELD_FOR_MEMORY];
const isRing = queue => queue >= FIRST_LOCAL && (queue - FIRST_LOCAL) % 2 === 1;
const WORST_WAITS = 10;

/**
 * The steps that Page.java wrote, as columns. For step i: its `time`, `action` and `thread`; the `processor` that it is
 * about or that the thread holds; its `goroutine`, with that one's new `state` and `queue`; and `other`, which is a
 * waker, a creator, a theft's victim, an M's scheduler, a number of Ps, a region's name or a wait's site. -1 stands for
 * none. `why` is its place in `causes`, and `joins` is 1 if it is part of the same move as the step before it.
 *
 * `regions` are as Region.java describes them, with their `times` by state, and `counts` are the summary's.
 */
class Model {
  static async load() {
    const text = atob($('data').textContent), bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    $('data').remove();
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
    return new Model(await new Response(stream).json());
  }

  constructor(data) {
    const { elapsed, ...rest } = data;
    Object.assign(this, rest);
    this.length = elapsed.length;
    this.time = new Float64Array(this.length);
    for (let i = 0, now = 0; i < this.length; i++) this.time[i] = now += elapsed[i];
    this.ACTION = Object.fromEntries(this.actions.map((name, index) => [name, index]));
    this.linkSteps();
    this.groups = new Map();
    this.goroutineGroup.forEach((group, goroutine) => listIn(this.groups, group).push(goroutine));
    this.groupColor = new Map([...this.groups.keys()].map((group, i) => [group, GROUP_COLORS[i % GROUP_COLORS.length]]));
    this.placeRegions();
    this.lines = new Lines(this);
  }

  /**
   * Chains each goroutine's steps. `previous` is its step before. A step that changes its state begins a span, which
   * ends at step `next`; `first` is its first span.
   */
  linkSteps() {
    const { goroutine, state, length } = this, goroutines = this.goroutineId.length;
    const last = new Int32Array(goroutines).fill(-1), open = new Int32Array(goroutines).fill(-1);
    this.first = new Int32Array(goroutines).fill(-1);
    this.previous = new Int32Array(length).fill(-1);
    this.next = new Int32Array(length).fill(-1);
    for (let i = 0; i < length; i++) {
      if (state[i] < 0) continue;
      const g = goroutine[i], span = open[g];
      this.previous[i] = last[g];
      last[g] = i;
      if (span >= 0 && state[span] === state[i]) continue;
      if (span < 0) this.first[g] = i;
      else this.next[span] = i;
      open[g] = i;
    }
  }

  /** Gives each region its first `step`, and a `depth` at which it overlaps none of its owner's others. */
  placeRegions() {
    const ends = new Map();
    let step = 0;
    for (const region of this.regions) {
      while (step < this.length - 1 && this.time[step] < region.start) step++;
      const own = listIn(ends, region.goroutine >= 0 ? region.goroutine : -1 - region.thread);
      while (own.at(-1) <= region.start) own.pop();
      region.step = step;
      region.depth = own.push(region.end) - 1;
    }
    this.regionsOf = Map.groupBy(this.regions, region => region.goroutine);
  }

  regionLength(region) {
    return (region.headless || region.unfinished ? 'at least ' : '') + duration(region.end - region.start);
  }

  regionNote(region) {
    return region.note ?? '';
  }

  end(span) {
    return this.next[span] < 0 ? this.to : this.time[this.next[span]];
  }

  /** Returns the spans in which the goroutine's state is known. */
  spans(goroutine) {
    const spans = [];
    for (let i = this.first[goroutine]; i >= 0; i = this.next[i]) if (this.state[i] >= RUNNING) spans.push(i);
    return spans;
  }

  /** Returns the parts of a span that were spent in the policy's queues, in order. */
  delaysIn(span) {
    const delays = [];
    if (this.state[span] !== RUNNABLE) return delays;
    for (let step = this.previous[this.next[span]], end = this.end(span); step >= span; end = this.time[step], step = this.previous[step]) {
      if (DELAYS.includes(this.queue[step])) delays.unshift({ queue: this.queue[step], start: this.time[step], end });
    }
    return delays;
  }

  isWait(span) {
    return this.state[span] === RUNNABLE && this.state[this.next[span]] === RUNNING;
  }

  /** A goroutine that has lost its P already may be asked to yield too, which is no second preemption. */
  isPreemption(step) {
    const { ACTION, action, state, previous } = this;
    if (action[step] === ACTION.PREEMPT) return ![RUNNABLE, SYSCALL, DETACHED].includes(state[previous[step]]);
    return action[step] === ACTION.DETACH || action[step] === ACTION.SUSPEND;
  }

  /** Sums the goroutines' nanoseconds by state and by the policy's queue, and calls `onWait` with each wait for a P. */
  account(goroutines, onWait) {
    const account = { times: new Float64Array(this.states.length), delays: new Float64Array(FIRST_LOCAL), longest: 0, count: goroutines.length };
    for (const goroutine of goroutines) {
      for (let i = this.first[goroutine]; i >= 0; i = this.next[i]) {
        if (this.state[i] < RUNNING) continue;
        const nanos = this.end(i) - this.time[i];
        account.times[this.state[i]] += nanos;
        for (const { queue, start, end } of this.delaysIn(i)) account.delays[queue] += end - start;
        if (!this.isWait(i)) continue;
        account.longest = Math.max(account.longest, nanos);
        onWait?.(i, nanos);
      }
    }
    return account;
  }

  /** Fills up each region's `times`, so that it has one for every state. */
  accountRegions() {
    for (const { times } of this.regions) while (times.length < this.states.length) times.push(0);
  }

  stepAt(time) {
    return firstWhere(this.length, i => this.time[i] >= time);
  }

  id(goroutine) {
    return 'G' + this.goroutineId[goroutine];
  }

  label(goroutine) {
    return `${this.id(goroutine)} ${this.texts[this.goroutineName[goroutine]] || this.texts[this.goroutineGroup[goroutine]]}`;
  }

  /** Returns the names of the scheduling groups that it has been in. */
  schedulingGroups(goroutine) {
    const names = (this.regionsOf.get(goroutine) ?? []).map(region => this.texts[region.name]).filter(name => name.startsWith(GROUP_REGION));
    return [...new Set(names)].map(name => name.slice(GROUP_REGION.length));
  }

  color(goroutine) {
    return this.groupColor.get(this.goroutineGroup[goroutine]);
  }

  stateName(state) {
    return (state >= FIRST_REASON ? 'blocked in ' : '') + this.states[state];
  }

  delayName(queue) {
    return this.delays[queue - SUSPENDED];
  }

  /** Names a span's state, with the reason if the policy has kept the goroutine waiting. */
  spanName(span) {
    return [this.stateName(this.state[span]), ...this.delaysIn(span).map(({ queue }) => this.delayName(queue))].join(', ');
  }

  stateColor(state) {
    return state < FIRST_REASON ? STATE_COLORS[this.states[state]] : REASON_COLORS[(state - FIRST_REASON) % REASON_COLORS.length];
  }

  processorName(processor) {
    const scheduler = this.schedulers.length > 1 ? this.schedulers[this.processorScheduler[processor]] + ' ' : '';
    return `${scheduler}P${this.processorId[processor]}`;
  }

  queueName(queue) {
    if (queue === GLOBAL) return 'the global queue';
    if (queue === GROUP) return 'its group’s queue';
    if (queue === SUSPENDED) return 'suspension';
    if (queue < FIRST_LOCAL) return `the queue of ${queue === LONG_WORK ? '' : 'those '}${this.delayName(queue)}`;
    return `${this.processorName((queue - FIRST_LOCAL) >> 1)}’s ${isRing(queue) ? 'ring' : 'runnext'}`;
  }

  /** Returns the recorded cause of a step, or '' if there is none. */
  causeOf(step) {
    return this.causes[this.why[step]];
  }

  /** Names whoever woke or created the goroutine of a step. An M between goroutines acts for something else. */
  cause(step) {
    const cause = this.causeOf(step), thread = 'thread ' + this.threads[this.thread[step]];
    const waker = this.other[step] >= 0 ? this.id(this.other[step]) : '';
    if (cause === 'timer') return 'a timer';
    if (cause === 'socket') return 'the netpoller';
    if (cause === 'interrupt') return 'an interrupt from ' + (waker || thread);
    if (cause === 'early wake') return waker || 'a wake-up that came before it had left its M';
    return waker || thread;
  }
}
