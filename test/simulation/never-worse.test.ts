import fc from 'fast-check';
import { createThrottle, throttleFetch } from 'headgate';
import { expect, test } from 'vitest';
import {
  guestThenUser,
  limited,
  limitedByPath,
  oneTightPath,
  replicated,
  straying,
  unlimited,
} from '../../bench/unthrottled/backends';
import { DIALECTS, excess, plainFetch, tallyOf } from '../../bench/unthrottled/compare';
import { TRAFFIC } from '../../bench/unthrottled/traffic';
import { coreWith, FEATURES } from '../../rig/features';
import { LIMITERS } from '../../rig/servers';

/** NEVER_WORSE_RUNS=200 NEVER_WORSE_SEED=7 searches further than CI does. */
const RUNS = Number(process.env.NEVER_WORSE_RUNS ?? 12);
const SEED = Number(process.env.NEVER_WORSE_SEED ?? 1);

const between = (min, max) => fc.integer({ min, max });

const SERVERS = {
  'no limit': fc.constant(unlimited()),
  'one limit': fc
    .tuple(
      fc.constantFrom(...Object.keys(LIMITERS)),
      between(10, 200),
      fc.constantFrom(10_000, 30_000, 60_000),
    )
    .map((sizes) => limited(...sizes)),
  'a limiter on each path': between(8, 40).map(limitedByPath),
  'one tight path': between(2, 12).map(oneTightPath),
  'a guest who signs in': between(20, 80).map(guestThenUser),
  'three replicas': between(15, 70).map(replicated),
  strays: fc
    .tuple(between(1, 12), fc.constantFrom(429, 503))
    .map(([percent, status]) => straying(percent / 100, status)),
};

/** Plays random cases through the throttles that `throttles` makes, and through plain fetch. */
function checkNoWorse(backend, throttles, numRuns, seed = SEED) {
  const cases = fc.record({
    backend,
    dialect: fc.constantFrom(...Object.keys(DIALECTS)),
    traffic: fc.constantFrom(...TRAFFIC),
  });
  const isNoWorse = fc.asyncProperty(cases, throttles, between(1, 1e6), async (chosen, names, first) => {
    // As in the benchmark, a case is the sum of three seeds.
    const seeds = [first, first + 1, first + 2];
    const wrap = (network) => throttleFetch(names ? coreWith(names) : createThrottle(), network);
    const [ours, plain] = [await tallyOf(chosen, seeds, wrap), await tallyOf(chosen, seeds, plainFetch)];
    expect(excess(ours, plain), JSON.stringify({ ours, plain })).toBeLessThanOrEqual(
      chosen.backend.allowance,
    );
  });
  // A smaller size or seed is no simpler a case, so shrinking would only take time.
  return fc.assert(isNoWorse, { numRuns, seed, endOnFailure: true, unbiased: true });
}

const ANY_SERVER = fc.oneof(...Object.values(SERVERS));
const NAMES = Object.keys(FEATURES);
const timeout = RUNS * 10_000;

test.for(Object.keys(SERVERS))('%s: no more calls fail than with plain fetch', { timeout }, (name) =>
  checkNoWorse(SERVERS[name], fc.constant(undefined), RUNS),
);

test.for(Object.keys(SERVERS))('%s: nor with the core alone', { timeout }, (name) =>
  checkNoWorse(SERVERS[name], fc.constant([]), Math.ceil(RUNS / 4)),
);

test.for(NAMES)('nor with %s alone', { timeout }, (name) =>
  checkNoWorse(ANY_SERVER, fc.constant([name]), Math.ceil(RUNS / 6), SEED + NAMES.indexOf(name)),
);

test('nor with any mix of features, in any order', { timeout }, () =>
  checkNoWorse(ANY_SERVER, fc.shuffledSubarray(NAMES), RUNS),
);
