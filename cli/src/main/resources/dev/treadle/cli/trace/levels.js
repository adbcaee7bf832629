// The counters that follow the states up to FIRST_REASON, which stands for all reasons. The queues come last: the
// shared ones, and from FIRST_LOCAL on either one for each P or one for all.
const LEVEL = { THREADS: FIRST_REASON + 1, WITH_P: FIRST_REASON + 2, QUEUES: FIRST_REASON + 3 };

/** Counts goroutines, threads and queues. Returns the `means` and the `peaks`, by counter and by share of the range. */
function levels(model, from, to, buckets, perProcessor) {
  const { ACTION, action, time, state, queue, previous, processor, length } = model;
  const counters = LEVEL.QUEUES + FIRST_LOCAL + (perProcessor ? model.processorId.length : 1), width = (to - from) / buckets;
  const [level, area, peak, since] = Array.from({ length: 4 }, () => new Float64Array(counters));
  const means = Array.from(level, () => []), peaks = Array.from(level, () => []), held = new Uint8Array(model.processorId.length);
  const queueCounter = at => LEVEL.QUEUES + (at < FIRST_LOCAL ? at : FIRST_LOCAL + (perProcessor ? (at - FIRST_LOCAL) >> 1 : 0));
  const releases = model.actions.map(name => ['HAND_OFF', 'DETACH', 'SUSPEND', 'PROCESSOR_IDLE', 'PROCESSOR_PASS', 'FORGET'].includes(name));
  let now;
  // A level that lasts for no time, between two steps of one moment, is no peak.
  const add = (counter, change) => {
    if (now > since[counter]) {
      area[counter] += level[counter] * (now - since[counter]);
      peak[counter] = Math.max(peak[counter], level[counter]);
      since[counter] = now;
    }
    level[counter] += change;
  };
  const move = (step, change) => {
    add(Math.min(state[step], FIRST_REASON), change);
    if (queue[step] >= 0) add(queueCounter(queue[step]), change);
  };
  since.fill(from);
  for (let bucket = 0, i = 0; bucket < buckets; bucket++) {
    const end = from + (bucket + 1) * width;
    for (; i < length && time[i] < end; i++) {
      now = time[i];
      if (state[i] >= 0) move(i, 1);
      if (previous[i] >= 0) move(previous[i], -1);
      if (action[i] === ACTION.MACHINE_START) add(LEVEL.THREADS, 1);
      else if (action[i] === ACTION.MACHINE_END) add(LEVEL.THREADS, -1);
      if (processor[i] < 0 || action[i] === ACTION.RESIZE || (action[i] === ACTION.FORGET && state[i] >= 0)) continue;
      const holds = releases[action[i]] ? 0 : 1;
      add(LEVEL.WITH_P, holds - held[processor[i]]);
      held[processor[i]] = holds;
    }
    now = end;
    for (let counter = 0; counter < counters; counter++) {
      add(counter, 0);
      means[counter].push(width > 0 ? area[counter] / width : 0);
      peaks[counter].push(peak[counter]);
    }
    area.fill(0);
    peak.fill(0);
  }
  return { means, peaks };
}
