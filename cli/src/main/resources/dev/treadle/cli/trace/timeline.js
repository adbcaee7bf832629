const LABELS_WIDTH = 130, AXIS_HEIGHT = 22, SCROLLBAR_WIDTH = 10, TICK_PIXELS = 120, SHORTEST_VIEW = 200;
/** The timeline takes at most this share of the window's height, but always has room for a few lanes below the pinned ones. */
const TALLEST_SHARE = 0.62, LEAST_SCROLLING_HEIGHT = 140;

/** The lanes on a canvas. Those of the followed goroutine are pinned at the top, and the others scroll beneath them. */
class Timeline {
  /** `app` hears of each click on a bar, each new range and each move of the replay's mark. */
  constructor(model, app) {
    const lanes = new Lanes(model), limit = Math.max(model.to, model.from + SHORTEST_VIEW);
    Object.assign(this, { model, app, lanes, limit, canvas: $('timeline'), arrows: new Arrows(model, lanes) });
    Object.assign(this, { from: model.from, to: limit, scroll: 0, pinned: [], own: new Map(), goroutine: -1, step: -1, foundLanes: [] });
    this.layOut();
    this.listen();
  }

  get nanosPerPixel() {
    return (this.to - this.from) / (this.width - LABELS_WIDTH);
  }

  get isWhole() {
    return this.from === this.model.from && this.to === this.limit;
  }

  x(time) {
    return LABELS_WIDTH + (time - this.from) / this.nanosPerPixel;
  }

  timeAt(x) {
    return this.from + (x - LABELS_WIDTH) * this.nanosPerPixel;
  }

  middle(lane) {
    return this.tops.get(lane) + lane.height / 2;
  }

  /** The range is in whole nanoseconds, so that the address holds it exactly. */
  show(from, to) {
    const length = clamp(Math.round(to - from), SHORTEST_VIEW, this.limit - this.model.from);
    this.from = clamp(Math.round(from), this.model.from, this.limit - length);
    this.to = this.from + length;
    this.redraw();
    this.app.moved();
  }

  /** Shows a stretch with some room around it. */
  reveal(start, end) {
    const margin = Math.max((end - start) * 0.15, 1000);
    this.show(start - margin, end + margin);
  }

  /** Pans to a moment, unless it is in view. */
  include(time) {
    const half = (this.to - this.from) / 2;
    if (time < this.from || time > this.to) this.show(time - half, time + half);
  }

  /** Moves to the followed goroutine, unless it fills a good part of the view already. */
  revealFollowed() {
    const { starts, ends } = this.pinned[0], visible = Math.min(ends.at(-1), this.to) - Math.max(starts[0], this.from);
    if (starts.length > 0 && visible < (this.to - this.from) / 5) this.reveal(starts[0], ends.at(-1));
  }

  /** Scrolls to the lane of the picked bar, or else to the one in which the followed goroutine first appears in the range. */
  scrollToFollowed() {
    const firstBar = ([, bars]) => bars.starts[bars.firstEndingAfter(this.from)] ?? Number.MAX_VALUE;
    const lane = this.step >= 0 && this.lanes.laneOf(this.step) || [...this.own].sort((a, b) => firstBar(a) - firstBar(b))[0]?.[0];
    if (lane) this.scrollTo(lane);
  }

  scrollTo(lane) {
    this.layOut();
    const top = this.tops.get(lane);
    if (top < this.ceiling || top + lane.height > this.height) this.scrollBy(this.middle(lane) - (this.ceiling + this.height) / 2);
  }

  scrollBy(pixels) {
    this.scroll += pixels;
    this.layOut();
    this.redraw();
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    const bounded = Math.max(factor, SHORTEST_VIEW / (this.to - this.from));
    this.show(around - (around - this.from) * bounded, around + (this.to - around) * bounded);
  }

  pan(pixels) {
    const nanos = pixels * this.nanosPerPixel;
    this.show(this.from + nanos, this.to + nanos);
  }

  /** Pins the lanes of a goroutine, or of the thread of a region that has none, and outlines the bar of the step or the region. */
  follow(goroutine, step, region) {
    if (goroutine < 0) this.pinned = region ? this.lanes.ofThread(region.thread) : [];
    else if (goroutine !== this.goroutine) this.pinned = this.lanes.of(goroutine);
    if (goroutine !== this.goroutine) {
      this.own = goroutine < 0 ? new Map() : this.lanes.barsOf(goroutine);
      this.arrows.follow(goroutine);
    }
    Object.assign(this, { goroutine, step, region });
    this.layOut();
    this.redraw();
  }

  /** Dims the goroutines that are not in the set, if there is one, and marks the names of the lanes. */
  highlight(goroutines, lanes) {
    Object.assign(this, { highlighted: goroutines, foundLanes: lanes });
    this.redraw();
  }

  strength(goroutine) {
    if (!(goroutine >= 0) || goroutine === this.goroutine) return 1;
    return this.highlighted?.has(goroutine) === false ? DIMMED : this.goroutine >= 0 ? FADED : 1;
  }

  isPicked(look) {
    return look.region ? look.region === this.region : look.step === this.step;
  }

  /** Marks the replay's moment and keeps it in view; or, without a time, removes the mark. */
  mark(time) {
    this.cursor = time;
    this.include(time);
    this.redraw();
    this.app.moved();
  }

  listen() {
    const canvas = this.canvas;
    canvas.addEventListener('wheel', event => this.wheel(event), { passive: false });
    canvas.onpointerdown = event => {
      if (event.button !== 0) return;
      this.drag = { travelled: 0, onScrollbar: this.hidden > 0 && event.offsetX > this.width - SCROLLBAR_WIDTH };
      this.pointer = event;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = event => {
      if (this.drag) this.dragBy(event.clientX - this.pointer.clientX, event.clientY - this.pointer.clientY);
      this.pointer = event;
      this.hover();
    };
    canvas.onpointerup = event => {
      const look = this.drag?.travelled < 4 && !this.drag.onScrollbar && this.under(event).look;
      this.drag = null;
      if (look?.region) this.app.selectRegion(look.region, { stay: true });
      else if (look?.goroutine >= 0) this.app.selectSpan(look.step, { stay: true });
      this.hover();
    };
    canvas.onpointerleave = canvas.onpointercancel = () => {
      this.pointer = this.drag = null;
      this.hover();
    };
    $('zoom-in').onclick = () => this.zoom(0.5);
    $('zoom-out').onclick = () => this.zoom(2);
    $('zoom-all').onclick = () => this.app.showWhole();
    for (const kind in ARROW_KINDS) $('show-' + kind).onchange = () => this.redraw();
    addEventListener('resize', () => this.redraw());
    addEventListener('scroll', () => this.hover());
  }

  /** Over the lanes' names it scrolls them, and then the page. */
  wheel(event) {
    const { deltaX, deltaY, offsetX } = event, before = this.scroll;
    if (offsetX < LABELS_WIDTH) this.scrollBy(deltaY);
    else if (Math.abs(deltaX) > Math.abs(deltaY)) this.pan(deltaX);
    else this.zoom(Math.exp(clamp(deltaY, -150, 150) / 300), this.timeAt(offsetX));
    if (offsetX >= LABELS_WIDTH || this.scroll !== before) event.preventDefault();
  }

  dragBy(dx, dy) {
    const room = this.height - this.ceiling;
    this.drag.travelled += Math.abs(dx) + Math.abs(dy);
    this.scrollBy(this.drag.onScrollbar ? dy * (room + this.hidden) / room : -dy);
    if (!this.drag.onScrollbar) this.pan(-dx);
  }

  /** Returns the lane whose name is at a point of the window, or the look of the bar that is. */
  under({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect(), x = clientX - box.left - 1, y = clientY - box.top - 1;
    const lanes = y < this.ceiling ? this.pinned : y < this.height ? this.lanes.all : [];
    const lane = lanes.find(lane => y >= this.tops.get(lane) && y < this.tops.get(lane) + lane.height);
    if (!lane || x < LABELS_WIDTH) return { lane };
    // The followed goroutine's bars are drawn over the others.
    for (const bars of [this.own.get(lane), lane]) {
      const bar = bars?.barAt(this.timeAt(x), (bars === lane ? 2 : 1) * this.nanosPerPixel);
      if (bar >= 0) return { look: bars.look(bars.items[bar]) };
    }
    return {};
  }

  /** Runs after each drawing too, since the bars may have moved under a pointer that has not. */
  hover() {
    const tooltip = $('tooltip'), { lane, look } = this.pointer && !(this.drag?.travelled >= 4) ? this.under(this.pointer) : {};
    tooltip.hidden = !lane && !look;
    if (tooltip.hidden) return;
    const { clientX, clientY } = this.pointer;
    tooltip.textContent = look ? look.tooltip() : lane.name;
    tooltip.style.left = Math.max(Math.min(clientX + 12, innerWidth - tooltip.offsetWidth - 20), 0) + 'px';
    tooltip.style.top = (clientY + 16 + tooltip.offsetHeight < innerHeight ? clientY + 16 : clientY - 8 - tooltip.offsetHeight) + 'px';
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  /** `ceiling` is where the lanes that scroll begin, and `hidden` is how much of them does not fit. */
  layOut() {
    this.tops = new Map();
    const stack = (lanes, first) => lanes.reduce((top, lane) => this.tops.set(lane, top) && top + lane.height, first);
    this.ceiling = stack(this.pinned, AXIS_HEIGHT);
    const wanted = this.ceiling + sum(this.lanes.all.map(lane => lane.height));
    this.height = Math.min(wanted, Math.max(Math.round(innerHeight * TALLEST_SHARE), this.ceiling + LEAST_SCROLLING_HEIGHT));
    this.hidden = wanted - this.height;
    this.scroll = clamp(Math.round(this.scroll), 0, this.hidden);
    stack(this.lanes.all, this.ceiling - this.scroll);
    this.canvas.style.height = this.height + 2 + 'px';
    this.width = Math.max(this.canvas.clientWidth, 2 * LABELS_WIDTH);
  }

  draw() {
    this.layOut();
    const canvas = this.canvas, pen = canvas.getContext('2d');
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '12px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    this.lanes.all.forEach((lane, i) => this.drawLane(pen, lane, i % 2 ? theme.paper : theme.wash));
    pen.save();
    pen.beginPath();
    pen.rect(LABELS_WIDTH, 0, this.width, this.height);
    pen.clip();
    const leftOut = this.arrows.draw(pen, this);
    pen.restore();
    for (const lane of this.pinned) this.drawLane(pen, lane, theme.chosen);
    this.drawAxis(pen);
    this.drawScrollbar(pen);
    $('range').textContent = `${duration(this.to - this.from)} from ${instant(this.from, this.nanosPerPixel * 10)}`;
    $('timeline-hint').textContent = leftOut.length ? `Zoom in to see all ${new Intl.ListFormat('en').format(leftOut)}.` : '';
    this.hover();
  }

  drawLane(pen, lane, background) {
    const top = this.tops.get(lane), found = this.foundLanes.includes(lane);
    if (top + lane.height < AXIS_HEIGHT || top > this.height) return;
    pen.fillStyle = found ? theme.chosen : background;
    pen.fillRect(0, top, this.width, lane.height);
    pen.fillStyle = found ? theme.accent : theme.ink;
    pen.fillText(fitName(pen, lane.name, LABELS_WIDTH - 14), 8, top + lane.height / 2);
    lane.draw(pen, this, top, false);
    this.own.get(lane)?.draw(pen, this, top, true);
  }

  drawAxis(pen) {
    pen.fillStyle = theme.paper;
    pen.fillRect(0, 0, this.width, AXIS_HEIGHT);
    pen.fillStyle = theme.faint;
    if (this.pinned.length > 0) pen.fillRect(0, this.ceiling - 1, this.width, 1);
    for (const { time, label } of ticks(this.from, this.to, TICK_PIXELS * this.nanosPerPixel)) {
      const x = Math.round(this.x(time));
      pen.globalAlpha = 0.25;
      pen.fillRect(x, 0, 1, this.height);
      pen.globalAlpha = 1;
      if (x + 4 + pen.measureText(label).width <= this.width) pen.fillText(label, x + 4, AXIS_HEIGHT / 2);
    }
    pen.fillStyle = theme.accent;
    if (this.cursor >= this.from) pen.fillRect(this.x(this.cursor) - 1, 0, 2, this.height);
  }

  drawScrollbar(pen) {
    if (this.hidden === 0) return;
    const room = this.height - this.ceiling, scale = room / (room + this.hidden), left = this.width - SCROLLBAR_WIDTH;
    pen.fillStyle = theme.line;
    pen.fillRect(left, this.ceiling, SCROLLBAR_WIDTH, room);
    pen.fillStyle = theme.faint;
    pen.fillRect(left + 2, this.ceiling + this.scroll * scale, SCROLLBAR_WIDTH - 4, room * scale);
  }
}
