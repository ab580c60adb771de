import { createThrottle, throttleFetch } from 'headgate';
import { createThrottle as createCore } from 'headgate/core';
import { describe, expect, it } from 'vitest';
import {
  advance,
  createServer,
  elapsed,
  HOUR,
  httpDate,
  MINUTE,
  ORIGIN,
  refusal,
  track,
  virtualClock,
} from '../support/harness';
import { every } from './traffic';

describe.each([
  ['every feature', createThrottle],
  ['the core alone', createCore],
])('with %s', (_, create) => {
  function setUp(reply, options?) {
    virtualClock();
    const server = createServer();
    server.always((attempt) => ({ afterMs: 20, ...reply(attempt) }));
    const api = throttleFetch(create(options), server.fetch);
    const sent = (path) => server.paths().filter((each) => each === path).length;
    return { server, sent, call: (path, init?) => track(api(ORIGIN + path, init)) };
  }
  const failed = (made) => made.filter(({ value }) => !value?.ok).length;

  describe('a path that always answers a bare 429', () => {
    const reply = ({ path }) => (path === '/login' ? refusal() : {});

    it.each([
      [10_000, 360, 150],
      [1000, 600, 80],
      [20_000, 180, 180],
    ])('called every %i ms, %i times, is sent %i times at most', async (periodMs, times, most) => {
      const { call, sent } = setUp(reply);
      every(periodMs, times, () => call('/login', { method: 'POST' }));
      await advance(periodMs * times + MINUTE);
      expect(sent('/login')).toBeLessThanOrEqual(most);
    });

    it('fails no other call, and is served within about 30 s of opening', async () => {
      const { call } = setUp((attempt) => (elapsed() < 5 * MINUTE ? reply(attempt) : {}));
      const logins = every(1000, 400, () => call('/login'));
      const others = every(3000, 100, () => call('/items'));
      await advance(10 * MINUTE);
      expect([failed(others), failed(logins.slice(332))]).toEqual([0, 0]);
    });
  });

  describe('a dated Retry-After with no Date', () => {
    const counts = { 'x-ratelimit-limit': '10', 'x-ratelimit-remaining': '0' };

    it.each([
      [7 * MINUTE, {}],
      [7 * MINUTE, counts],
      [40_000, {}],
      [5 * HOUR, {}],
    ])(
      'from a server %i ms ahead, with %j, loses no call that plain fetch would not',
      async (aheadMs, headers) => {
        const { call } = setUp(() =>
          elapsed() < 2500 ? refusal(httpDate(aheadMs + 3000), { headers }) : {},
        );
        const made = every(1000, 60, () => call('/items'));
        await advance(2 * MINUTE);
        expect(failed(made)).toBeLessThanOrEqual(3);
      },
    );

    it('is waited out by the calls that can wait', async () => {
      const { server, call } = setUp(() => (elapsed() < MINUTE ? refusal(httpDate(MINUTE)) : {}), {
        mode: 'queue',
      });
      const made = every(1000, 5, () => call('/items'));
      await advance(2 * MINUTE);
      expect([failed(made), server.attempts.length]).toEqual([0, 6]);
    });
  });

  it.each([
    [{ 'retry-after': '0', 'x-ratelimit-limit': '100', 'x-ratelimit-remaining': '90' }, 1],
    [{ 'retry-after': '0' }, 1],
    [{ 'retry-after': '1', 'x-ratelimit-limit': '100', 'x-ratelimit-remaining': '90' }, 4],
  ])('a 403 with %j is sent %i times', async (headers, times) => {
    const { call, sent } = setUp(() => ({ status: 403, headers }));
    call('/issue');
    await advance(MINUTE);
    expect(sent('/issue')).toBe(times);
  });
});
