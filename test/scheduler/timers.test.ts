import { expect, it, vi } from 'vitest';
import {
  advance,
  bucket,
  DAY,
  HANG,
  HOUR,
  jumpClock,
  MINUTE,
  refusal,
  START_AT,
  setUp,
} from '../support/harness';

it('sets no timer at construction, nor for calls that need not wait', async () => {
  const { throttle, server, calls } = setUp({ limits: [bucket(5)] });
  expect(vi.getTimerCount()).toBe(0);
  server.next(HANG);
  calls(5);
  await advance();
  throttle.getState();
  expect(vi.getTimerCount()).toBe(0);
});

it('runs one timer for a whole queue, and none once it has drained', async () => {
  const { calls } = setUp({ limits: [bucket(1, 10)] });
  calls(20);
  await advance();
  expect(vi.getTimerCount()).toBe(1);
  await advance(190);
  expect(vi.getTimerCount()).toBe(0);
});

it('runs no timer for a pause that no one waits for or watches', async () => {
  const { throttle, server, call } = setUp();
  server.next(refusal(3600));
  await call().done;
  throttle.pause(HOUR);
  expect(vi.getTimerCount()).toBe(0);
});

it.each([
  ['abort', (_, controller) => controller.abort()],
  ['cancel', (throttle) => throttle.cancel()],
  ['reset', (throttle) => throttle.reset()],
  ['dispose', (throttle) => throttle.dispose()],
])('leaves no timer after %s empties the queue', async (_, act) => {
  const { throttle, calls } = setUp({ limits: [bucket(1)] });
  const controller = new AbortController();
  calls(2, { signal: controller.signal });
  await advance();
  act(throttle, controller);
  await advance();
  expect(vi.getTimerCount()).toBe(0);
});

it.each([
  ['subscriber', (throttle) => throttle.subscribe(() => {})],
  ['resume listener', (throttle) => throttle.on('resume', () => {})],
])('leaves no timer once its %s has gone', async (_, watch) => {
  const { throttle } = setUp();
  const stop = watch(throttle);
  throttle.pause(HOUR, 'ann');
  expect(vi.getTimerCount()).toBe(1);
  stop();
  expect(vi.getTimerCount()).toBe(0);
});

it('leaves no timer after dispose, even while watched', () => {
  const { throttle } = setUp();
  throttle.subscribe(() => {});
  throttle.on('resume', () => {});
  throttle.pause(HOUR, 'ann');
  throttle.dispose();
  expect(vi.getTimerCount()).toBe(0);
});

it('waits out a 30-day pause without overflowing or spinning', async () => {
  const { throttle, server, call } = setUp({ mode: 'queue' });
  const setTimer = vi.spyOn(globalThis, 'setTimeout');
  throttle.pause(30 * DAY);
  call();
  await advance(MINUTE);
  expect(setTimer.mock.calls.length).toBeLessThanOrEqual(60);
  expect(Math.max(...setTimer.mock.calls.map(([, ms]) => ms))).toBeLessThan(2 ** 31);
  setTimer.mockRestore();
  jumpClock(30 * DAY - HOUR);
  await vi.runAllTimersAsync();
  expect(server.attempts).toHaveLength(1);
  expect(Date.now()).toBeGreaterThanOrEqual(START_AT + 30 * DAY);
});
