const MOST_CHIPS = 24, PLAY_MILLIS = 700;
const JUMPS = {
  'next-steal': (model, step) => model.action[step] === model.ACTION.STEAL,
  'next-preemption': (model, step) => model.isPreemption(step),
  'next-hand-off': (model, step) => model.action[step] === model.ACTION.HAND_OFF,
};
const P_STATUSES = { unknown: 'idle, or not seen yet', idle: 'idle', passing: 'on its way to another M' };

/** What each row of the diagram holds. */
const MEANINGS = {
  'running': 'The goroutine that the P’s M runs now.',
  'runnext': 'One goroutine that this P has just woken or started. It runs next, in what is left of the present time slice.',
  'ring': 'The P’s own queue of up to 256, first in, first out. Other Ps steal from it, and when it is full, half goes to the global queue.',
  'global queue': 'What comes from outside, yields or overflows a ring. A P takes a share when it has no other work, and now and then one even if it has.',
  'scheduling groups': 'The queues of all scheduling groups, shown as one in order of arrival. They are served by weight.',
  'long work': 'Goroutines that computed for long and gave up their Ms, in order of arrival. The policy picks whose turn it is.',
  'held behind long work': 'New goroutines that the policy does not start yet, since long work is ahead of them.',
  'held for memory': 'New goroutines that the policy does not start yet, since long work has much of the heap.',
  'in transit': 'Runnable, and in the hands of a thread that is about to queue or run it.',
  'syscall': 'An M and its goroutine in a blocking call. Their P was handed off, so that other work can run.',
  'detached': 'An M whose goroutine computes without a P, until it is suspended or gets one.',
  'suspended': 'An M that is paused in the middle of its goroutine’s work, until it is granted a P.',
  'idle': 'Ms with nothing to run. One may watch timers and sockets, and one that is locked to a goroutine waits for that.',
  'blocked': 'Goroutines that need no P until something wakes them, in a row for each reason.',
};

/** Steps through the moves on a diagram of one scheduler. `position` is the last step of the move that is shown. */
class Replay {
  constructor(model, app) {
    Object.assign(this, { model, app, position: 0, first: 0, scene: new Scene(model) });
    // The steps at the very end only close the spans.
    this.last = Math.max(model.action.findLastIndex(action => action !== model.ACTION.FORGET), 0);
    $('position').max = this.last;
    $('position').oninput = event => {
      const wanted = Number(event.target.value);
      this.seek(wanted < this.position && wanted >= this.first ? this.first - 1 : wanted);
    };
    $('back').onclick = () => this.seek(this.first - 1);
    $('forward').onclick = () => this.seek(this.position + 1);
    $('play').onclick = () => this.play(!this.timer);
    this.jumps = Object.entries(JUMPS).map(([id, isWanted]) => {
      $(id).onclick = () => this.seek(model.action.findIndex((_, step) => step > this.position && isWanted(model, step)));
      return { button: $(id), last: model.action.findLastIndex((_, step) => isWanted(model, step)) };
    });
    this.offerJumps();
    $('meanings').append(...Object.entries(MEANINGS).map(([name, meaning]) => element('div', {}, element('dt', {}, name), element('dd', {}, meaning))));
  }

  play(on) {
    clearInterval(this.timer);
    this.timer = on && setInterval(() => this.position < this.last ? this.seek(this.position + 1) : this.play(false), PLAY_MILLIS);
    $('play').textContent = on ? 'Pause' : 'Play';
  }

  /** Shows the move that the step is part of. */
  seek(step) {
    const model = this.model;
    this.first = this.position = clamp(step, 0, this.last);
    while (model.joins[this.first]) this.first--;
    while (model.joins[this.position + 1]) this.position++;
    if ($('replay').hidden || model.length === 0) return;
    if (this.first < this.scene.applied) this.scene = new Scene(model);
    this.scene.advanceTo(this.first);
    const story = new Story(this.scene, this.first, this.position), time = model.time[this.position];
    $('story').textContent = story.tell();
    this.scene.advanceTo(this.position + 1);
    this.scheduler = story.scheduler ?? this.scheduler ?? 0;
    $('position').value = this.position;
    $('moment').textContent = `step ${count(this.position + 1)} of ${count(this.last + 1)}, at ${instant(time, 1)}`;
    this.offerJumps();
    this.draw();
    this.app.timeline.mark(time);
  }

  offerJumps() {
    for (const { button, last } of this.jumps) button.disabled = last <= this.position;
  }

  draw() {
    const { model, scene, scheduler } = this, places = scene.places(scheduler), { queued, absent, blocked } = places;
    const own = [...model.processorId.keys()].filter(p => model.processorScheduler[p] === scheduler);
    const cards = own.sort((a, b) => model.processorId[a] - model.processorId[b]).flatMap(p => this.processorCard(p, places));
    const machine = thread => element('span', { className: 'chip machine' }, model.threads[thread]);
    const mounted = at => element('span', { style: 'display: inline-block' }, machine(model.thread[at]), this.chip(at)), suspended = queued.get(SUSPENDED) ?? [];
    const busy = new Set([...scene.processors.map(({ holder }) => holder), ...[...absent, ...suspended].map(at => model.thread[at])]);
    const idle = [...scene.machines].filter(([thread, of]) => of === scheduler && !busy.has(thread));
    const card = (title, ...rows) => element('div', { className: 'card' }, element('h2', {}, title), ...rows);
    $('diagram').replaceChildren(element('div', { className: 'processors' }, ...cards), element('div', { className: 'processors' },
      card('Shared by all Ps', this.place('global queue', queued.get(GLOBAL)),
        ...queued.has(GROUP) ? [this.place('scheduling groups', queued.get(GROUP))] : [],
        ...[LONG_WORK, HELD, HELD_FOR_MEMORY].map(queue => this.place(model.delayName(queue), queued.get(queue))),
        this.place('in transit', queued.get(IN_TRANSIT))),
      card('Ms without a P', ...[SYSCALL, DETACHED].map(state => this.place(model.states[state],
        absent.filter(at => model.state[at] === state), mounted)),
        this.place('suspended', suspended, mounted),
        this.place('idle', idle, ([thread]) => machine(thread))),
      card('Blocked', ...[...blocked].map(([state, steps]) => this.place(model.states[state], steps, undefined, MEANINGS.blocked)))));
  }

  /** Returns none for a P that has been removed and emptied, or is yet to be added. */
  processorCard(p, { queued, running }) {
    const { model, scene } = this, { status, holder } = scene.processors[p], active = p === model.processor[this.position];
    const runnext = queued.get(FIRST_LOCAL + 2 * p), ring = queued.get(FIRST_LOCAL + 2 * p + 1), removed = scene.isRemoved(p);
    if (removed && holder < 0 && !runnext && !ring && !active) return [];
    const doing = holder >= 0 ? 'held by ' + model.threads[holder] : removed ? 'removed' : P_STATUSES[status];
    return element('div', { className: 'card' + (active ? ' active' : '') },
      element('h2', {}, model.processorName(p) + ' ', element('span', {}, doing)),
      this.place('running', running.get(p)), this.place('runnext', runnext), this.place('ring', ring));
  }

  place(name, items = [], render = step => this.chip(step), meaning = MEANINGS[name]) {
    const more = items.length > MOST_CHIPS ? `and ${count(items.length - MOST_CHIPS)} more` : '';
    return element('div', { className: 'place' }, element('span', { title: meaning }, name), element('span', {}, ...items.slice(0, MOST_CHIPS).map(render), more));
  }

  chip(step) {
    const model = this.model, goroutine = model.goroutine[step];
    return element('button', {
      className: 'chip' + (step >= this.first ? ' active' : ''), title: model.label(goroutine),
      style: 'background: ' + model.color(goroutine), onclick: () => this.app.select(goroutine),
    }, model.id(goroutine));
  }
}
