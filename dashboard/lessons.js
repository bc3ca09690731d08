import {byId, element, formatMs, getJson} from './page.js';

/**
 * @typedef {object} Lesson The reply of /lessons/NAME.
 * @property {string[]} order
 * @property {{text: string, phase: string, queue: string, at_ms: number, line: number, rule: string | null}[]} events
 * @property {string} javascript
 * @property {string} why
 * @property {{count: number, order: string[]}[]} [tally]
 */

const guessBox = /** @type {HTMLInputElement} */ (byId('guess'));
const menu = /** @type {HTMLSelectElement} */ (byId('lesson'));

/** @type {Lesson | undefined} */
let lesson;
let linesShown = 0;

const guessedLines = () =>
  guessBox.value
    .split(',')
    .map((text) => text.trim())
    .filter(Boolean);

/** @param {string} id @param {(lamp: Element, index: number) => boolean} isLit */
function light(id, isLit) {
  byId(id)
    .querySelectorAll('span')
    .forEach((lamp, i) => (lamp.ariaCurrent = isLit(lamp, i) ? 'true' : null));
}

/** @param {Lesson} finished */
function conclusion({order, why, tally}) {
  const guess = guessedLines().join();
  const isRight = (tally ?? [{order}]).some((seen) => seen.order.join() === guess);
  const verdict = guess === '' ? '' : isRight ? 'Your guess was right. ' : 'Your guess was wrong. ';
  const counts = tally?.map((seen) => `${seen.count} runs gave ${seen.order.join(', ')}. `) ?? [];
  return verdict + counts.join('') + why;
}

function showProgress() {
  const event = lesson?.events[linesShown - 1];
  const isOver = linesShown === (lesson?.events.length ?? 0);
  light('code', (_, i) => i + 1 === event?.line);
  light('phases', (lamp) => lamp.textContent === event?.phase);
  light('queues', (lamp) => lamp.textContent === event?.queue);
  byId('step').ariaDisabled = String(isOver);
  byId('explanation').textContent = lesson && isOver ? conclusion(lesson) : (event?.rule ?? '');
}

function showNextLine() {
  const event = lesson?.events[linesShown];
  if (!event) return;
  const item = element('li', event.text);
  item.append(element('small', `${event.phase}, ${event.queue}, at ${formatMs(event.at_ms)}`));
  const guessed = guessedLines()[linesShown++];
  if (guessed) {
    const isRight = guessed === event.text;
    const mark = item.appendChild(element('small', isRight ? '✓' : `✗ you said ${guessed}`));
    mark.className = isRight ? 'right' : 'wrong';
  }
  byId('printed').append(item);
  showProgress();
}

function restart() {
  linesShown = 0;
  guessBox.value = '';
  byId('printed').replaceChildren();
  byId('code').replaceChildren(
    ...(lesson?.javascript ?? '')
      .trimEnd()
      .split('\n')
      .map((line) => element('span', line)),
  );
  // Sorted, so that the buttons do not give the answer away.
  const chips = [...(lesson?.order ?? [])].sort().map((text) => {
    const chip = element('button', text);
    chip.addEventListener('click', () => (guessBox.value = [...guessedLines(), text].join(', ')));
    return chip;
  });
  byId('chips').replaceChildren(...chips);
  showProgress();
}

let isLoading = false;

/** One at a time, and then whichever lesson has been chosen meanwhile. */
async function load() {
  if (isLoading) return;
  isLoading = true;
  const name = menu.value;
  lesson = undefined;
  restart();
  byId('explanation').textContent = 'Running it on a real loop …';
  try {
    lesson = await getJson(`lessons/${name}`);
    restart();
  } catch (error) {
    byId('explanation').textContent =
      `It could not be run: ${/** @type {Error} */ (error).message}`;
  }
  isLoading = false;
  if (menu.value !== name) await load();
}

export async function setUpLessons() {
  /** @type {{lessons: {name: string, title: string}[]}} */
  const {lessons} = await getJson('lessons');
  menu.append(...lessons.map(({name}) => new Option(name, name))); // a title would be a spoiler
  menu.addEventListener('change', load);
  byId('step').addEventListener('click', showNextLine);
  byId('restart').addEventListener('click', () => (lesson ? restart() : load()));
  await load();
}
