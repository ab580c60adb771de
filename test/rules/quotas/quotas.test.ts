import { fixedWindow } from 'headgate';
import { describe, expect, it } from 'vitest';
import {
  advance,
  bucket,
  HANG,
  HOUR,
  httpDate,
  MINUTE,
  ORIGIN,
  quota,
  refusal,
  repeat,
  START_AT,
  setUp,
  statuses,
} from '../../support/harness';

/** A throttle that has had one answer, at time 0. Later attempts hang. */
async function told(reply, options) {
  const harness = setUp({ mode: 'queue', ...options });
  harness.server.next(reply);
  harness.server.always(HANG);
  await harness.call('/item/0').done;
  const available = () => harness.throttle.getState().available;
  /** Answers the attempt with this index. */
  async function answer(index, given) {
    harness.server.attempts[index].reply(given);
    await advance();
  }
  return { ...harness, available, answer };
}

it('shows what it has learned', async () => {
  const { throttle } = await told({
    headers: { ratelimit: '"day";r=7;t=30', 'ratelimit-policy': '"day";q=10;w=60' },
  });
  expect(throttle.getState()).toMatchObject({
    available: 7,
    quotas: [{ name: 'day', limit: 10, remaining: 7, resetMs: 30_000, windowMs: 60_000 }],
  });
});

it('sends what remains at once, past the warm-up, and holds the rest', async () => {
  const { server, calls } = await told(quota({ limit: 50, remaining: 20, reset: 10 }));
  calls(30);
  await advance(9999);
  expect(server.times()).toEqual(repeat(21, 0));
});

it('short-circuits on a spent quota, with the time to its reset', async () => {
  const { call } = await told(quota({ remaining: 0, reset: 20 }));
  const made = await call('/item/1', { mode: 'delay' }).done;
  expect(made.info).toMatchObject({ source: 'local', reason: 'limit', retryAfterMs: 20_000 });
});

it('keeps configured limits as a ceiling', async () => {
  const { server, calls } = await told(quota({ limit: 100, remaining: 99, reset: 10 }), {
    limits: [bucket(3)],
  });
  calls(5);
  expect(server.attempts).toHaveLength(3);
});

it('tightens configured limits when another device has spent', async () => {
  const limits = [fixedWindow({ limit: 10, windowMs: 5000 })];
  const { server, calls } = await told(quota({ remaining: 2, reset: 3 }), { limits });
  calls(5);
  await advance(3000);
  expect(server.times()).toEqual([0, 0, 0, 3000]);
});

it('keeps to the tightest of several quotas', async () => {
  const { available } = await told({ headers: { ratelimit: '"second";r=8;t=1, "day";r=2;t=9000' } });
  expect(available()).toBe(2);
});

it('takes from what remains the calls that are in flight', async () => {
  const { calls, available, answer } = await told(quota({ remaining: 9, reset: 10 }));
  calls(3);
  expect(available()).toBe(6);
  await answer(1, quota({ remaining: 5, reset: 10 }));
  expect(available()).toBe(3);
});

it.each([
  [9, 1, 6],
  [2, 1, 0],
  [95, 5, 80],
])(
  'takes from a very first count of %i the three calls of cost %i in flight',
  async (remaining, cost, available) => {
    const { throttle, server, calls } = setUp({ cost });
    server.next(quota({ limit: 100, remaining, reset: 10 }, { afterMs: 50 }));
    server.always(HANG);
    calls(4);
    await advance(50);
    expect(throttle.getState({ url: `${ORIGIN}/item/0`, cost }).available).toBe(available);
  },
);

it('does not take from it a long poll that was sent well before', async () => {
  const { calls, available, answer } = await told(quota({ remaining: 9, reset: 20 }));
  calls(1);
  await advance(5000);
  calls(1);
  await answer(2, quota({ remaining: 7, reset: 15 }));
  expect(available()).toBe(7);
});

it('spends a cost from the quota', async () => {
  const { server, calls } = await told(quota({ limit: 100, remaining: 50, reset: 10 }));
  calls(3, { cost: 20 });
  expect(server.attempts).toHaveLength(3);
});

it.each([
  ['calls, when a costly call takes 1', 5, 7, 7],
  ['cost, when a costly call takes as much', 5, 3, 1],
  ['cost, when a call that costs 1 takes 1', 1, 7, 3],
])('takes a quota to count %s', async (_, cost, remaining, sent) => {
  const { server, calls, answer } = await told(quota({ remaining: 8, reset: 10 }));
  calls(1, { cost });
  await answer(1, quota({ remaining, reset: 10 }));
  calls(9, { cost: 2 });
  expect(server.attempts).toHaveLength(2 + sent);
});

it.each([
  [11, 'calls', 6],
  [10, 'cost', 3],
])('takes a quota of 10 that lets a cost of %i through to count %s', async (cost, _, sent) => {
  const { server, calls } = setUp();
  server.next(quota({ remaining: 6, reset: 10 }));
  await calls(1, { cost })[0].done;
  calls(9, { cost: 2 });
  expect(server.attempts).toHaveLength(1 + sent);
});

it('is not raised by an answer that another has overtaken', async () => {
  const { calls, available, answer } = await told(quota({ remaining: 9, reset: 10 }));
  calls(2);
  await answer(2, quota({ remaining: 3, reset: 10 }));
  await answer(1, quota({ remaining: 8, reset: 10 }));
  expect(available()).toBe(3);
});

it('is not raised by the late answer of a long poll', async () => {
  const { calls, available, answer } = await told(quota({ remaining: 9, reset: 20 }));
  calls(1);
  await advance(5000);
  calls(1);
  await answer(2, quota({ remaining: 2, reset: 15 }));
  await answer(1, quota({ remaining: 8, reset: 20 }));
  expect(available()).toBe(2);
});

it('is raised by the answer to a call sent after the last answer', async () => {
  const { calls, available, answer } = await told(quota({ remaining: 2, reset: 10 }));
  calls(1);
  await answer(1, quota({ remaining: 9, reset: 10 }));
  expect(available()).toBe(9);
});

it.each([
  ['an Age', { age: '40' }],
  ['an old Date', { date: httpDate(-40_000) }],
])('is not raised by a cached answer with %s', async (_, headers) => {
  const { calls, available, answer } = await told(
    quota({ remaining: 2, reset: 10 }, { headers: { date: httpDate(0) } }),
  );
  calls(1);
  await answer(1, quota({ remaining: 9, reset: 50 }, { headers }));
  expect(available()).toBeLessThanOrEqual(2);
});

it('is not frozen by a cached answer that shows nothing left', async () => {
  const { calls, available, answer } = await told(
    quota({ remaining: 5, reset: 10 }, { headers: { date: httpDate(0) } }),
  );
  calls(1);
  await answer(1, quota({ remaining: 0, reset: 50 }, { headers: { date: httpDate(-HOUR) } }));
  expect(available()).toBeGreaterThanOrEqual(4);
});

it.each([-HOUR, HOUR])(
  "measures an epoch reset against the server's clock, %i ms off ours",
  async (skewMs) => {
    const reset = (START_AT + skewMs) / 1000 + 5;
    const dated = (remaining) => quota({ remaining, reset }, { headers: { date: httpDate(skewMs) } });
    const { throttle, calls, answer } = await told(dated(1));
    calls(1);
    await answer(1, dated(0));
    expect(throttle.getState().nextAt).toBe(START_AT + 5000);
  },
);

it.each([
  ['one token', 0, 1],
  ['a full window', 9, 10],
])('sends one call alone at a reset, and learns that it meant %s', async (_, remaining, sent) => {
  const { server, calls, answer } = await told(quota({ remaining: 0, reset: 2 }));
  calls(15);
  await advance(2500);
  expect(server.times()).toEqual([0, 2000]);
  await answer(1, quota({ remaining, reset: 2 }));
  expect(server.attempts).toHaveLength(1 + sent);
});

it('sends another call at a reset when the first one fails', async () => {
  const { server, calls, answer } = await told(quota({ remaining: 0, reset: 2 }));
  calls(2);
  await advance(2000);
  await answer(1, { error: new TypeError('offline') });
  await advance(900);
  expect(server.attempts).toHaveLength(3);
});

it.each([
  ['an earlier answer', 500, 5, 5000],
  ['a newer answer', 500, 4, 4500],
  ['a newer answer that rules out the earlier', 500, 9, 9500],
])('keeps the earliest reset that rounding allows: that of %s', async (_, afterMs, reset, resetAt) => {
  const { throttle, calls, answer } = await told(quota({ remaining: 1, reset: 5 }));
  await advance(afterMs);
  calls(1);
  await answer(1, quota({ remaining: 0, reset }));
  expect(throttle.getState().nextAt).toBe(START_AT + resetAt);
});

it('probes a spent quota with no reset within two minutes each time, and not in a tight loop', async () => {
  const { server, calls } = await told(quota({ remaining: 0 }), { retries: Infinity });
  server.always(quota({ remaining: 0 }, refusal()));
  calls(1);
  await advance(10 * MINUTE);
  const times = [...server.times(), 10 * MINUTE];
  const gaps = times.slice(1).map((at, index) => at - times[index]);
  expect(Math.max(...gaps)).toBeLessThanOrEqual(2 * MINUTE);
  expect(Math.min(...gaps.slice(0, -1))).toBeGreaterThanOrEqual(1000);
});

it('is not held for ever by a quota that the server stops reporting', async () => {
  const { server, calls } = await told(quota({ remaining: 0, reset: 1 }));
  server.always({ afterMs: 100 });
  const made = calls(30);
  await advance(2000);
  expect(statuses(made)).toEqual(repeat(30, 200));
});

it('prefers Retry-After to the reset of the quota that a refusal carries', async () => {
  const { server, call } = setUp();
  server.next(quota({ remaining: 0, reset: 8 }, refusal(2)));
  call();
  await advance(10_000);
  expect(server.times()).toEqual([0, 2000]);
});

describe.each([
  ['fail', (attempt) => attempt.reply({ error: new TypeError('offline') })],
  ['are aborted', (_, controller) => controller.abort()],
])('when the calls that took the rest of a quota %s', (_, end) => {
  it.each([
    ['waits for a reset that is near', 3, 3000],
    ['probes, if the reset is far', 3600, 4900],
  ])('%s', async (_, reset, sentAt) => {
    const { server, call, calls } = await told(quota({ remaining: 3, reset }));
    const controller = new AbortController();
    calls(3, { signal: controller.signal });
    for (const attempt of server.attempts.slice(1)) end(attempt, controller);
    await advance();
    call('/item/8');
    call('/item/9');
    await advance(sentAt + 500);
    expect(server.log().slice(4)).toEqual([`/item/8@${sentAt}`]);
  });
});

it('takes a call to need as long as maxHoldMs says to reach the server', async () => {
  const { calls, answer, available } = await told(quota({ remaining: 9, reset: 60 }), { maxHoldMs: 5000 });
  calls(1);
  await advance(2000);
  calls(1);
  await answer(2, quota({ remaining: 8, reset: 58 }));
  expect(available()).toBe(7);
  await answer(1, quota({ remaining: 7, reset: 58 }));
  expect(available()).toBe(7);
});

it('takes nothing from it for a call that is aborted just as it is to be sent', async () => {
  const { throttle, call, available } = await told(quota({ remaining: 5, reset: 10 }));
  const controller = new AbortController();
  throttle.on('send', () => controller.abort());
  await call('/item/1', { signal: controller.signal }).done;
  expect(available()).toBe(5);
});

it('waits for the answer to the call that took the last of it, before giving up on a far reset', async () => {
  const { server, calls, answer } = await told(quota({ remaining: 1, reset: 20 }), { mode: 'delay' });
  calls(2);
  await advance(100);
  await answer(1, quota({ remaining: 5, reset: 20 }));
  expect(server.times()).toEqual([0, 0, 100]);
});

it.each([
  [900, 'follows', 1],
  [901, 'ignores', 9],
])(
  'once a call sent %i ms later is answered, %s a late answer with a lower count',
  async (laterMs, _, left) => {
    const { calls, available, answer } = await told(quota({ remaining: 5, reset: 20 }));
    calls(1);
    await advance(laterMs);
    calls(1);
    await answer(2, quota({ remaining: 9, reset: 20 }));
    await answer(1, quota({ remaining: 1, reset: 20 }));
    expect(available()).toBe(left);
  },
);

it.each([
  [899, 2],
  [900, 9],
])('of two calls in flight %i ms apart, which report 2 and then 9, believes %i', async (laterMs, left) => {
  const { calls, available, answer } = await told(quota({ remaining: 3, reset: 20 }));
  calls(1);
  await advance(laterMs);
  calls(1);
  await answer(1, quota({ remaining: 2, reset: 20 }));
  await answer(2, quota({ remaining: 9, reset: 20 }));
  expect(available()).toBe(left);
});

it.each([{ limit: 2 }, { windowMs: 1000 }])('learns nothing from a quota of %o alone', async (report) => {
  const { throttle } = await told({}, { readResponse: () => ({ quotas: [report] }) });
  expect(throttle.getState()).toMatchObject({ available: Infinity, quotas: [] });
});
