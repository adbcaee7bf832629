// Runs in a page. Reads each of the replay's sentences as claims, and checks those against the diagram before and after
// its move. A sentence or a reason that no rule knows is a failure, and so is a reason other than the recorded one. With
// `exact`, there is one P and nobody races with its M, so the order and the length of queues are checked too. With
// `sliced`, the policy is Go's.
const [exact, sliced] = arguments, model = app.model, failures = [], used = {};

const anyOf = names => `(${[...new Set(names)].sort((a, b) => b.length - a.length).map(name => name.replace(/[^\w\s]/g, '\\$&')).join('|')})`;
const processors = model.processorId.map((_, p) => model.processorName(p));
const queueNames = Array.from({ length: FIRST_LOCAL + 2 * processors.length }, (_, queue) => model.queueName(queue));
const PARTS = { G: '(G\\d+)', N: '([\\d,]+)', M: anyOf(model.threads), P: anyOf(processors), Q: anyOf(queueNames), '*': '(.*?)' };
const compile = rules => Object.entries(rules).map(([form, test]) =>
  ({ form, test, pattern: new RegExp(`^${form.replaceAll('.', '\\.').replace(/<(.)>/g, (_, part) => PARTS[part])}$`) }));
const number = text => Number(text.replaceAll(',', ''));

/** The diagram, by the names that it shows. */
function look(scene) {
  const goroutines = new Map(), queues = new Map(queueNames.map(name => [name, []]));
  model.schedulers.forEach((_, scheduler) => {
    const { queued, running, absent, blocked } = scene.places(scheduler);
    const note = (step, more) => goroutines.set(model.id(model.goroutine[step]), { state: model.stateName(model.state[step]), scheduler, step, ...more });
    const machine = step => model.threads[model.thread[step]];
    for (const [p, steps] of running) for (const step of steps) note(step, { processor: processors[p], machine: machine(step) });
    for (const step of absent) note(step, { machine: machine(step) });
    for (const step of [...blocked.values()].flat()) note(step);
    for (const [queue, steps] of queued) {
      for (const step of steps) {
        // One that runnext has pushed out is drawn in transit, and still comes from there.
        note(step, { queue: queueNames[model.queue[step]], listed: queue >= 0, machine: queue === SUSPENDED ? machine(step) : undefined });
        if (queue >= 0) queues.get(queueNames[queue]).push(model.id(model.goroutine[step]));
      }
    }
  });
  const ps = new Map(processors.map((name, p) => [name, {
    status: scene.processors[p].status, holder: model.threads[scene.processors[p].holder], removed: scene.isRemoved(p), scheduler: model.processorScheduler[p] }]));
  const machines = new Map([...scene.machines].map(([thread, scheduler]) => [model.threads[thread], scheduler]));
  return { of: id => goroutines.get(id) ?? {}, goroutines, queues, ps, machines, maxProcs: [...scene.maxProcs] };
}

// About the move that is being checked: the diagrams, its last step, thread and scheduler, and the goroutines that it changes.
let before, after, step, thread, scheduler, changed;
// The last steps after which any goroutine was not running, and any wanted a P.
let lastOtherAt = -1, lastRivalAt = -1;
const lastSentenceOf = new Map(), regrouped = new Set();
const isBlocked = goroutine => goroutine.state?.startsWith('blocked');
const isRunnable = goroutine => goroutine.state === 'runnable';
const isDetached = goroutine => goroutine.state === 'detached';
const isSuspended = goroutine => goroutine.queue === 'suspension';
const count = (view, test) => [...view.goroutines.values()].filter(goroutine => goroutine.scheduler === scheduler && test(goroutine)).length;
const isOn = (view, machine) => [...view.goroutines.values()].some(goroutine => goroutine.machine === machine);
const runs = (G, M, P) => after.of(G).processor === P && after.of(G).machine === M && after.ps.get(P).holder === M;
const leaves = (G, M) => before.of(G).machine === M && !after.of(G).machine;
const loses = (P, M) => before.ps.get(P).holder === M && after.ps.get(P).status === 'passing';
const moves = (G, from, to) => from.includes(before.of(G).queue) && after.of(G).queue === to;
const isLast = G => !isRing(queueNames.indexOf(after.of(G).queue)) && after.of(G).queue !== 'the global queue' || after.queues.get(after.of(G).queue).at(-1) === G;
const allInFront = from => changed.every((G, i) => moves(G, from, 'the global queue') && after.queues.get('the global queue')[i] === G)
  && String(from.flatMap(queue => before.queues.get(queue)).filter(G => changed.includes(G))) === String(changed.filter(G => before.of(G).listed));
const source = () => before.of(changed[0]).queue ?? '', target = () => after.of(changed[0]).queue ?? '';
const owner = queue => queue.replace(/’s \w+$/, '');
const wasPushedOut = () => !before.of(changed[0]).listed;
const isCause = cause => model.causeOf(step) === cause;
/** The diagram seldom rules a reason out, so it must be the recorded one as well. */
const recorded = (cause, test = () => true) => (...parts) => isCause(cause) && test(...parts);
/** The table of regions is made apart from the replay's steps. */
const hasRegion = (verb, name, isOwn) => model.regions.some(region =>
  model.texts[region.name] === name && region[verb === 'enters' ? 'start' : 'end'] === model.time[step] && isOwn(region));

function check(rules, text) {
  for (const { form, test, pattern } of rules) {
    const match = pattern.exec(text);
    if (!match) continue;
    used[form] = (used[form] ?? 0) + 1;
    return Boolean(test(...match.slice(1)));
  }
  return false;
}

const WAKERS = compile({
  '<G>': G => !isCause('interrupt') && G === model.id(model.other[step])
    && (before.of(G).machine === thread || lastSentenceOf.get(thread).startsWith(changed[0] + ' leaves')),
  'a timer': recorded('timer', () => !isOn(before, thread) && [...before.ps.values()].some(({ holder }) => holder === thread)),
  'the netpoller': recorded('socket', () => !isOn(before, thread) && before.of(changed[0]).state === 'blocked in IO wait'),
  'an interrupt from <G>': recorded('interrupt', G => before.of(G).machine === thread),
  'an interrupt from thread <M>': recorded('interrupt', M => M === thread),
  'thread <M>': M => !['timer', 'socket', 'interrupt'].some(isCause) && M === thread && !isOn(before, M),
});
const WHY_QUEUED = compile({
  '': () => true,
  ', since the policy lets no new goroutine start while long work is ahead of it': () => target().endsWith('behind long work'),
  ', since long work has much of the heap': () => target().endsWith('for memory'),
  ', since the Ps are being split between scheduling groups by weight': () => target() === 'its group’s queue',
  ', since the Ps are no longer split between scheduling groups': recorded('groups ended', () => source() === 'its group’s queue'),
  ', as that P’s share': () => source() === 'the global queue' && before.ps.get(owner(target())).holder === thread
    && (!exact || String(before.queues.get(source()).slice(1, changed.length + 1)) === String(changed)),
  ', since <G> has taken its place': G => lastSentenceOf.get(thread).startsWith(G + ' ') && lastSentenceOf.get(thread).includes('to ' + source()),
  ', since a preemption has ended the time slice that it would have shared': () => /is preempted|lost its P/.test(lastSentenceOf.get(thread)) && !wasPushedOut(),
  ', since the ring is full, and gives up its older half': () => isCause('overflow') && changed.length === 128
    && (!exact || before.queues.get(source()).length === 256 && String(before.queues.get(source()).slice(0, 128)) === String(changed)),
  ', since <P>’s ring was full': P => isCause('overflow') && lastSentenceOf.get(thread).includes(`from ${P}’s ring to the global queue, since the ring is full`),
  ', since the time slice that it would have shared is used up': recorded('slice over', () => source().endsWith('runnext') && !wasPushedOut() && !isOn(before, thread)),
  ', since thread <M> is no M of this scheduler': recorded('outside', M => M === thread && before.machines.get(M) !== scheduler),
  ', since <M> is busy with long work': recorded('long work', M => M === thread && isOn(before, M)),
});
const WHY_IN_FRONT = compile({
  '': () => true,
  ', so as not to wait behind long work on that P':
    recorded('long work', () => count(before, goroutine => goroutine.machine || goroutine.queue === 'the queue of long work') > 0),
  ', since no M can be started for the P': recorded('no thread', () => !before.ps.get(owner(source())).holder),
  ', since the P is removed': recorded('P removed', () => before.ps.get(owner(source())).removed),
});
// A preemption is asked for some time within the turn, and by its end another P may have taken the work.
const WHY_PREEMPTED = compile({
  '': () => true,
  ' for short work: a goroutine, a timer or a socket wanted a P': recorded('short work', () => lastOtherAt >= before.of(changed[0]).step),
  ', since it is the turn of other long work or of a held goroutine': recorded('long work', () => lastRivalAt >= before.of(changed[0]).step),
  ', since its time slice is used up': recorded('slice over', () => sliced),
  ', since there are to be fewer Ps': recorded('P removed', () => [...before.ps.values()].some(({ removed }) => removed)),
});
const WHY_YIELDED = compile({
  '': () => true,
  ', so that the waiter to which it has handed a mutex can run first': recorded('mutex hand-over', () => lastOtherAt >= before.of(changed[0]).step),
  ', since it has changed its scheduling group, and must wait for that one’s turn': recorded('group change', () => regrouped.has(changed[0])),
});
const RIVALS = compile({
  'No other goroutine is seen to be runnable.': () => count(before, isRunnable) + count(before, isDetached) === 0,
  '<N> other goroutines? (?:is|are) computing without a P.': N => count(before, isRunnable) === 0 && count(before, isDetached) === number(N),
  '<N> other goroutines? (?:is|are) runnable.': N => count(before, isRunnable) === number(N),
});
const WHY_PASSED = compile({
  '': () => true,
  ', since the goroutine that it has picked is locked to another M': recorded('to locked', () => count(before, isRunnable) > 0),
  ', since it may run only the goroutine that is locked to it': recorded('from locked', () => !isOn(before, thread)),
  ', since it is the turn of long work that still has its own M':
    recorded('long work', () => count(before, goroutine => isSuspended(goroutine) || goroutine.state === 'detached') > 0),
});
const WHERE = compile({
  'running on <P>': P => after.of(changed[0]).processor === P,
  'suspended on <M>': M => isSuspended(after.of(changed[0])) && after.of(changed[0]).machine === M,
  'runnable': () => isRunnable(after.of(changed[0])),
  'in a blocking call on <M>': M => after.of(changed[0]).state === 'syscall' && after.of(changed[0]).machine === M,
  'computing on <M>': M => after.of(changed[0]).state === 'detached' && after.of(changed[0]).machine === M,
  'in <Q>': Q => target() === Q,
  'blocked in <*>(?: at (\\S+))?': (reason, line = '') => after.of(changed[0]).state === 'blocked in ' + reason && line === model.lines.of(step),
});
const LEFT_WAITING = compile({
  '': () => count(after, goroutine => goroutine.listed) === 0,
  ' Still runnable: <*>.( Held goroutines start only when the policy lets them.)?( Work may come just after a search, so whoever idles a P looks once more.)?':
    (list, held, late) => {
      const parts = list.split(', ').map(part => /^(\S+) in (.*)$/.exec(part)), isHeld = part => part[2].includes('held');
      return parts.every(([, N, Q]) => count(after, goroutine => goroutine.listed && goroutine.queue === Q) === number(N))
        && parts.reduce((all, [, N]) => all + number(N), 0) === count(after, goroutine => goroutine.listed)
        && Boolean(held) === parts.some(isHeld) && Boolean(late) === !parts.every(isHeld);
    },
});
const steals = (P, idle, Q, G) => changed.at(-1) === G && !after.of(G).queue && after.ps.get(P).holder === thread && owner(Q) !== P
  && changed.slice(0, -1).every(other => moves(other, [Q], P + '’s ring')) && before.of(G).queue === Q
  && (!idle || before.queues.get(P + '’s ring').length + before.queues.get(P + '’s runnext').length === 0);
const SENTENCES = compile({
  '<P> is idle already.': P => after.ps.get(P).status === 'idle',
  '<P> is on its way to another M already.': P => after.ps.get(P).status === 'passing',
  '<M> holds <P> already.': (M, P) => after.ps.get(P).holder === M,
  '<G> is <*> already.': (G, where) => !before.of(G).state && changed[0] === G && check(WHERE, where),
  '<G> <*> is created by <*>.': (G, name, creator) => !before.of(G).state && isRunnable(after.of(G)) && check(WAKERS, creator)
    && `${G} ${name}` === model.label(model.goroutine[step]),
  '<G> is woken by <*>, and goes to <Q><*>.': (G, waker, Q, why) => isBlocked(before.of(G)) && target() === Q && isLast(G) && check(WAKERS, waker) && check(WHY_QUEUED, why),
  '<G> was woken (?:by <G> )?before it had left its M, and goes to <Q>.': recorded('early wake', (G, waker, Q) =>
    lastSentenceOf.get(thread).match(`^${G} leaves|the ring is full`) && target() === Q && waker === (model.other[step] < 0 ? undefined : model.id(model.other[step]))),
  '<G> goes to <Q><*>.': (G, Q, why) => isRunnable(before.of(G)) && moves(G, [undefined], Q) && isLast(G) && check(WHY_QUEUED, why),
  '(?:<G> moves|<N> goroutines move) from (?:<Q>|<P>’s runnext and ring) to the front of the global queue<*>.': (G, N, Q, P, why) =>
    (G ? String(changed) === G : changed.length === number(N)) && allInFront(Q ? [Q] : [P + '’s runnext', P + '’s ring']) && check(WHY_IN_FRONT, why),
  '<G> moves from <Q> to <Q><*>.': (G, from, to, why) => moves(G, [from], to) && isLast(G) && check(WHY_QUEUED, why),
  '<N> goroutines move from <Q> to <Q><*>.': (N, from, to, why) => changed.length === number(N) && changed.every(G => moves(G, [from], to))
    && String(after.queues.get(to).slice(-changed.length)) === String(changed) && check(WHY_QUEUED, why),
  '<P> (has no work of its own, so it )?steals <G> from <Q>. It picks <G> to run next.': (P, idle, G, Q, next) => G === next && changed.length === 1 && steals(P, idle, Q, G),
  '<P> (has no work of its own, so it )?steals <N> goroutines at once from <Q>. It picks <G> to run next, and puts <N> in its own ring. A thief takes the older half of a ring.':
    (P, idle, N, Q, G, kept) => changed.length === number(N) && number(kept) === number(N) - 1 && Q.endsWith('ring') && steals(P, idle, Q, G),
  '<M> runs <G> on <P>.': (M, G, P) => isRunnable(before.of(G)) && !before.of(G).queue && runs(G, M, P),
  '<M> takes <G> from <Q>, and runs it on <P>.': (M, G, Q, P) => before.of(G).queue === Q && runs(G, M, P)
    && (!exact || !/ring|runnext|global/.test(Q) || before.queues.get(Q)[0] === G),
  '<G> leaves <M>, and is <*>. It needs no P while it waits.': (G, M, wait) => leaves(G, M) && isBlocked(after.of(G)) && check(WHERE, wait),
  '<G> gives up its turn on <M>, and stays runnable<*>.': (G, M, why) => check(WHY_YIELDED, why) && before.of(G).state === 'running' && leaves(G, M) && isRunnable(after.of(G)),
  '<G> is back from its blocking call and has no P, so it leaves <M> to wait for one.': (G, M) => before.of(G).state === 'syscall' && leaves(G, M) && isRunnable(after.of(G)),
  '<G> has lost its P, and now leaves <M> to wait for one.': (G, M) => !before.of(G).processor && leaves(G, M) && isRunnable(after.of(G)),
  '<G> is preempted<*>. It leaves <M>. <*>': (G, why, M, rivals) => before.of(G).processor && leaves(G, M) && isRunnable(after.of(G)) && check(WHY_PREEMPTED, why) && check(RIVALS, rivals),
  '<G> is preempted<*>. It loses <P> but stays on <M>, and (?:computes on without a P|(is suspended there)). <*>': (G, why, P, M, stops, rivals) =>
    before.of(G).processor === P && loses(P, M) && after.of(G).machine === M && (stops ? isSuspended(after.of(G)) : after.of(G).state === 'detached')
    && check(WHY_PREEMPTED, why) && check(RIVALS, rivals),
  '<G> ends.': G => before.of(G).machine === thread && !after.of(G).state,
  '<M> is in a blocking call with <G>, so <P> is handed off.': (M, G, P) => before.of(G).processor === P && loses(P, M) && after.of(G).state === 'syscall',
  '<M> is granted <P>, and <G> (?:goes on|(is resumed)) there.': (M, P, G, resumed) =>
    !before.ps.get(P).holder && (resumed ? isSuspended(before.of(G)) : before.of(G).state === 'detached') && runs(G, M, P),
  '<G>, which has no P, is now <*>.': (G, where) => before.of(G).machine && !before.of(G).processor && changed[0] === G && check(WHERE, where),
  '<M> takes <P>(?:, which was (idle|passed on))?(?:, and <G> goes on there)?.': (M, P, origin, G) => !before.ps.get(P).holder && after.ps.get(P).holder === M
    && before.ps.get(P).status === ({ 'idle': 'idle', 'passed on': 'passing' }[origin] ?? 'unknown') && (G ? before.of(G).machine === M && runs(G, M, P) : !isOn(after, M)),
  '<M> has ended its search with nothing that it may run, so <P> goes idle.<*>': (M, P, rest) => before.ps.get(P).holder === M && after.ps.get(P).status === 'idle' && check(LEFT_WAITING, rest),
  '<P> goes idle.<*>': (P, rest) => after.ps.get(P).status === 'idle' && check(LEFT_WAITING, rest),
  '<M> passes <P> on<*>.': (M, P, why) => loses(P, M) && check(WHY_PASSED, why),
  'The number of Ps is <N>.': N => before.maxProcs[scheduler] === undefined && after.maxProcs[scheduler] === number(N),
  'The number of Ps changes to <N>.': N => before.maxProcs[scheduler] !== number(N) && after.maxProcs[scheduler] === number(N),
  'Thread <M> (?:starts|(is there already)), to run goroutines.': (M, already) => !before.machines.has(M) && after.machines.has(M) && Boolean(already) === isCause('already'),
  'Thread <M> ends.': M => before.machines.has(M) && !after.machines.has(M) && !isOn(before, M),
  '<G> (enters|leaves) (region|scheduling group) <*>.': (G, verb, kind, name) => changed.length === 0 && (kind !== 'region' || before.of(G).machine === thread)
    && hasRegion(verb, kind === 'region' ? name : GROUP_REGION + name, region => model.id(region.goroutine) === G),
  'Thread <M> (enters|leaves) region <*>.': (M, verb, name) =>
    M === thread && changed.length === 0 && hasRegion(verb, name, region => region.platform && model.threads[region.thread] === M),
});

const scene = new Scene(model);
after = look(scene);
for (let first = 0, last = 0; first <= app.replay.last; first = ++last) {
  while (model.joins[last + 1]) last++;
  const story = new Story(scene, first, last);
  const sentence = story.tell();
  scene.advanceTo(last + 1);
  [before, after, step, thread, scheduler] = [after, look(scene), last, model.threads[model.thread[last]], story.scheduler];
  changed = [...after.goroutines].filter(([, goroutine]) => goroutine.step >= first).sort((a, b) => a[1].step - b[1].step).map(([G]) => G);
  if (!check(SENTENCES, sentence)) failures.push(`Event ${last + 1}: ${sentence}`);
  if (count(after, goroutine => !goroutine.processor) > 0) lastOtherAt = last;
  if (count(after, goroutine => isRunnable(goroutine) || goroutine.state === 'detached') > 0) lastRivalAt = last;
  if (/^G\d+ \w+ scheduling group/.test(sentence)) regrouped.add(sentence.split(' ')[0]);
  lastSentenceOf.set(thread, sentence);
}
window.formsUsed = Object.keys(used);
return failures.slice(0, 20).join('\n');
