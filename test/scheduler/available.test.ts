import { fixedWindow, slidingCounter, slidingWindow } from 'headgate';
import { expect, it } from 'vitest';
import { limiter } from '../rules/traffic';
import { advance, bucket, elapsed, MINUTE, ORIGIN, setUp } from '../support/harness';

const WINDOW = { limit: 5, windowMs: 5000 };

/** What a subscriber is told of `available` after a burst, each with its time. */
async function afterBurst(count, limits, backend = {}) {
  const { throttle, server, calls } = setUp({ limits });
  const told = [];
  server.always(backend);
  calls(count);
  await advance(100);
  const stop = throttle.subscribe(
    ({ available }) => told.at(-1)?.[0] === available || told.push([available, elapsed()]),
    ORIGIN,
  );
  await advance(MINUTE);
  stop();
  return told;
}

it.each([
  [5, '0@100 1@1000 2@2000 3@3000 4@4000 5@5000'],
  [2, '3@100 4@1000 5@2000'],
])('available rises with each token that a bucket gets back, after %i calls', async (count, expected) => {
  const told = await afterBurst(count, [bucket(5)]);
  expect(told.map((entry) => entry.join('@')).join(' ')).toBe(expected);
});

it.each(
  [5, 2].flatMap((count) => [
    ['a slidingWindow', count, [slidingWindow(WINDOW)], () => ({})],
    ['a fixedWindow', count, [fixedWindow(WINDOW)], () => ({})],
    ['a slidingCounter', count, [slidingCounter(WINDOW)], () => ({})],
    ['a learned window', count, [], () => limiter('fixed', 5, 5000)],
    ['a learned bucket', count, [], () => limiter('bucket', 5, 5000, 'fullAgain')],
    ['a bucket that is also reported', count, [bucket(5)], () => limiter('bucket', 5, 5000)],
  ]),
)('available is whole again under %s, after %i calls', async (_, count, limits, backend) => {
  const told = await afterBurst(count, limits, backend());
  expect([told[0][0], told.at(-1)[0]]).toEqual([5 - count, 5]);
  expect(told.at(-1)[1]).toBeLessThanOrEqual(11_000);
});

it('available is 0 while the pace holds a call', async () => {
  const { throttle, server, calls } = setUp({ mode: 'queue' });
  server.always(limiter('bucket', 2, 2000, 'silent'));
  calls(60);
  await advance(10_000);
  const seen = new Set();
  for (let look = 0; look < 30; look++) {
    await advance(330);
    const { inFlight, available } = throttle.getState(ORIGIN);
    if (!inFlight) seen.add(available);
  }
  expect([...seen]).toEqual([0]);
});
