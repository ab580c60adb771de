import fc from 'fast-check';
import {
  createThrottle,
  fixedWindow,
  leakyBucket,
  slidingCounter,
  slidingWindow,
  throttleFetch,
  tokenBucket,
} from 'headgate';
import { afterEach, expect, test, vi } from 'vitest';
import { bucketServer, counterServer, logServer, windowServer } from '../../rig/servers';
import { runUntil, sleep } from '../simulation/simulate';

const HOLD_CAP_MS = 900;

const pairs = {
  tokenBucket: ({ size, rate, periodMs }) => [
    tokenBucket({ capacity: size, refill: rate, intervalMs: periodMs }),
    bucketServer(size, (rate * 1000) / periodMs),
  ],
  leakyBucket: ({ rate, periodMs }) => [
    leakyBucket({ rate, intervalMs: periodMs }),
    bucketServer(1, (rate * 1000) / periodMs),
  ],
  'fixedWindow, opened by a call': ({ size, periodMs }) => [
    fixedWindow({ limit: size, windowMs: periodMs }),
    windowServer(size, periodMs),
  ],
  'fixedWindow, on the clock': ({ size, periodMs, phaseMs }) => [
    fixedWindow({ limit: size, windowMs: periodMs }),
    windowServer(size, periodMs, phaseMs),
  ],
  slidingWindow: ({ size, periodMs }) => [
    slidingWindow({ limit: size, windowMs: periodMs }),
    logServer(size, periodMs),
  ],
  slidingCounter: ({ size, periodMs, phaseMs }) => [
    slidingCounter({ limit: size, windowMs: periodMs }),
    counterServer(size, periodMs, phaseMs),
  ],
};

const shapes = fc.record({
  size: fc.integer({ min: 1, max: 12 }),
  rate: fc.integer({ min: 1, max: 12 }),
  periodMs: fc.integer({ min: 50, max: 5000 }),
  phaseMs: fc.nat(5000),
});

const callLists = fc.array(
  fc.record({
    afterMs: fc.oneof({ weight: 3, arbitrary: fc.constant(0) }, { weight: 1, arbitrary: fc.nat(4000) }),
    cost: fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 4 })),
    thereMs: fc.oneof(fc.constantFrom(0, HOLD_CAP_MS), fc.nat(HOLD_CAP_MS)),
    backMs: fc.oneof(fc.constant(0), fc.nat(3000)),
  }),
  { minLength: 10, maxLength: 40 },
);

async function play(limit, server, calls, options = {}) {
  vi.useFakeTimers({ now: 1_800_000_000_000 });
  const sent = [];
  const costOf = (index) => Math.min(calls[index].cost, limit.capacity);
  const api = throttleFetch(
    createThrottle({ mode: 'queue', retries: 0, limits: [limit], ...options }),
    async (url) => {
      const index = Number(url.split('/').at(-1));
      sent.push(index);
      await sleep(calls[index].thereMs);
      const { allowed } = server(Date.now(), costOf(index));
      await sleep(calls[index].backMs);
      return new Response(null, { status: allowed ? 200 : 429 });
    },
  );
  const makeCalls = async () => {
    const answers = [];
    for (const [index, { afterMs }] of calls.entries()) {
      if (afterMs) await sleep(afterMs);
      answers.push(api(`https://api.test/${index}`, { throttle: { cost: costOf(index) } }));
    }
    return Promise.all(answers);
  };
  const statuses = (await runUntil(makeCalls())).map(({ status }) => status);
  return { sent, statuses };
}

afterEach(() => {
  vi.useRealTimers();
});

test.each(Object.keys(pairs))(
  '%s draws no refusal, answers every caller and keeps their order',
  async (name) => {
    const property = fc.asyncProperty(shapes, callLists, async (shape, calls) => {
      const { sent, statuses } = await play(...pairs[name](shape), calls);
      expect(statuses).toEqual(calls.map(() => 200));
      expect(sent).toEqual([...calls.keys()]);
      expect(vi.getTimerCount()).toBe(0);
    });
    await fc.assert(property, { seed: 429, numRuns: 150 });
  },
);

test.each(Object.keys(pairs))(
  '%s would draw refusals if it counted calls when they are sent',
  async (name) => {
    const property = fc.asyncProperty(shapes, callLists, async (shape, calls) => {
      const { statuses } = await play(...pairs[name](shape), calls, { maxHoldMs: 0 });
      return !statuses.includes(429);
    });
    expect(
      (await fc.check(property, { seed: 429, numRuns: 150, endOnFailure: true })).counterexample,
    ).not.toBeNull();
  },
);
