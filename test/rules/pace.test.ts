import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../rig/random';
import { advance, bucket, MINUTE, refusal, repeat, setUp } from '../support/harness';
import { every, failed, limiter, madeAfter, slowerThan } from './traffic';

const SERVED = { afterMs: 20 };

describe('when refusals stop', () => {
  it.each([
    [0.5, 503, 1, 'no', []],
    [0.5, 503, 1, 'a', [bucket(30, 100)]],
    [0.9, 503, 3, 'no', []],
    [0.5, 503, undefined, 'no', []],
    [0.5, 429, 1, 'no', []],
    [0.7, 429, undefined, 'no', []],
    [1, 429, undefined, 'a', [bucket(30, 100)]],
  ])(
    'full speed is back within 30 s, after %d were %i with Retry-After %s, with %s limit',
    async (share, status, wait, _, limits) => {
      const { server, call, calls } = setUp({ limits });
      const random = seededRandom('outage');
      server.always(({ at }) =>
        at < 2 * MINUTE && random() < share ? refusal(wait, { status, ...SERVED }) : SERVED,
      );
      const polls = every(3000, 62, () => call('/poll'));
      const loads = every(30_000, 7, () => calls(20));
      await advance(5 * MINUTE);
      const later = madeAfter(150_000, [...polls, ...loads]);
      expect(failed(later).length).toBe(0);
      expect(slowerThan(250, later).length).toBe(0);
    },
  );
});

describe('stray refusals', () => {
  it.each([
    [0.05, 429, undefined, 0.25],
    [0.15, 429, undefined, 0.25],
    [0.05, 429, 1, 0.25],
    [0.05, 503, 1, 0.25],
    [0.02, 429, 5, 0.75],
    // A bare 503 is no refusal, and so is not sent again.
    [0.05, 503, undefined, 1],
  ])(
    '%d are %i with Retry-After %s: %d times as many calls fail at most',
    async (share, status, wait, kept) => {
      const { server, call } = setUp();
      const random = seededRandom('strays');
      let strays = 0;
      server.always(() => (random() < share && ++strays ? refusal(wait, { status, ...SERVED }) : SERVED));
      const made = every(200, 300, (beat) => call(`/${'abcde'[beat % 5]}`));
      await advance(2 * MINUTE);
      expect(failed(made).length).toBeLessThanOrEqual(strays * kept);
    },
  );
});

it('finds the rate of a silent bucket', async () => {
  const { server, calls } = setUp({ mode: 'queue' });
  const backend = limiter('bucket', 10, 2000, 'silent');
  server.always(backend);
  const made = calls(150);
  await advance(40_000);
  expect(failed(made).length).toBe(0);
  expect(backend.refusals).toBeLessThan(25);
});

it.each([0, 300, 2000])('turns away no call that can wait only %i ms', async (maxWaitMs) => {
  const { server, calls } = setUp();
  server.always(limiter('bucket', 4, 2000, 'silent'));
  calls(20, { mode: 'queue' });
  await advance(5000);
  server.always(SERVED);
  const made = calls(30, { maxWaitMs });
  await advance(maxWaitMs + 20);
  expect(made.map(({ status }) => status)).toEqual(repeat(30, 200));
});
