import { expect, it } from 'vitest';
import { advance, HOUR, MINUTE, setUp } from '../support/harness';
import { every, failed, limiter, madeAfter, slowerThan } from './traffic';

it.each([
  ['fixed', 10, 2000, 40, 14],
  ['sliding', 10, 2000, 40, 14],
  ['fixed', 8, 3000, 48, 16],
  ['fixed', 25, 5000, 150, 40],
  ['fixed', 30, MINUTE, 150, 49],
  ['fixed', 60, MINUTE, 300, 99],
  ['sliding', 20, MINUTE, 120, 39],
])(
  'finds a silent %s window of %i in %i ms: %i calls draw %i refusals at most',
  async (kind, limit, windowMs, count, most) => {
    const { server, calls } = setUp({ mode: 'queue' });
    const backend = limiter(kind, limit, windowMs, 'silent');
    server.always(backend);
    const made = calls(count);
    await advance(HOUR);
    expect(failed(made).length).toBe(0);
    expect(backend.refusals).toBeLessThanOrEqual(most);
    expect(Math.max(...made.map(({ at }) => at))).toBeLessThan((2 * windowMs * count) / limit);
  },
);

it('forgets a window that is lifted', async () => {
  const { server, calls } = setUp();
  server.always(limiter('fixed', 10, 2000, 'silent'));
  calls(40, { mode: 'queue' });
  await advance(10_000);
  server.always({ afterMs: 20 });
  const loads = every(10_000, 6, () => calls(25));
  await advance(2 * MINUTE);
  expect(failed(loads).length).toBe(0);
  expect(slowerThan(250, madeAfter(40_000, loads)).length).toBe(0);
});
