import {causeOf} from './finding.js';
import {formatMs} from './page.js';
import {Pen} from './pen.js';
import {SLOW_MS, endOf, waitOf} from './probe.js';
import {NOT_RUNNING, WINDOW_MS} from './server_history.js';

const LEFT = 76;
const AXIS_HEIGHT = 18;
const HEADROOM = 20; // above a chart, for its name and its highest label
const FEWEST_LANES = 6;
const LABEL_HEIGHT = 12;
const LANES_OF_A_GROUP = 2; // where its threads are too many for a label each

/** @typedef {import('./probe.js').Check} Check */
/** @typedef {import('./probe.js').Probe} Probe */
/** @typedef {import('./server_history.js').Span} Span */
/** @typedef {{top: number, height: number}} Band */

/** Each probe's latency above the server's lanes, on one time axis that ends at this moment. */
export class Timeline {
  /** @type {import('./server_history.js').History} */
  history = {stalls: [], loop: [], threads: new Map(), queued: [], knownUntil: performance.now()};
  #scaleMs = SLOW_MS;
  #now = 0;

  /** @param {HTMLCanvasElement} canvas @param {Probe} health @param {Probe} ready */
  constructor(canvas, health, ready) {
    this.pen = new Pen(canvas);
    this.probes = [health, ready];
  }

  draw() {
    const {pen} = this;
    this.#now = performance.now();
    pen.clear();
    const [health, ready] = this.probes.map((probe) => probe.since(this.#now - WINDOW_MS));
    this.#scaleMs = roundUp(Math.max(SLOW_MS, ...health.map(waitOf), ...ready.map(waitOf)));

    const height = Math.round((pen.height - AXIS_HEIGHT) * 0.27);
    this.#drawChart('/health', health, {top: 0, height});
    this.#drawChart('/ready, which reads a file', ready, {top: height + 4, height});
    const top = 2 * height + 14;
    this.#drawLanes({top, height: pen.height - AXIS_HEIGHT - top});
    pen.label('now', pen.width, pen.height - 7, 'right');
    for (const seconds of [10, 5]) {
      pen.label(`${seconds} s ago`, this.#x(this.#now - seconds * 1000), pen.height - 7, 'center');
    }
  }

  /** @param {string} name @param {Check[]} checks @param {Band} band */
  #drawChart(name, checks, {top, height}) {
    const {pen} = this;
    const bottom = top + height;
    /** @param {number} ms */
    const y = (ms) => bottom - (ms / this.#scaleMs) * (height - HEADROOM);
    pen.label(name, LEFT, top + 10, 'left', '--ink');
    for (const ms of [0, this.#scaleMs]) {
      pen.box(LEFT, y(ms), pen.width, 1, '--rule');
      pen.label(formatMs(ms), LEFT - 8, y(ms), 'right');
    }

    for (const check of checks) {
      const [asked, sent, end] = [check.asked, check.sent, endOf(check)].map((at) => this.#x(at));
      const peak = y(waitOf(check));
      if (check.sent - check.asked >= SLOW_MS) {
        pen.box(asked, bottom - 6, sent - asked, 6, '--browser');
      }
      if (waitOf(check) < SLOW_MS) {
        pen.box(end - 2, peak - 2, 3, bottom - peak + 3, '--fine');
        continue;
      }
      // A ramp: it climbs for as long as the check is kept waiting.
      const atLeftEdge = y(Math.max(0, this.#now - WINDOW_MS - check.sent));
      const isPause = causeOf(check, this.history) === NOT_RUNNING;
      pen.shape(
        [
          [sent, bottom],
          [sent, atLeftEdge],
          [end, peak],
          [end, bottom],
        ],
        isPause ? '--paused' : '--waiting',
      );
    }
    const slow = checks.filter((check) => waitOf(check) >= SLOW_MS);
    for (const check of slow.sort((a, b) => waitOf(b) - waitOf(a))) {
      const [text, end] = [formatMs(waitOf(check)), this.#x(endOf(check))];
      if (end - pen.widthOf(text) > LEFT)
        pen.label(text, end, y(waitOf(check)) - 7, 'right', '--ink');
    }
  }

  /** @param {Band} band */
  #drawLanes({top, height}) {
    const {pen, history} = this;
    const groups = groupsOf(history.threads, Math.floor(height / (LABEL_HEIGHT + 2)) - 2);
    const rows = [{name: 'loop', lanes: 1}, {name: 'queued', lanes: 1}, ...groups];
    const pitch =
      height /
      Math.max(
        FEWEST_LANES,
        rows.reduce((sum, {lanes}) => sum + lanes, 0),
      );
    const [loop, queue, ...groupBands] = rows.map(({name, lanes}) => {
      const band = {top, height: pitch * (lanes - 0.14)};
      top += pitch * lanes;
      pen.label(name, LEFT - 4, band.top + band.height / 2, 'right');
      pen.box(LEFT, band.top, pen.width, band.height, '--well');
      return band;
    });

    if (pen.width - this.#x(history.knownUntil) > 90) {
      pen.label('no word yet', pen.width - 6, loop.top + loop.height / 2, 'right');
    }
    const isPause = (/** @type {Span} */ span) => span.route === NOT_RUNNING;
    const isInStall = (/** @type {Span} */ span) =>
      history.stalls.some(({from, to}) => span.from >= from - 1 && span.to <= to + 1);
    this.#drawSpans([joined(history.loop).filter((span) => !isInStall(span))], loop, '--accent');
    this.#drawSpans([history.stalls.filter((span) => !isPause(span))], loop, '--blocked');
    const pauses = history.stalls.filter(isPause).map((span) => ({...span, route: 'paused'}));
    this.#drawSpans([pauses], loop, '--paused');
    this.#drawSpans([depths(history.queued)], queue, '--queued');
    groups.forEach(({threads}, i) => this.#drawSpans(threads, groupBands[i], '--accent'));
  }

  /** Each thread gets a strip of the band. @param {Span[][]} threads @param {Band} band @param {string} colour */
  #drawSpans(threads, {top, height}, colour) {
    const {pen} = this;
    const strip = height / threads.length;
    const boxes = threads.flatMap((spans, i) =>
      spans.map(({route, from, to}) => {
        const [left, width] = [this.#x(from), this.#x(to) - this.#x(from)];
        // With a gap, so that they can be counted.
        pen.box(left, top + i * strip, width > 3 ? width - 1 : width, strip, colour);
        return {route, left, width, middle: top + (i + 0.5) * strip};
      }),
    );
    const labelled =
      threads.length > 1 ? boxes.sort((a, b) => b.width - a.width).slice(0, 1) : boxes;
    for (const {route, left, width, middle} of labelled.filter((box) => box.width >= 10)) {
      const label = [route, route.split(/[/ ]/).at(route.startsWith('/') ? -1 : 0) ?? ''].find(
        (text) => pen.widthOf(text) + 4 < width,
      );
      const y = Math.min(Math.max(middle, top + LABEL_HEIGHT / 2), top + height - LABEL_HEIGHT / 2);
      if (label) pen.label(label, left + width / 2, y, 'center', '--on-colour');
    }
  }

  /** @param {number} time */
  #x(time) {
    const {width} = this.pen;
    return Math.max(LEFT, width - ((this.#now - time) / WINDOW_MS) * (width - LEFT));
  }
}

/**
 * A lane for each thread, or for each kind of thread if there is no room for that.
 * @param {Map<string, Span[]>} threads @param {number} mostLanes
 */
function groupsOf(threads, mostLanes) {
  const all = [...threads].sort(([a], [b]) => a.localeCompare(b, 'en', {numeric: true}));
  if (all.length <= mostLanes)
    return all.map(([name, spans]) => ({name, lanes: 1, threads: [spans]}));
  return [...new Set(all.map(([name]) => name.split(' ')[0]))].map((kind) => {
    const own = all.filter(([name]) => name.startsWith(kind)).map(([, spans]) => spans);
    return {name: `${kind} ×${own.length}`, lanes: LANES_OF_A_GROUP, threads: own};
  });
}

/** To the next of 1, 2, 3, 4, 6, 8 or 10 times a power of ten. @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/** Joins the slices of a sliced job, which are far closer than a pixel. @param {Span[]} spans */
function joined(spans) {
  /** @type {Span[]} */
  const result = [];
  /** @type {Map<string, Span>} */
  const latest = new Map();
  for (const span of spans) {
    const previous = latest.get(span.route);
    if (previous && span.to - span.from < 2 && span.from - previous.to < 2) {
      previous.to = span.to;
    } else {
      latest.set(span.route, result[result.push({...span}) - 1]);
    }
  }
  return result;
}

/** The stretches in which jobs were waiting, each named for how many. @param {Span[]} waits */
function depths(waits) {
  const edges = waits
    .flatMap(({from, to}) => [
      [from, 1],
      [to, -1],
    ])
    .sort(([a], [b]) => a - b);
  let depth = 0;
  return edges.flatMap(([from, change], i) => {
    depth += change;
    return depth > 0 ? [{route: `${depth} waiting`, from, to: edges[i + 1][0]}] : [];
  });
}
