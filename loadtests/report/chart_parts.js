// The data that chart_data.cpp puts in the page, and the colours, axes and frame of every chart.

/**
 * @typedef {object} Series One run, on one side of a comparison.
 * @property {string} name
 * @property {'' | 'before' | 'after'} side
 * @property {boolean} isIdle
 * @property {boolean} wasHarmed
 * @property {number} p99
 * @property {number} okPerSecond
 * @property {number[]} roundEnds In milliseconds.
 * @property {[atMs: number, latencyMs: number, failed: boolean][]} samples
 * @property {[atMs: number, latencyMs: number, probe: string][]} failures Of every kind of probe.
 * @property {number} failedProbes More than `failures` has, in a long run.
 * @property {number} silences
 * @property {number | null} budget
 * @property {[percent: number, latencyMs: number][]} percentiles
 * @property {[rate: number, p99Ms: number, isSafe: boolean][]} curve
 * @property {[atMs: number, megabytes: number][]} memory
 * @property {{name: string, spans: [atMs: number, lengthMs: number][]}[]} blockers
 * @property {[time: string, atMs: number, lengthMs: number, cause: string, blocker: string, request: string][]} stalls
 */

export const {Chart} = /** @type {any} */ (globalThis);
// These read on white, on the dark page and on paper, and with the common colour blindnesses.
export const WARM_COLOURS = ['#e8710a', '#d6336c', '#b89b00', '#a0522d'];
export const COOL_COLOURS = ['#1c7ed6', '#0ca678', '#9c5de0', '#15aabf'];
export const IDLE_COLOUR = '#8a93a1';
export const SHAPES = ['circle', 'rect', 'triangle', 'rectRot'];

/** @type {Series[]} */
export const everySeries = JSON.parse(document.getElementById('series')?.textContent ?? '[]');
export const names = [...new Set(everySeries.map((series) => series.name))];
const loaded = everySeries.filter(({isIdle}) => !isIdle);
const harmedNames = [...new Set(loaded.filter(({wasHarmed}) => wasHarmed).map(({name}) => name))];
const calmNames = [...new Set(loaded.map(({name}) => name))].filter(
  (name) => !harmedNames.includes(name),
);

/** @param {number} value */
export const figure = (value) => value.toLocaleString('en', {maximumSignificantDigits: 3});

/** A run that saw harm never shares a colour with one that did not. @param {Series} series */
export function colourOf({name, isIdle}) {
  if (isIdle) return IDLE_COLOUR;
  const [colours, peers] = harmedNames.includes(name)
    ? [WARM_COLOURS, harmedNames]
    : [COOL_COLOURS, calmNames];
  return colours[peers.indexOf(name) % colours.length];
}

/** @param {Series} series */
export function styleOf(series) {
  const colour = colourOf(series);
  const isBefore = series.side === 'before';
  return {
    label:
      `${series.name} ${series.side}`.trim() + (series.failedProbes > 0 ? ' (probes failed)' : ''),
    borderColor: isBefore ? `${colour}99` : colour,
    backgroundColor: isBefore ? 'transparent' : colour,
    borderDash: isBefore ? [5, 4] : [],
    borderWidth: 2,
    pointRadius: 0,
    showLine: true,
  };
}

/** @param {number} from @param {number} to @param {number[]} steps The ticks within each. */
export function decades(from, to, steps = [1]) {
  const within = Array.from({length: to - from}, (_, i) =>
    steps.map((step) => step * 10 ** (from + i)),
  );
  const ticks = () => [...within.flat(), 10 ** to].map((value) => ({value}));
  return {
    type: 'logarithmic',
    min: 10 ** from,
    max: 10 ** to,
    afterBuildTicks: (/** @type {{ticks: object[]}} */ axis) => (axis.ticks = ticks()),
  };
}

/** A logarithmic axis over whole decades, the same in every chart. */
export function latencyAxis(title = '') {
  let [least, most] = [1, 10];
  for (const {samples, percentiles, curve, budget} of everySeries) {
    for (const [, ms] of [...samples, ...percentiles, ...curve, [0, budget ?? 0]]) {
      if (ms > 0) [least, most] = [Math.min(least, ms), Math.max(most, ms)];
    }
  }
  return {
    ...decades(Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))),
    title: {display: title !== '', text: title},
    ticks: {callback: (/** @type {number} */ ms) => `${figure(ms)} ms`},
  };
}

export const secondsAxis = () => ({
  min: 0,
  ticks: {maxTicksLimit: 7, callback: (/** @type {number} */ seconds) => `${figure(seconds)} s`},
});

/** @param {number} seconds */
export const describeTime = (seconds) => `at ${seconds.toFixed(2)} s`;

/** A tooltip does not wrap, and the end of a path has the line number. @param {string} text */
const linesOf = (text) => text.match(/.{1,30}(?:[ /]|$)|.{1,30}/g) ?? [];

/**
 * @param {Element} parent
 * @param {{description: string, datasets: object[], x: object, y: object, legend: boolean,
 *          describeX: (x: number) => string, plugins?: object[]}} chart
 */
export function draw(parent, {description, datasets, x, y, legend, describeX, plugins}) {
  const frame = parent.appendChild(document.createElement('div'));
  frame.className = 'chart';
  const canvas = frame.appendChild(document.createElement('canvas'));
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', description);
  /** @typedef {{dataset: {label: string}, parsed: {x: number, y: number}, raw: {text?: string[]}}} Point */
  const tooltip = {
    filter: (/** @type {Point} */ _, /** @type {number} */ index) => index === 0,
    displayColors: false,
    callbacks: {
      title: (/** @type {Point[]} */ [point]) => point && describeX(point.parsed.x),
      label: (/** @type {Point} */ {dataset, parsed, raw}) =>
        raw.text?.flatMap(linesOf) ?? `${legend ? `${dataset.label}: ` : ''}${figure(parsed.y)} ms`,
    },
  };
  new Chart(canvas, {
    type: 'scatter',
    data: {datasets},
    plugins,
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: {mode: 'nearest', intersect: false},
      scales: {x, y},
      plugins: {legend: {display: legend, labels: {boxWidth: 14, boxHeight: 8}}, tooltip},
    },
  });
}
