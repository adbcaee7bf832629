const LABELS_WIDTH = 130, AXIS_HEIGHT = 22, TALLEST = 440, SHORTEST_VIEW = 200;
/** Arrows of one kind that come closer than this on average would hide the lanes, unless they are few. */
const ARROW_PIXELS = 8, FEW_ARROWS = 30, LOOK_BACK = 250;
const ARROW_COLORS = { 'wake': '#27313d', 'steal': '#c2187a', 'hand-off': '#b85c00' };

class Timeline {
  /** `onPick` gets the goroutine and the step of a bar that was clicked, and `onView` each new range. */
  constructor(model, onPick, onView) {
    Object.assign(this, { model, onPick, onView, canvas: $('timeline'), lanes: new Lanes(model) });
    Object.assign(this, { from: model.from, to: Math.max(model.to, model.from + SHORTEST_VIEW), scroll: 0, own: [], followed: {}, goroutine: -1 });
    this.limit = this.to;
    this.arrows = { 'wake': [], 'steal': [], 'hand-off': [] };
    for (let i = 0; i < model.length; i++) {
      const arrow = this.lanes.arrow(i);
      if (arrow) this.arrows[arrow.kind].push(i);
    }
    this.listen();
  }

  get nanosPerPixel() {
    return (this.to - this.from) / (this.width - LABELS_WIDTH);
  }

  x(time) {
    return LABELS_WIDTH + (time - this.from) / this.nanosPerPixel;
  }

  timeAt(x) {
    return this.from + (x - LABELS_WIDTH) * this.nanosPerPixel;
  }

  show(from, to) {
    const length = clamp(to - from, SHORTEST_VIEW, this.limit - this.model.from);
    this.from = clamp(from, this.model.from, this.limit - length);
    this.to = this.from + length;
    this.redraw();
    this.onView(this.from, this.to);
  }

  /** Shows a stretch with some room around it. */
  reveal(start, end) {
    const margin = Math.max((end - start) * 0.15, 1000);
    this.show(start - margin, end + margin);
    $('timeline-section').scrollIntoView({ block: 'nearest' });
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    const bounded = Math.max(factor, SHORTEST_VIEW / (this.to - this.from));
    this.show(around - (around - this.from) * bounded, around + (this.to - around) * bounded);
  }

  pan(pixels) {
    const nanos = pixels * this.nanosPerPixel;
    this.show(this.from + nanos, this.to + nanos);
  }

  /** Adds the lanes of one goroutine, or with -1 removes them. */
  follow(goroutine) {
    this.goroutine = goroutine;
    this.followed = {};
    this.own = goroutine < 0 ? [] : this.lanes.of(goroutine);
    this.redraw();
  }

  /** Dims the goroutines that are not in the set, if there is one. */
  highlight(goroutines) {
    this.highlighted = goroutines;
    this.redraw();
  }

  /** Marks the replay's moment, and keeps it in view. */
  mark(time) {
    this.cursor = time;
    const half = (this.to - this.from) / 2;
    if (time < this.from || time > this.to) this.show(time - half, time + half);
    this.redraw();
  }

  listen() {
    const canvas = this.canvas;
    let drag = null;
    canvas.addEventListener('wheel', event => {
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
      else this.zoom(Math.exp(clamp(event.deltaY, -150, 150) / 300), this.timeAt(Math.max(event.offsetX, LABELS_WIDTH)));
    }, { passive: false });
    canvas.onpointerdown = event => {
      drag = { x: event.clientX, y: event.clientY, travelled: 0 };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = event => {
      if (!drag) return this.hover(event);
      const dx = event.clientX - drag.x, dy = event.clientY - drag.y;
      drag = { x: event.clientX, y: event.clientY, travelled: drag.travelled + Math.abs(dx) + Math.abs(dy) };
      this.scroll -= dy;
      this.pan(-dx);
    };
    canvas.onpointerup = event => {
      const look = drag?.travelled < 4 && this.lookAt(event);
      if (look?.goroutine >= 0) this.onPick(look.goroutine, look.step);
      drag = null;
    };
    canvas.onpointerleave = () => $('tooltip').hidden = true;
    canvas.onkeydown = event => {
      const act = { ArrowLeft: () => this.pan(-80), ArrowRight: () => this.pan(80), ArrowUp: () => this.zoom(0.7), ArrowDown: () => this.zoom(1 / 0.7) }[event.key];
      if (act) event.preventDefault();
      act?.();
    };
    $('zoom-in').onclick = () => this.zoom(0.5);
    $('zoom-out').onclick = () => this.zoom(2);
    $('zoom-all').onclick = () => this.show(0, Infinity);
    for (const kind in ARROW_COLORS) $('show-' + kind).onchange = () => this.redraw();
    addEventListener('resize', () => this.redraw());
  }

  lookAt({ offsetX, offsetY }) {
    const lane = [...this.tops].find(([lane, top]) => offsetY >= top && offsetY < top + lane.height)?.[0];
    const bar = lane && offsetX >= LABELS_WIDTH ? lane.barAt(this.timeAt(offsetX), 2 * this.nanosPerPixel) : -1;
    return bar < 0 ? null : lane.look(lane.items[bar]);
  }

  hover(event) {
    const look = this.lookAt(event), tooltip = $('tooltip');
    tooltip.hidden = !look;
    if (!look) return;
    tooltip.textContent = look.tooltip();
    tooltip.style.left = Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 20) + 'px';
    tooltip.style.top = event.clientY + 16 + 'px';
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  draw() {
    const pen = this.layOut();
    const isDimmed = goroutine => this.highlighted && goroutine >= 0 && !this.highlighted.has(goroutine);
    let stripe = false;
    for (const [lane, top] of this.tops) {
      stripe = !stripe;
      if (top + lane.height < AXIS_HEIGHT || top > this.height) continue;
      pen.fillStyle = this.own.includes(lane) ? '#e8f0fd' : stripe ? '#f4f6f9' : '#fff';
      pen.fillRect(0, top, this.width, lane.height);
      drawText(pen, lane.name, 8, top + lane.height / 2, LABELS_WIDTH - 14);
      lane.draw(pen, this, top, isDimmed);
    }
    const crowded = this.drawArrows(pen);
    this.drawAxis(pen);
    $('range').textContent = `${duration(this.to - this.from)} from ${instant(this.from, this.nanosPerPixel * 10)}`;
    $('timeline-hint').textContent = 'Scroll to zoom, drag to pan, and click a bar to follow its goroutine.'
      + (this.hasMore ? ' Drag upwards for more lanes.' : '')
      + (crowded.length ? ` Zoom in for the arrows of ${new Intl.ListFormat('en').format(crowded)}.` : '');
  }

  layOut() {
    const lanes = [...this.own, ...this.lanes.all], canvas = this.canvas;
    const wanted = lanes.reduce((sum, lane) => sum + lane.height, AXIS_HEIGHT);
    this.width = canvas.clientWidth;
    this.height = Math.min(wanted, TALLEST);
    this.scroll = clamp(this.scroll, 0, wanted - this.height);
    this.hasMore = this.scroll < wanted - this.height;
    this.tops = new Map();
    lanes.reduce((top, lane) => this.tops.set(lane, top) && top + lane.height, AXIS_HEIGHT - this.scroll);
    canvas.style.height = this.height + 2 + 'px';
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    const pen = canvas.getContext('2d');
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '12px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    return pen;
  }

  /** Returns the kinds of which there are too many. Of those it draws only the followed goroutine's. */
  drawArrows(pen) {
    const { time, goroutine } = this.model, crowded = [];
    pen.save();
    pen.beginPath();
    pen.rect(LABELS_WIDTH, 0, this.width, this.height);
    pen.clip();
    for (const [kind, all] of Object.entries(this.arrows)) {
      if (!$('show-' + kind).checked) continue;
      let steps = this.inView(all);
      if (!steps) {
        crowded.push(kind === 'wake' ? 'wake-ups' : kind + 's');
        steps = this.inView(this.followed[kind] ??= all.filter(step => goroutine[step] === this.goroutine)) ?? [];
      }
      pen.strokeStyle = pen.fillStyle = ARROW_COLORS[kind];
      pen.lineWidth = kind === 'wake' ? 1 : 1.5;
      for (const step of steps) {
        const { from, to, end } = this.lanes.arrow(step);
        pen.globalAlpha = kind === 'wake' && goroutine[step] !== this.goroutine ? 0.45 : 1;
        if (from && to && end >= this.from) drawArrow(pen, this.x(time[step]), this.middle(from), this.x(end), this.middle(to));
      }
    }
    pen.restore();
    return crowded;
  }

  /** Returns the steps in view, and some before it whose arrows may reach in; or null if there are too many. */
  inView(steps) {
    const [first, last] = [this.from, this.to].map(edge => firstWhere(steps.length, i => this.model.time[steps[i]] >= edge));
    const pixels = (this.model.time[steps[last - 1]] - this.model.time[steps[first]]) / this.nanosPerPixel;
    return last - first > Math.max(FEW_ARROWS, pixels / ARROW_PIXELS) ? null : steps.slice(Math.max(first - LOOK_BACK, 0), last);
  }

  middle(lane) {
    return this.tops.get(lane) + lane.height / 2;
  }

  drawAxis(pen) {
    const least = 120 * this.nanosPerPixel, decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find(factor => decade * factor >= least);
    pen.fillStyle = '#fff';
    pen.fillRect(0, 0, this.width, AXIS_HEIGHT);
    for (let tick = Math.ceil(this.from / step) * step; tick < this.to; tick += step) {
      pen.fillStyle = '#1d273322';
      pen.fillRect(Math.round(this.x(tick)), 0, 1, this.height);
      pen.fillStyle = '#5f6b7a';
      pen.fillText(instant(tick, step), this.x(tick) + 4, AXIS_HEIGHT / 2);
    }
    pen.fillStyle = '#2563c9';
    if (this.cursor >= this.from) pen.fillRect(this.x(this.cursor) - 1, 0, 2, this.height);
  }
}

/** Within one lane it makes an arc, so that it does not hide in the bars. */
function drawArrow(pen, x0, y0, x1, y1) {
  const left = Math.max(x0, -1e4), right = Math.min(x1, 2e4);
  const viaX = (left + right) / 2, viaY = y0 === y1 ? y0 - 30 : (y0 + y1) / 2;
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
