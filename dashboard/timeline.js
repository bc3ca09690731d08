import {waitOf} from './health_probe.js';
import {formatMs} from './page.js';
import {WINDOW_MS} from './server_history.js';

export const SLOW_MS = 100;
const LEFT = 68;
const LANE_HEIGHT = 26;
const AXIS_HEIGHT = 24;
const FEWEST_LANES = 3;

/** @typedef {import('./health_probe.js').Check} Check */
/** @typedef {import('./server_history.js').ServerHistory} ServerHistory */
/** @typedef {import('./server_history.js').Span} Span */

/** Health latency above the server's lanes, on one time axis that ends at this moment. */
export class Timeline {
  #scaleMs = SLOW_MS;
  #now = 0;
  #width = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.theme = getComputedStyle(canvas);
  }

  /** @param {Check[]} checks @param {ServerHistory} history */
  draw(checks, history) {
    this.#now = performance.now();
    const threads = [...history.tracks.keys()].filter(
      (name) => name !== 'loop' && name !== 'stalls',
    );
    const lanes = ['loop', ...threads.sort()];
    const chartBottom = this.canvas.clientWidth < 500 ? 130 : 220;
    const lanesTop = chartBottom + 14;
    this.#clear(lanesTop + Math.max(lanes.length, FEWEST_LANES) * LANE_HEIGHT + AXIS_HEIGHT);

    const visible = checks.filter(({answered}) => (answered ?? Infinity) > this.#now - WINDOW_MS);
    this.#drawLatency(visible, chartBottom);
    for (let i = 0; i < Math.max(lanes.length, FEWEST_LANES); i++) {
      this.#drawLane(lanes[i] ?? '', lanesTop + i * LANE_HEIGHT, history);
    }
    for (const seconds of [10, 5, 0]) {
      const [label, align] = seconds ? [`${seconds} s ago`, 'center'] : ['now', 'right'];
      const x = this.#x(this.#now - seconds * 1000);
      this.#text(label, x, this.canvas.clientHeight - 10, /** @type {CanvasTextAlign} */ (align));
    }
  }

  /** @param {number} height */
  #clear(height) {
    this.#width = this.canvas.clientWidth;
    this.canvas.style.height = `${height}px`;
    this.canvas.width = this.#width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = '12px system-ui, sans-serif';
    this.pen.textBaseline = 'middle';
  }

  /** Each check is a ramp: it climbs for as long as the check is kept waiting. */
  #drawLatency(/** @type {Check[]} */ checks, /** @type {number} */ bottom) {
    const wanted = roundUp(Math.max(SLOW_MS, ...checks.map(waitOf)));
    this.#scaleMs += (wanted - this.#scaleMs) * 0.3;
    /** @param {number} ms */
    const y = (ms) => bottom - (ms / this.#scaleMs) * (bottom - 12);
    for (const ms of [0, wanted / 2, wanted]) {
      this.#box(LEFT, y(ms), this.#width, 1, '--rule');
      this.#text(formatMs(ms), LEFT - 8, y(ms), 'right');
    }

    const {pen} = this;
    for (const check of checks) {
      const wait = waitOf(check);
      const end = this.#x(check.sent + wait);
      if (wait < SLOW_MS) {
        this.#box(end - 2, y(wait) - 2, 3, bottom - y(wait) + 3, '--fine');
        continue;
      }
      const hidden = Math.max(0, this.#now - WINDOW_MS - check.sent);
      pen.fillStyle = this.theme.getPropertyValue('--blocked');
      pen.beginPath();
      pen.moveTo(this.#x(check.sent), bottom);
      pen.lineTo(this.#x(check.sent), y(hidden));
      pen.lineTo(end, y(wait));
      pen.lineTo(end, bottom);
      pen.fill();
      if (wait > wanted / 4 && end > LEFT + 70) {
        this.#text(formatMs(wait), end - 10, Math.max(y(wait), 8) - 1, 'right', '--ink');
      }
    }
  }

  /** @param {string} name @param {number} top @param {ServerHistory} history */
  #drawLane(name, top, history) {
    const height = LANE_HEIGHT - 4;
    this.#text(name, LEFT - 8, top + height / 2, 'right');
    this.#box(LEFT, top, this.#width, height, '--well');
    const unknownFrom = this.#x(history.knownUntil);
    if (name === 'loop' && this.#width - unknownFrom > 90) {
      this.#text('no word yet', this.#width - 6, top + height / 2, 'right');
    }

    /** @param {Span[]} spans @param {string} colour */
    const drawSpans = (spans, colour) => {
      for (const {route, from, to} of joined(spans)) {
        const width = this.#x(to) - this.#x(from);
        const gap = name !== 'loop' && width > 3 ? 1 : 0; // so that a thread's jobs can be counted
        this.#box(this.#x(from), top, width - gap, height, colour);
        const label = [route, route.split('/').at(-1) ?? ''].find(
          (text) => this.pen.measureText(text).width + 4 < width,
        );
        if (label)
          this.#text(label, this.#x(from) + width / 2, top + height / 2, 'center', '--on-colour');
      }
    };
    drawSpans(history.tracks.get(name) ?? [], '--accent');
    if (name === 'loop') drawSpans(history.tracks.get('stalls') ?? [], '--blocked');
  }

  /** @param {number} time */
  #x(time) {
    return Math.max(LEFT, this.#width - ((this.#now - time) / WINDOW_MS) * (this.#width - LEFT));
  }

  /** @param {number} x @param {number} y @param {number} width @param {number} height @param {string} colour */
  #box(x, y, width, height, colour) {
    this.pen.fillStyle = this.theme.getPropertyValue(colour);
    this.pen.fillRect(x, y, width, height);
  }

  /** @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} align */
  #text(text, x, y, align, colour = '--soft') {
    this.pen.fillStyle = this.theme.getPropertyValue(colour);
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y);
  }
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
