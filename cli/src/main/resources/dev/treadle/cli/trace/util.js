const $ = id => document.getElementById(id);

/** Makes an element. Children that are strings become text, which is the only way that names enter the page. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Lets a long class name wrap between its parts, and not within a word. */
const wrappable = text => text.split(/(?<=[a-z]\.)(?=[A-Z])|(?=\$)/).flatMap((part, i) => i ? [element('wbr'), part] : [part]);

const link = (text, onclick) => element('button', { className: 'link', onclick }, ...wrappable(text));
const swatch = color => element('span', { className: 'swatch', style: 'background: ' + color });
const count = number => number.toLocaleString('en');
const some = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
const sum = numbers => numbers.reduce((total, number) => total + number, 0);

function duration(nanos) {
  if (nanos === 0) return '0';
  if (nanos < 1e3) return Math.round(nanos) + ' ns';
  if (nanos < 1e6) return (nanos / 1e3).toFixed(1) + ' µs';
  if (nanos < 1e9) return (nanos / 1e6).toFixed(1) + ' ms';
  return (nanos / 1e9).toFixed(3) + ' s';
}

/** A moment in seconds, with the digits that tell apart two that are `step` nanoseconds apart. */
function instant(nanos, step = 1e3) {
  return (nanos / 1e9).toFixed(clamp(9 - Math.floor(Math.log10(step)), 0, 9)) + ' s';
}

/** Returns round moments between two others, at least `least` nanoseconds apart, with their labels. */
function ticks(from, to, least) {
  const decade = 10 ** Math.floor(Math.log10(least)), found = [];
  const step = decade * [1, 2, 5, 10].find(factor => decade * factor >= least);
  for (let time = Math.ceil(from / step) * step; time < to; time += step) found.push({ time, label: instant(time, step) });
  return found;
}

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** Returns the first index below `length` for which the test holds, given that it holds from there on. */
function firstWhere(length, test) {
  let low = 0, high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Returns the list in the map, which it creates if need be. */
function listIn(map, key) {
  if (!map.has(key)) map.set(key, []);
  return map.get(key);
}

// Bars keep their colors in both themes, so each is light enough for BAR_INK.
const BAR_INK = '#10161d', REGION_COLOR = '#ffe08a', NEUTRAL_COLOR = '#8793a3';
const GROUP_COLORS = ['#7db7f0', '#8fd19e', '#f09aa6', '#74d0cf', '#dcd06e', '#c3a6ec', '#f3b572', '#c9ad93', '#a9b9f5', '#b5d874'];
const STATE_COLORS = { running: '#45b574', runnable: '#ee6f73', syscall: '#f29d38', detached: '#a983e6' };
const DELAY_COLORS = ['#e5484d', '#8e5bd6', '#c77700', '#d6409f'];
const REASON_COLORS = ['#8ea6c4', '#b7c4d4', '#7f9bc0', '#a3bfc7', '#c8c2d9', '#7fa3ad'];
