const LEGEND_GROUPS = 5;

/** Explains the timeline's colors: those of the groups that ran longest, and those of the states. */
function showLegend(model, app) {
  const running = new Float64Array(model.texts.length);
  for (const { items, starts, ends } of app.timeline.lanes.processors) {
    items.forEach((span, i) => running[model.goroutineGroup[model.goroutine[span]]] += ends[i] - starts[i]);
  }
  const entry = (color, label) => element('span', {}, swatch(color), label);
  const groups = [...model.groups.keys()].sort((a, b) => running[b] - running[a]);
  $('legend-groups').append(...groups.slice(0, LEGEND_GROUPS).map(group =>
    entry(model.groupColor.get(group), Object.assign(link(model.texts[group], () => app.selectGroup(group)), { title: model.texts[group] }))));
  if (groups.length > LEGEND_GROUPS) $('legend-groups').append(link(`and ${count(groups.length - LEGEND_GROUPS)} more`, () => app.selectGroup(-1)));
  $('legend-states').append(...[RUNNING, RUNNABLE, SYSCALL, DETACHED].map(state => entry(model.stateColor(state), model.states[state] + (state === RUNNABLE ? ' or suspended' : ''))),
    entry(`linear-gradient(90deg, ${REASON_COLORS[0]} 50%, ${REASON_COLORS[1]} 50%)`, 'blocked, in a shade for each reason'), entry(REGION_COLOR, 'region'));
}
