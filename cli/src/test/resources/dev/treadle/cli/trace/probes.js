/** What ViewerIT measures in the page: mostly pixels and boxes, as a reader would see them. */
var probes = {
  /** All that an address must bring back. */
  shown() {
    const { from, to, pinned, step, cursor, highlighted } = app.timeline;
    return JSON.stringify([from, to, pinned.map(lane => lane.name), step, cursor, highlighted?.size, $('search').value, $('found').textContent,
      document.querySelector('[aria-selected=true]').textContent]);
  },

  pixels(x, y, width, height) {
    app.timeline.draw();
    const pen = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
    pen.drawImage($('timeline'), -Math.round(x), -Math.round(y));
    return pen.getImageData(0, 0, width, height).data;
  },

  /** The commonest color in the lane, along the picked bar. */
  colorOfPickedBar(lane) {
    const { timeline, model, state: { step } } = app, left = timeline.x(model.time[step]);
    const data = this.pixels(left, timeline.middle(lane) + 7, Math.ceil(timeline.x(model.end(step)) - left), 1), colors = [];
    for (let i = 0; i < data.length; i += 4) colors.push('#' + [...data.subarray(i, i + 3)].map(part => part.toString(16).padStart(2, '0')).join(''));
    return [...Map.groupBy(colors, color => color).values()].sort((a, b) => b.length - a.length)[0][0];
  },

  /** Tells whether the timeline is in the window, with the goroutine's lane at its top and one of its bars below. */
  followedIsInView() {
    const timeline = app.timeline, box = timeline.canvas.getBoundingClientRect();
    return box.top >= 0 && box.bottom <= innerHeight && timeline.tops.get(timeline.pinned[0]) === AXIS_HEIGHT && [...timeline.own].some(([lane, bars]) =>
      timeline.middle(lane) > timeline.ceiling && timeline.middle(lane) < timeline.height && bars.starts[bars.firstEndingAfter(timeline.from)] < timeline.to);
  },

  /** The larger of the page's and the timeline's, from 0 to 255. */
  brightness() {
    return Math.max(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0], this.pixels(2, 2, 1, 1)[0]);
  },

  /** Over ranges of many lengths, the largest share of 100 pixels of a P's lane that arrows paint over. */
  mostCoveredByArrows() {
    const timeline = app.timeline, lane = timeline.lanes.processors[0], boxes = [...document.querySelectorAll('#legend input')];
    let most = 0;
    for (let length = 2e9; length > 1e6; length /= 2) {
      timeline.show(2.8e9 - length / 2, 2.8e9 + length / 2);
      const [without, withArrows] = [false, true].map(checked => {
        for (const box of boxes) box.checked = checked;
        return new Uint32Array(this.pixels(0, timeline.tops.get(lane), timeline.width, lane.height).buffer);
      });
      const covered = new Array(Math.ceil(timeline.width / 100)).fill(0);
      without.forEach((color, i) => covered[Math.floor(i % timeline.width / 100)] += color !== withArrows[i]);
      most = Math.max(most, ...covered.map(pixels => pixels / 100 / lane.height));
    }
    return most;
  },

  cutsOf(label) {
    const pen = $('timeline').getContext('2d');
    return [...new Set(Array.from({ length: 200 }, (_, width) => fitLabel(pen, label, width)))].join('|');
  },

  textsDrawn(draw) {
    const pens = CanvasRenderingContext2D.prototype, original = pens.fillText, texts = new Set();
    pens.fillText = text => texts.add(text);
    draw();
    pens.fillText = original;
    return [...texts].filter(Boolean);
  },

  search(query) {
    app.search(query);
    return $('found').textContent;
  },

  /** Of the names and bars on the timeline, but for its axis and the pinned lanes' captions. */
  labelsNotFound() {
    const labels = this.textsDrawn(() => app.timeline.draw()).filter(label => !/^[\d.]+ s$|^its regions$/.test(label));
    if (labels.length < 10) return 'too few labels: ' + labels;
    return labels.filter(label => String(new Search(app.model, app.timeline.lanes, label)) === 'nothing found').join('|');
  },

  /** Counts from the goroutines' spans, and so not as the charts do. */
  mostAtOnce(name) {
    const model = app.model, state = model.states.indexOf(name);
    const spans = [...model.goroutineId.keys()].flatMap(g => model.spans(g)).filter(span => model.state[span] === state);
    return Math.max(...spans.map(span => spans.filter(other => model.time[other] <= model.time[span] && model.end(other) > model.time[span]).length));
  },

  layoutFaults() {
    const all = selector => [...document.querySelectorAll(selector)].filter(part => part.checkVisibility()), faults = [];
    const blocks = all('table.data, .uplot, .card, #timeline, #legend p, h1, #facts, #theme');
    const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    for (const [i, a] of blocks.entries()) {
      for (const b of blocks.slice(0, i)) if (overlap(a.getBoundingClientRect(), b.getBoundingClientRect())) faults.push(`${a.innerText} overlaps ${b.innerText}`);
    }
    for (const part of all('html, .scrolls, .card')) if (part.scrollWidth > part.clientWidth + 1) faults.push('too wide: ' + part.innerText);
    for (const cell of all('.data td:first-child')) if (cell.offsetWidth < 140) faults.push('too narrow: ' + cell.innerText);
    return faults.join('\n');
  },
};
