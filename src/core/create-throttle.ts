import { check, listOf, madeBy } from '../support/check';
import type { Seams, Start } from './feature';
import { INSIDE, type Inside } from './inside';
import type { ThrottleOptions } from './options';
import { Scheduler } from './scheduler';
import { type CoreOptions, type CoreThrottle, FEATURE_NAMES, type Feature } from './use';

/**
 * Makes a throttle with only the features in `use`, in any order. An option that needs another is an error.
 * @example createThrottle({ limits: [tokenBucket({ capacity: 10, refill: 5, intervalMs: 1000 })] })
 * @example createThrottle({ use: [learning(), background(), mergeSame()], background: 'auto', merge: 'same' })
 */
export function createThrottle<Use extends Feature = never>(
  options?: { use?: readonly Use[] } & CoreOptions<Use['name']>,
): CoreThrottle<Use['name']>;

export function createThrottle(options: { use?: readonly Feature[] } = {}): CoreThrottle {
  const { use = [] } = Object(options) as { use?: (Feature & { start: Start })[] };
  check('use', use, listOf(madeBy('calling learning or the like', 'start')));
  // By name, as a feature may come twice, or from another copy of the package.
  const used = FEATURE_NAMES.flatMap((name) => use.find((each) => each.name === name) ?? []);
  const features = Object.fromEntries(used.map(({ name }) => [name, true]));
  let started: Seams[] = [];
  let scheduler: Scheduler;
  const current = () => scheduler;

  function restart(): Scheduler {
    const old = scheduler;
    // A feature with methods lives as long as its throttle, as the app holds those.
    started = used.map(({ start }, index) => (started[index]?.methods ? started[index] : start(current)));
    scheduler = new Scheduler(options as ThrottleOptions, features, started);
    return old;
  }

  restart();
  const inside: Inside = { current, restart, renewListeners: new Set() };
  return Object.assign({ features, [INSIDE]: inside }, ...started.map(({ methods }) => methods));
}
