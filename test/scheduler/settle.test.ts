import { describe, expect, it, vi } from 'vitest';
import {
  advance,
  bucket,
  elapsed,
  forEachAdapter,
  HANG,
  MINUTE,
  ROOMY,
  refusal,
  track,
} from '../support/harness';

const NAMES = ['wait', 'send', 'refusal', 'shortCircuit', 'settle'];

function record(throttle, names = NAMES) {
  const events = [];
  for (const name of names) throttle.on(name, (event) => events.push({ name, ...event }));
  return events;
}

forEachAdapter((setUp) => {
  describe('settle', () => {
    it.each([
      ['an answer', [{ afterMs: 300 }], 'answered', 0, 1],
      ['a 500', [{ status: 500 }], 'answered', 0, 1],
      [
        'two refusals and an answer',
        [refusal(1, { afterMs: 300 }), refusal(2), { afterMs: 300 }],
        'answered',
        3000,
        3,
      ],
      ['a long refusal', [refusal(600)], 'refused', 0, 1],
      ['a network error', [refusal(1), { error: new TypeError('lost') }], 'failed', 1000, 2],
      ['an abort in flight', [HANG], 'aborted', 0, 1],
      ['an abort while it waits', [refusal(8)], 'aborted', 5000, 1],
    ])('tells once of %s', async (_, replies, outcome, waitedMs, attempts) => {
      const { throttle, server, call } = setUp();
      const events = record(throttle, ['settle']);
      const controller = new AbortController();
      server.next(...replies);
      call('/a', { signal: controller.signal, key: 'ann' });
      await advance(5000);
      controller.abort();
      await advance(MINUTE);
      expect(events).toMatchObject([{ key: 'ann', call: { method: 'GET' }, outcome, waitedMs, attempts }]);
    });

    it.each([
      ['cancel', 'aborted', (throttle) => throttle.cancel()],
      ['dispose', 'short-circuited', (throttle) => throttle.dispose()],
      ['a longer pause', 'short-circuited', (throttle) => throttle.pause(MINUTE)],
    ])('tells of a wait that %s ends', async (_, outcome, end) => {
      const { throttle, call } = setUp();
      const events = record(throttle, ['settle']);
      throttle.pause(2000);
      call();
      await advance(700);
      end(throttle);
      await advance(MINUTE);
      expect(events).toMatchObject([{ outcome, waitedMs: 700, attempts: 0 }]);
    });

    it('tells of merged calls, of which only one made an attempt', async () => {
      const { throttle, server, call } = setUp({ limits: [ROOMY] });
      const events = record(throttle, ['settle']);
      server.always({ afterMs: 100 });
      for (const tag of ['leader', 'joiner']) call('/a', { merge: 'same', tag });
      throttle.pause(1000);
      for (const _ of ['older', 'newer']) call('/b', { merge: 'latest', tag: 'search' });
      await advance(MINUTE);
      expect(events.map(({ tag, outcome, attempts }) => `${tag} ${outcome} ${attempts}`).sort()).toEqual([
        'joiner answered 0',
        'leader answered 1',
        'search answered 1',
        'search replaced 0',
      ]);
    });

    it('tells of tasks, and of no call that is not throttled', async () => {
      const { throttle, call } = setUp();
      const events = record(throttle, ['settle']);
      call('/a', { throttle: false });
      throttle.run(() => 1, { tag: 'good' });
      await advance();
      track(throttle.run(() => Promise.reject(new Error('no')), { tag: 'bad' }));
      await advance();
      expect(events).toMatchObject([
        { tag: 'good', outcome: 'answered', call: undefined },
        { tag: 'bad', outcome: 'failed' },
      ]);
    });
  });

  it("every event about a call carries its tag, and an id that is that call's alone", async () => {
    const { throttle, server, call } = setUp({ limits: [bucket(1)] });
    const events = record(throttle);
    server.next(refusal(1));
    call('/a', { tag: 'first' });
    call('/a', { tag: 'second', mode: 'reject' });
    await advance(MINUTE);
    const stories = [...new Set(events.map(({ id }) => id))].map((id) =>
      events.filter((event) => event.id === id).map(({ tag, name }) => `${tag} ${name}`),
    );
    expect(stories).toEqual([
      ['first send', 'first refusal', 'first wait', 'first send', 'first settle'],
      ['second shortCircuit', 'second settle'],
    ]);
  });

  it('the nearest tag wins, and may be a function of the call', async () => {
    const { throttle, call } = setUp({
      tag: 'app',
      routes: [{ match: '/graphql', tag: ({ url }) => url.searchParams.get('op') }],
    });
    const events = record(throttle, ['send']);
    call('/a');
    call('/graphql?op=Feed');
    call('/graphql?op=Feed', { tag: 'own' });
    await advance();
    expect(events.map(({ tag }) => tag)).toEqual(['app', 'Feed', 'own']);
  });

  describe('onWait and onSend', () => {
    it('tell one call of each of its waits and sends', async () => {
      const { server, call } = setUp({ limits: [bucket(1, 2000)] });
      const told = [];
      const own = {
        onWait: ({ retryAfterMs }) => told.push(`wait ${retryAfterMs}@${elapsed()}`),
        onSend: () => told.push(`send@${elapsed()}`),
      };
      server.next({}, refusal(3));
      await call('/a').done;
      call('/b', own);
      await advance(MINUTE);
      call('/c', own);
      await advance();
      expect(told).toEqual(['wait 2000@0', 'send@2000', 'wait 3000@2000', 'send@5000', 'send@60000']);
    });

    it('are silent for a call that is turned away at once', async () => {
      const { throttle, call } = setUp();
      const listener = vi.fn();
      throttle.pause(MINUTE);
      await call('/a', { onWait: listener, onSend: listener }).done;
      expect(listener).not.toHaveBeenCalled();
    });

    it('do not fail the call if they throw', async () => {
      const { throttle, call } = setUp();
      const error = vi.spyOn(console, 'error').mockImplementation(() => {});
      const fail = () => {
        throw new Error('from the app');
      };
      throttle.pause(100);
      const made = call('/a', { onWait: fail, onSend: fail });
      await advance(100);
      expect(made.status).toBe(200);
      expect(error).toHaveBeenCalledTimes(2);
    });

    it.each(['onWait', 'onSend'])('%s may abort its call, which then spends nothing', async (name) => {
      const { throttle, server, call } = setUp({ limits: [bucket(2, MINUTE)] });
      const controller = new AbortController();
      throttle.pause(100);
      const made = call('/a', { signal: controller.signal, [name]: () => controller.abort() });
      await advance(1000);
      expect([made.error !== undefined, server.attempts.length, throttle.getState().available]).toEqual([
        true,
        0,
        2,
      ]);
    });
  });
});
