// Questions about lists of instants, which must be in order.

/** How many are at or before `at`. */
export function countUntil(instants: number[], at: number): number {
  let [low, high] = [0, instants.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((instants[middle] as number) <= at) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The most in any stretch of `ms`. */
export function peakOf(instants: number[], ms: number): number {
  let [first, peak] = [0, 0];
  instants.forEach((at, index) => {
    while ((instants[first] as number) <= at - ms) first++;
    peak = Math.max(peak, index - first + 1);
  });
  return peak;
}

/** How late a timer runs on a page that is at work. With more, a click would too often seem to be on the beat. */
const DRIFT_MS = 50;

/** Periods are looked for among the gaps between this many calls, which may be of several widgets. */
const TRIED_CALLS = 12;

/** Gives a test of whether an instant is one period after another, for the period that most of them keep. */
export function beatOf(instants: number[]): (at: number) => boolean {
  const follows = (periodMs: number) => (at: number) =>
    countUntil(instants, at - periodMs + DRIFT_MS) > countUntil(instants, at - periodMs - DRIFT_MS);
  const middle = instants.slice(instants.length >> 1).slice(0, TRIED_CALLS);
  const periods = middle.flatMap((at, index) =>
    middle.slice(index + 1, index + 5).map((later) => later - at),
  );
  const some = instants.slice(-200);
  const [best] = periods
    .filter((periodMs) => periodMs > 2 * DRIFT_MS)
    .map((periodMs) => ({ periodMs, count: some.filter(follows(periodMs)).length }))
    .sort((a, b) => b.count - a.count);
  return best && best.count >= some.length / 2 ? follows(best.periodMs) : () => false;
}
