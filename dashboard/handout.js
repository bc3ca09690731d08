// The lesson card in a file of its own. With no server to ask, it looks a guess up among verdicts
// that were worked out when the file was written.

import {showLesson} from './lesson_card.js';
import {byId} from './page.js';

/**
 * @type {{
 *   name: string,
 *   lesson: import('./lesson_card.js').Lesson,
 *   verdicts: null | {
 *     runs: import('./lesson_card.js').PrintedLine[][],
 *     guesses: {guess: string, run: number, verdict: import('./lesson_card.js').Verdict}[],
 *   },
 * }}
 */
const {name, lesson, verdicts} = JSON.parse(String(byId('data').textContent));

/** A verdict depends on nothing after the first mistake. @param {string} text */
async function lookUp(text) {
  const starts = verdicts?.guesses.filter(({guess}) => `${text}, `.startsWith(`${guess}, `)) ?? [];
  const longest = starts.sort((a, b) => a.guess.length - b.guess.length).at(-1);
  if (!verdicts || !longest) return {events: lesson.events};
  return {events: verdicts.runs[longest.run], verdict: longest.verdict};
}

document.title = `${name}: in what order does Node run this?`;
byId('guessing').hidden = !verdicts;
byId('guess-help').textContent =
  'Guess first: press the lines in order. Press one again to undo it.';
byId('guess').dataset.chipsOnly = '';
byId('guess').setAttribute('readonly', '');
showLesson(lesson, lookUp);
