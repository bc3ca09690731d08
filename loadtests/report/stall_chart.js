// The chart of `watch`: each stall at its time, by blocker and cause.

import {
  COOL_COLOURS,
  IDLE_COLOUR,
  SHAPES,
  WARM_COLOURS,
  decades,
  draw,
  everySeries,
  figure,
} from './chart_parts.js';

/** @typedef {import('./chart_parts.js').Series} Series */

const STALL_COLOURS = [0, 1, 2].flatMap((i) => [WARM_COLOURS[i], COOL_COLOURS[i]]);

/** One panel of `watch`. Both sides of a comparison share their colours and scale.
 * @param {Element} parent @param {Series} series */
export function drawStalls(parent, {side, stalls, roundEnds: [watchedMs]}) {
  const all = everySeries.flatMap((each) => each.stalls).sort((a, b) => b[2] - a[2]);
  /** Lines move between the sides. @param {string} blocker */
  const shortName = (blocker) => blocker.replace(/:\d+/, '');
  const named = [...new Set(all.map((stall) => shortName(stall[4])))].slice(
    0,
    STALL_COLOURS.length,
  );
  const causes = [...new Set(all.map((stall) => stall[3]))];
  const beganMs = stalls.length > 0 ? Date.parse(stalls[0][0]) - stalls[0][1] : NaN;
  const [from, to] = watchedMs > 12 * 3600e3 ? [5, 16] : [11, watchedMs < 10e3 ? 21 : 19];
  /** @param {number} atMs */
  const dateAt = (atMs) => new Date(beganMs + atMs).toISOString().replace('T', ' ');

  const marks = [...named, 'others'].map((label, rank) => {
    const own = stalls.filter(
      (stall) => (named.indexOf(shortName(stall[4])) + 1 || named.length + 1) === rank + 1,
    );
    const colour = rank < named.length ? STALL_COLOURS[rank] : IDLE_COLOUR;
    return {
      label,
      data: own.map(([, x, y, cause, blocker, request]) => ({
        x,
        y,
        text: [`${figure(y)} ms, ${cause}`, blocker, request].filter(Boolean),
      })),
      pointStyle: own.map((stall) => SHAPES[causes.indexOf(stall[3]) % SHAPES.length]),
      pointRadius: 5,
      backgroundColor: `${colour}bb`,
      borderColor: colour,
      clip: false,
    };
  });
  if (side) parent.appendChild(document.createElement('h3')).textContent = side;
  if (stalls.length === 0) {
    parent.appendChild(document.createElement('p')).textContent = 'There was no stall.';
    return;
  }
  const datasets = marks.filter(({data}) => data.length > 0);
  draw(parent, {
    description: `Stalls over time ${side}`.trim(),
    datasets,
    x: {
      min: 0,
      max: watchedMs,
      title: {display: true, text: 'UTC'},
      ticks: {
        maxTicksLimit: parent.clientWidth < 600 ? 3 : 6,
        includeBounds: false,
        maxRotation: 0,
        callback: (/** @type {number} */ ms) => dateAt(ms).slice(from, to),
      },
    },
    y: {
      ...decades(1, Math.floor(Math.log10(all[0][2])) + 1),
      ticks: {callback: (/** @type {number} */ ms) => `${figure(ms)} ms`},
    },
    legend: false,
    describeX: (ms) => dateAt(ms).slice(0, 19),
  });
  // A canvas's own legend cannot wrap a long name.
  const key = parent.appendChild(document.createElement('ul'));
  key.className = 'key';
  const shapes = causes.map((label, i) => ({label, borderColor: 'inherit', sign: '●■▲◆'[i % 4]}));
  for (const {label, borderColor, sign} of [
    ...datasets.map((each) => ({...each, sign: '▬'})),
    ...shapes,
  ]) {
    const item = key.appendChild(document.createElement('li'));
    const mark = item.appendChild(document.createElement('span'));
    [mark.textContent, mark.style.color] = [sign, borderColor];
    item.append(` ${label}`);
  }
}
