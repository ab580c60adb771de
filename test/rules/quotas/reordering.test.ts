import { createThrottle, throttleFetch } from 'headgate';
import { describe, expect, it } from 'vitest';
import { onVirtualClock, sleep } from '../../../rig/clock';
import { ORIGIN, roundTrip } from '../../../rig/network';
import { between, oneOf, seededRandom } from '../../../rig/random';
import { dialects, LIMITERS } from '../../../rig/servers';

/** REORDER_RUNS=200 REORDER_SEED=1000 searches further than CI does. */
const RUNS = Number(process.env.REORDER_RUNS ?? 3);
const SEED = Number(process.env.REORDER_SEED ?? 1);

const PATHS = ['sales', 'alerts', 'queue', 'status'];

/** An epoch reset and the `Date` that it is measured against are each rounded by up to a second. */
const ROUNDING_MS = 2000;

/** Calls four paths, each on a beat. `idleMs` is the longest that the server had room and got no call. */
function play({ kind, dialect, limit, windowMs, delay, everyMs, windows, options }, seed) {
  return onVirtualClock(seed, async () => {
    const random = seededRandom(`network ${seed}`);
    const [decide, spell] = [LIMITERS[kind](limit, windowMs), dialects[dialect](limit, windowMs)];
    const seen = { refusals: 0, idleMs: 0 };
    let roomAt = Infinity;
    const noteIdle = () => {
      seen.idleMs = Math.max(seen.idleMs, Date.now() - roomAt);
    };

    function serve() {
      const decision = decide(Date.now());
      noteIdle();
      roomAt = decision.remaining ? Date.now() : decision.resetAt;
      if (!decision.allowed) seen.refusals++;
      return { status: decision.allowed ? 200 : 429, headers: spell(decision, Date.now()) };
    }

    const throttle = createThrottle(options);
    const api = throttleFetch(throttle, () => roundTrip(random, serve, delay));
    const endAt = Date.now() + windows * windowMs;
    await Promise.all(
      PATHS.map(async (path) => {
        await sleep(between(random, 0, everyMs));
        for (; Date.now() < endAt; await sleep(everyMs)) api(`${ORIGIN}/${path}`).catch(() => {});
      }),
    );
    noteIdle();
    const quotas = throttle.getState(ORIGIN).quotas.length;
    throttle.dispose();
    return { ...seen, quotas };
  });
}

describe.each(Object.keys(LIMITERS))('however the answers of a %s server are reordered', (kind) => {
  // A server that gives no reset can only be probed, which draws refusals.
  it.for(['draft8', 'exact', 'delta', 'epoch', 'fullAgain'])(
    'there is one quota, no stall and no 429, with %s headers',
    { timeout: RUNS * 5000 },
    async (dialect) => {
      const faults = [];
      for (let seed = SEED; seed < SEED + RUNS; seed++) {
        const random = seededRandom(`${kind} ${dialect} ${seed}`);
        const [limit, windowMs] = [between(random, 10, 40), oneOf(random, [5000, 10_000, 20_000])];
        const delay = oneOf(random, [
          [10, 60],
          [100, 300],
          [60, 450],
          [1, 450],
        ]);
        const load = oneOf(random, [0.9, 1.1, 2]);
        const everyMs = Math.round((PATHS.length * windowMs) / limit / load);
        const story = { limit, windowMs, delay, everyMs };
        const seen = await play({ ...story, kind, dialect, windows: 4, options: { mode: 'queue' } }, seed);
        // The last answer has to come back and the next call to get there, once the app has made one.
        const mostIdleMs = Math.max(everyMs, ROUNDING_MS) + 2 * delay[1];
        if (seen.quotas !== 1 || seen.refusals || seen.idleMs > mostIdleMs)
          faults.push(JSON.stringify({ seed, ...story, ...seen }));
      }
      expect(faults).toEqual([]);
    },
  );
});

it.for([
  ['draft8', [100, 300]],
  ['epoch', [60, 450]],
])(
  'background polls never stall for a window, with %s headers and %j ms each way',
  async ([dialect, delay]) => {
    const server = { kind: 'fixed', dialect, limit: 40, windowMs: 10_000, delay };
    const seen = await play({ ...server, everyMs: 500, windows: 30, options: { background: true } }, SEED);
    expect(seen).toMatchObject({ quotas: 1, refusals: 0 });
    expect(seen.idleMs).toBeLessThan(server.windowMs / 2);
  },
);
