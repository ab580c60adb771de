import { expect, it } from 'vitest';
import { advance, bucket, refusal, setUp, statuses } from '../support/harness';

it('lets 1,000 calls wait by default', async () => {
  const { throttle, calls } = setUp({ limits: [bucket(1)], mode: 'queue' });
  const made = calls(1002);
  await advance();
  expect(throttle.getState().queued).toBe(1000);
  expect(made[1000].at).toBeUndefined();
  expect(made[1001]).toMatchObject({ status: 429, info: { source: 'local', reason: 'queue-full' } });
});

it('turns away the newcomer among equals, and has room again once a call has left', async () => {
  const { server, call, calls } = setUp({ limits: [bucket(1)], maxQueue: 2 });
  const made = calls(4);
  await advance(1000);
  call('/later');
  await advance(5000);
  expect(made[3]).toMatchObject({ at: 0, info: { reason: 'queue-full' } });
  expect(server.paths()).toEqual(['/item/0', '/item/1', '/item/2', '/later']);
});

it('lets a higher priority displace the newest call of the lowest', async () => {
  const { server, call } = setUp({ limits: [bucket(1)], maxQueue: 3 });
  call('/sent');
  call('/low-old', { priority: -1 });
  const displaced = call('/low-new', { priority: -1 });
  call('/normal');
  call('/high', { priority: 1 });
  await advance(5000);
  expect(displaced).toMatchObject({ at: 0, info: { reason: 'queue-full' } });
  expect(server.paths()).toEqual(['/sent', '/high', '/normal', '/low-old']);
});

it('displaces no one for a call that could not wait long enough anyway', async () => {
  const { call, calls } = setUp({ limits: [bucket(1)], maxQueue: 1 });
  const [, waiting] = calls(2);
  const hasty = call('/hasty', { priority: 1, maxWaitMs: 10 });
  await advance(1000);
  expect(hasty.info.reason).toBe('limit');
  expect(waiting.status).toBe(200);
});

it('still sends calls that need not wait when maxQueue is 0', async () => {
  const { calls } = setUp({ limits: [bucket(2)], maxQueue: 0 });
  const made = calls(3);
  await advance();
  expect(statuses(made)).toEqual([200, 200, 429]);
});

it('sends a call past a queue that a spent route has filled', async () => {
  const { call, calls } = setUp({ maxQueue: 1, routes: [{ match: '/item/*', limits: [bucket(1)] }] });
  calls(2);
  const other = call('/other');
  await advance();
  expect(other.status).toBe(200);
});

it('bounds each budget apart', async () => {
  const { calls } = setUp({ limits: [bucket(1)], maxQueue: 1 });
  const made = [...calls(3, { key: 'ann' }), ...calls(3, { key: 'bob' })];
  await advance(1000);
  expect(statuses(made)).toEqual([200, 200, 429, 200, 200, 429]);
});

it('keeps a refused call its place in a full queue', async () => {
  const { server, calls } = setUp({ limits: [bucket(1)], maxQueue: 1 });
  server.next(refusal(1));
  const made = calls(2);
  await advance(5000);
  expect(statuses(made)).toEqual([200, 200]);
});
