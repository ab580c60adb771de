import { changeBudgets, forget } from '../core/budgets';
import { fail } from '../core/ending';
import { INSIDE, type Inside } from '../core/inside';
import type { ThrottleWith } from '../core/use';
import { abortError } from '../support/abort';
import { invalid } from '../support/check';
import { tell } from '../support/tell';

/** Where a wrapper of `dedupeToasts` keeps the function that makes it as new. */
const RENEW = Symbol.for('headgate.renew');

const EXPECTED = 'a throttle, or what dedupeToasts returns';

/**
 * Makes throttles and the wrappers of `dedupeToasts` as new, so that no test depends on the one before it. Waiting
 * calls are aborted. A call in flight still gets its answer, which counts for nothing. Listeners stay.
 * @example afterEach(() => renew(throttle, showError));
 */
export function renew(...things: (ThrottleWith | ((message: never, ...rest: never[]) => unknown))[]): void {
  if (!things.length) invalid('argument 1 of renew', undefined, EXPECTED);
  // Nothing is changed until every argument is known to be good.
  for (const renewOne of things.map(renewerOf)) renewOne();
}

function renewerOf(thing: unknown, index: number): () => void {
  const given = Object(thing);
  if (given[INSIDE]) return () => renewThrottle(given[INSIDE]);
  // A function's source, or a mock's, would bury the message.
  const received = typeof thing === 'function' ? 'another function' : thing;
  return given[RENEW] ?? invalid(`argument ${index + 1} of renew`, received, EXPECTED);
}

/** All that a throttle knows is in its scheduler, so it gets a new one, and its old calls are left with the old. */
function renewThrottle({ restart, current, renewListeners }: Inside): void {
  const old = restart();
  const reason = abortError();
  for (const queue of old.queues.values()) {
    queue.isRetired = true;
    clearTimeout(queue.timer);
    for (const call of queue.calls) {
      call.retriesLeft = 0;
      // One that has only joined another's attempt may yet ask for its own, and no pass would answer it.
      if (!call.isInFlight || !call.attempts) fail(call, 'aborted', reason);
    }
  }
  old.store.close?.();
  // What tabs share outlives a scheduler.
  changeBudgets(current(), undefined, forget);
  old.tell('onChange');
  old.tell('onClose');
  for (const listener of renewListeners) tell(listener);
}
