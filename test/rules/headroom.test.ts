import { fixedWindow, leakyBucket, slidingCounter, slidingWindow, tokenBucket } from 'headgate';
import { describe, expect, it } from 'vitest';
import { advance, MINUTE, ORIGIN, setUp } from '../support/harness';
import { every, failed, limiter, madeAfter, slowerThan } from './traffic';

const BACKGROUND = { background: true };
const BULK = { background: true, mode: 'queue', method: 'POST' };

/** For so many calls in a window: the limits that the app declares, and the server. */
const BUDGETS = {
  tokenBucket: (limit, windowMs) => [
    [tokenBucket({ capacity: limit, refill: limit, intervalMs: windowMs })],
    limiter('bucket', limit, windowMs, 'silent'),
  ],
  leakyBucket: (limit, windowMs) => [
    [leakyBucket({ rate: limit, intervalMs: windowMs })],
    limiter('bucket', limit, windowMs, 'silent'),
  ],
  fixedWindow: (limit, windowMs) => [
    [fixedWindow({ limit, windowMs })],
    limiter('fixed', limit, windowMs, 'silent'),
  ],
  slidingWindow: (limit, windowMs) => [
    [slidingWindow({ limit, windowMs })],
    limiter('sliding', limit, windowMs, 'silent'),
  ],
  slidingCounter: (limit, windowMs) => [
    [slidingCounter({ limit, windowMs })],
    limiter('bucket', limit, windowMs, 'silent'),
  ],
  'a learned fixed window': (limit, windowMs) => [[], limiter('fixed', limit, windowMs, 'draft8')],
  'a learned window with epoch resets': (limit, windowMs) => [[], limiter('fixed', limit, windowMs, 'epoch')],
  'a learned window with no reset': (limit, windowMs) => [[], limiter('fixed', limit, windowMs, 'noReset')],
  'a learned sliding window': (limit, windowMs) => [[], limiter('sliding', limit, windowMs, 'draft8')],
  'a learned sliding window of unknown length': (limit, windowMs) => [
    [],
    limiter('sliding', limit, windowMs, 'delta'),
  ],
  'a learned bucket whose reset is its next token': (limit, windowMs) => [
    [],
    limiter('bucket', limit, windowMs, 'draft8'),
  ],
  'a learned bucket': (limit, windowMs) => [[], limiter('bucket', limit, windowMs, 'fullAgain')],
};

describe.each(Object.keys(BUDGETS))('background calls under %s', (name) => {
  /** A leaky bucket has no burst to keep back, so there a click waits for one gap for each of its calls. */
  const hasBurst = name !== 'leakyBucket';

  function page(limit, windowMs, options) {
    const [limits, backend] = BUDGETS[name](limit, windowMs);
    const harness = setUp({ limits, ...options });
    harness.server.always(backend);
    const poll = (periodMs, times, own = BACKGROUND) =>
      every(periodMs, times, () => [...'abc'].map((widget) => harness.call(`/widgets/${widget}`, own)));
    return { ...harness, backend, poll };
  }

  it.each([
    [40, MINUTE, 'polls'],
    [40, MINUTE, 'auto'],
    [40, MINUTE, 'bulk'],
    [24, 20_000, 'polls'],
  ])('of %i in %i ms leave room for each click, beside %s', async (limit, windowMs, load) => {
    const { call, calls, poll, backend } = page(
      limit,
      windowMs,
      load === 'auto' && { background: 'auto', merge: 'same' },
    );
    const windows = (count) => count * windowMs;
    if (load === 'bulk') calls(4 * limit, BULK);
    else poll(windowMs / 40, 120, load === 'auto' ? {} : { ...BACKGROUND, merge: 'same' });
    await advance(windows(0.2));
    const clicks = every(windows(0.23), 12, (beat) => [call(`/open/${beat}`), call(`/more/${beat}`)]);
    await advance(windows(3));
    expect(failed(clicks).length).toBe(0);
    expect(slowerThan(hasBurst ? 1000 : 2.1 * (windowMs / limit), clicks).length).toBeLessThanOrEqual(1);
    expect(backend.refusals).toBeLessThanOrEqual(1);
  });

  it('get nearly the whole rate of an idle page, spread over the window', async () => {
    const { server, calls } = page(60, MINUTE);
    calls(260, BULK);
    await advance(4 * MINUTE);
    const times = server.times().filter((at) => at >= MINUTE);
    expect(times.length).toBeGreaterThanOrEqual(0.8 * 180);
    expect(Math.max(...times.slice(1).map((at, index) => at - times[index]))).toBeLessThan(15_000);
  });

  it('are not slowed when there is room to spare', async () => {
    const { poll } = page(1200, MINUTE);
    const made = poll(2000, 40);
    await advance(90_000);
    expect(slowerThan(hasBurst ? 20 : 200, madeAfter(2000, made)).length).toBe(0);
  });

  it.runIf(hasBurst)('leave a button ready while they wait', async () => {
    const { throttle, calls } = page(40, MINUTE);
    calls(200, BULK);
    for (let look = 0; look < 20; look++) {
      await advance(7000);
      expect(throttle.getState({ url: `${ORIGIN}/save`, method: 'POST' }).ready).toBe(true);
    }
    expect(throttle.getState().queued).toBeGreaterThan(0);
  });
});

it('spreads background calls over the declared window, if the count gives no reset', async () => {
  const { server, calls } = setUp({ limits: [fixedWindow({ limit: 20, windowMs: 10_000 })] });
  const backend = limiter('fixed', 20, 10_000, 'noReset');
  server.always(backend);
  calls(300, BULK);
  await advance(2 * MINUTE);
  expect(server.times().length).toBeGreaterThanOrEqual(0.8 * 240);
  expect(backend.refusals).toBe(0);
});

it('takes that window to be one period of a sliding counter, though it remembers two', async () => {
  const { server, calls } = setUp({ limits: [slidingCounter({ limit: 60, windowMs: MINUTE })] });
  const backend = limiter('fixed', 60, MINUTE, 'noReset');
  server.always(backend);
  calls(500, BULK);
  await advance(5 * MINUTE);
  expect(server.times().length).toBeGreaterThanOrEqual(0.8 * 300);
  expect(backend.refusals).toBe(0);
});
