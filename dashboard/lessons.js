// Chooses the lesson for the card. The address holds the choice, so each one has a link.

import {clearLesson, showLesson, showMessage} from './lesson_card.js';
import {Refusal, byId, getJson, sleep} from './page.js';

const menu = /** @type {HTMLSelectElement} */ (byId('lesson'));
let loading = new AbortController();

/**
 * Tries until the cause of a failure has gone. It never resolves once `signal` is aborted, or if
 * the request itself is at fault.
 * @param {string} path @param {AbortSignal} [signal]
 */
async function getPatiently(path, signal) {
  for (;;) {
    try {
      return await getJson(path, {signal});
    } catch (error) {
      const isRefusal = error instanceof Refusal;
      if (!signal?.aborted) {
        showMessage(
          isRefusal ? `It could not be run: ${error.message}` : 'Waiting for the server …',
        );
      }
      if (signal?.aborted || (isRefusal && error.status < 500)) return new Promise(() => {});
      await sleep(500);
    }
  }
}

/** @param {string} name */
function linkTo(name) {
  const seed = name === 'random' ? `&seed=${Math.floor(Math.random() * 1_000_000)}` : '';
  return `#lesson=${name}${seed}`;
}

async function load() {
  const linked = new URLSearchParams(location.hash.slice(1));
  const name = linked.get('lesson') || menu.options[0].value;
  const seed = name === 'random' ? linked.get('seed') : null;
  if (name === 'random' && seed === null) return location.replace(linkTo(name));
  menu.value = name;
  byId('link').setAttribute('href', linked.has('lesson') ? location.hash : linkTo(name));

  loading.abort();
  const {signal} = (loading = new AbortController());
  /** @param {Record<string, string>} query */
  const run = (query) =>
    getPatiently(
      `lessons/${encodeURIComponent(name)}?${new URLSearchParams(seed === null ? query : {seed, ...query})}`,
      signal,
    );
  const bringIntoView = () =>
    linked.has('lesson') && byId('lessons').scrollIntoView({block: 'nearest'});
  showMessage('Running it on a real loop …');
  bringIntoView(); // a bad link's error is shown there too
  showLesson(await run({}), (guess) => run({guess}));
  bringIntoView();
}

export async function setUpLessons() {
  /** @type {{lessons: {name: string}[]}} */
  const {lessons} = await getPatiently('lessons');
  const names = [...lessons.map(({name}) => name), 'random'];
  menu.append(...names.map((name) => new Option(name, name))); // a title would be a spoiler
  menu.addEventListener('change', () => (location.hash = linkTo(menu.value)));
  byId('fresh').addEventListener('click', () => (location.hash = linkTo('random')));
  // The lesson is the one on show, so the address changes and the guess stays.
  byId('link').addEventListener('click', (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.replaceState(null, '', byId('link').getAttribute('href'));
  });
  addEventListener('hashchange', () => {
    clearLesson();
    load();
  });
  await load();
}
