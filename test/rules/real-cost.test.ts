import { fixedWindow, slidingCounter, slidingWindow, tokenBucket } from 'headgate';
import { describe, expect, it } from 'vitest';
import { advance, MINUTE, ORIGIN, setUp } from '../support/harness';

const window = { limit: 10_000, windowMs: MINUTE };

describe.each([
  ['bucket', tokenBucket({ capacity: 10_000, refill: 10_000, intervalMs: MINUTE })],
  ['fixed window', fixedWindow(window)],
  ['sliding window', slidingWindow(window)],
  ['sliding counter', slidingCounter(window)],
])('the cost that readResponse gives, on a %s,', (_, limit) => {
  const open = (cost) =>
    setUp({ limits: [limit], mode: 'queue', cost: 2000, readResponse: () => ({ cost }) });

  it.each([100, 700])(
    'lets 40 calls that reserve 2,000 and use 200 end within 15 s, at %i ms each',
    async (afterMs) => {
      const { server, calls } = open(200);
      server.always({ afterMs });
      const made = calls(40);
      await advance(10 * MINUTE);
      expect(Math.max(...made.map(({ at }) => at))).toBeLessThan(15_000);
    },
  );

  it.each([
    [5000, 0, 5000],
    [5000, 1000, 5000],
    [0, 1000, 10_000],
    [Number.NaN, 0, 8000],
    [-5, 0, 8000],
  ])('of %d, after %i ms, leaves %i', async (cost, afterMs, left) => {
    const { throttle, server, call } = open(cost);
    server.always({ afterMs });
    call();
    await advance(afterMs);
    // A bucket has refilled a little since the call's hold ran out.
    expect(throttle.getState(ORIGIN).available).toBeCloseTo(left, -2);
  });
});

it('leaves a limit that counts calls alone', async () => {
  const limits = [slidingWindow({ limit: 5, windowMs: MINUTE, counts: 'calls' })];
  const { throttle, call } = setUp({ limits, readResponse: () => ({ cost: 0 }) });
  await call().done;
  expect(throttle.getState(ORIGIN).available).toBe(4);
});
