// The box for a guess, and the chips that fill it. Nothing here knows whether a guess is right.

import {byId, element} from './page.js';

const MOST_CHIPS = 60;

const box = /** @type {HTMLInputElement} */ (byId('guess'));
/** @type {HTMLElement[]} */
let chips = [];

export const guessText = () => box.value.trim();

/** @template T @param {T[]} items */
const shuffled = (items) =>
  items
    .map((item) => ({item, key: Math.random()}))
    .sort((a, b) => a.key - b.key)
    .map(({item}) => item);

/** Where in the box each used chip's text stands. @returns {Map<HTMLElement, number>} */
function placesOfChips() {
  const places = new Map();
  const textOf = (/** @type {HTMLElement} */ chip) => String(chip.textContent);
  let text = box.value;
  for (const flags of ['', 'i']) {
    // The longest first, so that "timer" does not claim the start of "timer 2".
    for (const chip of chips.toSorted((a, b) => textOf(b).length - textOf(a).length)) {
      const literal = textOf(chip).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
      const at = text.search(new RegExp(`(?<![^,\\s])${literal}(?![^,\\s])`, flags));
      if (at < 0 || places.has(chip)) continue;
      places.set(chip, at);
      text =
        text.slice(0, at) + ','.repeat(textOf(chip).length) + text.slice(at + textOf(chip).length);
    }
  }
  return places;
}

function markUsedChips() {
  const places = placesOfChips();
  for (const chip of chips) chip.ariaPressed = String(places.has(chip));
}

/** Adds the chip's line to the guess, or takes it out again. @param {HTMLElement} chip */
function toggle(chip) {
  if (chip.ariaDisabled === 'true') return;
  const line = String(chip.textContent);
  const at = placesOfChips().get(chip);
  // Only a comma with a space parts two lines, as a line may itself end in a comma.
  const before = box.value.slice(0, at).replace(/, +$/, '');
  const after = at === undefined ? line : box.value.slice(at + line.length).replace(/^,? */, '');
  box.value = [before, after].filter(Boolean).join(', ');
  box.scrollLeft = box.scrollWidth;
  // Of equal chips, the first counts as used first, so the one pressed goes where that puts it.
  chips = chips.filter((each) => each !== chip);
  chips = at === undefined ? [chip, ...chips] : [...chips, chip];
  markUsedChips();
}

/** Offers the lines as chips, in an order that gives nothing away. @param {string[]} order */
export function offerLines(order) {
  const lines = order.map((line) => line.trim()).filter(Boolean);
  let mixed = lines.length > MOST_CHIPS ? [] : shuffled(lines);
  // With two lines, avoiding the answer would tell it.
  while (new Set(mixed).size > 2 && mixed.join() === lines.join()) mixed = shuffled(lines);
  chips = mixed.map((line) => element('button', line));
  for (const chip of chips) chip.addEventListener('click', () => toggle(chip));
  byId('chips').replaceChildren(...chips);
  markUsedChips();
}

/** @param {boolean} isLocked */
export function lockGuess(isLocked) {
  box.readOnly = isLocked || box.dataset.chipsOnly !== undefined;
  for (const chip of chips) chip.ariaDisabled = String(isLocked);
}

export function clearGuess() {
  box.value = '';
  lockGuess(false);
  markUsedChips();
}

box.addEventListener('input', markUsedChips);
