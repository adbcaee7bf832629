/** In the order in which they get room. */
const ARROW_KINDS = { 'steal': 'steals', 'hand-off': 'hand-offs', 'wake': 'wake-ups' };
/** Arrows of one kind that come closer than this on average would hide the lanes, unless they are few. */
const ARROW_PIXELS = 16, FEW_ARROWS = 30, LOOK_BACK = 250;
/** In each ARROW_PIXELS of a lane, one arrow may begin or end, and this many may pass. */
const MOST_PASSING = 3;

/** The timeline's arrows. It draws only as many as leave the bars visible, and the followed goroutine's first. */
class Arrows {
  constructor(model, lanes) {
    Object.assign(this, { model, lanes, steps: { 'steal': [], 'hand-off': [], 'wake': [] }, followed: {}, goroutine: -1 });
    for (let i = 0; i < model.length; i++) {
      const arrow = this.at(i);
      if (arrow) this.steps[arrow.kind].push(i);
    }
  }

  follow(goroutine) {
    const { goroutine: subject, other } = this.model;
    this.goroutine = goroutine;
    for (const kind in ARROW_KINDS) {
      this.followed[kind] = goroutine < 0 ? [] : this.steps[kind].filter(step => subject[step] === goroutine || kind === 'wake' && other[step] === goroutine);
    }
  }

  /** Returns the arrow that begins at a step, if one does. */
  at(step) {
    const { ACTION, action, processor, time, next, queue, state, thread, other } = this.model, { processors, machines, outside } = this.lanes;
    switch (action[step]) {
      case ACTION.WAKE:
      case ACTION.CREATE: {
        if (state[next[step]] !== RUNNING) return null;
        const from = processors[processor[step]] ?? (other[step] >= 0 && machines.get(thread[step]) || outside);
        return { kind: 'wake', from, to: processors[processor[next[step]]], end: time[next[step]] };
      }
      case ACTION.STEAL:
        if (queue[step] >= 0) return null; // One for each theft.
        return { kind: 'steal', from: processors[other[step]], to: processors[processor[step]], end: time[step] };
      case ACTION.HAND_OFF:
        return { kind: 'hand-off', from: processors[processor[step]], to: machines.get(thread[step]), end: time[step] };
      default:
        return null;
    }
  }

  /** Returns the kinds of which some are left out. */
  draw(pen, view) {
    const kinds = Object.keys(ARROW_KINDS).filter(kind => $('show-' + kind).checked), leftOut = new Set(), tried = new Set();
    this.load = new Map();
    for (const own of [true, false]) {
      for (const kind of kinds) {
        const steps = this.inView(own ? this.followed[kind] ?? [] : this.steps[kind], view);
        if (!steps) leftOut.add(kind);
        pen.strokeStyle = pen.fillStyle = theme[kind];
        pen.lineWidth = own || kind !== 'wake' ? 1.5 : 1;
        for (const step of steps ?? []) {
          const { from, to, end } = this.at(step);
          if (!from || !to || end < view.from || tried.has(step)) continue;
          tried.add(step);
          const left = view.x(this.model.time[step]), right = view.x(end);
          pen.globalAlpha = own ? 1 : Math.min(view.strength(this.model.goroutine[step]), kind === 'wake' ? FADED : 1);
          if (this.reserve(from, left, to, right, view.width)) drawArrow(pen, left, view.middle(from), right, view.middle(to), from.height);
          else leftOut.add(kind);
        }
      }
    }
    pen.globalAlpha = 1;
    return kinds.filter(kind => leftOut.has(kind)).map(kind => ARROW_KINDS[kind]);
  }

  /** Returns the steps in view, and some before it whose arrows may reach in, latest first; or null if there are too many. */
  inView(steps, view) {
    const [first, last] = [view.from, view.to].map(edge => firstWhere(steps.length, i => this.model.time[steps[i]] >= edge));
    if (last - first > Math.max(FEW_ARROWS, (view.width - LABELS_WIDTH) / ARROW_PIXELS)) return null;
    return steps.slice(Math.max(first - LOOK_BACK, 0), last).reverse();
  }

  /** Takes the room for an arrow, if it is free. */
  reserve(from, left, to, right, width) {
    const cells = Math.ceil(width / ARROW_PIXELS), [first, last] = [left, right].map(x => Math.floor(x / ARROW_PIXELS));
    const [source, target] = [from, to].map(lane => {
      if (!this.load.has(lane)) this.load.set(lane, { tips: new Uint8Array(cells), passing: new Uint8Array(cells) });
      return this.load.get(lane);
    });
    const passed = [...new Set([source, target])].map(({ passing }) => passing.subarray(Math.max(first + 1, 0), Math.max(last, 0)));
    if (source.tips[first] || target.tips[last] || passed.some(stretch => stretch.includes(MOST_PASSING))) return false;
    source.tips[first] = target.tips[last] = 1;
    for (const stretch of passed) stretch.forEach((_, i) => stretch[i]++);
    return true;
  }
}

/** It keeps clear of the labels in the lanes' middles. Within one lane it makes an arc. */
function drawArrow(pen, x0, fromMiddle, x1, toMiddle, laneHeight) {
  const left = Math.max(x0, -1e4), right = Math.min(x1, 2e4), way = Math.sign(toMiddle - fromMiddle), clear = Math.min(laneHeight / 5, 7);
  const y0 = fromMiddle + (way || -1) * clear, y1 = toMiddle - (way || 1) * clear;
  const viaX = (left + right) / 2, viaY = way ? (y0 + y1) / 2 : y0 - 22;
  const angle = Math.atan2(y1 - viaY, right - viaX);
  pen.beginPath();
  pen.moveTo(left, y0);
  pen.quadraticCurveTo(viaX, viaY, right, y1);
  pen.stroke();
  pen.beginPath();
  pen.moveTo(right, y1);
  for (const side of [-0.45, 0.45]) pen.lineTo(right - 7 * Math.cos(angle + side), y1 - 7 * Math.sin(angle + side));
  pen.fill();
}
