// Small things that every part of the page uses.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} text */
export function element(tag, text) {
  return Object.assign(document.createElement(tag), {textContent: text});
}

/** @param {number} ms */
export const formatMs = (ms) =>
  `${ms.toLocaleString('en', {maximumFractionDigits: ms < 10 ? 1 : 0})} ms`;

/** @param {number} ms @returns {Promise<void>} */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Throws the server's own message for an error reply.
 * @param {string} path
 * @returns {Promise<any>}
 */
export async function getJson(path) {
  // With the cache in play, a browser makes equal requests wait for one another.
  const reply = await fetch(path, {cache: 'no-store'});
  const body = await reply.json();
  if (!reply.ok) throw new Error(body.error);
  return body;
}
