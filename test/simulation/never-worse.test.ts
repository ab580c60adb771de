import fc from 'fast-check';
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
import { compare, DIALECTS, excess } from '../../bench/unthrottled/compare';
import { TRAFFIC } from '../../bench/unthrottled/traffic';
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

test.for(Object.keys(SERVERS))(
  '%s: no more calls fail than with plain fetch',
  { timeout: RUNS * 10_000 },
  async (name) => {
    const cases = fc.record({
      backend: SERVERS[name],
      dialect: fc.constantFrom(...Object.keys(DIALECTS)),
      traffic: fc.constantFrom(...TRAFFIC),
    });
    const isNoWorse = fc.asyncProperty(cases, between(1, 1e6), async (chosen, seed) => {
      // As in the benchmark, a case is the sum of three seeds.
      const result = await compare(chosen, [seed, seed + 1, seed + 2]);
      expect(excess(result), JSON.stringify(result)).toBeLessThanOrEqual(chosen.backend.allowance);
    });
    // A smaller size or seed is no simpler a case, so shrinking would only take time.
    await fc.assert(isNoWorse, { numRuns: RUNS, seed: SEED, endOnFailure: true, unbiased: true });
  },
);
