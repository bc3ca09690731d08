// Draws the charts that the page has a place for.

import {
  Chart,
  IDLE_COLOUR,
  SHAPES,
  colourOf,
  decades,
  describeTime,
  draw,
  everySeries,
  figure,
  latencyAxis,
  names,
  secondsAxis,
  styleOf,
} from './chart_parts.js';
import {drawStalls} from './stall_chart.js';

/** @typedef {import('./chart_parts.js').Series} Series */

const FAILED_COLOUR = '#e03131';
const BLOCKER_COLOURS = ['#c2255c', '#7048e8', '#1098ad', '#74b816'];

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
      label: name.match(/^\(\w+\) \((?:.*\/)?([^,)]+)/)?.[1] ?? name.split(' (')[0], // a place, if it has no name
      data: spans.flatMap(([at, ms]) => [
        ...[at, at + ms].map((edge) => ({x: edge / 1000, y, text: [`blocked by ${name}`]})),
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

/** @param {Series} series */
function countsOf({silences, failedProbes}) {
  /** @param {number} count @param {string} noun */
  const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
  return `${counted(silences, 'silence')}, ${counted(failedProbes, 'failed probe')}`;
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
      .flatMap(({failures}) => failures)
      .map(([at, ms, probe]) => ({
        x: at / 1000,
        y: y.max,
        text: [`${probe} probe failed after ${figure(ms)} ms`],
      })),
    pointStyle: 'crossRot',
    pointRadius: 6,
    borderWidth: 2,
    borderColor: FAILED_COLOUR,
    clip: false,
  };
  const latest = sides[sides.length - 1];
  const bars = blockerBars(latest, y.min);
  const roundEnds = latest.roundEnds.map((ms) => ms / 1000);

  const panel = parent.appendChild(document.createElement('div'));
  panel.appendChild(document.createElement('h3')).textContent = name;
  if (sides.length === 1)
    panel.appendChild(document.createElement('p')).textContent = countsOf(latest);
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
    // Neighbours often coincide, and the earlier is drawn on top, so every other is a wide band.
    ...(!series.side && names.indexOf(series.name) % 2 === 0 && !series.isIdle
      ? {borderWidth: 7, borderColor: `${colourOf(series)}88`}
      : {}),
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

/** A Chart.js plug-in that writes each point's `label` below it. */
const pointLabels = {
  id: 'pointLabels',
  /** @param {{ctx: CanvasRenderingContext2D, scales: any, data: {datasets: any[]}}} chart */
  afterDatasetsDraw({ctx, scales: {x, y}, data}) {
    ctx.save();
    ctx.font = 'bold 12px system-ui, sans-serif';
    for (const {data: points, borderColor} of data.datasets) {
      ctx.fillStyle = borderColor;
      for (const point of points.filter((/** @type {any} */ each) => each.label)) {
        const left = Math.min(
          x.getPixelForValue(point.x) + 6,
          x.right - ctx.measureText(point.label).width,
        );
        ctx.fillText(point.label, left, Math.min(y.getPixelForValue(point.y) + 18, y.bottom - 4));
      }
    }
    ctx.restore();
  },
};

/** @param {Series} series */
function curveOf(series) {
  const safest = series.curve.findLast(([, , isSafe]) => isSafe)?.[0];
  return {
    ...styleOf(series),
    data: series.curve.map(([x, y]) => ({x, y, label: x === safest && `safe up to ${figure(x)}`})),
    pointStyle: series.curve.map(([, , isSafe]) => (isSafe ? 'circle' : 'crossRot')),
    pointRadius: 5,
    clip: false,
  };
}

/** @param {Element} parent */
function drawCurves(parent) {
  const searched = everySeries.filter(({curve}) => curve.length > 0);
  const rates = searched.flatMap(({curve}) => curve.map(([rate]) => Math.log10(rate)));
  const x = decades(Math.floor(Math.min(...rates)), Math.floor(Math.max(...rates)) + 1, [1, 2, 5]);
  const budgets = [...new Set(searched.flatMap(({budget}) => budget ?? []))].map((y) => ({
    label: `budget of ${figure(y)} ms`,
    data: [x.min, x.max].map((x) => ({x, y})),
    showLine: true,
    pointRadius: 0,
    borderDash: [6, 4],
    borderWidth: 1.5,
    borderColor: FAILED_COLOUR,
    backgroundColor: 'transparent',
  }));
  draw(parent, {
    description: 'Health p99 against the rate of each route',
    datasets: [...searched.map(curveOf), ...budgets],
    x: {...x, title: {display: true, text: 'requests a second'}, ticks: {callback: figure}},
    y: latencyAxis('health p99'),
    legend: true,
    describeX: (rate) => `${figure(rate)} a second`,
    plugins: [pointLabels],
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
        text: [`${series.name}: ${figure(y)} MB`],
      })),
    })),
    x: secondsAxis(),
    y: {min: 0, ticks: {callback: (/** @type {number} */ megabytes) => `${figure(megabytes)} MB`}},
    legend: true,
    describeX: describeTime,
  });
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
