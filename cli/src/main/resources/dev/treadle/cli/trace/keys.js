/** Binds the keys, and lists them under the timeline. */
function bindKeys(app) {
  const { timeline } = app;
  // What it does, how the keys are shown, and the action of each. Up and down scroll the page, unless the timeline has the focus.
  const bindings = [
    ['or drag: pan', '← →', { ArrowLeft: () => timeline.pan(-80), ArrowRight: () => timeline.pan(80) }],
    ['or wheel: zoom', '+ −', { '+': () => timeline.zoom(0.7), '=': () => timeline.zoom(0.7), '-': () => timeline.zoom(1 / 0.7) }],
    ['whole trace', '0', { 0: () => app.showWhole() }],
    ['lanes', '↑ ↓', { ArrowUp: () => timeline.scrollBy(-40), ArrowDown: () => timeline.scrollBy(40) }, timeline.canvas],
    ['previous, next bar', '[ ]', { '[': () => app.selectNeighbor(-1), ']': () => app.selectNeighbor(1) }],
    ['search', '/', { '/': () => { $('search').focus(); $('search').select(); } }],
    ['clear', 'Esc', { Escape: () => { $('search').blur(); app.clear(); } }],
  ];
  for (const [help, shown, actions, place = document] of bindings) {
    $('keys').append(element('span', {}, ...shown.split(' ').map(key => element('kbd', {}, key)), help));
    place.addEventListener('keydown', event => {
      const typing = event.target.matches('#search, select') && event.key !== 'Escape';
      const sliding = event.target === $('position') && event.key.startsWith('Arrow');
      // Some keyboards need AltGr, which counts as Ctrl and Alt, or Option for a bracket.
      const shortcut = event.metaKey || event.ctrlKey && !event.altKey || event.altKey && event.key.length > 1;
      if (typing || sliding || shortcut || !Object.hasOwn(actions, event.key)) return;
      event.preventDefault();
      actions[event.key]();
    });
  }
}
