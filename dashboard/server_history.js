import {getJson} from './page.js';

export const WINDOW_MS = 15_000;
/** The trace's name for a stall that no route caused. */
export const NOT_RUNNING = '(not running)';

/** @typedef {{route: string, from: number, to: number}} Span On the page's clock. */

/**
 * @typedef {object} History What the server says it was doing.
 * @property {Span[]} stalls
 * @property {Span[]} loop
 * @property {Map<string, Span[]>} threads By name: "pool 1", "worker 2" and so on.
 * @property {Span[]} queued The time for which each job waited for its first step.
 * @property {number} knownUntil A blocked server can only tell afterwards.
 */

let clockOffset = Infinity;

/** Ties the server's clock to the page's. It read `serverTime` between `asked` and now. */
function alignClocks(/** @type {number} */ serverTime, /** @type {number} */ asked) {
  if (serverTime + clockOffset < asked) clockOffset = Infinity; // so this is another server
  clockOffset = Math.min(clockOffset, performance.now() - serverTime);
}

/** @param {number} lastMs @returns {Promise<History>} */
export async function fetchHistory(lastMs) {
  const asked = performance.now();
  /** @type {{traceEvents: any[], otherData: {now_us: number}}} */
  const {traceEvents, otherData} = await getJson(`trace?last_ms=${Math.ceil(lastMs)}`);
  alignClocks(otherData.now_us / 1000, asked);
  const timeOf = (/** @type {number} */ micros) => micros / 1000 + clockOffset;

  /** @type {Map<string, Span[]>} */
  const tracks = new Map();
  for (const track of traceEvents.filter(({name}) => name === 'thread_name')) {
    const spans = traceEvents
      .filter(({ph, tid}) => ph === 'X' && tid === track.tid)
      .map(({name, ts, dur}) => ({route: name, from: timeOf(ts), to: timeOf(ts + dur)}));
    tracks.set(track.args.name, spans);
  }
  // Each wait's end comes straight after its beginning.
  const queued = traceEvents.flatMap(({ph, name, ts}, i) =>
    ph === 'b' && name === 'wait'
      ? [{route: name, from: timeOf(ts), to: timeOf(traceEvents[i + 1].ts)}]
      : [],
  );
  const isBusyThread = (/** @type {[string, Span[]]} */ [name, spans]) =>
    /\d$/.test(name) && spans.length > 0;
  return {
    stalls: tracks.get('stalls') ?? [],
    loop: tracks.get('loop') ?? [],
    threads: new Map([...tracks].filter(isBusyThread)),
    queued,
    knownUntil: timeOf(otherData.now_us),
  };
}
