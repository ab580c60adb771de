import type { Call } from '../../core/call';
import { throttleInfo } from '../../core/errors';
import { isClosing } from '../../core/page';
import { noteWait } from '../../core/pending-call';
import { hints } from '../../hints';
import { setTimer } from '../../support/timer';
import { type HookedCall, SLOW_HOOK_MS } from './crowd';

/** Headers that `beforeAttempt` gave longer ago than this are asked for again, once. */
const HEADERS_KEEP_MS = 5000;

/** How many promises deep a hook's headers may lie and still count as at hand. */
const TICKS_AT_HAND = 20;

const isPromise = (value: unknown): value is Promise<unknown> => typeof Object(value).then === 'function';

/** The step in which a call gets the headers of its next attempt, and with them its credentials. */
export function runBeforeAttempt(call: HookedCall): Promise<void> | undefined {
  const { scheduler, job } = call;
  const request = call.request as Call;
  function take(given: unknown): undefined {
    const headers = new Headers((given ?? {}) as HeadersInit);
    call.headers = headers;
    call.credentials = headers.get('authorization') ?? request.headers.get('authorization') ?? '';
    call.preparedUntil = call.preparedUntil ? Infinity : scheduler.store.clock.now() + HEADERS_KEEP_MS;
    hints?.checkHookHeaders(call);
  }
  function tellOfWait(): void {
    if (!call.finish) noteWait(call, throttleInfo('limit', undefined, 'hook'));
  }

  const given = scheduler.policy.options.beforeAttempt?.(request);
  if (!isPromise(given)) return take(given);
  const slow = setTimer(tellOfWait, SLOW_HOOK_MS, false);
  return Promise.resolve(job.isKeepalive ? untilPageCloses(given) : given)
    .then(take)
    .finally(() => clearTimeout(slow));
}

/** Waits for a value only while the page lasts. A closing page runs its promises, but no timer. */
function untilPageCloses<T>(value: T | PromiseLike<T>): Promise<T | undefined> {
  return new Promise<T | undefined>((resolve, reject) => {
    async function giveUp(): Promise<void> {
      for (let tick = 0; tick < TICKS_AT_HAND; tick++) await undefined;
      resolve(undefined);
    }
    globalThis.addEventListener?.('pagehide', giveUp, true);
    Promise.resolve(value)
      .then(resolve, reject)
      .finally(() => globalThis.removeEventListener?.('pagehide', giveUp, true));
    if (isClosing()) giveUp();
  });
}
