const LANE_HEIGHT = 30, DEEPEST_REGION = 6;
/** The strength of bars that a search has not found, and of those beside a followed goroutine's. */
const DIMMED = 0.15, FADED = 0.65;
/** With more Ps than this, their lanes are narrower. */
const FEW_PROCESSORS = 6;

/** Bars that do not overlap, in order. Drawing takes a search for each pixel, however many there are. */
class Lane {
  /** `look(item)` gives a bar's color, the goroutine and the step or region that it stands for, and functions for its label and tooltip. */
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

  /** `emphasized` bars are outlined, and are never too thin to see. */
  draw(pen, view, y, emphasized) {
    const { starts, ends } = this, inset = this.height < 24 ? 2 : 4, top = y + inset, height = this.height - 2 * inset;
    for (let i = this.firstEndingAfter(view.from); i < starts.length && starts[i] < view.to;) {
      const look = this.look(this.items[i]), strength = view.strength(look.goroutine), dimmed = strength === DIMMED;
      const left = view.x(Math.max(starts[i], view.from)), width = view.x(Math.min(ends[i], view.to)) - left;
      pen.globalAlpha = strength;
      if (emphasized || view.isPicked(look)) {
        pen.fillStyle = theme.ink;
        pen.fillRect(left - 1, top - 2, Math.max(width, 1) + (width > 3 ? 1 : 2), height + 4);
      }
      pen.fillStyle = look.color;
      if (width >= 1) {
        pen.fillRect(left, top, width > 3 ? width - 1 : width, height);
        pen.globalAlpha = dimmed ? 0.5 : 1;
        pen.fillStyle = dimmed ? theme.faint : BAR_INK;
        if (width > 20) pen.fillText(fitLabel(pen, look.label(), width - 6), left + 3, top + height / 2);
        i++;
      } else {
        // All that ends in this pixel makes one line, as strong as the pixel is full.
        const column = Math.floor(left), after = Math.max(i + 1, this.firstEndingAfter(view.timeAt(column + 1)));
        if (!emphasized) pen.globalAlpha = strength * clamp(0.4 + (this.covered[after] - this.covered[i]) / view.nanosPerPixel, 0, 1);
        pen.fillRect(column, top, 1, height);
        i = after;
      }
    }
    pen.globalAlpha = 1;
  }
}

/** Returns as much of the text as fits. A number is shown whole or not at all, since a part of it is another number. */
function fitLabel(pen, text, width) {
  const fits = part => pen.measureText(part).width <= width;
  if (fits(text)) return text;
  let length = firstWhere(text.length, i => !fits(text.slice(0, i + 1) + '…'));
  while (length > 0 && /\d/.test(text[length]) && /\d/.test(text[length - 1])) length--;
  const id = /^G\d+\b/.exec(text)?.[0] ?? '';
  // A few letters tell nothing: "runn…" is running as well as runnable.
  if (length >= id.length + 5) return text.slice(0, length).replace(/[ .,]+$/, '') + '…';
  return fits(id) ? id : '';
}

/** Lanes' names differ at their ends, so a long one loses its middle. */
function fitName(pen, name, width) {
  if (pen.measureText(name).width <= width) return name;
  const end = /[A-Z]?\d+$/.exec(name)?.[0] ?? '';
  return fitLabel(pen, name, width - pen.measureText(end).width) + end;
}

/** Returns a word or two for each way in which a region is not all there. */
function regionMarks({ headless, unfinished, cut }) {
  return [headless && 'began earlier', unfinished && 'unfinished', cut && 'cut by the window'].filter(Boolean);
}

/** The lanes of a recording: pauses, each P, other threads, and each M that has been without a P. */
class Lanes {
  constructor(model) {
    this.model = model;
    const byGroup = span => this.look(span, model.color(model.goroutine[span]), () => model.label(model.goroutine[span]));
    const byState = span => this.look(span, model.stateColor(model.state[span]), () => `${model.id(model.goroutine[span])} ${this.title(span)}`);
    const few = model.processorId.length <= FEW_PROCESSORS;
    this.processors = model.processorId.map((_, processor) => new Lane(model.processorName(processor), byGroup, few ? 38 : 20));
    this.machines = new Map();
    this.outside = new Lane('other threads', null, 18);
    for (let i = 0; i < model.length; i++) {
      if (model.next[i] < 0) continue;
      if (this.isAbsence(i)) {
        const thread = model.thread[i];
        if (!this.machines.has(thread)) this.machines.set(thread, new Lane(model.threads[thread], byState, few ? 24 : 20));
      }
      this.laneOf(i)?.add(model.time[i], this.barEnd(i), i);
    }
    const order = model.processorId.map((_, i) => i).sort((a, b) =>
      model.processorScheduler[a] - model.processorScheduler[b] || model.processorId[a] - model.processorId[b]);
    const machines = [...this.machines.values()].sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
    this.gaps = this.gapLanes();
    this.all = [...this.gaps, ...order.map(i => this.processors[i]), this.outside, ...machines];
  }

  /** Tells whether the goroutine has an M and no P. */
  isAbsence(span) {
    const { state, queue } = this.model;
    return state[span] === SYSCALL || state[span] === DETACHED || queue[span] === SUSPENDED;
  }

  /** Returns the lane of a P or an M in which the span has a bar, if it has one. */
  laneOf(span) {
    const { state, processor, thread } = this.model;
    if (state[span] === RUNNING) return this.processors[processor[span]];
    return this.isAbsence(span) ? this.machines.get(thread[span]) : undefined;
  }

  /** One that yields before it has stopped stays runnable, but leaves its M. */
  barEnd(span) {
    return this.model.queue[span] === SUSPENDED ? this.model.delaysIn(span)[0].end : this.model.end(span);
  }

  look(span, color, label) {
    const goroutine = this.model.goroutine[span];
    const tooltip = () => [this.model.label(goroutine), ...this.describe(span, step => this.model.cause(step)).map(line => line.join(''))].join('\n');
    return { color, label, goroutine, step: span, tooltip };
  }

  /** Names a span's state, and the line of a wait. */
  title(span) {
    const line = this.model.lines.of(span);
    return this.model.spanName(span) + (line && ' at ' + line);
  }

  /** Only a part is known of a span that reaches beyond the recording, the window or a loss of events. */
  length(span) {
    const model = this.model, { ACTION, action, next } = model, partial = action[span] === ACTION.FOUND || next[span] < 0 || action[next[span]] === ACTION.FORGET;
    return (partial ? 'at least ' : '') + duration(model.end(span) - model.time[span]);
  }

  /** Returns lines, each in parts. `cause(step)` gives the part that names a waker. */
  describe(span, cause) {
    const model = this.model, next = model.next[span];
    const lines = [[`${model.spanName(span)} for ${this.length(span)} from ${instant(model.time[span])}`]];
    if (model.lines.of(span)) lines.push(['at ' + model.lines.of(span)]);
    if (model.action[span] === model.ACTION.WAKE) lines.push(['woken by ', cause(span)]);
    if (model.state[span] === RUNNING || this.isAbsence(span)) lines.push(['on ' + model.threads[model.thread[span]]]);
    if (model.action[next] === model.ACTION.PREEMPT) lines.push(['then preempted']);
    else if (model.action[next] === model.ACTION.WAKE) lines.push(['then woken by ', cause(next)]);
    else if (model.state[next] > UNKNOWN) lines.push(['then ' + model.spanName(next)]);
    return lines;
  }

  gapLanes() {
    const { gapStart, gapEnd, gapCause } = this.model;
    const lanes = [['GC pauses', 'GC', NEUTRAL_COLOR], ['stalls', 'process', '#b9c0ca'], ['lost events', 'lost', '#e5484d'],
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
    const model = this.model;
    const states = new Lane(model.id(goroutine), span => this.look(span, model.stateColor(model.state[span]), () => this.title(span)));
    for (const span of model.spans(goroutine)) states.add(model.time[span], model.end(span), span);
    return [states, ...this.regionLanes('its regions', model.regionsOf.get(goroutine) ?? [])];
  }

  /** Returns the regions of a thread that is no goroutine, by depth. */
  ofThread(thread) {
    const model = this.model;
    return this.regionLanes(model.threads[thread], model.regionsOf.get(-1).filter(region => region.thread === thread));
  }

  regionLanes(name, regions) {
    const model = this.model, lanes = [];
    const look = region => ({ color: REGION_COLOR, goroutine: region.goroutine, region,
      label: () => [model.texts[region.name], ...regionMarks(region)].join(', '),
      tooltip: () => [`region ${model.texts[region.name]}`, `${model.regionLength(region)} from ${instant(region.start)}`, model.regionNote(region)].filter(Boolean).join('\n') });
    for (const region of regions) {
      if (region.depth < DEEPEST_REGION) (lanes[region.depth] ??= new Lane(name, look, 22)).add(region.start, region.end, region);
    }
    return lanes.filter(Boolean);
  }

  /** Returns, for each lane of a P or an M, a lane with only this goroutine's bars. */
  barsOf(goroutine) {
    const own = new Map();
    for (const span of this.model.spans(goroutine)) {
      const lane = this.laneOf(span);
      if (!lane) continue;
      if (!own.has(lane)) own.set(lane, new Lane(lane.name, lane.look, lane.height));
      own.get(lane).add(this.model.time[span], this.barEnd(span), span);
    }
    return own;
  }
}
