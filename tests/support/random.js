/** A seeded source of choices, so that a failure can be run again. */
export function seeded(seed) {
  let state = BigInt(seed);
  const below = (bound) => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 33n) % bound;
  };
  return {below, pick: (items) => items[below(items.length)]};
}
