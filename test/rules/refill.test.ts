import { fixedWindow, leakyBucket, slidingCounter, slidingWindow, tokenBucket } from 'headgate';
import { expect, it } from 'vitest';
import { advance, bucket, HOUR, repeat, setUp, statuses } from '../support/harness';

it('starts full, then sends one call for each token that comes back', async () => {
  const { server, calls } = setUp({ limits: [bucket(3)] });
  const made = calls(6);
  await advance(3000);
  expect(server.times()).toEqual([0, 0, 0, 1000, 2000, 3000]);
  expect(statuses(made)).toEqual(repeat(6, 200));
});

it('sends a call that need not wait in the same tick', () => {
  const { server, calls } = setUp({ limits: [bucket(2)] });
  calls(3);
  expect(server.paths()).toEqual(['/item/0', '/item/1']);
});

it('does not drift when a token takes a fraction of a millisecond', async () => {
  const limits = [tokenBucket({ capacity: 3, refill: 3, intervalMs: 1000 })];
  const { server, calls } = setUp({ limits, mode: 'queue' });
  calls(93);
  await advance(30_000);
  const due = Array.from({ length: 90 }, (_, index) => Math.ceil(((index + 1) * 1000) / 3));
  expect(server.times().slice(3)).toEqual(due);
});

it('saves up no more than its capacity while idle', async () => {
  const { server, calls } = setUp({ limits: [bucket(2)] });
  calls(1);
  await advance(HOUR);
  calls(3);
  await advance(1000);
  expect(server.times()).toEqual([0, HOUR, HOUR, HOUR + 1000]);
});

it('spaces calls evenly with a leaky bucket', async () => {
  const { server, calls } = setUp({ limits: [leakyBucket({ rate: 10, intervalMs: 1000 })] });
  calls(4);
  await advance(1000);
  expect(server.times()).toEqual([0, 100, 200, 300]);
});

it.each([fixedWindow, slidingWindow, slidingCounter])(
  'allows no double burst at the edge of a %o',
  async (make) => {
    const { server, calls } = setUp({ limits: [make({ limit: 3, windowMs: 1000 })] });
    await advance(990);
    calls(3);
    await advance(20);
    calls(3);
    await advance(5000);
    expect(server.times().slice(0, 3)).toEqual([990, 990, 990]);
    expect(server.times()[3]).toBeGreaterThanOrEqual(1990);
    expect(server.attempts).toHaveLength(6);
  },
);

it('keeps to every limit at once', async () => {
  const { server, calls } = setUp({
    limits: [bucket(2, 100), slidingWindow({ limit: 4, windowMs: 5000 })],
  });
  calls(7);
  await advance(6000);
  expect(server.times()).toEqual([0, 0, 100, 200, 5000, 5000, 5100]);
});

it('keeps apart two limits of one kind and period', async () => {
  const limits = [bucket(4), tokenBucket({ capacity: 2, refill: 10, intervalMs: 1000 })];
  const { server, calls } = setUp({ limits });
  calls(5);
  await advance(1000);
  expect(server.times()).toEqual([0, 0, 100, 200, 1000]);
});

it('keeps no state in a limit that two throttles use', () => {
  const limits = Object.freeze([bucket(1)]);
  const both = [setUp({ limits }), setUp({ limits })];
  for (const { calls } of both) calls(2);
  expect(both.map(({ server }) => server.attempts.length)).toEqual([1, 1]);
});
