import { countUntil, peakOf } from './instants';
import { bucketOf, type LimitDraft, windowOf } from './limits';
import type { Server } from './server';

// Finds a limit that explains when a server served calls and when it had no room, for one that doesn't say.

const MINUTE = 60_000;

export const USUAL_WINDOWS_MS = [
  ...[1, 2, 3, 5, 10, 15, 20, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30, 60, 1440].map((minutes) => minutes * MINUTE),
];

/** Answers come out of order, so this share of the refusals need not fit. */
const STRAY_SHARE = 0.1;

/** A bucket fits if it is at least this near to empty at the refusals. With less, a window would pass for one. */
const EMPTY_SHARE = 0.8;

/** The rates that are tried, as multiples of the rate that got through. */
const RATE_STEPS = Array.from({ length: 100 }, (_, step) => 0.9 * 1.015 ** step);

/** A window fits if it allows this share of the rate that got through. */
const RATE_SHARE = 0.85;

/** An answer may come this much later than that of a call that the server counted after it. */
const JITTER_MS = 150;

const lowOf = (values: number[]): number =>
  values.sort((a, b) => a - b)[Math.floor(values.length * STRAY_SHARE)] ?? 0;

/** How many calls had been served within `windowMs`, whenever the server had no room. */
export const servedBeforeShut = (servedAt: number[], shutAt: number[], windowMs: number): number =>
  lowOf(
    shutAt.map(
      (at) => countUntil(servedAt, at + JITTER_MS) - countUntil(servedAt, at + JITTER_MS - windowMs),
    ),
  );

function tryBucket(servedAt: number[], shutAt: number[], perMs: number) {
  let debt = 0;
  const debts = servedAt.map((at, index) => {
    debt = Math.max(0, debt - (at - (servedAt[index - 1] ?? at)) * perMs) + 1;
    return debt;
  });
  const debtsWhenShut = shutAt.map((at) => {
    const last = countUntil(servedAt, at + JITTER_MS) - 1;
    return (debts[last] ?? 0) - Math.max(0, at - (servedAt[last] ?? at)) * perMs;
  });
  const capacity = Math.max(...debts);
  return { perMs, capacity, emptyShare: (lowOf(debtsWhenShut) + 1) / capacity };
}

/** Takes the best of the slowest rates that fit. A bucket that is faster than the page and holds one call fits anything. */
function fitBucket(servedAt: number[], shutAt: number[], servedPerMs: number): LimitDraft | undefined {
  let best: ReturnType<typeof tryBucket> | undefined;
  for (const step of RATE_STEPS) {
    const tried = tryBucket(servedAt, shutAt, step * servedPerMs);
    if (best && tried.emptyShare < EMPTY_SHARE) break;
    if (tried.emptyShare >= (best?.emptyShare ?? EMPTY_SHARE)) best = tried;
  }
  const refill = Math.floor((best?.perMs ?? 0) * MINUTE);
  return best && refill ? bucketOf(Math.floor(best.capacity), refill, MINUTE) : undefined;
}

/** Takes the shortest window that fits, or a longer one if no more was ever served in that. */
function fitWindow(
  servedAt: number[],
  shutAt: number[],
  servedPerMs: number,
  leastCalls: number,
): LimitDraft | undefined {
  const fitting = USUAL_WINDOWS_MS.flatMap((windowMs) => {
    const limit = servedBeforeShut(servedAt, shutAt, windowMs);
    const peak = peakOf(servedAt, windowMs);
    // The end of one window and the start of the next may be served together.
    const fits = limit >= leastCalls && peak <= 2 * limit && limit >= RATE_SHARE * servedPerMs * windowMs;
    return fits ? { limit, windowMs, peak } : [];
  });
  const [shortest] = fitting;
  const best = fitting.findLast(({ peak }) => peak <= (shortest?.peak ?? 0) + 1);
  return best && windowOf(best.limit, best.windowMs);
}

/**
 * It gives nothing until the server has had no room, then served calls, and then had none again. A window must hold
 * `leastCalls`, where the server has told its size.
 */
export function fitLimit({ servedAt, shutAt: unsorted }: Server, leastCalls = 1): LimitDraft | undefined {
  const shutAt = unsorted.filter((at) => at > (servedAt[0] ?? Infinity)).sort((a, b) => a - b);
  const [firstAt = 0, lastAt = 0] = [shutAt[0], shutAt.at(-1)];
  const served = countUntil(servedAt, lastAt) - countUntil(servedAt, firstAt + JITTER_MS);
  if (served <= 0) return;
  const servedPerMs = served / (lastAt - firstAt);
  // Any two times with no room fit some bucket.
  const times = new Set(shutAt.map((at) => countUntil(servedAt, at + JITTER_MS))).size;
  return (
    (times > 3 && fitBucket(servedAt, shutAt, servedPerMs)) ||
    fitWindow(servedAt, shutAt, servedPerMs, leastCalls)
  );
}
