import type { Call } from '../core/call';
import { interpret, type RawResponse } from '../core/reading';
import { SHOULD_RETRY } from '../core/short-circuit';
import type { ThrottleWith } from '../core/use';
import { type Step, shared } from './shared';

const STEP = Symbol.for('headgate.step');

/** A wrapper may put a base before a call's path. It may also make calls of its own, such as for a token. */
const endOf = ({ method, url }: Call) => method + url.pathname.split('/').pop();

/**
 * One call's way through one adapter. Adapters can be stacked, so it tells those further in that the call is counted,
 * and those further out that its answer is the last.
 */
export class Passage {
  /** Whether an adapter further out has put this call through the same throttle. */
  readonly isCounted: boolean = false;
  readonly #step: Step;
  #attempts = 0;
  #sentAt = 0;
  #isRead = false;

  /** @param init The call's fetch options, if it has any. */
  constructor(throttle: ThrottleWith, call: Call, init?: object) {
    const { sending } = shared();
    const before: Step | undefined =
      Object(init)[STEP]?.() ?? (sending && endOf(sending.call) === endOf(call) ? sending : undefined);
    this.#step = { throttle, call, before };
    for (let step = before; step; step = step.before) this.isCounted ||= step.throttle === throttle;
  }

  /** Runs what hands an attempt to the transport. */
  send<T>(transmit: () => T): T {
    const state = shared();
    const { sending } = state;
    this.#attempts++;
    this.#sentAt = state.serial;
    state.sending = this.#step;
    try {
      return transmit();
    } finally {
      state.sending = sending;
    }
  }

  /** Fetch options by which the throttled global knows the call, though a wrapper awaits something on the way. */
  sign<Init extends object | undefined>(init: Init): Init {
    // In a function, as axios makes deep copies of plain objects.
    return shared().globals?.throttle === this.#step.throttle ? { ...init, [STEP]: () => this.#step } : init;
  }

  /**
   * Whether the latest attempt's answer must not lead to another.
   * @param forms The objects in which the answer has come through the layers below.
   */
  isFinal(shouldRetry: unknown, ...forms: (object | undefined)[]): boolean {
    this.#isRead = true;
    // An older mark is on an object that a mock gives out again and again.
    const isMarked = (form?: object) => (shared().handedOver.get(form as object) ?? 0) > this.#sentAt;
    return shouldRetry === 'false' || forms.some(isMarked);
  }

  /**
   * Marks an answer on its way out. If it is a refusal that was resent in vain, gives the header that tells a client
   * with retries of its own not to multiply ours.
   * @param form The object in which the caller gets the answer.
   */
  handOver(answer: RawResponse, form: object = answer): [name: string, value: string] | undefined {
    // An unthrottled call is sent once and its answer is never looked at, so another throttle is free to resend it.
    if (this.#attempts === 1 && !this.#isRead) return;
    const state = shared();
    state.handedOver.set(form, ++state.serial);
    // To tell whether a 403 is a refusal may take its quotas.
    if (this.#attempts > 1 && (answer.status === 403 || interpret(answer).refused))
      return [SHOULD_RETRY, 'false'];
  }
}
