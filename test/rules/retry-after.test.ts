import { fixedWindow, tokenBucket } from 'headgate';
import { describe, expect, it, vi } from 'vitest';
import {
  advance,
  bucket,
  DAY,
  HANG,
  HOUR,
  httpDate,
  MINUTE,
  ORIGIN,
  ROOMY,
  refusal,
  repeat,
  START_AT,
  setUp,
} from '../support/harness';

const gaps = (times) => times.slice(1).map((at, index) => at - times[index]);

it.each([
  ['seconds', '3'],
  ['an HTTP date', 'Tue, 01 Jan 2030 00:00:03 GMT'],
  ['an RFC 850 date', 'Tuesday, 01-Jan-30 00:00:03 GMT'],
  ['an asctime date', 'Tue Jan  1 00:00:03 2030'],
])('waits for a Retry-After in %s', async (_, value) => {
  const { server, call } = setUp();
  server.next(refusal(value));
  call();
  await advance(5000);
  expect(server.times()).toEqual([0, 3000]);
});

it.each([-HOUR, HOUR])("measures a date against the server's clock, %i ms off ours", async (skewMs) => {
  const { server, call } = setUp();
  server.next(refusal(httpDate(skewMs + 3000), { headers: { date: httpDate(skewMs) } }));
  call();
  await advance(5000);
  expect(server.times()).toEqual([0, 3000]);
});

it.each([undefined, '0', httpDate(-HOUR), 'soon', '-5', ''])(
  'backs off from a Retry-After of %o',
  async (value) => {
    const { server, call } = setUp({ retries: 9 });
    server.next(refusal(value), refusal(value), refusal(value));
    call();
    await advance(5000);
    expect(gaps(server.times())).toEqual([150, 300, 600]);
  },
);

it('doubles the back-off across calls, up to 8 s', async () => {
  const { server, calls } = setUp({ retries: 0, mode: 'queue', concurrency: 1 });
  server.always(refusal());
  calls(9);
  await advance(MINUTE);
  expect(gaps(server.times())).toEqual([150, 300, 600, 1200, 2400, 4800, 8000, 8000]);
});

it('starts the back-off afresh once a call succeeds', async () => {
  const { server, call } = setUp({ retries: 9 });
  server.next(refusal(), refusal(), refusal(), {}, refusal());
  call();
  await advance(MINUTE);
  call();
  await advance(MINUTE);
  expect(server.times().slice(4)).toEqual([MINUTE, MINUTE + 150]);
});

it('backs off once for calls that were refused together', async () => {
  const { server, calls } = setUp({ limits: [ROOMY] });
  server.next(...repeat(5, refusal(undefined, { afterMs: 10 })));
  calls(5);
  await advance(1000);
  expect(server.times()[5]).toBe(160);
});

it('backs off once for calls that were in flight across a reset, and refused together', async () => {
  const { throttle, server, calls } = setUp({ limits: [ROOMY] });
  await Promise.all(calls(5).map(({ done }) => done));
  server.next(...repeat(3, refusal(undefined, { afterMs: 10 })));
  calls(3);
  throttle.reset();
  await advance(1000);
  expect(server.times()[8]).toBe(160);
});

it('does not take the success of a call sent before the refusal for recovery', async () => {
  const { server, calls } = setUp({ limits: [ROOMY], retries: 9 });
  server.next(refusal(), { afterMs: 50 }, refusal());
  calls(2);
  await advance(1000);
  expect(server.times()).toEqual([0, 0, 150, 450]);
});

it('holds every call of the budget, not only the refused one', async () => {
  const { server, call } = setUp({ limits: [ROOMY] });
  server.next(refusal(2));
  call('/refused', { retries: 0 });
  await advance(1999);
  call('/other');
  await advance(1);
  expect(server.log()).toEqual(['/refused@0', '/other@2000']);
});

it.each([
  ['does not shorten a pause for a later, shorter refusal', 8, 1, 8010],
  ['does not shorten a pause for a later, bare refusal', 8, undefined, 8010],
  ['lengthens a pause for a later, longer refusal', 1, 8, 8020],
])('%s', async (_, first, second, resumeAt) => {
  const { server, calls } = setUp({ limits: [ROOMY] });
  server.next(refusal(first, { afterMs: 10 }), refusal(second, { afterMs: 20 }));
  calls(2);
  await advance(10_000);
  expect(server.times()[2]).toBe(resumeAt);
});

it('does not end a pause for the success of a call that was in flight', async () => {
  const { server, call } = setUp({ limits: [ROOMY] });
  server.next(refusal(5), { afterMs: 100 });
  call('/refused');
  call('/fine');
  await advance(200);
  call('/later');
  await advance(5000);
  expect(server.times()).toEqual([0, 0, 5000, 5000]);
});

it.each([1, 20, 3600])('adds jitter to a pause of %i s, and 1 s at most', async (seconds) => {
  const { throttle, server, call } = setUp({ retries: 0 });
  Math.random.mockReturnValue(0.999999);
  server.next(refusal(seconds));
  await call().done;
  const jitterMs = throttle.getState().nextAt - START_AT - seconds * 1000;
  expect(jitterMs).toBeGreaterThan(0);
  expect(jitterMs).toBeLessThanOrEqual(1000);
});

it('sends one call alone after a pause, and widens the flow with each success', async () => {
  const { server, call, calls } = setUp({ limits: [ROOMY] });
  server.next(refusal(1));
  server.always({ afterMs: 100 });
  await call('/', { retries: 0 }).done;
  calls(15);
  await advance(2000);
  expect(server.times().slice(1)).toEqual([1000, ...repeat(2, 1100), ...repeat(4, 1200), ...repeat(8, 1300)]);
});

it('does not let a lone call that hangs after a pause freeze the rest', async () => {
  const { server, call, calls } = setUp({ limits: [ROOMY] });
  server.next(refusal(1), HANG);
  await call('/', { retries: 0 }).done;
  calls(2);
  await advance(5000);
  expect(server.times()).toEqual([0, 1000, 1900]);
});

describe('the local limits after a refusal', () => {
  async function availableAfter(seconds, options, path = '/') {
    const { throttle, server, call } = setUp({ ...options, retries: 0 });
    server.next(refusal(seconds));
    await call(path).done;
    await advance(seconds * 1000);
    return throttle.getState({ url: ORIGIN }).available;
  }

  it('drains a bucket, which refills during the pause', async () => {
    expect(await availableAfter(2, { limits: [bucket(10)] })).toBe(2);
  });

  it('leaves a slow bucket the one token that the end of the pause promises', async () => {
    expect(await availableAfter(1, { limits: [bucket(10, 5000)] })).toBe(1);
  });

  it.each([
    ['bucket', tokenBucket({ capacity: 1000, refill: 1000, intervalMs: DAY })],
    ['window', fixedWindow({ limit: 1000, windowMs: DAY })],
  ])('spares a daily %s for a one-second pause', async (_, limit) => {
    expect(await availableAfter(1, { limits: [limit] })).toBe(999);
  });

  it.each([
    ['drains a bucket for a pause of 30 s', 30, bucket(100), 30],
    ['spares a bucket for a longer pause', 31, bucket(100), 100],
    ['drains a bucket that fills in 100 times the pause', 2, bucket(200), 2],
    ['spares a bucket that fills more slowly', 2, bucket(201), 201],
    ['spares a window, however short', 1, fixedWindow({ limit: 10, windowMs: 5000 }), 9],
  ])('%s', async (_, seconds, limit, available) => {
    expect(await availableAfter(seconds, { limits: [limit] })).toBe(available);
  });

  it("refills a drained bucket at its own rate from the pause's end", async () => {
    const { server, call, calls } = setUp({ limits: [bucket(10, 5000)], retries: 0 });
    server.next(refusal(1));
    await call().done;
    calls(2);
    await advance(10_000);
    expect(server.times()).toEqual([0, 1000, 6000]);
  });

  it("spares the budget's bucket when a route with its own limits is refused", async () => {
    const routes = [{ match: '/search', limits: [bucket(5)] }];
    expect(await availableAfter(1, { limits: [bucket(10)], routes }, '/search')).toBe(10);
  });
});

describe('the last retries, when the server does not say how long to wait', () => {
  it.each([
    ['a minute in queue mode', 'queue', 4450 + MINUTE],
    ['as long as they may in delay mode', 'delay', 10_000],
  ])('wait 4.3 s and then %s', async (_, mode, lastAt) => {
    const { server, call } = setUp({ mode });
    server.next(refusal(), refusal(), refusal());
    const made = call();
    await advance(2 * MINUTE);
    expect(server.times()).toEqual([0, 150, 4450, lastAt]);
    expect(made.status).toBe(200);
  });

  it('let another call probe, and go once that has succeeded', async () => {
    const { server, call } = setUp({ mode: 'queue' });
    server.next(refusal(), refusal());
    call('/wary');
    await advance(500);
    call('/probe');
    await advance(5000);
    expect(server.log().slice(2)).toEqual(['/probe@500', '/wary@500']);
  });

  it('leave three back-offs after another call, if it is the very last', async () => {
    const { server, call } = setUp({ mode: 'queue' });
    server.next(refusal(), refusal(), refusal());
    call('/wary');
    await advance(6000);
    call('/probe');
    await advance(5000);
    expect(server.log().slice(3)).toEqual(['/probe@6000', '/wary@7800']);
  });

  it('are not spent at once by a call that has used up its patience', async () => {
    const { server, call } = setUp({ maxWaitMs: 100 });
    server.always(refusal());
    const made = call();
    await advance(MINUTE);
    expect(server.times()).toEqual([0]);
    expect(made.info).toMatchObject({ source: 'server' });
  });
});

it.each([
  [4, 4200],
  [60, 60_500],
])('adds to a pause of %i s a jitter of up to a tenth, and a second at most', async (seconds, at) => {
  const { server, call } = setUp({ mode: 'queue' });
  vi.mocked(Math.random).mockReturnValue(0.5);
  server.next(refusal(seconds));
  call();
  await advance(2 * MINUTE);
  expect(server.times()).toEqual([0, at]);
});
