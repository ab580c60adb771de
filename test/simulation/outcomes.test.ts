import {
  createThrottle,
  fixedWindow,
  leakyBucket,
  slidingCounter,
  throttleFetch,
  tokenBucket,
} from 'headgate';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { seededRandom } from '../../rig/random';
import {
  bucketServer,
  counterServer,
  dialects,
  logServer,
  nestServer,
  windowServer,
} from '../../rig/servers';
import { connect, runUntil, simulate } from './simulate';

const ROUND_TRIP_MS = 70;

const bucket = (capacity, perSecond, calls, dialect = 'silent') => ({
  server: bucketServer(capacity, perSecond),
  dialect: dialects[dialect](capacity, (capacity * 1000) / perSecond),
  calls,
  policyMs: ((calls - capacity) * 1000) / perSecond,
});
const window = (limit, windowMs, calls, dialect = 'silent', server = windowServer(limit, windowMs)) => ({
  server,
  dialect: dialects[dialect](limit, windowMs),
  calls,
  policyMs: (Math.ceil(calls / limit) - 1) * windowMs,
});
const toldBucket = (capacity, refill) => ({ limits: [tokenBucket({ capacity, refill, intervalMs: 1000 })] });
const toldWindow = (limit, windowMs) => ({ limits: [fixedWindow({ limit, windowMs })] });

/** Each row: a name, the most refusals, the most time as a ratio to the ideal, and the set-up. */
function meets(seeds, rows) {
  test.each(rows)('%s: at most %d refusals, within %dx', async (_name, refusals, ratio, setUp) => {
    for (let seed = 1; seed <= seeds; seed++) {
      const { policyMs, ...scenario } = setUp();
      const [leastMs, mostMs] = scenario.delayMs ?? [0, ROUND_TRIP_MS];
      const idealMs = policyMs + leastMs + mostMs + (scenario.answerMs ?? 0);
      const result = await simulate({ seed, ...scenario });
      expect(result.lost, `lost, seed ${seed}`).toBe(0);
      expect(result.refusals, `refusals, seed ${seed}`).toBeLessThanOrEqual(refusals);
      expect(result.elapsedMs / idealMs, `time, seed ${seed}`).toBeLessThanOrEqual(ratio);
    }
  });
}

describe("the benchmark's scenarios", () => {
  const spaced = { limits: [leakyBucket({ rate: 10, intervalMs: 1000 })] };
  meets(8, [
    ['bucket', 0, 1.05, () => ({ ...bucket(10, 10, 100), ...toldBucket(10, 10) })],
    ['bucket-mobile', 0, 1.08, () => ({ ...bucket(10, 10, 100), ...toldBucket(10, 10), delayMs: [40, 250] })],
    ['slow', 0, 1.12, () => ({ ...bucket(10, 10, 100), ...toldBucket(10, 10), answerMs: 3000 })],
    ['strict', 0, 1.8, () => ({ ...bucket(1, 10, 60), ...spaced })],
    ['window', 0, 1.08, () => ({ ...window(10, 2000, 50, 'draft8'), ...toldWindow(10, 2000) })],
    ['untold', 0, 1.12, () => window(10, 2000, 50, 'draft8')],
    ['overstated', 10, 1.12, () => ({ ...window(10, 2000, 50, 'draft8'), ...toldWindow(20, 2000) })],
    [
      'rival',
      4,
      1.2,
      () => ({ ...window(10, 2000, 42, 'draft8'), ...toldWindow(10, 2000), rivalEveryMs: 700 }),
    ],
    ['silent', 20, 1.15, () => bucket(10, 10, 100)],
  ]);
});

describe('told nothing, other dialects', () => {
  meets(4, [
    ['a reset in seconds from now', 0, 1.12, () => window(20, 1000, 100, 'delta')],
    ['a sliding log', 0, 1.2, () => window(10, 2000, 50, 'delta', logServer(10, 2000))],
    ['an epoch reset', 0, 1.05, () => window(60, 60_000, 180, 'epoch')],
    [
      'an epoch reset, server 5 minutes ahead',
      0,
      1.05,
      () => ({ ...window(60, 60_000, 180, 'epoch'), skewMs: 300_300 }),
    ],
    [
      'an epoch reset, server 5 minutes behind',
      0,
      1.05,
      () => ({ ...window(60, 60_000, 180, 'epoch'), skewMs: -300_300 }),
    ],
    ['no reset until a refusal', 1, 1.05, () => window(60, 60_000, 300, 'noReset')],
    ['an exact time to the next token', 0, 1.05, () => bucket(6, 20, 100, 'exact')],
    ['a rounded time to the next token', 0, 1.15, () => bucket(10, 10, 100, 'draft8')],
    ['a time until full', 0, 1.15, () => bucket(10, 10, 100, 'fullAgain')],
    [
      'paths that are all different',
      0,
      1.12,
      () => ({ ...window(10, 2000, 50, 'draft8'), pathOf: (n) => `/${'x'.repeat(n + 1)}` }),
    ],
    ['answers that take 3 s', 8, 1.5, () => ({ ...window(10, 2000, 50, 'draft8'), answerMs: 3000 })],
  ]);
});

describe('coarse headers do not slow a client that knows the limit', () => {
  meets(4, [
    ['an epoch reset', 0, 1.08, () => ({ ...window(10, 2000, 50, 'epoch'), ...toldWindow(10, 2000) })],
    [
      'a reset that is not when the log has room',
      0,
      1.08,
      () => ({ ...window(10, 2000, 50, 'delta', nestServer(10, 2000)), ...toldWindow(10, 2000) }),
    ],
    ['no reset', 0, 1.08, () => ({ ...window(10, 2000, 50, 'noReset'), ...toldWindow(10, 2000) })],
    [
      'whole seconds for a fast bucket',
      0,
      1.05,
      () => ({ ...bucket(5, 20, 100, 'draft8'), ...toldBucket(5, 20) }),
    ],
    [
      'answers that take 3 s',
      0,
      1.5,
      () => ({ ...window(10, 2000, 50, 'draft8'), ...toldWindow(10, 2000), answerMs: 3000 }),
    ],
  ]);
});

describe('told a limit whose windows it cannot see', () => {
  const counted = { limits: [slidingCounter({ limit: 10, windowMs: 2000 })] };
  meets(4, [
    [
      'a sliding counter',
      0,
      1.25,
      () => ({ ...window(10, 2000, 150, 'silent', counterServer(10, 2000, 777)), ...counted }),
    ],
  ]);
});

describe('a server that says nothing', () => {
  meets(2, [
    ['2 a second', 100, 1.1, () => bucket(5, 2, 2000)],
    ['10 a second', 100, 1.1, () => bucket(10, 10, 2000)],
    ['100 a second', 150, 1.1, () => bucket(100, 100, 3000)],
    ['100 a second with a small burst', 150, 1.1, () => bucket(20, 100, 3000)],
    ['one call in 5 s', 40, 1.5, () => bucket(3, 0.2, 40)],
    ['a window of 60 a minute', 250, 1.15, () => window(60, 60_000, 1000)],
    ['a window of 10 in 2 s', 40, 1.5, () => window(10, 2000, 100)],
  ]);

  afterEach(() => {
    vi.useRealTimers();
  });

  async function timeCalls(api, count) {
    const startAt = Date.now();
    await runUntil(Promise.all(Array.from({ length: count }, (_, n) => api(`https://api.test/items/${n}`))));
    return Date.now() - startAt;
  }

  test('is followed when it lifts its limit, with no break in the calls', async () => {
    vi.useFakeTimers();
    let decide = bucketServer(10, 10);
    const link = connect({ server: (now) => decide(now), random: seededRandom(1) });
    const api = throttleFetch(createThrottle({ mode: 'queue' }), link.fetch);
    expect(await timeCalls(api, 300)).toBeGreaterThan(29_000);
    decide = () => ({ allowed: true });
    // At the old rate each would take 100 s.
    expect(await timeCalls(api, 1000)).toBeLessThan(45_000);
    expect(await timeCalls(api, 1000)).toBeLessThan(15_000);
  });

  test('and never refuses is soon not slowed at all', async () => {
    vi.useFakeTimers();
    const link = connect({ server: () => ({ allowed: true }), random: seededRandom(1), delayMs: [50, 50] });
    const api = throttleFetch(createThrottle({ mode: 'queue' }), link.fetch);
    expect(await timeCalls(api, 15)).toBe(200);
    expect(await timeCalls(api, 500)).toBeLessThanOrEqual(800);
    expect(await timeCalls(api, 300)).toBe(100);
  });
});
