import { getThrottleInfo, ThrottledError } from 'headgate';
import { describe, expect, it, vi } from 'vitest';
import { advance, bucket, elapsed, ORIGIN, refusal, START_AT, setUp, track } from '../support/harness';

describe('run', () => {
  const now = async () => elapsed();

  it('starts a task in the same tick, and gives its result', async () => {
    const { throttle } = setUp();
    const task = vi.fn(async () => 'done');
    const result = throttle.run(task);
    expect(task).toHaveBeenCalledExactlyOnceWith();
    expect(await result).toBe('done');
  });

  it.each([undefined, null, 0, false])('gives a result of %s as it is', async (value) => {
    expect(await setUp().throttle.run(async () => value)).toBe(value);
  });

  it('obeys limits, cost and priority', async () => {
    const { throttle } = setUp({ limits: [bucket(2)] });
    const all = Promise.all([{ cost: 2 }, {}, { cost: 2, priority: 1 }].map((own) => throttle.run(now, own)));
    await advance(3000);
    expect(await all).toEqual([0, 3000, 2000]);
  });

  it("spends from the key 'default', or the one given", async () => {
    const { throttle, call } = setUp({ limits: [bucket(5)] });
    await throttle.run(now);
    await throttle.run(now, { key: ORIGIN, cost: 2 });
    call();
    expect([throttle.getState('default').available, throttle.getState(ORIGIN).available]).toEqual([4, 2]);
  });

  it("takes the throttle's key and cost where they are plain values", async () => {
    const { throttle } = setUp({ limits: [bucket(5)], key: 'ann', cost: 2 });
    await throttle.run(now);
    expect(throttle.getState('ann').available).toBe(3);
  });

  it('skips match, routes, hooks and functions of a call', async () => {
    const never = vi.fn();
    const hooks = { match: never, key: never, cost: never, beforeAttempt: never, readResponse: never };
    const { throttle } = setUp({
      ...hooks,
      limits: [bucket(5)],
      routes: [{ match: '/*', bypass: true }],
    });
    await throttle.run(now);
    expect(never).not.toHaveBeenCalled();
    expect(throttle.getState('default').available).toBe(4);
  });

  it('does not take a 429 that a task returns for a refusal', async () => {
    const { throttle } = setUp();
    const response = new Response(null, refusal(5));
    expect(await throttle.run(async () => response)).toBe(response);
    expect(throttle.getState().paused).toBe(false);
  });

  it('rejects with a ThrottledError when it cannot wait', async () => {
    const { throttle } = setUp({ limits: [bucket(1, 2500)], mode: 'reject' });
    await throttle.run(now);
    const task = vi.fn();
    const error = await throttle.run(task).catch((thrown) => thrown);
    const info = {
      source: 'local',
      reason: 'limit',
      retryAfterMs: 2500,
      retryAt: START_AT + 2500,
      heldBy: 'limit',
    };
    expect(error).toBeInstanceOf(ThrottledError);
    expect(error).toBeInstanceOf(Error);
    expect(error).toMatchObject({ ...info, name: 'ThrottledError', message: expect.stringContaining('3 s') });
    expect(getThrottleInfo(error)).toEqual(info);
    expect(task).not.toHaveBeenCalled();
  });

  const failure = new Error('broken');
  it.each([
    [
      'throws',
      () => {
        throw failure;
      },
    ],
    ['rejects', () => Promise.reject(failure)],
  ])('passes on the error of a task that %s, and goes on', async (_, task) => {
    const { throttle } = setUp({ concurrency: 1, limits: [bucket(1)] });
    const [first, second] = [track(throttle.run(task)), track(throttle.run(now))];
    await advance(1000);
    expect(first.error).toBe(failure);
    expect(second.value).toBe(1000);
  });

  it("rejects with the signal's reason, and never starts the task", async () => {
    const { throttle } = setUp();
    const [controller, task] = [new AbortController(), vi.fn()];
    throttle.pause(1000);
    const waiting = track(throttle.run(task, { signal: controller.signal }));
    controller.abort('gone');
    await advance(1000);
    expect(waiting).toEqual({ at: 0, error: 'gone' });
    expect(task).not.toHaveBeenCalled();
  });

  it('rejects, and does not throw, for a cost that can never fit', async () => {
    const { throttle } = setUp({ limits: [bucket(1)] });
    await expect(throttle.run(now, { cost: 2 })).rejects.toThrow(/cost.*2/);
  });

  it('lets a task call through its own throttle', async () => {
    const { throttle } = setUp({ limits: [bucket(1)] });
    const outer = track(throttle.run(() => throttle.run(now)));
    await advance(5000);
    expect(outer.value).toBe(1900);
  });

  it('ends at the deadline a task that waits for its own slot', async () => {
    const { throttle } = setUp({ concurrency: 1 });
    const outer = track(throttle.run(() => throttle.run(now)));
    await advance(10_000);
    expect(outer).toMatchObject({ at: 10_000, error: { name: 'ThrottledError' } });
  });

  it('takes a key that was dropped for a new one, which shares a budget past 10,000 live keys', async () => {
    const { throttle } = setUp({ limits: [bucket(1)], mode: 'reject' });
    const spend = (key) => throttle.run(async () => 'ran', { key }).catch((error) => error.reason);
    for (let index = 0; index < 200; index++) await spend(`old ${index}`);
    await advance(5000);
    for (let index = 0; index < 10_000; index++) await spend(`new ${index}`);
    expect([await spend('old 150'), await spend('old 151')]).toEqual(['ran', 'limit']);
  });
});
