import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { createThrottle, throttleFetch } from 'headgate';
import { describe, expect, it } from 'vitest';
import { as, every } from '../../rules/traffic';
import {
  advance,
  bucket,
  forEachAdapter,
  HANG,
  MINUTE,
  ORIGIN,
  ROOMY,
  refusal,
  repeat,
  sleep,
  statuses,
  track,
  virtualClock,
} from '../../support/harness';

forEachAdapter((setUp) => {
  /** Each answer takes 100 ms, and says which attempt it is for. */
  function merging(options) {
    const harness = setUp({ merge: 'same', limits: [ROOMY], ...options });
    harness.server.always(() => ({ afterMs: 100, body: { attempt: harness.server.attempts.length } }));
    return harness;
  }
  const answers = (made) => Promise.all(made.map(async ({ json }) => (await json()).attempt));

  it.each(['GET', 'HEAD'])('a %s joins one that is in flight, and spends nothing', async (method) => {
    const { throttle, server, call } = merging({ limits: [bucket(5, MINUTE)] });
    const made = [call('/a', { method })];
    await advance(50);
    made.push(call('/a', { method }), call('/a#part', { method }));
    await advance(50);
    expect(statuses(made)).toEqual([200, 200, 200]);
    expect(server.times()).toEqual([0]);
    expect(throttle.getState()).toMatchObject({ available: 4, inFlight: 0 });
  });

  it('any number of calls join one that waits, though the limit could not serve each', async () => {
    const { server, call } = merging({ limits: [bucket(1, 4000)] });
    call('/first');
    const made = repeat(30).map(() => call('/a'));
    await advance(MINUTE);
    expect(server.log()).toEqual(['/first@0', '/a@4100']);
    expect(statuses(made)).toEqual(repeat(30, 200));
  });

  it.each([
    ['a pause', {}],
    ['a pause and beforeAttempt', { beforeAttempt: async () => as('ann').headers }],
  ])('calls that are let go together after %s share one attempt', async (_, options) => {
    const { throttle, server, call } = merging({ limits: [bucket(5, MINUTE)], ...options });
    throttle.pause(1000);
    const made = repeat(4).map(() => call('/a'));
    await advance(1100);
    expect(server.times()).toEqual([1000]);
    expect(statuses(made)).toEqual(repeat(4, 200));
    expect(throttle.getState().available).toBe(4);
  });

  it('each caller gets a body of its own', async () => {
    const { call } = merging();
    const made = [call('/a'), call('/a'), call('/a')];
    await advance(100);
    (await made[0].json()).attempt = 'changed';
    (await made[1].json()).attempt = 'changed';
    expect(await made[2].json()).toEqual({ attempt: 1 });
  });

  it.each([
    ['query', '/a?q=2', {}],
    ['origin', 'https://other.example.com/a', {}],
    ['user', '/a', as('bob')],
    ['header', '/a', { headers: { 'accept-language': 'de' } }],
    ['key', '/a', { key: 'bob' }],
    ['method', '/a', { method: 'HEAD' }],
    ['setting', '/a', { merge: false }],
  ])('a call with another %s goes by itself', async (_, path, own) => {
    const { call } = merging({ key: 'ann' });
    const made = [call('/a'), call(path, own)];
    await advance(100);
    expect(await answers(made)).toEqual([1, 2]);
  });

  it.each(['POST', 'PUT', 'DELETE'])('a %s is never joined', async (method) => {
    const { call } = merging();
    const made = [call('/a', { method }), call('/a', { method })];
    await advance(200);
    expect(await answers(made)).toEqual([1, 2]);
  });

  it.each([
    ['bob', [1, 2]],
    ['ann', [1, 1]],
  ])('a call for which beforeAttempt names %s gets only that user’s answer', async (next, expected) => {
    let user = 'ann';
    const { call } = merging({ beforeAttempt: async () => as(user).headers });
    const made = [call('/me')];
    await advance(50);
    user = next;
    made.push(call('/me'));
    await advance(100);
    expect(await answers(made)).toEqual(expected);
  });

  it.each([
    ['a write', ({ call }) => call('/b', { method: 'POST' })],
    ['an unthrottled write', ({ call }) => call('/b', { method: 'POST', throttle: false })],
    ['a write on another key', ({ call }) => call('/b', { method: 'DELETE', key: 'other' })],
  ])('a call does not join one that was sent before %s', async (_, write) => {
    const harness = merging();
    const made = [harness.call('/a')];
    await advance(10);
    write(harness);
    made.push(harness.call('/a'), harness.call('/a'));
    await advance(200);
    expect(await answers(made)).toEqual([1, 3, 3]);
  });

  it('a refetch does not join a call that was sent while the write was in flight', async () => {
    const { call } = merging();
    call('/a', { method: 'PUT' });
    await advance(50);
    const made = [call('/a')];
    await advance(60);
    made.push(call('/a'));
    await advance(200);
    expect(await answers(made)).toEqual([2, 3]);
  });

  it('a click that equals a waiting background call goes at once, and takes it along', async () => {
    const { server, call, calls } = merging({ limits: [bucket(8)] });
    calls(20, { background: true, mode: 'queue' });
    const made = [call('/a', { background: true, mode: 'queue' }), call('/a')];
    await advance(100);
    expect(statuses(made)).toEqual([200, 200]);
    await advance(MINUTE);
    expect(server.log().filter((entry) => entry.startsWith('/a'))).toEqual(['/a@0']);
  });

  it('each caller keeps its own patience', async () => {
    const { throttle, call } = merging();
    throttle.pause(3000);
    const made = [call('/a', { maxWaitMs: 1000 }), call('/a'), call('/a', { mode: 'reject' })];
    await advance(MINUTE);
    expect(statuses(made)).toEqual([429, 200, 429]);
  });

  describe.each([
    ['waiting', 1000],
    ['in flight', 0],
  ])('while %s', (_, pauseMs) => {
    it.each([[[0]], [[1]], [[0, 1]], [[1, 2]], [[0, 1, 2]]])(
      'the abort of callers %j leaves the others alone',
      async (aborted) => {
        const { throttle, server, call } = merging();
        throttle.pause(pauseMs);
        const controllers = repeat(3).map(() => new AbortController());
        const made = controllers.map(({ signal }) => call('/a', { signal }));
        await advance(50);
        for (const index of aborted) controllers[index].abort();
        await advance(MINUTE);
        expect(made.map(({ at, status }) => status ?? at)).toEqual(
          [0, 1, 2].map((index) => (aborted.includes(index) ? 50 : 200)),
        );
        const isUnwanted = aborted.length === 3;
        expect(server.attempts.map(({ signal }) => signal.aborted)).toEqual(
          isUnwanted && pauseMs ? [] : [isUnwanted],
        );
        expect(throttle.getState()).toMatchObject({ queued: 0, inFlight: 0 });
      },
    );
  });

  it('a call does not join one that all its callers have left', async () => {
    const { server, call } = merging();
    const controller = new AbortController();
    server.next(HANG);
    const first = call('/a', { signal: controller.signal });
    await advance(10);
    controller.abort();
    await first.done;
    const again = call('/a');
    await advance(100);
    expect(again.status).toBe(200);
  });

  it.each([
    ['each gives up after 5 s', 5000],
    ['none gives up', MINUTE],
  ])('one attempt that hangs does not take every later poll with it, if %s', async (_, timeoutMs) => {
    const { server, call } = merging();
    server.next(HANG);
    const polls = every(2000, 20, () => {
      const controller = new AbortController();
      setTimeout(() => controller.abort(), timeoutMs);
      return call('/a', { signal: controller.signal });
    });
    await advance(40_000);
    expect(polls.at(-1).status).toBe(200);
  });

  it('a refused attempt is sent again once, for all that still want it', async () => {
    const { server, call } = merging();
    server.next(refusal(2, { afterMs: 100 }));
    const made = [call('/a', { retries: 0 }), call('/a'), call('/a'), call('/a', { maxWaitMs: 500 })];
    await advance(MINUTE);
    expect(server.times()).toEqual([0, 2100]);
    expect(made.map(({ status, info }) => info?.source ?? status)).toEqual(['server', 200, 200, 'server']);
  });

  it.each([1, undefined])('callers do not multiply the retries, with Retry-After %s', async (wait) => {
    const { server, call } = merging();
    server.always(refusal(wait, { afterMs: 100 }));
    const made = repeat(5).map(() => call('/a'));
    await advance(MINUTE);
    expect(server.attempts).toHaveLength(4);
    expect(await Promise.all(made.map(({ json }) => json()))).toEqual(repeat(5, { from: 'server' }));
  });

  it('a call goes by itself if the one that was to take it along is aborted as it leaves', async () => {
    const { throttle, server, call } = merging();
    const controller = new AbortController();
    throttle.pause(1000);
    call('/a', { signal: controller.signal, onSend: () => controller.abort() });
    const other = call('/a');
    await advance(MINUTE);
    expect([other.status, server.times()]).toEqual([200, [1000]]);
  });

  it('a listener may make a call that equals the one being sent', async () => {
    const { call } = merging();
    const made = [];
    made.push(call('/a', { onSend: () => made.push(call('/a')) }));
    await advance(100);
    expect(statuses(made)).toEqual([200, 200]);
  });

  it('a refusal with no-store does not part the callers', async () => {
    const { server, call } = merging();
    server.next(refusal(1, { afterMs: 100, headers: { 'cache-control': 'no-store' } }));
    const made = repeat(5).map(() => call('/a'));
    await advance(MINUTE);
    expect([statuses(made), server.times()]).toEqual([repeat(5, 200), [0, 1100]]);
  });

  it('a network error reaches every caller', async () => {
    const { server, call } = merging();
    const error = new TypeError('Failed to fetch');
    server.next({ error, afterMs: 100 });
    const made = [call('/a'), call('/a')];
    await advance(100);
    expect(made.map((each) => each.error)).toEqual([error, error]);
  });
});

it('equal calls whose attempts keep overlapping do not hold on to old answers', async () => {
  virtualClock();
  const answers = [];
  const api = throttleFetch(createThrottle({ merge: 'same', limits: [ROOMY] }), async () => {
    await sleep(150);
    const response = new Response();
    answers.push(new WeakRef(response));
    return response;
  });
  for (let made = 0; made < 50; made++) {
    api(`${ORIGIN}/a`, { cache: 'no-store' });
    await advance(100);
  }
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  expect(answers.filter((answer) => answer.deref()).length).toBeLessThan(10);
});

describe('a body with no end', () => {
  it.each(['text/event-stream', 'application/x-ndjson', 'application/octet-stream', 'application/json'])(
    'of %s is not buffered for a caller that never reads, and each caller gets its own',
    async (type) => {
      virtualClock();
      const pulled = [];
      const api = throttleFetch(createThrottle({ merge: 'same' }), async () => {
        const stream = pulled.push(0) - 1;
        const pull = (controller) => {
          pulled[stream] += 100_000;
          controller.enqueue(new Uint8Array(100_000));
        };
        return new Response(new ReadableStream({ pull }), { headers: { 'content-type': type } });
      });
      const made = [track(api(`${ORIGIN}/live`)), track(api(`${ORIGIN}/live`))];
      await advance(MINUTE);
      const reader = made[1].value.body.getReader();
      for (let chunk = 0; chunk < 500; chunk++) await reader.read();
      expect(made[0].value.status).toBe(200);
      expect(pulled).toHaveLength(2);
      expect(pulled[0]).toBeLessThan(20_000_000);
    },
  );
});
