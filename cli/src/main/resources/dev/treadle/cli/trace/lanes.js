const LANE_HEIGHT = 30;

/** Bars that do not overlap, in order. Drawing takes a search for each pixel, however many there are. */
class Lane {
  /** `look(i)` gives a bar's color, its label, the goroutine that it stands for, and a function for its tooltip. */
  constructor(name, look, height = LANE_HEIGHT) {
    Object.assign(this, { name, look, height, starts: [], ends: [], items: [], covered: [0] });
  }

  add(start, end, item) {
    this.starts.push(start);
    this.ends.push(end);
    this.items.push(item);
    this.covered.push(this.covered.at(-1) + end - start);
  }

  firstEndingAfter(time) {
    return firstWhere(this.ends.length, i => this.ends[i] > time);
  }

  /** Returns the bar within `slack` of the time, or -1. */
  barAt(time, slack) {
    for (const margin of [0, slack]) {
      const i = this.firstEndingAfter(time - margin);
      if (this.starts[i] <= time + margin) return i;
    }
    return -1;
  }

  draw(pen, view, y, isDimmed) {
    const { starts, ends } = this, top = y + 4, height = this.height - 8, nanosPerPixel = view.nanosPerPixel;
    for (let i = this.firstEndingAfter(view.from); i < starts.length && starts[i] < view.to;) {
      const look = this.look(this.items[i]), strength = isDimmed(look.goroutine) ? 0.15 : 1;
      const left = view.x(Math.max(starts[i], view.from)), width = view.x(Math.min(ends[i], view.to)) - left;
      pen.fillStyle = look.color;
      if (width >= 1) {
        pen.globalAlpha = strength;
        pen.fillRect(left, top, width > 3 ? width - 1 : width, height);
        if (width > 28) drawText(pen, look.label(), left + 3, top + height / 2, width - 6);
        i++;
      } else {
        // All that ends in this pixel makes one line, as dark as the pixel is full.
        const column = Math.floor(left), after = Math.max(i + 1, this.firstEndingAfter(view.timeAt(column + 1)));
        pen.globalAlpha = strength * clamp(0.4 + (this.covered[after] - this.covered[i]) / nanosPerPixel, 0, 1);
        pen.fillRect(column, top, 1, height);
        i = after;
      }
    }
    pen.globalAlpha = 1;
  }
}

/** Draws as much of the text as fits. */
function drawText(pen, text, x, y, width) {
  if (!text) return;
  const fits = Math.floor(text.length * width / pen.measureText(text).width);
  pen.fillStyle = '#1d2733';
  pen.fillText(fits >= text.length ? text : text.slice(0, Math.max(fits - 1, 0)) + '…', x, y);
}

/** The lanes of a recording: pauses, each P, other threads, and each M that has been without a P. */
class Lanes {
  constructor(model) {
    this.model = model;
    const byGroup = span => this.look(span, model.color(model.goroutine[span]), () => model.label(model.goroutine[span]));
    const byState = span => this.look(span, model.stateColor(model.state[span]) + '99',
      () => `${model.id(model.goroutine[span])} ${model.spanName(span)}`);
    this.processors = model.processorId.map((_, processor) => new Lane(model.processorName(processor), byGroup, 38));
    this.machines = new Map();
    this.outside = new Lane('other threads', null, 18);
    for (let i = 0; i < model.length; i++) {
      const state = model.state[i], thread = model.thread[i];
      if (model.next[i] < 0) continue;
      if (state === RUNNING) this.processors[model.processor[i]]?.add(model.time[i], model.end(i), i);
      const suspended = model.queue[i] === SUSPENDED;
      if (state !== SYSCALL && state !== DETACHED && !suspended) continue;
      if (!this.machines.has(thread)) this.machines.set(thread, new Lane(model.threads[thread], byState, 24));
      // One that yields before it has stopped stays runnable, but leaves its M.
      this.machines.get(thread).add(model.time[i], suspended ? model.delaysIn(i)[0].end : model.end(i), i);
    }
    const order = model.processorId.map((_, i) => i).sort((a, b) =>
      model.processorScheduler[a] - model.processorScheduler[b] || model.processorId[a] - model.processorId[b]);
    const machines = [...this.machines.values()].sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
    this.all = [...this.gaps(), ...order.map(i => this.processors[i]), this.outside, ...machines];
  }

  look(span, color, label) {
    return { color, label, goroutine: this.model.goroutine[span], step: span, tooltip: () => this.describe(span) };
  }

  describe(span) {
    const model = this.model, next = model.next[span], action = model.action[span];
    const lines = [model.label(model.goroutine[span]),
      `${model.spanName(span)} for ${duration(model.end(span) - model.time[span])} from ${instant(model.time[span])}`];
    if (action === model.ACTION.WAKE) lines.push('woken by ' + model.cause(span));
    if (model.state[span] === RUNNING || model.queue[span] === SUSPENDED) lines.push('on ' + model.threads[model.thread[span]]);
    if (model.action[next] === model.ACTION.PREEMPT) lines.push('then preempted');
    else if (model.action[next] === model.ACTION.WAKE) lines.push('then woken by ' + model.cause(next));
    else if (model.state[next] > UNKNOWN) lines.push('then ' + model.spanName(next));
    return lines.join('\n');
  }

  gaps() {
    const { gapStart, gapEnd, gapCause } = this.model;
    const lanes = [['GC pauses', 'GC', '#566273'], ['stalls', 'process', '#b9c0ca'], ['lost events', 'lost', '#e5484d'],
      ['held for memory', 'short work', DELAY_COLORS[HELD_FOR_MEMORY - SUSPENDED]]];
    return lanes.map(([name, prefix, color]) => {
      const tooltip = i => `${gapCause[i]}\n${duration(gapEnd[i] - gapStart[i])} from ${instant(gapStart[i])}`;
      const lane = new Lane(name, i => ({ color, label: () => '', tooltip: () => tooltip(i) }), 20);
      const own = gapCause.map((_, i) => i).filter(i => gapCause[i].startsWith(prefix));
      for (const i of own.sort((a, b) => gapStart[a] - gapStart[b])) lane.add(gapStart[i], gapEnd[i], i);
      return lane;
    }).filter((lane, i) => i === 0 || lane.items.length > 0);
  }

  /** Returns a goroutine's states, and its regions by depth. */
  of(goroutine) {
    const model = this.model, regions = [];
    const states = new Lane(model.id(goroutine), span =>
      this.look(span, model.stateColor(model.state[span]) + 'bb', () => model.spanName(span)));
    for (const span of model.spans(goroutine)) states.add(model.time[span], model.end(span), span);
    const look = ({ name, start, end, step }) => ({ color: '#ffe08a', goroutine, step, label: () => model.texts[name],
      tooltip: () => `region ${model.texts[name]}\n${duration(end - start)} from ${instant(start)}` });
    for (const region of model.regionsOf.get(goroutine) ?? []) {
      if (region.depth < 6) (regions[region.depth] ??= new Lane('its regions', look, 24)).add(region.start, region.end, region);
    }
    return [states, ...regions.filter(Boolean)];
  }

  /** Returns the lane of the thread that made a step. */
  source(step) {
    const model = this.model, waker = model.other[step] >= 0;
    return this.processors[model.processor[step]] ?? (waker && this.machines.get(model.thread[step]) || this.outside);
  }

  /** Returns the arrow that begins at a step, if one does. */
  arrow(step) {
    const { ACTION, action, processor, time, next, queue, state } = this.model;
    switch (action[step]) {
      case ACTION.WAKE:
      case ACTION.CREATE:
        if (state[next[step]] !== RUNNING) return null;
        return { kind: 'wake', from: this.source(step), to: this.processors[processor[next[step]]], end: time[next[step]] };
      case ACTION.STEAL:
        if (queue[step] >= 0) return null; // One for each theft.
        return { kind: 'steal', from: this.processors[this.model.other[step]], to: this.processors[processor[step]], end: time[step] };
      case ACTION.HAND_OFF:
      case ACTION.DETACH:
        return { kind: 'hand-off', from: this.processors[processor[step]], to: this.machines.get(this.model.thread[step]), end: time[step] };
      default:
        return null;
    }
  }
}
