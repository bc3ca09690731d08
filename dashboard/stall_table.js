import {byId, formatMs, tableRow} from './page.js';

const STALLS_SHOWN = 4;

/** @typedef {{at: string, duration_ms: number, cpu_ms: number, route: string | null}} Stall */

/** Time in which the process was not running gets one row, so that it crowds out no stall. */
export function showStalls(/** @type {Stall[]} */ stalls) {
  const rows = stalls
    .filter(({route}) => route !== null)
    .slice(0, STALLS_SHOWN)
    .map(({at, route, duration_ms, cpu_ms}) =>
      tableRow([timeOfDay(at), String(route), formatMs(duration_ms), formatMs(cpu_ms)]),
    );
  if (rows.length === 0) rows.push(tableRow(['', 'none so far', '', '']));

  const pauses = stalls.filter(({route}) => route === null);
  if (pauses.length > 0) {
    const longest = formatMs(Math.max(...pauses.map((pause) => pause.duration_ms)));
    const [count, length] =
      pauses.length === 1 ? ['', longest] : [` (${pauses.length} times)`, `≤ ${longest}`];
    const row = tableRow([timeOfDay(pauses[0].at), `paused by the system${count}`, length, '']);
    row.className = 'hint';
    rows.push(row);
  }

  const body = byId('stalls');
  // Leaves a selection or a screen reader alone.
  if (body.textContent !== rows.map((row) => row.textContent).join('')) {
    body.replaceChildren(...rows);
  }
}

const timeOfDay = (/** @type {string} */ at) => new Date(at).toLocaleTimeString('en-GB');
