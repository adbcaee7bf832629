// Runs after the script of async-profiler's page, and uses its globals `levels` and `samples`. FlamePage defines `profile`.
'use strict';
{
  const number = (value, digits) => value.toLocaleString('en-US', {maximumFractionDigits: digits});
  const time = micros => micros >= 1e6 ? number(micros / 1e6, 2) + ' s' : number(micros / 1e3, 3) + ' ms';
  const noun = {goroutine: 'goroutine', goroutineleak: 'goroutine', threadcreate: 'thread'}[profile.type] ?? 'sample';
  samples = value => profile.timed ? time(value) : `${number(value, 0)} ${noun}${value === 1 ? '' : 's'}`;

  const total = levels[0][0].width;
  const period = profile.seconds > 0 ? ` in ${number(profile.seconds, 1)} s` : '';
  const amount = total > 0 ? samples(total) + (profile.timed ? ` of ${profile.type} time` : '') : 'nothing was recorded';
  document.title = profile.title;
  document.querySelector('h1').textContent = `${profile.title}: ${amount}${period}`;

  const [colours, more] = document.querySelectorAll('dl.frames');
  const kinds = [['#50e150', 'The program and its libraries'], ['#c8c83c', 'The JDK and Treadle'],
    ['#e17d00', 'A state, or no stack'], ['#ee00ee', 'Matches the search']];
  more.remove();
  colours.style.width = '240px';
  colours.replaceChildren(...kinds.map(([colour, meaning]) => {
    const row = document.createElement('dd');
    row.style.backgroundColor = colour;
    row.textContent = meaning;
    return row;
  }));
}
