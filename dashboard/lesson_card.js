// Steps through a lesson, one printed line at a time.

import {clearGuess, guessText, lockGuess, offerLines} from './guess_box.js';
import {byId, element, formatMs} from './page.js';

/** @typedef {{text: string, phase: string, queue: string, at_ms: number | null, line: number | null, rule: string}} PrintedLine */
/** @typedef {{is_right: boolean, is_readable: boolean, lines_right: number, message: string}} Verdict */
/** @typedef {{events: PrintedLine[], verdict?: Verdict}} Run */

/**
 * @typedef {object} Lesson The reply of /lessons/NAME.
 * @property {string[]} order
 * @property {PrintedLine[]} events
 * @property {string} javascript
 * @property {'node' | 'looplab'} ran_on
 * @property {boolean} is_module
 * @property {string} [why]
 * @property {{count: number, order: string[]}[]} [tally]
 */

/** @typedef {(guess: string) => Promise<Run>} Judge Gives the run nearest to a guess, judged. */

/** @type {{lesson: Lesson, judge: Judge, run?: Run, isJudging?: boolean, linesShown: number} | undefined} */
let attempt;

/** @param {string} id @param {(lamp: Element, index: number) => boolean} isLit */
function light(id, isLit) {
  [...byId(id).querySelectorAll('span')].forEach(
    (lamp, i) => (lamp.ariaCurrent = isLit(lamp, i) ? 'true' : null),
  );
}

/** Scrolls a pane, and not the page. @param {Element | null} child */
function scrollPaneTo(child) {
  if (!(child instanceof HTMLElement) || !child.parentElement) return;
  const pane = child.parentElement;
  pane.scrollTop = child.offsetTop + child.offsetHeight / 2 - pane.clientHeight / 2;
}

/** @param {Lesson} lesson */
function otherOrders({tally = [], ran_on}) {
  if (tally.length < 2) return '';
  // looplab's own loop can tell which orders Node may print, but not how often.
  const orders = tally
    .slice(0, 4)
    .map(
      ({count, order}) =>
        `“${order.join(', ')}”` + (ran_on === 'node' && count > 1 ? ` (${count} runs)` : ''),
    );
  return `It can print ${orders.join(' or ')}${tally.length > 4 ? ', and more' : ''}. `;
}

function showProgress() {
  const {lesson, run, linesShown = 0} = attempt ?? {};
  const event = run?.events[linesShown - 1];
  const isOver = linesShown === run?.events.length;
  light('code', (_, i) => i + 1 === event?.line);
  light('phases', (lamp) => lamp.textContent === event?.phase);
  light('queues', (lamp) => lamp.textContent === event?.queue);
  scrollPaneTo(byId('code').querySelector('[aria-current]'));
  byId('step').ariaDisabled = String(isOver || !lesson);

  const verdict = run?.verdict;
  const isDecided = verdict && (isOver || linesShown > verdict.lines_right);
  byId('verdict').textContent = isDecided ? verdict.message : '';
  byId('verdict').className = verdict?.is_right ? 'right' : 'wrong';
  // Beside a cross, the verdict has the rule that matters.
  const isAtCross = isDecided && linesShown === verdict.lines_right + 1;
  byId('explanation').textContent = isAtCross ? '' : (event?.rule ?? '');
  byId('why').textContent = lesson && isOver ? otherOrders(lesson) + (lesson.why ?? '') : '';
  scrollPaneTo(byId('printed').lastElementChild);
  byId('latest').scrollTop = isOver ? byId('latest').scrollHeight : 0;
}

/** @param {Run} run @param {number} place */
function showLine({events, verdict}, place) {
  const {text, phase, queue, at_ms} = events[place];
  const item = element('li', text);
  // After the first mistake every line is out of step, so marks would say nothing.
  if (verdict && place < verdict.lines_right) item.append(element('b', '✓', 'right'));
  if (verdict && place === verdict.lines_right) item.append(element('b', '✗', 'wrong'));
  const time = at_ms === null ? '' : `, at ${formatMs(at_ms)}`;
  item.append(element('small', `${phase}, ${queue}${time}`));
  byId('printed').append(item);
  if (place === events.length - 1 && verdict?.is_right === false && verdict.lines_right > place) {
    byId('printed').append(element('li', '✗ nothing more is printed', 'wrong'));
  }
}

async function step() {
  const current = attempt;
  if (!current || current.isJudging) return;
  if (!current.run) {
    lockGuess(true);
    current.isJudging = true;
    if (guessText()) showMessage('Checking your guess …');
    /** @type {Run} */
    const run = guessText() ? await current.judge(guessText()) : {events: current.lesson.events};
    current.isJudging = false;
    if (current !== attempt) return;
    if (run.verdict?.is_readable === false) {
      lockGuess(false);
      return showMessage(
        'Part of your guess is not among the lines above. Mend it, and try again.',
      );
    }
    current.run = run;
  }
  if (current.linesShown < current.run.events.length) showLine(current.run, current.linesShown++);
  showProgress();
}

/** @param {string} text */
export function showMessage(text) {
  byId('explanation').textContent = text;
}

/** Leaves alone a guess that was typed meanwhile. @param {Lesson} lesson @param {Judge} judge */
export function showLesson(lesson, judge) {
  attempt = {lesson, judge, linesShown: 0};
  const lines = lesson.javascript.trimEnd().split('\n');
  byId('code').replaceChildren(...lines.map((line) => element('span', line)));
  byId('module').hidden = !lesson.is_module;
  offerLines(lesson.order);
  showProgress();
}

export function clearLesson() {
  attempt = undefined;
  for (const id of ['code', 'printed']) byId(id).replaceChildren();
  byId('module').hidden = true;
  offerLines([]);
  clearGuess();
  showProgress();
}

byId('step').addEventListener('click', step);
byId('guess').addEventListener('keydown', ({key}) => key === 'Enter' && step());
byId('restart').addEventListener('click', () => {
  if (!attempt) return;
  const {lesson, judge} = attempt;
  clearLesson();
  showLesson(lesson, judge);
});
