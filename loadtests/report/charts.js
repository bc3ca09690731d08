// Draws the report's charts from the data that chart_data.cpp puts in the page.

/**
 * @typedef {object} Series One run, on one side of a comparison.
 * @property {string} name
 * @property {'' | 'before' | 'after'} side
 * @property {boolean} isIdle
 * @property {number} p99
 * @property {number} okPerSecond
 * @property {number[]} roundEnds In milliseconds.
 * @property {[atMs: number, latencyMs: number, failed: boolean][]} samples
 * @property {[percent: number, latencyMs: number][]} percentiles
 * @property {[rate: number, p99Ms: number, isSafe: boolean][]} curve
 * @property {[atMs: number, megabytes: number][]} memory
 * @property {{name: string, spans: [atMs: number, lengthMs: number][]}[]} blockers
 * @property {[time: string, atMs: number, lengthMs: number, cause: string, blocker: string, request: string][]} stalls
 */

const {Chart} = /** @type {any} */ (globalThis);
// These read on white, on the dark page and on paper, and with the common colour blindnesses.
const COLOURS = ['#e8710a', '#1c7ed6', '#0ca678', '#9c5de0', '#b89b00', '#d65fa8'];
const IDLE_COLOUR = '#8a93a1';
const FAILED_COLOUR = '#e03131';
const BLOCKER_COLOURS = ['#c2255c', '#7048e8', '#1098ad', '#74b816'];
const SHAPES = ['circle', 'rect', 'triangle', 'rectRot'];

/** @type {Series[]} */
const everySeries = JSON.parse(document.getElementById('series')?.textContent ?? '[]');
const names = [...new Set(everySeries.map((series) => series.name))];
const loadedNames = [...new Set(everySeries.filter(({isIdle}) => !isIdle).map(({name}) => name))];

/** @param {number} value */
const figure = (value) => value.toLocaleString('en', {maximumSignificantDigits: 3});

/** @param {Series} series */
const colourOf = ({name, isIdle}) =>
  isIdle ? IDLE_COLOUR : COLOURS[loadedNames.indexOf(name) % COLOURS.length];

/** @param {Series} series */
function styleOf(series) {
  const colour = colourOf(series);
  const hasFailures = series.samples.some(([, , failed]) => failed);
  const isBefore = series.side === 'before';
  return {
    label: `${series.name} ${series.side}`.trim() + (hasFailures ? ' (probes failed)' : ''),
    borderColor: isBefore ? `${colour}99` : colour,
    backgroundColor: isBefore ? 'transparent' : colour,
    borderDash: isBefore ? [5, 4] : [],
    borderWidth: 2,
    pointRadius: 0,
    showLine: true,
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

/** A logarithmic axis over whole decades, the same in every chart. */
function latencyAxis(title = '') {
  let [least, most] = [1, 10];
  for (const {samples, percentiles, curve} of everySeries) {
    for (const [, ms] of [...samples, ...percentiles, ...curve]) {
      if (ms > 0) [least, most] = [Math.min(least, ms), Math.max(most, ms)];
    }
  }
  return {
    ...decades(Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))),
    title: {display: title !== '', text: title},
    ticks: {callback: (/** @type {number} */ ms) => `${figure(ms)} ms`},
  };
}

const secondsAxis = () => ({
  min: 0,
  ticks: {maxTicksLimit: 7, callback: (/** @type {number} */ seconds) => `${figure(seconds)} s`},
});

/** @param {number} seconds */
const describeTime = (seconds) => `at ${seconds.toFixed(2)} s`;

/**
 * @param {Element} parent
 * @param {{description: string, datasets: object[], x: object, y: object, legend: boolean,
 *          describeX: (x: number) => string, plugins?: object[]}} chart
 */
function draw(parent, {description, datasets, x, y, legend, describeX, plugins}) {
  const frame = parent.appendChild(document.createElement('div'));
  frame.className = 'chart';
  const canvas = frame.appendChild(document.createElement('canvas'));
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', description);
  /** @typedef {{dataset: {label: string}, parsed: {x: number, y: number}, raw: {text?: string}}} Point */
  const tooltip = {
    filter: (/** @type {Point} */ _, /** @type {number} */ index) => index === 0,
    displayColors: false,
    callbacks: {
      title: (/** @type {Point[]} */ [point]) => point && describeX(point.parsed.x),
      label: (/** @type {Point} */ {dataset, parsed, raw}) =>
        raw.text ?? `${legend ? `${dataset.label}: ` : ''}${figure(parsed.y)} ms`,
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

/** A Chart.js plug-in for an upright line at each of these. @param {number[]} seconds */
const boundaries = (seconds) => ({
  id: 'boundaries',
  seconds,
  /** @param {{ctx: CanvasRenderingContext2D, scales: any}} chart */
  afterDatasetsDraw({ctx, scales: {x, y}}) {
    ctx.save();
    ctx.strokeStyle = IDLE_COLOUR;
    ctx.setLineDash([3, 3]);
    ctx.beginPath();
    for (const at of seconds) {
      ctx.moveTo(x.getPixelForValue(at), y.top);
      ctx.lineTo(x.getPixelForValue(at), y.bottom);
    }
    ctx.stroke();
    ctx.restore();
  },
});

/** A bar along the foot of a timeline for each of a blocker's stalls.
 * @param {Series} series @param {number} y */
function blockerBars({blockers, roundEnds}, y) {
  const endMs = roundEnds.at(-1) ?? 0;
  return blockers
    .map(({name, spans}) => ({name, spans: spans.filter(([at]) => at < endMs)}))
    .filter(({spans}) => spans.length > 0)
    .slice(0, BLOCKER_COLOURS.length)
    .map(({name, spans}, rank) => ({
      label: name.split(' (')[0],
      data: spans.flatMap(([at, ms]) => [
        ...[at, at + ms].map((edge) => ({x: edge / 1000, y, text: `blocked by ${name}`})),
        {x: (at + ms) / 1000, y: NaN},
      ]),
      showLine: true,
      pointRadius: 0,
      borderWidth: 7,
      borderColor: BLOCKER_COLOURS[rank],
      backgroundColor: BLOCKER_COLOURS[rank],
      clip: false,
    }));
}

/** @param {Element} parent @param {string} name */
function drawTimeline(parent, name) {
  const sides = everySeries.filter((series) => series.name === name);
  const y = latencyAxis();
  // A refusal is quick, but is no recovery: the line breaks, and a cross goes along the top.
  const lines = sides.map((series) => ({
    ...styleOf(series),
    data: series.samples.map(([at, ms, failed]) => ({x: at / 1000, y: failed ? NaN : ms})),
    borderWidth: 1.25,
  }));
  const crosses = {
    label: 'failed',
    data: sides
      .flatMap(({samples}) => samples.filter(([, , failed]) => failed))
      .map(([at, ms]) => ({x: at / 1000, y: y.max, text: `failed after ${figure(ms)} ms`})),
    pointStyle: 'crossRot',
    borderColor: FAILED_COLOUR,
    clip: false,
  };
  const bars = blockerBars(sides[sides.length - 1], y.min);
  const roundEnds = sides[sides.length - 1].roundEnds.map((ms) => ms / 1000);

  const panel = parent.appendChild(document.createElement('div'));
  panel.appendChild(document.createElement('h3')).textContent = name;
  draw(panel, {
    description: `Health latency over time for ${name}`,
    datasets: [...lines, ...bars, ...(crosses.data.length > 0 ? [crosses] : [])],
    x: secondsAxis(),
    y,
    legend: sides.length > 1 || bars.length > 0,
    describeX: describeTime,
    plugins: [boundaries(roundEnds.slice(0, -1))],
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
    y: latencyAxis('latency'),
    legend: true,
    describeX: (oneIn) => `percentile ${percent(oneIn)}`,
  });
}

/** @param {Element} parent */
function drawThroughput(parent) {
  draw(parent, {
    description: 'Latency against throughput for each run',
    datasets: everySeries
      .filter((series) => !series.isIdle && series.p99 > 0)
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
    describeX: (rate) => `${figure(rate)} a second`,
  });
}

/** @param {Element} parent */
function drawCurves(parent) {
  const searched = everySeries.filter(({curve}) => curve.length > 0);
  const rates = searched.flatMap(({curve}) => curve.map(([rate]) => Math.log10(rate)));
  draw(parent, {
    description: 'Health p99 against the rate of each route',
    datasets: searched.map((series) => ({
      ...styleOf(series),
      data: series.curve.map(([x, y]) => ({x, y})),
      pointStyle: series.curve.map(([, , isSafe]) => (isSafe ? 'circle' : 'crossRot')),
      pointRadius: 5,
    })),
    x: {
      ...decades(Math.floor(Math.min(...rates)), Math.floor(Math.max(...rates)) + 1),
      title: {display: true, text: 'requests a second'},
      ticks: {callback: figure},
    },
    y: latencyAxis('health p99'),
    legend: true,
    describeX: (rate) => `${figure(rate)} a second`,
  });
}

/** @param {Element} parent */
function drawMemory(parent) {
  draw(parent, {
    description: "The server's memory over time for each run",
    datasets: everySeries.map((series) => ({
      ...styleOf(series),
      data: series.memory.map(([at, y]) => ({
        x: at / 1000,
        y,
        text: `${series.name}: ${figure(y)} MB`,
      })),
    })),
    x: secondsAxis(),
    y: {min: 0, ticks: {callback: (/** @type {number} */ megabytes) => `${figure(megabytes)} MB`}},
    legend: true,
    describeX: describeTime,
  });
}

/** One panel of `watch`. Both sides of a comparison share their colours and scale.
 * @param {Element} parent @param {Series} series */
function drawStalls(parent, {side, stalls, roundEnds: [watchedMs]}) {
  const all = everySeries.flatMap((each) => each.stalls).sort((a, b) => b[2] - a[2]);
  /** Lines move between the sides. @param {string} blocker */
  const shortName = (blocker) => blocker.replace(/:\d+/, '');
  const named = [...new Set(all.map((stall) => shortName(stall[4])))].slice(0, COLOURS.length);
  const causes = [...new Set(all.map((stall) => stall[3]))];
  const beganMs = stalls.length > 0 ? Date.parse(stalls[0][0]) - stalls[0][1] : NaN;
  const [from, to] = watchedMs > 12 * 3600e3 ? [5, 16] : [11, watchedMs < 10e3 ? 21 : 19];
  /** @param {number} atMs */
  const dateAt = (atMs) => new Date(beganMs + atMs).toISOString().replace('T', ' ');

  const marks = [...named, 'others'].map((label, rank) => {
    const own = stalls.filter(
      (stall) => (named.indexOf(shortName(stall[4])) + 1 || named.length + 1) === rank + 1,
    );
    const colour = rank < named.length ? COLOURS[rank] : IDLE_COLOUR;
    return {
      label,
      data: own.map(([, x, y, cause, blocker, request]) => ({
        x,
        y,
        text: [`${figure(y)} ms, ${cause}`, ...blocker.split(/ (?=\()/), request].filter(Boolean),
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
        maxTicksLimit: 6,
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

// One grey for both themes, since a canvas keeps its colours when it is printed.
Chart.defaults.color = '#788394';
Chart.defaults.borderColor = '#78839440';
Chart.defaults.font.family = 'system-ui, sans-serif';

for (const [id, drawInto] of Object.entries({
  stalls: (/** @type {Element} */ parent) =>
    everySeries.forEach((each) => drawStalls(parent, each)),
  memory: drawMemory,
  curves: drawCurves,
  timelines: (/** @type {Element} */ parent) => names.forEach((name) => drawTimeline(parent, name)),
  percentiles: drawPercentiles,
  throughput: drawThroughput,
})) {
  const parent = document.getElementById(id);
  if (parent) drawInto(parent);
}
