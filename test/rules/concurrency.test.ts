import { expect, it, vi } from 'vitest';
import { advance, bucket, HANG, ROOMY, repeat, setUp } from '../support/harness';

it('keeps no more than so many calls in flight', async () => {
  const { server, calls } = setUp({ concurrency: 2 });
  server.always({ afterMs: 100 });
  calls(5);
  await advance(1000);
  expect(server.times()).toEqual([0, 0, 100, 100, 200]);
});

it('keeps a slot taken past the hold cap', async () => {
  const { server, calls } = setUp({ concurrency: 1 });
  server.always({ afterMs: 4000 });
  calls(3);
  await advance(10_000);
  expect(server.times()).toEqual([0, 4000, 8000]);
});

it.each([
  ['a network error', { error: new TypeError('offline') }],
  ['a 500', { status: 500 }],
])('frees a slot after %s', async (_, reply) => {
  const { server, calls } = setUp({ concurrency: 1 });
  server.next({ ...reply, afterMs: 100 });
  calls(2);
  await advance(100);
  expect(server.times()).toEqual([0, 100]);
});

it('frees a slot as soon as its call is aborted', async () => {
  const { server, call } = setUp({ concurrency: 1, limits: [bucket(5)] });
  const controller = new AbortController();
  server.always(HANG);
  call('/aborted', { signal: controller.signal });
  call('/next');
  await advance(100);
  controller.abort();
  await advance();
  expect(server.log()).toEqual(['/aborted@0', '/next@100']);
});

it('short-circuits in reject mode while the slots are taken', async () => {
  const { server, calls } = setUp({ concurrency: 1, mode: 'reject' });
  server.always(HANG);
  const [, second] = calls(2);
  await advance();
  expect(second).toMatchObject({ at: 0, info: { reason: 'limit', retryAfterMs: undefined } });
});

it('counts each budget apart', () => {
  const { server, call } = setUp({ concurrency: 1 });
  for (const key of ['ann', 'ann', 'bob']) call(`/${key}`, { key });
  expect(server.paths()).toEqual(['/ann', '/bob']);
});

it("holds only a route's calls for its concurrency, and counts them in the budget's", async () => {
  const { server, call } = setUp({ concurrency: 2, routes: [{ match: '/upload', concurrency: 1 }] });
  server.next({ afterMs: 2000 }, { afterMs: 100 });
  for (const path of ['/upload', '/upload', '/a', '/b']) call(path);
  await advance(2000);
  expect(server.log()).toEqual(['/upload@0', '/a@0', '/b@100', '/upload@2000']);
});

it("fails at its deadline a call that waits for its route's slot, though it lacks a connection too", async () => {
  // The page's protocol is looked up once.
  vi.resetModules();
  const { setUp } = await import('../support/harness');
  const { server, call } = setUp({
    limits: [ROOMY],
    routes: [{ match: '/upload', concurrency: 1 }],
  });
  vi.spyOn(performance, 'getEntriesByType').mockReturnValue([{ nextHopProtocol: 'http/1.1' }]);
  server.always(HANG);
  for (const path of ['/upload', ...repeat(6, '/poll')]) call(`http://api.example.com${path}`);
  const upload = call('http://api.example.com/upload', { maxWaitMs: 2500 });
  await advance(5000);
  expect(server.attempts).toHaveLength(6);
  expect(upload).toMatchObject({ status: 429, at: 2500 });
});
