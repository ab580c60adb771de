import { fixedWindow } from 'headgate';
import { describe, expect, it } from 'vitest';
import { advance, elapsed, HANG, httpDate, MINUTE, quota, refusal, setUp } from '../../support/harness';

/** A reply in the IETF form, with the policy's window if one is given. */
const report = ({ limit = 3, remaining, reset, window }, more) => ({
  ...more,
  headers: {
    ratelimit: `"api";r=${remaining};t=${reset}`,
    'ratelimit-policy': `"api";q=${limit}${window ? `;w=${window}` : ''}`,
    ...more?.headers,
  },
});

const POLICY = { headers: { 'ratelimit-policy': '"api";q=3;w=10' } };

/** Makes a call at each instant, answered by its reply. Gives when the call after those is sent. */
async function nextSendAfter(steps, options) {
  const { server, call } = setUp({ mode: 'queue', ...options });
  for (const [at, reply] of steps) {
    await advance(at - elapsed());
    server.next(reply);
    call();
    await advance(reply.afterMs);
  }
  call();
  await advance(3 * MINUTE);
  return server.times()[steps.length];
}

describe('a spent quota holds the next call', () => {
  it.each([
    ['a window at most, if its reset is rounded up', { reset: 3, window: 2 }, 0, 2000],
    ['to its reset, if that is well past the window', { reset: 4, window: 2 }, 0, 4000],
    ["a window from the hold's end, if the answer was slow", { reset: 5, window: 5 }, 3000, 5900],
  ])('%s', async (_, fields, afterMs, at) => {
    expect(await nextSendAfter([[0, report({ remaining: 0, ...fields }, { afterMs })]])).toBe(at);
  });

  it.each([
    ['to the exact time, if a declared limit agrees with it', 2, 2000],
    ['to its reset, if the server counts more than that limit', 3, 2700],
  ])('%s', async (_, limit, at) => {
    const steps = [
      [0, {}],
      [700, report({ limit, remaining: 0, reset: 2 })],
    ];
    const limits = [fixedWindow({ limit, windowMs: 2000 })];
    expect(await nextSendAfter(steps, { limits })).toBe(at);
  });

  it('no longer, if a declared limit that agreed with it got a token back before the answer', async () => {
    const steps = [
      [0, {}],
      [1500, report({ limit: 2, remaining: 0, reset: 1 }, { afterMs: 600 })],
    ];
    const limits = [fixedWindow({ limit: 2, windowMs: 2000 })];
    expect(await nextSendAfter(steps, { limits })).toBe(2100);
  });

  it('to its reset, beside a declared limit of another size', async () => {
    const limits = [fixedWindow({ limit: 5, windowMs: 1000 })];
    expect(await nextSendAfter([[0, report({ remaining: 0, reset: 2 })]], { limits })).toBe(2000);
  });

  it('to the earlier reset, if a refusal rounds up the same one', async () => {
    const steps = [
      [0, quota({ remaining: 1, reset: 5 })],
      [500, quota({ remaining: 0, reset: 5 }, refusal())],
    ];
    expect(await nextSendAfter(steps, { retries: 0 })).toBe(5000);
  });

  it("a window from a policy's first call, if it comes with no count", async () => {
    const steps = [0, 4000, 8000].map((at) => [at, POLICY]);
    expect(await nextSendAfter(steps)).toBe(10_000);
  });

  it('to a later reset, if that is exact', async () => {
    const steps = [
      [0, quota({ remaining: 1, reset: 2 })],
      [100, quota({ remaining: 0, reset: 2.4 })],
    ];
    expect(await nextSendAfter(steps)).toBe(2500);
  });

  it('to a later reset, if the count shows a new window', async () => {
    const steps = [
      [0, quota({ remaining: 1, reset: 2 })],
      [400, quota({ remaining: 1, reset: 2 })],
      [500, quota({ remaining: 0, reset: 2 })],
    ];
    expect(await nextSendAfter(steps)).toBe(2400);
  });

  it('for a second, if it gives no reset', async () => {
    expect(await nextSendAfter([[0, quota({ remaining: 0 })]])).toBe(1000);
  });

  it('for as long as refusals have shown its window to last, and they do not add up', async () => {
    const steps = [
      [0, quota({ remaining: 0 })],
      [1000, quota({ remaining: 0 }, refusal(4))],
      [5000, quota({ remaining: 0 }, refusal(2))],
      [7000, quota({ remaining: 0 })],
    ];
    expect(await nextSendAfter(steps, { retries: 0 })).toBe(12_000);
  });
});

it('keeps the count of a policy that comes without one', async () => {
  const { server, call } = setUp({ mode: 'queue' });
  server.always(POLICY);
  for (let made = 0; made < 7; made++) {
    call();
    await advance(made % 3 || !made ? 0 : 10_000);
  }
  expect(server.times()).toEqual([0, 0, 0, 10_000, 10_000, 10_000, 20_000]);
});

it("starts a policy's count afresh with an answer that comes after its reset", async () => {
  const { throttle, server, call, calls } = setUp();
  server.next(POLICY, POLICY, { ...POLICY, afterMs: 200 });
  await call('/item/0').done;
  await advance(9900);
  calls(2);
  await advance(200);
  expect(throttle.getState().available).toBe(2);
});

it("gives the exact time by a route's limit to other paths that share the quota", async () => {
  const routes = [{ match: '/search', limits: [fixedWindow({ limit: 3, windowMs: 2000 })] }];
  const { server, call, calls } = setUp({ routes });
  server.next({}, report({ remaining: 1, reset: 2 }));
  server.always(HANG);
  await call('/search').done;
  await advance(700);
  await call('/search').done;
  calls(2);
  await advance(2000);
  expect(server.times()).toEqual([0, 700, 700, 2000]);
});

it('sends one call alone at a reset, even a whole window on', async () => {
  const { server, call, calls } = setUp();
  server.next(report({ remaining: 0, reset: 2, window: 2 }));
  server.always(HANG);
  await call('/item/0').done;
  calls(3);
  await advance(2500);
  expect(server.times()).toEqual([0, 2000]);
});

it('sends a full window, and no more, while the probe at a reset is slow', async () => {
  const { server, call, calls } = setUp({ mode: 'queue' });
  server.next(report({ remaining: 0, reset: 1, window: 2 }));
  server.always(HANG);
  await call('/item/0').done;
  calls(5);
  await advance(2500);
  expect(server.times()).toEqual([0, 1000, 1900, 2000]);
});

it.each([
  ['follows a young answer down', 1000, 2],
  ['ignores an answer whose Date has fallen well behind', 3000, 5],
])('%s', async (_, laterMs, available) => {
  const { throttle, server, call } = setUp();
  const headers = { date: httpDate(0) };
  server.next(...[5, 2].map((remaining) => quota({ remaining, reset: 60 }, { headers })));
  await call().done;
  await advance(laterMs);
  await call().done;
  expect(throttle.getState().available).toBe(available);
});

it('tells a cached answer by its Date, however often it has been replayed', async () => {
  const { throttle, server, call } = setUp();
  server.always(quota({ remaining: 5, reset: 60 }, { headers: { date: httpDate(0) } }));
  for (let count = 0; count < 4; count++) {
    await call().done;
    await advance(1000);
  }
  server.next(quota({ remaining: 0, reset: 60 }, { headers: { date: httpDate(0) } }));
  await call().done;
  expect(throttle.getState().available).toBe(5);
});

it("is not raised by an answer whose Date is a little behind another's", async () => {
  const { throttle, server, call } = setUp();
  const dated = (remaining, ms) => quota({ remaining, reset: 60 }, { headers: { date: httpDate(ms) } });
  server.next(dated(2, 1000), dated(5, 0));
  await call().done;
  await call().done;
  expect(throttle.getState().available).toBe(2);
});
