// Draws the report's charts from the data that html_page.cpp puts in the page.

/**
 * @typedef {object} Series One run, on one side of a comparison.
 * @property {string} name
 * @property {'' | 'before' | 'after'} side
 * @property {number} p99
 * @property {number} okPerSecond
 * @property {[atMs: number, latencyMs: number, failed: boolean][]} samples
 * @property {[percent: number, latencyMs: number][]} percentiles
 */

const {Chart} = /** @type {any} */ (globalThis);
const COLOURS = ['#7d8796', '#d9480f', '#c2255c', '#b08900', '#1c7ed6', '#0ca678', '#7950f2'];
const SHAPES = ['circle', 'rect', 'triangle', 'rectRot'];
const FAILED_COLOUR = '#e03131';

/** @type {Series[]} */
const everySeries = JSON.parse(document.getElementById('series')?.textContent ?? '[]');
const names = [...new Set(everySeries.map((series) => series.name))];

/** @param {number} value */
const figure = (value) => value.toLocaleString('en', {maximumSignificantDigits: 3});

/** @param {Series} series */
const colourOf = (series) => COLOURS[names.indexOf(series.name) % COLOURS.length];

/** @param {Series} series */
function styleOf(series) {
  const colour = colourOf(series);
  const isBefore = series.side === 'before';
  return {
    label: `${series.name} ${series.side}`.trim(),
    borderColor: isBefore ? `${colour}88` : colour,
    backgroundColor: isBefore ? 'transparent' : colour,
    borderDash: isBefore ? [5, 4] : [],
    borderWidth: 2,
    pointRadius: 0,
    pointHitRadius: 6,
    showLine: true,
  };
}

/** A logarithmic axis over whole decades, the same in every chart. */
function latencyAxis(title = 'latency') {
  let [least, most] = [1, 10];
  for (const {samples, percentiles} of everySeries) {
    for (const [, ms] of [...samples, ...percentiles]) {
      if (ms > 0) [least, most] = [Math.min(least, ms), Math.max(most, ms)];
    }
  }
  return {
    ...decades(Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))),
    title: {display: title !== '', text: title},
    ticks: {callback: (/** @type {number} */ ms) => `${figure(ms)} ms`},
  };
}

/** @param {number} from @param {number} to */
function decades(from, to) {
  const ticks = () => Array.from({length: to - from + 1}, (_, i) => ({value: 10 ** (from + i)}));
  return {
    type: 'logarithmic',
    min: 10 ** from,
    max: 10 ** to,
    afterBuildTicks: (/** @type {{ticks: object[]}} */ axis) => (axis.ticks = ticks()),
  };
}

/**
 * @param {Element} parent
 * @param {{description: string, datasets: object[], x: object, y: object, legend: boolean}} chart
 */
function draw(parent, {description, datasets, x, y, legend}) {
  const canvas = parent.appendChild(document.createElement('canvas'));
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', description);
  /** @param {{dataset: {label: string}, parsed: {y: number}}} point */
  const label = (point) => `${point.dataset.label}: ${figure(point.parsed.y)} ms`;
  new Chart(canvas, {
    type: 'scatter',
    data: {datasets},
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: {x, y},
      plugins: {
        legend: {display: legend, labels: {boxWidth: 14, boxHeight: 8}},
        tooltip: {callbacks: {label}},
      },
    },
  });
}

/** @param {Element} parent @param {string} name */
function drawTimeline(parent, name) {
  const sides = everySeries.filter((series) => series.name === name);
  /** @param {Series['samples']} samples */
  const points = (samples) => samples.map(([at, ms]) => ({x: at / 1000, y: ms}));
  const datasets = sides.map((series) => ({
    ...styleOf(series),
    data: points(series.samples),
    borderWidth: 1.25,
  }));
  const failures = sides.flatMap(({samples}) => samples.filter(([, , failed]) => failed));
  const crosses = {
    label: 'failed',
    data: points(failures),
    pointStyle: 'crossRot',
    borderColor: FAILED_COLOUR,
  };

  const panel = parent.appendChild(document.createElement('div'));
  panel.appendChild(document.createElement('h3')).textContent = name;
  const frame = panel.appendChild(document.createElement('div'));
  frame.className = 'chart';
  draw(frame, {
    description: `Health latency over time for ${name}`,
    datasets: failures.length > 0 ? [...datasets, crosses] : datasets,
    x: {min: 0, ticks: {maxTicksLimit: 7, callback: (/** @type {number} */ s) => `${figure(s)} s`}},
    y: latencyAxis(''),
    legend: sides.length > 1,
  });
}

/** @param {Element} parent */
function drawPercentiles(parent) {
  // x is "one request in how many", so that each further nine is the same step to the right.
  const curves = everySeries.map((series) => ({
    ...styleOf(series),
    data: series.percentiles
      .filter(([p]) => p < 100)
      .map(([p, ms]) => ({x: 100 / (100 - p), y: ms})),
  }));
  const furthest = Math.max(100, ...curves.flatMap(({data}) => data.map(({x}) => x)));
  /** @param {number} oneIn */
  const percent = (oneIn) => `${Number((100 - 100 / oneIn).toFixed(4))}%`;
  draw(parent, {
    description: 'Latency by percentile for each run',
    datasets: curves,
    x: {
      ...decades(0, Math.ceil(Math.log10(furthest) - 1e-3)),
      title: {display: true, text: 'percentile'},
      ticks: {callback: percent},
    },
    y: latencyAxis(),
    legend: true,
  });
}

/** @param {Element} parent */
function drawThroughput(parent) {
  draw(parent, {
    description: 'Latency against throughput for each run',
    datasets: everySeries
      .filter((series) => series.name !== 'idle' && series.p99 > 0)
      .map((series) => ({
        ...styleOf(series),
        data: [{x: series.okPerSecond, y: series.p99}],
        // Runs often land on one spot, so they are told apart by shape and can be seen through.
        pointStyle: SHAPES[names.indexOf(series.name) % SHAPES.length],
        backgroundColor: series.side === 'before' ? 'transparent' : `${colourOf(series)}66`,
        pointRadius: 9,
        pointHoverRadius: 10,
        clip: false,
      })),
    x: {min: 0, grace: '10%', title: {display: true, text: 'successful requests per second'}},
    y: latencyAxis('p99 latency'),
    legend: true,
  });
}

const theme = getComputedStyle(document.documentElement);
Chart.defaults.color = theme.getPropertyValue('--soft');
Chart.defaults.borderColor = theme.getPropertyValue('--rule');
Chart.defaults.font.family = 'system-ui, sans-serif';

const [timelines, percentiles, throughput] = ['timelines', 'percentiles', 'throughput'].map((id) =>
  document.getElementById(id),
);
if (timelines) for (const name of names) drawTimeline(timelines, name);
if (percentiles) drawPercentiles(percentiles);
if (throughput) drawThroughput(throughput);
