import { invalid, missing } from '../support/check';
import type { Scheduler } from './scheduler';
import type { FeatureName } from './use';

/**
 * How adapters, devtools and `renew` reach a throttle. The symbol is registered, so that it works between the ESM and
 * CJS builds. Its number goes up whenever `Inside` changes, so that a copy which can't read it finds nothing.
 */
export const INSIDE = Symbol.for('headgate.inside.1');

export interface Inside {
  /** What it is now. */
  current(): Pick<Scheduler, 'dispatch' | 'change' | 'policy' | 'store' | 'queues' | 'sends' | 'isDisposed'>;
  /** Gives the throttle a new scheduler, and its old one to the caller. */
  restart(): Scheduler;
  /** They are told after `renew` has made the throttle as new. */
  renewListeners: Set<() => void>;
}

export const insideOf = (throttle: unknown): Inside =>
  Object(throttle)[INSIDE] ?? invalid('throttle', throttle, 'made by createThrottle');

/** Throws if a throttle from `headgate/core` lacks a feature. An app's mock of a throttle is taken to have all. */
export function checkFeatures(user: string, throttle: unknown, ...names: FeatureName[]): void {
  const { features } = Object(throttle);
  for (const name of names) if (features && !features[name]) missing(user, name);
}
