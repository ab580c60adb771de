import { circuitBreaker, slidingWindow } from 'headgate';
import { expect, it, vi } from 'vitest';
import { limiter } from '../rules/traffic';
import { advance, bucket, HANG, MINUTE, quota, ROOMY, refusal, setUp } from '../support/harness';

/** Each cause: the options, and what leads up to a call that it holds. */
const CAUSES = [
  ['limit', { limits: [bucket(1)] }, ({ call }) => call().done],
  ['limit', { routes: [{ match: '/doc', limits: [bucket(1)] }] }, ({ call }) => call('/doc').done],
  ['quota', {}, ({ server, call }) => server.next(quota({ remaining: 0, reset: 3 })) ?? call('/doc').done],
  ['pause', {}, ({ throttle }) => throttle.pause(3000)],
  ['pause', { retries: 0 }, ({ server, call }) => server.next(refusal(3)) ?? call('/doc').done],
  ['concurrency', { concurrency: 1 }, ({ server, call }) => server.next(HANG) ?? call()],
  ['warm-up', {}, ({ server, calls }) => server.always(HANG) ?? calls(6)],
  [
    'headroom',
    { limits: [slidingWindow({ limit: 20, windowMs: 5000 })], background: true },
    ({ calls }) => calls(4),
  ],
  [
    'pace',
    {},
    async ({ server, throttle, calls }) => {
      server.always(limiter('bucket', 2, 1000, 'silent'));
      calls(60, { mode: 'queue' });
      do await advance(10_000 / 7);
      while (performance.now() < 10_000 || throttle.getState().paused);
      throttle.cancel();
    },
  ],
];

it.each(CAUSES)('a wait is put down to %s (%#)', async (heldBy, options, leadUp) => {
  const harness = setUp(options);
  await leadUp(harness);
  const [onWait, listener] = [vi.fn(), vi.fn()];
  harness.throttle.on('wait', listener);
  harness.call('/doc', { onWait });
  await advance();
  expect(onWait.mock.calls).toMatchObject([[{ source: 'local', heldBy }]]);
  expect(listener.mock.calls).toMatchObject([[{ info: { heldBy } }]]);
});

it.each(CAUSES.filter(([heldBy]) => !['warm-up', 'pace'].includes(heldBy)))(
  'a short-circuit is put down to %s (%#)',
  async (heldBy, options, leadUp) => {
    const harness = setUp(options);
    await leadUp(harness);
    expect((await harness.call('/doc', { mode: 'reject' }).done).info).toMatchObject({
      source: 'local',
      heldBy,
    });
  },
);

it('an open circuit is put down to the breaker', async () => {
  const { server, call } = setUp({ breaker: circuitBreaker({ failures: 1 }) });
  server.next({ status: 500 });
  await call().done;
  expect((await call().done).info).toMatchObject({ reason: 'circuit-open', heldBy: 'breaker' });
});

it('a slow beforeAttempt is put down to the hook, and counts as a wait', async () => {
  const { throttle, call } = setUp({
    limits: [ROOMY],
    beforeAttempt: () => new Promise((resolve) => setTimeout(resolve, 3000)),
  });
  const [onWait, onSettle] = [vi.fn(), vi.fn()];
  throttle.on('settle', onSettle);
  call('/doc', { onWait });
  await advance(MINUTE);
  expect(onWait.mock.calls).toMatchObject([[{ heldBy: 'hook' }]]);
  expect(onSettle.mock.calls).toMatchObject([[{ waitedMs: 3000 }]]);
});

it('of two causes, the longer is named', async () => {
  const { throttle, call } = setUp({ limits: [bucket(1, 5000)] });
  await call().done;
  const causes = [];
  for (const pauseMs of [1000, 9000]) {
    throttle.pause(pauseMs);
    causes.push((await call('/', { mode: 'reject' }).done).info.heldBy);
  }
  expect(causes).toEqual(['limit', 'pause']);
});

it('a call behind others is told what holds them', async () => {
  const { calls } = setUp({ limits: [bucket(1)] });
  const causes = [];
  calls(4, { onWait: ({ heldBy }) => causes.push(heldBy) });
  await advance();
  expect(causes).toEqual(['limit', 'limit', 'limit']);
});
