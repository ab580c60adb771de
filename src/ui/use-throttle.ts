import { useMemo, useSyncExternalStore } from 'react';
import { checkFeatures } from '../core/inside';
import type { ThrottleState, ThrottleTarget } from '../core/reports';
import type { ThrottleWith } from '../core/use';

/**
 * What the server renders, and the browser hydrates with. It can't be the throttle's real state: the two have
 * different throttles, and the server's may be shared by all its users.
 */
const UNUSED: ThrottleState = Object.freeze({
  ready: true,
  nextAt: undefined,
  available: Infinity,
  queued: 0,
  inFlight: 0,
  paused: false,
  quotas: Object.freeze([]),
});

/**
 * Keeps the last state that it was told. React renders until two snapshots agree, and `getState` itself
 * never would while a fast bucket refills.
 */
function storeFor(throttle: ThrottleWith<'state'>, target: ThrottleTarget | undefined) {
  checkFeatures('useThrottle', throttle, 'state');
  let state: ThrottleState | undefined;
  return {
    getSnapshot: () => (state ??= throttle.getState(target)),
    subscribe: (onChange: () => void) =>
      throttle.subscribe((next) => {
        state = next;
        onChange();
      }, target),
  };
}

/**
 * The state for a key or for a call that might be made, or with neither, that of the most constrained budget.
 * The component renders again only when that state changes. The target may be written inline.
 * @example const { ready, nextAt } = useThrottle(throttle, { url: '/api/export', method: 'POST' });
 */
export function useThrottle(throttle: ThrottleWith<'state'>, target?: ThrottleTarget): ThrottleState {
  // biome-ignore lint/correctness/useExhaustiveDependencies: an inline target is new at each render, so its content stands for it
  const store = useMemo(() => storeFor(throttle, target), [throttle, JSON.stringify(target)]);
  return useSyncExternalStore(store.subscribe, store.getSnapshot, () => UNUSED);
}
