const $ = id => document.getElementById(id);

/** Makes an element. Children that are strings become text, which is the only way that names enter the page. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const link = (text, onclick) => element('button', { className: 'link', onclick }, text);
const count = number => number.toLocaleString('en');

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

const GROUP_COLORS = ['#7db7f0', '#8fd19e', '#f09aa6', '#74d0cf', '#dcd06e', '#c3a6ec', '#f3b572', '#c9ad93', '#a9b9f5', '#b5d874'];
const STATE_COLORS = { running: '#2e9e5b', runnable: '#e5484d', syscall: '#f08c1a', detached: '#8e5bd6' };
const DELAY_COLORS = ['#e5484d', '#8e5bd6', '#c77700', '#c2187a'];
const REASON_COLORS = ['#8ea6c4', '#b7c4d4', '#6f8bb0', '#a3bfc7', '#c8c2d9', '#7fa3ad'];
