import { expect, it } from 'vitest';
import { advance, bucket, HANG, HOUR, setUp } from '../support/harness';

it.each([
  ['from the answer', undefined, 300, 1300],
  ['from an answer just inside the default cap', undefined, 899, 1899],
  ['from the default cap when the answer is slow', undefined, 5000, 1900],
  ['from maxHoldMs when the answer is slower', 200, 300, 1200],
  ['from the answer under a long maxHoldMs', 8000, 5000, 6000],
  ['from the sending when maxHoldMs is 0', 0, 300, 1000],
])('refills a token %s', async (_, maxHoldMs, afterMs, secondAt) => {
  const { server, calls } = setUp({ limits: [bucket(1)], maxHoldMs });
  server.always({ afterMs });
  calls(2);
  await advance(10_000);
  expect(server.times()).toEqual([0, secondAt]);
});

it('charges a slow call once, not again when it is answered', async () => {
  const { throttle, server, call } = setUp({ limits: [bucket(5, HOUR)] });
  server.always({ afterMs: 3000 });
  call();
  await advance(4000);
  expect(throttle.getState().available).toBe(4);
});

it('frees each token at its own answer', async () => {
  const { server, calls } = setUp({ limits: [bucket(2, 100)] });
  server.next({ afterMs: 700 }, { afterMs: 200 });
  server.always(HANG);
  calls(4);
  await advance(1000);
  expect(server.times()).toEqual([0, 0, 300, 800]);
});

it('holds the token of a call aborted in flight until the cap', async () => {
  const { server, call } = setUp({ limits: [bucket(1)] });
  const controller = new AbortController();
  server.next(HANG);
  call('/aborted', { signal: controller.signal });
  call('/next');
  await advance(100);
  controller.abort();
  await advance(5000);
  expect(server.log()).toEqual(['/aborted@0', '/next@1900']);
});

it('holds the token of a call that timed out until the cap', async () => {
  const { server, calls } = setUp({ limits: [bucket(1)] });
  server.next({ afterMs: 100, error: new DOMException('late', 'TimeoutError') });
  calls(2);
  await advance(5000);
  expect(server.times()).toEqual([0, 1900]);
});

it('charges a call that ends in a network error', async () => {
  const { server, calls } = setUp({ limits: [bucket(1)] });
  server.next({ afterMs: 100, error: new TypeError('offline') });
  calls(2);
  await advance(5000);
  expect(server.times()).toEqual([0, 1100]);
});
