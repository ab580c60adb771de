import { RESTART, SCHEDULER, type Scheduler } from '../scheduler/scheduler';
import type { Throttle } from '../scheduler/throttle';
import { abortError } from '../support/abort';
import { invalid } from '../support/check';
import { tell } from '../support/tell';

/** Where a wrapper of `dedupeToasts` keeps the function that makes it as new. */
const RENEW = Symbol.for('headgate.renew');

const EXPECTED = 'a throttle, or what dedupeToasts returns';

type Restartable = Throttle & { [SCHEDULER]: Scheduler; [RESTART](): void };

/**
 * Makes throttles and the wrappers of `dedupeToasts` as new, so that no test depends on the one before it. Waiting
 * calls are aborted. A call in flight still gets its answer, which counts for nothing. Listeners stay.
 * @example afterEach(() => renew(throttle, showError));
 */
export function renew(...things: (Throttle | ((message: never, ...rest: never[]) => unknown))[]): void {
  if (!things.length) invalid('argument 1 of renew', undefined, EXPECTED);
  // Nothing is changed until every argument is known to be good.
  for (const renewOne of things.map(renewerOf)) renewOne();
}

function renewerOf(thing: unknown, index: number): () => void {
  const given = Object(thing);
  if (given[RESTART]) return () => renewThrottle(given);
  // A function's source, or a mock's, would bury the message.
  const received = typeof thing === 'function' ? 'another function' : thing;
  return given[RENEW] ?? invalid(`argument ${index + 1} of renew`, received, EXPECTED);
}

/** All that a throttle knows is in its scheduler, so it gets a new one, and its old calls are left with the old. */
function renewThrottle(throttle: Restartable): void {
  const old = throttle[SCHEDULER];
  const { events, lanes, store } = old;
  const reason = abortError();
  old.withdraw(() => reason);
  events.isClosed = false;
  throttle[RESTART]();
  for (const lane of lanes.values()) {
    lane.retire();
    // One that has only joined another's attempt may yet ask for its own, and no pass would answer it.
    for (const waiter of lane.calls) if (!waiter.attempts) waiter.abort(reason);
  }
  store.close?.();
  old.polls.stop();
  // What tabs share outlives a scheduler.
  throttle.reset();
  for (const listener of events.onRenew) tell(listener);
}
