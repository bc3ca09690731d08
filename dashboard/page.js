// Small things that every part of the page uses.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} text @param {string} [className] */
export function element(tag, text, className = '') {
  return Object.assign(document.createElement(tag), {textContent: text, className});
}

/** @param {string[]} cells */
export function tableRow(cells) {
  const row = element('tr', '');
  row.append(...cells.map((text) => element('td', text)));
  return row;
}

/** @param {number} ms */
export function formatMs(ms) {
  const [value, unit] = ms < 10_000 ? [ms, 'ms'] : [ms / 1000, 's'];
  const maximumFractionDigits = ms < 10 || unit === 's' ? 1 : 0;
  return `${value.toLocaleString('en', {maximumFractionDigits})} ${unit}`;
}

/** @param {number} ms @returns {Promise<void>} */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @template T @param {T[]} items @param {(item: T) => number} sizeOf */
export const largest = (items, sizeOf) => items.toSorted((a, b) => sizeOf(b) - sizeOf(a)).at(0);

/** The server's own message for an error reply. Any other error means that it did not answer. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
export async function getJson(path, options) {
  // With the cache in play, a browser makes equal requests wait for one another.
  const reply = await fetch(path, {cache: 'no-store', ...options});
  const body = await reply.json();
  if (!reply.ok) throw new Refusal(reply.status, body.error);
  return body;
}
