const WHY_PREEMPTED = new Map([
  ['short work', ' for short work: a goroutine, a timer or a socket wanted a P'],
  ['long work', ', since it is the turn of other long work or of a held goroutine'],
  ['slice over', ', since its time slice is used up'],
  ['P removed', ', since there are to be fewer Ps'],
]);
const WHY_YIELDED = new Map([
  ['mutex hand-over', ', so that the waiter to which it has handed a mutex can run first'],
  ['group change', ', since it has changed its scheduling group, and must wait for that one’s turn'],
]);
const WHY_IN_FRONT = new Map([
  ['long work', ', so as not to wait behind long work on that P'],
  ['no thread', ', since no M can be started for the P'],
  ['P removed', ', since the P is removed'],
]);
const WHY_PASSED = new Map([
  ['to locked', ', since the goroutine that it has picked is locked to another M'],
  ['from locked', ', since it may run only the goroutine that is locked to it'],
  ['long work', ', since it is the turn of long work that still has its own M'],
]);

/**
 * Says what happens in one move, which is the steps from `first` to `last`, given the scene before it. A reason is one
 * that was recorded, or that the scene shows. If there is neither, it gives none.
 */
class Story {
  constructor(scene, first, last) {
    const model = scene.model, goroutine = model.goroutine[last], p = model.processor[last], previous = model.previous[last];
    Object.assign(this, { scene, model, first, last, goroutine, p, size: last - first + 1, cause: model.causeOf(last) });
    this.scheduler = goroutine >= 0 ? model.goroutineScheduler[goroutine] : model.processorScheduler[p];
    this.was = model.state[previous] ?? UNKNOWN;
    this.from = model.queue[previous] ?? -1;
    this.to = model.queue[last];
    this.G = goroutine < 0 ? 'its goroutine' : model.id(goroutine);
    this.M = model.threads[model.thread[last]];
    this.P = p < 0 ? 'a P' : model.processorName(p);
  }

  tell() {
    const { model, last, G, M, P, from, to, cause } = this, already = cause === 'already';
    switch (model.actions[model.action[last]]) {
      case 'FOUND': return `${G} is ${this.whereFound()} already.`;
      case 'FORGET': return `Events are lost here, so what becomes of ${this.goroutine < 0 ? P : G} is unknown.`;
      case 'CREATE': return `${model.label(this.goroutine)} is created by ${model.cause(last)}.`;
      case 'WAKE': return `${this.wakeUp()}, and goes to ${model.queueName(to)}${this.whyQueued()}.`;
      case 'QUEUE': return `${this.movers()} to ${model.queueName(to)}${this.whyQueued()}.`;
      case 'QUEUE_FIRST': return `${this.movers()} to the front of the global queue${WHY_IN_FRONT.get(cause) ?? ''}.`;
      case 'STEAL': return this.theft();
      case 'RUN': return from < 0 ? `${M} runs ${G} on ${P}.` : `${M} takes ${G} from ${model.queueName(from)}, and runs it on ${P}.`;
      case 'BLOCK': return `${G} leaves ${M}, and is ${this.wait()}. It needs no P while it waits.`;
      case 'YIELD': return this.withoutProcessor() ?? `${G} gives up its turn on ${M}, and stays runnable${WHY_YIELDED.get(cause) ?? ''}.`;
      case 'PREEMPT': return this.withoutProcessor() ?? `${G} is preempted${WHY_PREEMPTED.get(cause) ?? ''}. It leaves ${M}. ${this.rivals()}`;
      case 'END': return `${G} ends.`;
      case 'HAND_OFF': return `${M} is in a blocking call with ${G}, so ${P} is handed off.`;
      case 'DETACH': return `${this.retake()}, and computes on without a P. ${this.rivals()}`;
      case 'SUSPEND': return `${this.retake()}, and is suspended there. ${this.rivals()}`;
      case 'GRANT': return `${M} is granted ${P}, and ${G} ${from === SUSPENDED ? 'is resumed' : 'goes on'} there.`;
      case 'ABSENCE': return `${G}, which has no P, is now ${this.whereFound()}.`;
      case 'PROCESSOR_START': return already ? `${M} holds ${P} already.` : this.start();
      case 'PROCESSOR_IDLE': return already ? `${P} is idle already.` : this.idling();
      case 'PROCESSOR_PASS': return already ? `${P} is on its way to another M already.` : `${M} passes ${P} on${WHY_PASSED.get(cause) ?? ''}.`;
      case 'RESIZE': return `The number of Ps ${already ? 'is' : 'changes to'} ${model.other[last]}.`;
      case 'MACHINE_START': return `Thread ${M} ${already ? 'is there already' : 'starts'}, to run goroutines.`;
      case 'MACHINE_END': return `Thread ${M} ends.`;
      default: return this.region();
    }
  }

  whereFound() {
    const { model, last, to, M, P } = this;
    switch (model.state[last]) {
      case RUNNING: return 'running on ' + P;
      case RUNNABLE: return to === SUSPENDED ? 'suspended on ' + M : to < 0 ? 'runnable' : 'in ' + model.queueName(to);
      case SYSCALL: return 'in a blocking call on ' + M;
      case DETACHED: return 'computing on ' + M;
      default: return this.wait();
    }
  }

  wait() {
    const line = this.model.lines.of(this.last);
    return this.model.stateName(this.model.state[this.last]) + (line && ' at ' + line);
  }

  wakeUp() {
    const { model, last, G } = this;
    if (this.cause !== 'early wake') return `${G} is woken by ${model.cause(last)}`;
    return `${G} was woken ${model.other[last] < 0 ? '' : `by ${model.cause(last)} `}before it had left its M`;
  }

  movers() {
    const { model, from, size, G } = this;
    if (from < 0) return G + ' goes';
    const mixed = model.queue[model.previous[this.first]] !== from;
    const source = mixed ? model.processorName((from - FIRST_LOCAL) >> 1) + '’s runnext and ring' : model.queueName(from);
    return `${size === 1 ? G + ' moves' : count(size) + ' goroutines move'} from ${source}`;
  }

  whyQueued() {
    const { model, from, to, M } = this;
    if (to === HELD) return ', since the policy lets no new goroutine start while long work is ahead of it';
    if (to === HELD_FOR_MEMORY) return ', since long work has much of the heap';
    if (to === GROUP) return ', since the Ps are being split between scheduling groups by weight';
    if (from === GLOBAL && isRing(to)) return ', as that P’s share';
    if (from >= FIRST_LOCAL && to === from + 1 && isRing(to)) return this.whyNotNext();
    if (to !== GLOBAL) return '';
    switch (this.cause) {
      case 'overflow': return isRing(from) ? ', since the ring is full, and gives up its older half' : `, since ${this.P}’s ring was full`;
      case 'slice over': return ', since the time slice that it would have shared is used up';
      case 'outside': return `, since thread ${M} is no M of this scheduler`;
      case 'long work': return `, since ${M} is busy with long work`;
      case 'groups ended': return ', since the Ps are no longer split between scheduling groups';
      default: return '';
    }
  }

  /** The same thread has just done one of the two things that send runnext to the ring. */
  whyNotNext() {
    const { model, scene } = this, before = scene.lastOfThread[model.thread[this.last]];
    if (model.action[before] === model.ACTION.PREEMPT) return ', since a preemption has ended the time slice that it would have shared';
    return model.queue[before] === this.from ? `, since ${model.id(model.goroutine[before])} has taken its place` : '';
  }

  theft() {
    const { model, from, size, p, P, G } = this, { queued } = this.scene.places(this.scheduler);
    const hasWork = queued.has(FIRST_LOCAL + 2 * p) || queued.has(FIRST_LOCAL + 2 * p + 1);
    const source = from < 0 ? model.processorName(model.other[this.last]) : model.queueName(from);
    const steals = `${P} ${hasWork ? '' : 'has no work of its own, so it '}steals ${size === 1 ? G : count(size) + ' goroutines at once'} from ${source}.`;
    if (this.to >= 0) return steals; // The window ends within it.
    if (size === 1) return `${steals} It picks ${G} to run next.`;
    return `${steals} It picks ${G} to run next, and puts ${count(size - 1)} in its own ring. A thief takes the older half of a ring.`;
  }

  withoutProcessor() {
    const { G, M, was } = this;
    if (was === SYSCALL) return `${G} is back from its blocking call and has no P, so it leaves ${M} to wait for one.`;
    return was === DETACHED || this.from === SUSPENDED ? `${G} has lost its P, and now leaves ${M} to wait for one.` : null;
  }

  retake() {
    const { G, M, P, goroutine, cause } = this, who = goroutine < 0 ? 'A goroutine' : G;
    return `${who} is preempted${WHY_PREEMPTED.get(cause) ?? ''}. It loses ${P} but stays on ${M}`;
  }

  rivals() {
    const { queued, absent } = this.scene.places(this.scheduler), others = [...queued.values()].reduce((all, steps) => all + steps.length, 0);
    const detached = absent.filter(step => this.model.state[step] === DETACHED).length;
    // They are not runnable, and yet they want a P.
    if (others === 0 && detached > 0) return `${some(detached, 'other goroutine')} ${detached === 1 ? 'is' : 'are'} computing without a P.`;
    if (others === 0) return 'No other goroutine is seen to be runnable.';
    return others === 1 ? '1 other goroutine is runnable.' : `${count(others)} other goroutines are runnable.`;
  }

  start() {
    const { G, M, P } = this, origin = { idle: ', which was idle', passing: ', which was passed on' }[this.scene.processors[this.p].status] ?? '';
    return `${M} takes ${P}${origin}${this.goroutine < 0 ? '' : `, and ${G} goes on there`}.`;
  }

  idling() {
    const { model, scene, M, P } = this, { queued } = scene.places(this.scheduler);
    const searched = scene.processors[this.p].holder === model.thread[this.last];
    const waiting = [...queued].filter(([queue]) => queue !== IN_TRANSIT), isHeld = ([queue]) => queue === HELD || queue === HELD_FOR_MEMORY;
    const sentences = [searched ? `${M} has ended its search with nothing that it may run, so ${P} goes idle.` : `${P} goes idle.`];
    if (waiting.length > 0) sentences.push(`Still runnable: ${waiting.map(([queue, steps]) => `${count(steps.length)} in ${model.queueName(queue)}`).join(', ')}.`);
    if (waiting.some(isHeld)) sentences.push('Held goroutines start only when the policy lets them.');
    if (!waiting.every(isHeld)) sentences.push('Work may come just after a search, so whoever idles a P looks once more.');
    return sentences.join(' ');
  }

  region() {
    const { model, last } = this, name = model.texts[model.other[last]];
    const verb = model.action[last] === model.ACTION.REGION_BEGIN ? 'enters' : 'leaves';
    return `${this.goroutine < 0 ? 'Thread ' + this.M : this.G} ${verb} ${name.startsWith(GROUP_REGION) ? '' : 'region '}${name}.`;
  }
}
