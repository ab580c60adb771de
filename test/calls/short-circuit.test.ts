import { getThrottleInfo, ThrottledError } from 'headgate';
import { describe, expect, it, vi } from 'vitest';
import {
  advance,
  bucket,
  forEachAdapter,
  HOUR,
  MINUTE,
  quota,
  refusal,
  START_AT,
  setUp,
  virtualClock,
} from '../support/harness';

forEachAdapter((setUp) => {
  it("looks like a server's 429, with a message and the info in its body", async () => {
    const { throttle, call } = setUp({ mode: 'reject' });
    throttle.pause(2500);
    const made = await call().done;
    const info = {
      source: 'local',
      reason: 'paused',
      retryAfterMs: 2500,
      retryAt: START_AT + 2500,
      heldBy: 'pause',
    };
    expect(made.response).toMatchObject({ status: 429, statusText: 'Too Many Requests' });
    expect(made.headers.get('content-type')).toBe('application/json');
    expect(made.info).toEqual(info);
    expect(await made.json()).toEqual({ ...info, message: 'Too many requests. Try again in 3 s.' });
  });

  it.each([
    [1, '1'],
    [1000, '1'],
    [1001, '2'],
    [HOUR, '3600'],
  ])('rounds a wait of %i ms up to a Retry-After of %s', async (ms, header) => {
    const { throttle, call } = setUp({ mode: 'reject' });
    throttle.pause(ms);
    expect((await call().done).headers.get('retry-after')).toBe(header);
  });

  it('asks for a second, never 0, when the wait is unknown', async () => {
    const { calls } = setUp({ mode: 'reject', concurrency: 1 });
    const made = await calls(2)[1].done;
    expect(made.headers.get('retry-after')).toBe('1');
    expect(made.info).toEqual({
      source: 'local',
      reason: 'limit',
      retryAfterMs: undefined,
      retryAt: undefined,
      heldBy: 'concurrency',
    });
  });

  it('costs no token and starts no pause', async () => {
    const { throttle, calls } = setUp({ limits: [bucket(1)], mode: 'reject' });
    calls(20);
    await advance();
    expect(throttle.getState()).toMatchObject({ paused: false, nextAt: START_AT + 1000 });
  });
});

describe('getThrottleInfo', () => {
  const response = (reply) => new Response(null, reply);

  it('knows a short-circuit by a clone, and by an error that holds it', async () => {
    const { throttle, call } = setUp();
    throttle.pause(MINUTE);
    const made = await call().done;
    await advance(1000);
    const info = {
      source: 'local',
      reason: 'paused',
      retryAfterMs: MINUTE,
      retryAt: START_AT + MINUTE,
      heldBy: 'pause',
    };
    expect(getThrottleInfo(made.response.clone())).toEqual(info);
    expect(getThrottleInfo(Object.assign(new Error('429'), { response: made.response }))).toEqual(info);
  });

  it.each([
    ['a 429', response(refusal(7)), 7000],
    ['a bare 429', response(refusal()), undefined],
    ['a 429 with only a spent quota', response(quota({ remaining: 0, reset: 9 }, refusal())), 9000],
    ['a 403 with Retry-After', response(refusal(7, { status: 403 })), 7000],
    ['a 503 with Retry-After', response(refusal(7, { status: 503 })), 7000],
    ["ky's error", { response: response(refusal(7)) }, 7000],
    ["axios's error", { status: 429, response: { status: 429, headers: { 'Retry-After': '7' } } }, 7000],
    ['an error whose response has no headers', { response: { status: 429 } }, undefined],
  ])('reads %s as a refusal', (_, value, retryAfterMs) => {
    virtualClock();
    const retryAt = retryAfterMs && START_AT + retryAfterMs;
    expect(getThrottleInfo(value)).toEqual({ source: 'server', reason: 'refused', retryAfterMs, retryAt });
  });

  it.each([
    ['a 200', response()],
    ['a 200 with no quota left', response(quota({ remaining: 0, reset: 9 }))],
    ['a bare 403', response({ status: 403 })],
    ['a bare 503', response({ status: 503 })],
    ['an error with a 500', { response: response({ status: 500 }) }],
    ['a network error', new TypeError('offline')],
    ['an error with a null response', { response: null }],
    ['a number', 429],
    ['null', null],
    ['undefined', undefined],
  ])('gives nothing for %s', (_, value) => {
    expect(getThrottleInfo(value)).toBeUndefined();
  });

  it('reads a ThrottledError from another copy of the library', async () => {
    vi.resetModules();
    const other = await import('headgate');
    const info = { source: 'local', reason: 'queue-full', retryAfterMs: 5, retryAt: 10 };
    expect(other.ThrottledError).not.toBe(ThrottledError);
    expect(getThrottleInfo(new other.ThrottledError(info))).toEqual(info);
  });
});
