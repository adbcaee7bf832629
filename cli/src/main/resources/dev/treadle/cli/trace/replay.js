const MOST_CHIPS = 24, PLAY_MILLIS = 700;

/** Steps through the events on a diagram of one scheduler. */
class Replay {
  constructor(model, app) {
    Object.assign(this, { model, app, position: 0 });
    // The steps at the very end only close the spans.
    this.last = Math.max(model.action.findLastIndex(action => action !== model.ACTION.FORGET), 0);
    this.rewind();
    $('position').max = this.last;
    $('position').oninput = event => this.seek(Number(event.target.value));
    $('back').onclick = () => this.seek(this.position - 1);
    $('forward').onclick = () => this.seek(this.position + 1);
    $('play').onclick = () => this.play(!this.timer);
  }

  rewind() {
    this.applied = 0;
    this.latest = new Int32Array(this.model.goroutineId.length).fill(-1);
    this.holders = this.model.processorId.map(() => -1);
    this.passing = this.model.processorId.map(() => false);
    this.machines = new Map();
  }

  play(on) {
    clearInterval(this.timer);
    this.timer = on && setInterval(() => this.position < this.last ? this.seek(this.position + 1) : this.play(false), PLAY_MILLIS);
    $('play').textContent = on ? 'Pause' : 'Play';
  }

  seek(position) {
    this.position = clamp(position, 0, this.last);
    if ($('replay').hidden || this.model.length === 0) return;
    if (this.position < this.applied - 1) this.rewind();
    while (this.applied <= this.position) this.apply(this.applied++);
    const time = this.model.time[this.position];
    $('position').value = this.position;
    $('moment').textContent = `event ${count(this.position + 1)} of ${count(this.last + 1)}, at ${instant(time, 1)}`;
    $('story').textContent = this.tell(this.position);
    this.draw(this.position);
    this.app.timeline.mark(time);
  }

  apply(step) {
    const { ACTION, action, processor, thread, state, goroutine, other } = this.model, p = processor[step];
    if (state[step] >= 0) this.latest[goroutine[step]] = step;
    if (state[step] === RUNNING && p >= 0) this.holders[p] = thread[step];
    switch (action[step]) {
      case ACTION.MACHINE_START: return this.machines.set(thread[step], other[step]);
      case ACTION.MACHINE_END: return this.machines.delete(thread[step]);
      case ACTION.GRANT:
      case ACTION.PROCESSOR_START: return this.holders[p] = thread[step];
      case ACTION.FORGET: return state[step] < 0 && this.release(p, false);
      case ACTION.PROCESSOR_IDLE: return this.release(p, false);
      case ACTION.HAND_OFF:
      case ACTION.DETACH:
      case ACTION.SUSPEND:
      case ACTION.PROCESSOR_PASS: return this.release(p, true);
    }
  }

  release(processor, passing) {
    this.holders[processor] = -1;
    this.passing[processor] = passing;
  }

  /** Says what happens in a step, and why. */
  tell(step) {
    const model = this.model, goroutine = model.goroutine[step], before = model.queue[model.previous[step]];
    const G = goroutine < 0 ? 'its goroutine' : model.id(goroutine), M = model.threads[model.thread[step]];
    const P = model.processor[step] < 0 ? '' : model.processorName(model.processor[step]);
    const queue = model.queue[step] < 0 ? '' : model.queueName(model.queue[step]);
    const state = model.stateName(model.state[step]), from = before >= 0 ? ' from ' + model.queueName(before) : '';
    const suspended = model.queue[step] === SUSPENDED, region = model.texts[model.other[step]];
    switch (model.actions[model.action[step]]) {
      case 'FOUND': return `${G} is ${suspended ? 'suspended' : queue ? 'in ' + queue : state} already.`;
      case 'FORGET': return `Events are lost here, so what becomes of ${goroutine < 0 ? P : G} is unknown.`;
      case 'CREATE': return `${model.label(goroutine)} is created by ${model.cause(step)}.`;
      case 'WAKE': return `${G} is woken by ${model.cause(step)}, and goes to ${queue}.`;
      case 'QUEUE': return `${G} ${from ? 'moves' + from : 'goes'} to ${queue}${this.whyMoved(before, model.queue[step])}.`;
      case 'QUEUE_FIRST': return `${G} moves${from} to the front of the global queue, since its P runs long work or cannot go on.`;
      case 'STEAL': return `${P} has no work, so it steals ${G}${from}, ${queue ? 'into its own ring' : 'to run it next'}.`;
      case 'RUN': return `${M} takes ${G}${from}, and runs it on ${P}.`;
      case 'BLOCK': return `${G} is ${state}. It holds no M and no P while it waits.`;
      case 'YIELD': return `${G} yields, and stays runnable.`;
      case 'PREEMPT': return `${G} is preempted, so that others can run.`;
      case 'END': return `${G} ends.`;
      case 'HAND_OFF': return `${M} is in a blocking call with ${G}, so ${P} is handed off to run other work.`;
      case 'DETACH': return `${P} is taken from ${M}, where ${G} has not given way. It computes on without a P, unless it is suspended.`;
      case 'SUSPEND': return `${P} is taken from ${M}, which is suspended in ${G}, so that others can run.`;
      case 'GRANT': return `${M} is granted ${P}, and ${G} ${before === SUSPENDED ? 'is resumed' : 'goes on'} there.`;
      case 'ABSENCE': return `${G}, which has no P, ${suspended ? 'is now suspended' : model.state[step] === SYSCALL ? 'now waits in a call' : 'now computes'}.`;
      case 'PROCESSOR_START': return `${M} takes ${P}, ${goroutine < 0 ? 'and looks for work' : 'to go on with ' + G}.`;
      case 'PROCESSOR_IDLE': return `${P} has nothing to run, and goes idle.`;
      case 'PROCESSOR_PASS': return `${M} passes ${P} on, for a goroutine that has an M already: a suspended, detached or locked one.`;
      case 'MACHINE_START': return `Thread ${M} is there to run goroutines.`;
      case 'MACHINE_END': return `Thread ${M} ends.`;
      case 'RESIZE': return `The number of Ps is ${model.other[step]}.`;
      default: return `${goroutine < 0 ? M : G} ${model.action[step] === model.ACTION.REGION_BEGIN ? 'enters' : 'leaves'} ${region.startsWith(GROUP_REGION) ? '' : 'region '}${region}.`;
    }
  }

  whyMoved(from, to) {
    if (to === HELD) return ', since the last few new goroutines have all turned out long';
    if (to === HELD_FOR_MEMORY) return ', since long work has much of the heap';
    if (to === GROUP) return ', since Ps are short, and scheduling groups split them by weight';
    if (from < 0) return '';
    if (from === GLOBAL) return ', as part of that P’s share';
    if (isRing(from)) return ', since the ring is full';
    return to === GLOBAL ? ', since the slice that it would inherit is over' : ', since it has lost its place as the next to run';
  }

  draw(step) {
    const model = this.model, p = model.processor[step], goroutine = model.goroutine[step];
    this.scheduler = goroutine >= 0 ? model.goroutineScheduler[goroutine] : model.processorScheduler[p] ?? this.scheduler ?? 0;
    const { queued, running, absent, blocked } = this.places();
    const own = [...model.processorId.keys()].filter(i => model.processorScheduler[i] === this.scheduler);
    const cards = own.sort((a, b) => model.processorId[a] - model.processorId[b]).map(i => {
      const holder = this.holders[i], status = holder >= 0 ? 'held by ' + model.threads[holder] : this.passing[i] ? 'on its way to another M' : 'idle';
      return element('div', { className: 'card' + (i === p ? ' active' : '') },
        element('h2', {}, model.processorName(i) + ' ', element('span', {}, status)),
        this.place('running', running.get(i)), this.place('runnext', queued.get(FIRST_LOCAL + 2 * i)), this.place('ring', queued.get(FIRST_LOCAL + 2 * i + 1)));
    });
    const machine = thread => element('span', { className: 'chip machine' }, model.threads[thread]);
    const mounted = at => element('span', {}, machine(model.thread[at]), this.chip(at)), suspended = queued.get(SUSPENDED) ?? [];
    const busy = new Set([...this.holders, ...[...absent, ...suspended].map(at => model.thread[at])]);
    const idle = [...this.machines].filter(([thread, scheduler]) => scheduler === this.scheduler && !busy.has(thread));
    const card = (title, ...places) => element('div', { className: 'card' }, element('h2', {}, title), ...places);
    $('diagram').replaceChildren(element('div', { className: 'processors' }, ...cards), element('div', { className: 'processors' },
      card('Shared by all Ps', this.place('global queue', queued.get(GLOBAL)),
        ...queued.has(GROUP) ? [this.place('scheduling groups', queued.get(GROUP))] : [],
        ...[LONG_WORK, HELD, HELD_FOR_MEMORY].map(queue => this.place(model.delayName(queue), queued.get(queue))), this.place('in transit', queued.get(-1))),
      card('Ms without a P', ...[SYSCALL, DETACHED].map(state => this.place(model.states[state],
        absent.filter(at => model.state[at] === state), mounted)),
        this.place('suspended', suspended, mounted),
        this.place('idle', idle, ([thread]) => machine(thread))),
      card('Blocked', ...[...blocked].map(([state, steps]) => this.place(model.states[state], steps)))));
  }

  /** Sorts the goroutines' latest steps by where they left them, each queue in its order. */
  places() {
    const { state, queue, processor, action, ACTION, goroutineScheduler } = this.model;
    const queued = new Map(), running = new Map(), blocked = new Map(), absent = [];
    for (const step of this.latest.filter((at, g) => state[at] >= RUNNING && goroutineScheduler[g] === this.scheduler).sort()) {
      if (state[step] === RUNNING) listIn(running, processor[step]).push(step);
      else if (state[step] === RUNNABLE) listIn(queued, queue[step]).push(step);
      else if (state[step] >= FIRST_REASON) listIn(blocked, state[step]).push(step);
      else absent.push(step);
    }
    // Runnext holds one. Its last occupant is on its way out, which a later step shows.
    for (const [at, steps] of [...queued]) if (at >= FIRST_LOCAL && !isRing(at)) listIn(queued, -1).push(...steps.splice(0, steps.length - 1));
    queued.get(GLOBAL)?.sort((a, b) => (action[b] === ACTION.QUEUE_FIRST) - (action[a] === ACTION.QUEUE_FIRST));
    return { queued, running, absent, blocked };
  }

  place(name, items = [], render = step => this.chip(step)) {
    const more = items.length > MOST_CHIPS ? `and ${count(items.length - MOST_CHIPS)} more` : '';
    return element('div', { className: 'place' }, element('span', {}, name), element('span', {}, ...items.slice(0, MOST_CHIPS).map(render), more));
  }

  chip(step) {
    const model = this.model, goroutine = model.goroutine[step];
    return element('button', {
      className: 'chip' + (step === this.position ? ' active' : ''), title: model.label(goroutine),
      style: 'background: ' + model.color(goroutine), onclick: () => this.app.timeline.follow(goroutine),
    }, model.id(goroutine));
  }
}
