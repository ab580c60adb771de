import {
  createThrottle,
  fixedWindow,
  leakyBucket,
  slidingCounter,
  slidingWindow,
  throttleFetch,
  tokenBucket,
} from 'headgate';
import { rateLimit } from 'headgate/server';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { seededRandom } from '../../rig/random';
import { call, useVirtualClock } from './harness';

beforeEach(useVirtualClock);

const CALLS = 50;
const MEAN_ROUND_TRIP_MS = 70;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Makes all calls at once, over a network that delays each direction by 10 to 60 ms. */
async function flood(limiter, options, seed, pathOf = (id) => `/items/${id}`) {
  const random = seededRandom(seed);
  const travel = () => sleep(10 + Math.round(random() * 50));
  let refusals = 0;
  const api = throttleFetch(createThrottle({ mode: 'queue', ...options }), async (url) => {
    await travel();
    const response = call(limiter, { url: new URL(url).pathname });
    await response.decided;
    if (response.statusCode === 429) refusals++;
    await travel();
    return new Response(null, { status: response.statusCode, headers: response.headers });
  });

  const startAt = Date.now();
  const all = Promise.all(Array.from({ length: CALLS }, (_, id) => api(`https://api.test${pathOf(id)}`)));
  const elapsed = all.then(() => Date.now() - startAt);
  await vi.runAllTimersAsync();
  return { refusals, served: (await all).filter(({ ok }) => ok).length, elapsedMs: await elapsed };
}

describe.for([1, 2, 3])('with seed %i', (seed) => {
  // The last column is the earliest that the limit admits the fiftieth call.
  test.for([
    ['a bucket of 10', tokenBucket({ capacity: 10, refill: 10, intervalMs: 1000 }), 4000],
    ['a bucket of 6', tokenBucket({ capacity: 6, refill: 2, intervalMs: 1000 }), 22_000],
    ['a fast bucket', tokenBucket({ capacity: 10, refill: 20, intervalMs: 1000 }), 2000],
    ['a fixed window of 10', fixedWindow({ limit: 10, windowMs: 2000 }), 8000],
    ['a fixed window of 6', fixedWindow({ limit: 6, windowMs: 1000 }), 8000],
    ['a sliding window', slidingWindow({ limit: 10, windowMs: 2000 }), 8000],
    ['a sliding counter', slidingCounter({ limit: 10, windowMs: 2000 }), 10_889],
  ])(
    'a client that is told nothing draws no 429 from %s, within 1.3x of ideal',
    async ([, limit, lastAtMs]) => {
      const { elapsedMs, ...outcome } = await flood(rateLimit({ limits: [limit] }), {}, seed);

      expect(outcome).toEqual({ refusals: 0, served: CALLS });
      expect(elapsedMs / (lastAtMs + MEAN_ROUND_TRIP_MS)).toBeLessThan(1.3);
    },
  );

  test('a client that is told nothing draws no 429 from a leaky bucket that queues', async () => {
    const limiter = rateLimit({ limits: [leakyBucket({ rate: 10, intervalMs: 1000 })], maxQueue: 10 });
    expect(await flood(limiter, {}, seed)).toMatchObject({ refusals: 0, served: CALLS });
  });

  test('one set of limits and routes serves both ends', async () => {
    const shared = {
      limits: [
        tokenBucket({ capacity: 4, refill: 10, intervalMs: 1000 }),
        slidingCounter({ limit: 20, windowMs: 3000 }),
      ],
      routes: [
        { match: '/health', bypass: true },
        { match: 'GET /export/:id', cost: 2, limits: [fixedWindow({ limit: 4, windowMs: 2000 })] },
        { match: '/search/*', limits: [leakyBucket({ rate: 2, intervalMs: 1000 })] },
      ],
    };
    const pathOf = (id) => ['/health', `/export/${id}`, '/search', `/items/${id}`][id % 4];
    expect(await flood(rateLimit(shared), shared, seed, pathOf)).toMatchObject({
      refusals: 0,
      served: CALLS,
    });
  });
});
