import {waitOf} from './health_probe.js';
import {byId, formatMs, getJson, sleep} from './page.js';

// With the probe, the history and a lesson, this fills the browser's six connections and no more.
const REQUESTS = 3;

/** Wires up the form that sends jobs. @param {import('./health_probe.js').HealthProbe} probe */
export function setUpExperiment(probe) {
  const form = /** @type {HTMLFormElement} */ (byId('experiment'));
  const button = byId('send');

  function chosenPath() {
    const choices = new FormData(form);
    return String(choices.get('job')).replace('?', `/${choices.get('mode')}?`);
  }

  function showCurl() {
    byId('curl').textContent = `curl '${new URL(chosenPath(), location.href)}'`;
  }

  /** @param {string} path */
  async function send(path) {
    const route = `/${path.split('?')[0]}`;
    byId('outcome').textContent = `Running ${REQUESTS} requests to ${route} …`;
    const began = performance.now();
    await Promise.all(Array.from({length: REQUESTS}, () => getJson(path)));
    const took = performance.now() - began;
    await sleep(100); // for the check that waited behind the last of them

    const slowest = probe.slowestSince(began);
    const summary = `${REQUESTS} requests to ${route} took ${formatMs(took)}.`;
    if (!slowest) return summary;
    const wait = formatMs(waitOf(slowest));
    return slowest.blockedBy
      ? `${summary} Meanwhile a health check waited ${wait}: the loop was blocked by ${slowest.blockedBy}, and could not even read it.`
      : `${summary} The loop stayed free: the slowest health check took ${wait}.`;
  }

  form.addEventListener('change', showCurl);
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    // Not `disabled`, which would throw the keyboard's focus off the button.
    if (button.ariaDisabled === 'true') return;
    button.ariaDisabled = 'true';
    byId('outcome').textContent = await send(chosenPath()).catch(
      (error) => `The requests failed: ${error.message}`,
    );
    button.ariaDisabled = 'false';
  });
  showCurl();
}
