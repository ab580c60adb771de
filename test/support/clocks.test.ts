import { createThrottle, fixedWindow, slidingCounter } from 'headgate';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createClock } from '../../src/support/clock';
import { setTimer } from '../../src/support/timer';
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
  virtualClock,
} from '../support/harness';

/** Stops `Date` while timers and the monotonic clock go on. */
const freezeDate = () => vi.spyOn(Date, 'now').mockReturnValue(START_AT);

it.each([
  ['a bucket', bucket(1)],
  ['a window', fixedWindow({ limit: 1, windowMs: 1000 })],
])('does not lengthen the wait for %s when the clock is set back', async (_, limit) => {
  const { server, calls } = setUp({ limits: [limit] });
  calls(3);
  await advance(400);
  jumpClock(-HOUR);
  await advance(2000);
  expect(server.times()).toEqual([0, 1000, 2000]);
});

it.each([-HOUR, -200])(
  'neither locks out nor forgives an idle user when the clock moves by %i ms',
  async (ms) => {
    const { server, call } = setUp({ limits: [bucket(1)] });
    call();
    await advance(100);
    jumpClock(ms);
    call();
    await advance(2000);
    expect(server.times()).toEqual([0, 1000]);
  },
);

it('does not lengthen a pause when the clock is set back', async () => {
  const { server, call } = setUp();
  server.next(refusal(5));
  call();
  await advance(1000);
  jumpClock(-DAY);
  await advance(5000);
  expect(server.times()).toEqual([0, 5000]);
});

it('does not move a deadline when the clock is set back', async () => {
  const { server, calls } = setUp({ concurrency: 1, maxWaitMs: 3000 });
  server.always(HANG);
  const [, second] = calls(2);
  await advance(1000);
  jumpClock(-HOUR);
  await advance(5000);
  expect(second).toMatchObject({ status: 429, at: 3000 });
});

it('reports instants on the clock as it now stands', async () => {
  const { throttle, call } = setUp({ mode: 'reject' });
  throttle.pause(5000);
  await advance(1000);
  jumpClock(-HOUR);
  expect(throttle.getState().nextAt).toBe(Date.now() + 4000);
  expect((await call().done).info.retryAt).toBe(Date.now() + 4000);
});

it('sends a new call at once after sleeping through a pause', async () => {
  const { throttle, server, call } = setUp();
  throttle.pause(HOUR);
  jumpClock(HOUR);
  call();
  expect(server.times()).toEqual([0]);
});

it.each([MINUTE, HOUR])('sends a waiting call soon after sleeping through a pause of %i ms', async (ms) => {
  const { throttle, call } = setUp({ mode: 'queue' });
  throttle.pause(ms);
  const waiting = call();
  jumpClock(8 * HOUR);
  await advance(30_000);
  expect(waiting.status).toBe(200);
});

it.each([
  ['a bucket', bucket(3)],
  ['a window', fixedWindow({ limit: 3, windowMs: 1000 })],
  ['a counter', slidingCounter({ limit: 3, windowMs: 1000 })],
])('releases one burst of %s at most when its timer is late', async (_, limit) => {
  const { server, calls } = setUp({ limits: [limit], mode: 'queue' });
  calls(20);
  await advance();
  jumpClock(MINUTE);
  await vi.advanceTimersToNextTimerAsync();
  await advance(10);
  expect(server.attempts).toHaveLength(6);
});

it.each([20, 100, 240, 1000, 4000])('sends a call every %i ms while Date is frozen', async (ms) => {
  const { server, calls } = setUp({ limits: [bucket(1, ms)], mode: 'queue' });
  freezeDate();
  calls(5);
  await advance(MINUTE);
  expect(server.times()).toEqual([0, ms, 2 * ms, 3 * ms, 4 * ms]);
});

it('keeps a deadline while Date is frozen, however often the state is read', async () => {
  const { throttle, server, calls } = setUp({ concurrency: 1, maxWaitMs: 3000 });
  freezeDate();
  server.always(HANG);
  const [, second] = calls(2);
  setInterval(throttle.getState, 16);
  await advance(5000);
  expect(second).toMatchObject({ status: 429, at: 3000 });
});

it('lets a waiting task go on real timers after vi.setSystemTime', async () => {
  vi.setSystemTime(START_AT);
  onTestFinished(() => vi.useRealTimers());
  const throttle = createThrottle({ limits: [bucket(1, 20)], mode: 'queue' });
  expect(await Promise.all([1, 2, 3].map((id) => throttle.run(async () => id)))).toEqual([1, 2, 3]);
});

it('stands still under fake timers that leave the monotonic clock real', () => {
  virtualClock();
  jumpClock(HOUR);
  const clock = createClock();
  clock.now();
  vi.spyOn(performance, 'now').mockReturnValue(40);
  expect(clock.now()).toBe(START_AT + HOUR);
});

it('neither runs fast nor goes back on a coarse wall clock', async () => {
  virtualClock();
  vi.spyOn(Date, 'now').mockImplementation(() => START_AT + 100 * Math.floor(performance.now() / 100));
  const clock = createClock();
  const readings = [];
  const read = () => readings.push(clock.now() - START_AT) && setTimer(read, 10, true);
  read();
  await advance(10_000);
  expect(readings).toEqual(readings.toSorted((a, b) => a - b));
  expect(readings.at(-1)).toBe(10_000);
});

it('does not go back when a frozen Date is moved on by less than it stood', async () => {
  virtualClock();
  const frozen = freezeDate();
  const clock = createClock();
  clock.now();
  setTimer(() => {}, 200, true);
  await advance(200);
  expect(clock.now()).toBe(START_AT + 200);
  frozen.mockReturnValue(START_AT + 50);
  expect(clock.now()).toBe(START_AT + 200);
});
