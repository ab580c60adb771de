import { bucketOf, type LimitDraft, peakOf, windowOf } from './limits';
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

/** How many of some instants, which are in order, are at or before `at`. */
function countUntil(instants: number[], at: number): number {
  let [low, high] = [0, instants.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((instants[middle] as number) <= at) low = middle + 1;
    else high = middle;
  }
  return low;
}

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

function fitBucket(servedAt: number[], shutAt: number[], servedPerMs: number): LimitDraft | undefined {
  const { perMs, capacity, emptyShare } = RATE_STEPS.map((step) =>
    tryBucket(servedAt, shutAt, step * servedPerMs),
  ).reduce((a, b) => (b.emptyShare > a.emptyShare ? b : a));
  const refill = Math.floor(perMs * MINUTE);
  if (emptyShare >= EMPTY_SHARE && refill) return bucketOf(Math.floor(capacity), refill, MINUTE);
}

function fitWindow(servedAt: number[], shutAt: number[], servedPerMs: number): LimitDraft | undefined {
  for (const windowMs of USUAL_WINDOWS_MS) {
    const limit = servedBeforeShut(servedAt, shutAt, windowMs);
    // The end of one window and the start of the next may be served together.
    const explainsPeak = limit > 0 && peakOf(servedAt, windowMs) <= 2 * limit;
    if (explainsPeak && limit >= RATE_SHARE * servedPerMs * windowMs) return windowOf(limit, windowMs);
  }
}

/** It gives nothing until the server has had no room, then served calls, and then had none again. */
export function fitLimit({ servedAt, shutAt: unsorted }: Server): LimitDraft | undefined {
  const shutAt = unsorted.filter((at) => at > (servedAt[0] ?? Infinity)).sort((a, b) => a - b);
  const [firstAt = 0, lastAt = 0] = [shutAt[0], shutAt.at(-1)];
  const served = countUntil(servedAt, lastAt) - countUntil(servedAt, firstAt + JITTER_MS);
  if (served <= 0) return;
  const servedPerMs = served / (lastAt - firstAt);
  // Any two times with no room fit some bucket.
  const times = new Set(shutAt.map((at) => countUntil(servedAt, at + JITTER_MS))).size;
  return (times > 3 && fitBucket(servedAt, shutAt, servedPerMs)) || fitWindow(servedAt, shutAt, servedPerMs);
}
