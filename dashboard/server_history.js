import {byId, element, formatMs, getJson, sleep} from './page.js';

export const WINDOW_MS = 15_000;
const PAUSE_MS = 300;
const STALLS_SHOWN = 4;

/** @typedef {{route: string, from: number, to: number}} Span In the page's own clock. */
/** @typedef {{at: string, duration_ms: number, cpu_ms: number, route: string | null}} Stall */

/** What the server says it was doing. It can only say so afterwards if it was blocked. */
export class ServerHistory {
  /** @type {Map<string, Span[]>} By track: "stalls", "loop", "worker 1" and so on. */
  tracks = new Map();
  knownUntil = performance.now();
  #clockOffset = Infinity;
  #serverTime = 0;

  async run() {
    for (;;) {
      try {
        this.#readTrace(await getJson(`trace?last_ms=${WINDOW_MS}`));
        showStalls((await getJson('stalls')).stalls);
      } catch {
        await sleep(1000); // the health probe is the one to say that the server has gone
      }
      await sleep(PAUSE_MS);
    }
  }

  /** @param {{traceEvents: any[], otherData: {now_us: number}}} trace */
  #readTrace({traceEvents, otherData}) {
    const serverTime = otherData.now_us / 1000;
    if (serverTime < this.#serverTime) this.#clockOffset = Infinity; // it has been restarted
    this.#serverTime = serverTime;
    // The reply that took least time on its way ties the two clocks together best.
    this.#clockOffset = Math.min(this.#clockOffset, performance.now() - serverTime);
    this.knownUntil = serverTime + this.#clockOffset;

    this.tracks = new Map();
    for (const track of traceEvents.filter(({name}) => name === 'thread_name')) {
      const spans = traceEvents
        .filter(({ph, tid}) => ph === 'X' && tid === track.tid)
        .map(({name, ts, dur}) => ({
          route: name,
          from: ts / 1000 + this.#clockOffset,
          to: (ts + dur) / 1000 + this.#clockOffset,
        }));
      if (spans.length > 0) this.tracks.set(track.args.name, spans);
    }
  }
}

/** @param {Stall[]} stalls */
function showStalls(stalls) {
  const rows = stalls
    .slice(0, STALLS_SHOWN)
    .map(({at, route, duration_ms, cpu_ms}) => [
      new Date(at).toLocaleTimeString('en-GB'),
      route ?? 'none: the process was not running',
      formatMs(duration_ms),
      formatMs(cpu_ms),
    ]);
  if (rows.length === 0) rows.push(['none so far', '', '', '']);
  const body = byId('stalls');
  if (body.textContent === rows.flat().join('')) return; // leaves a selection or a reader alone
  body.replaceChildren(
    ...rows.map((cells) => {
      const row = element('tr', '');
      row.append(...cells.map((text) => element('td', text)));
      return row;
    }),
  );
}
