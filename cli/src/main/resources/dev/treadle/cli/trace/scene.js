/** Among the queues of a scene: the runnable goroutines that are in none. */
const IN_TRANSIT = -1;

/** Where every G, M and P is, once the steps before `applied` have been taken. */
class Scene {
  constructor(model) {
    this.model = model;
    this.applied = 0;
    /** Each goroutine's latest step, and the first step of the move that this was part of. */
    this.latest = new Int32Array(model.goroutineId.length).fill(-1);
    this.moved = new Int32Array(model.goroutineId.length);
    this.lastOfThread = new Int32Array(model.threads.length).fill(-1);
    /** Each P's `status` is unknown, idle, held or passing. */
    this.processors = model.processorId.map(() => ({ status: 'unknown', holder: -1 }));
    this.maxProcs = [];
    /** The scheduler of each M. */
    this.machines = new Map();
  }

  advanceTo(end) {
    while (this.applied < end) this.apply(this.applied++);
  }

  apply(step) {
    const { ACTION, action, processor, thread, state, goroutine, other, joins } = this.model, p = processor[step];
    if (!joins[step]) this.move = step;
    this.lastOfThread[thread[step]] = step;
    if (state[step] >= 0) {
      this.latest[goroutine[step]] = step;
      this.moved[goroutine[step]] = this.move;
    }
    if (state[step] === RUNNING && p >= 0) this.set(p, 'held', thread[step]);
    switch (action[step]) {
      case ACTION.MACHINE_START: return this.machines.set(thread[step], other[step]);
      case ACTION.MACHINE_END: return this.machines.delete(thread[step]);
      case ACTION.RESIZE: return this.maxProcs[this.model.processorScheduler[p]] = other[step];
      case ACTION.GRANT:
      case ACTION.PROCESSOR_START: return this.set(p, 'held', thread[step]);
      case ACTION.FORGET: return state[step] < 0 && this.set(p, 'unknown');
      case ACTION.PROCESSOR_IDLE: return this.set(p, 'idle');
      case ACTION.HAND_OFF:
      case ACTION.DETACH:
      case ACTION.SUSPEND:
      case ACTION.PROCESSOR_PASS: return this.set(p, 'passing');
    }
  }

  set(processor, status, holder = -1) {
    Object.assign(this.processors[processor], { status, holder });
  }

  isRemoved(processor) {
    return this.model.processorId[processor] >= this.maxProcs[this.model.processorScheduler[processor]];
  }

  /**
   * Sorts the latest steps of a scheduler's goroutines by where they left them: `queued` by queue, each in its order,
   * `running` by P, `blocked` by state, and `absent` for those in a call or detached.
   */
  places(scheduler) {
    const { state, queue, processor, action, ACTION, goroutine, goroutineScheduler } = this.model;
    const queued = new Map(), running = new Map(), blocked = new Map(), absent = [];
    for (const step of this.latest.filter((at, g) => state[at] >= RUNNING && goroutineScheduler[g] === scheduler).sort()) {
      if (state[step] === RUNNING) listIn(running, processor[step]).push(step);
      else if (state[step] === RUNNABLE) listIn(queued, queue[step]).push(step);
      else if (state[step] >= FIRST_REASON) listIn(blocked, state[step]).push(step);
      else absent.push(step);
    }
    // Runnext holds one. Its last occupant is on its way out, which a later step shows.
    for (const [at, steps] of [...queued]) {
      if (at >= FIRST_LOCAL && !isRing(at) && steps.length > 1) listIn(queued, IN_TRANSIT).push(...steps.splice(0, steps.length - 1));
    }
    // Each move to the front goes before the earlier ones, and keeps its own order.
    const front = step => action[step] === ACTION.QUEUE_FIRST ? this.moved[goroutine[step]] : -1;
    queued.get(GLOBAL)?.sort((a, b) => front(b) - front(a));
    return { queued, running, absent, blocked };
  }
}
