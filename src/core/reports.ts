import type { Quota } from '../feedback/quotas';
import type { Call } from './call';
import type { ThrottleInfo } from './errors';

// What a throttle tells the app: its events, and its state.

/** What every event about a call gives. A task of `run` has no `call`. */
interface About {
  key: string;
  call?: Call;
  /** The same in all of one call's events. It is always given. */
  id?: number;
  tag?: string;
  /** `true` if nobody is watching for the answer. */
  background?: boolean;
}

/** What each event gives its listeners. */
export interface ThrottleEvents {
  /** A call has to wait: for the first time, or to be sent again. */
  wait: About & { info: ThrottleInfo };
  /** An attempt is being sent. */
  send: About;
  /** The server has refused an attempt. The call may yet be sent again. */
  refusal: About & { call: Call; info: ThrottleInfo };
  /** A call was answered locally. */
  shortCircuit: About & { info: ThrottleInfo };
  /** A call has ended, however it did. */
  settle: About & {
    id: number;
    /**
     * `'answered'` is any answer but a refusal, a 500 too. `'failed'` is an error that is no abort. A call that a
     * newer one drops is `'replaced'` if it gets that one's answer, and else `'aborted'`.
     */
    outcome: 'answered' | 'refused' | 'short-circuited' | 'aborted' | 'replaced' | 'failed';
    /** All its time in the queue. */
    waitedMs: number;
    /** How often it was sent. 0 if it got another call's answer. */
    attempts: number;
  };
  /** A pause has begun on some part of a budget, or has grown by over a second. */
  pause: { key: string; info: ThrottleInfo };
  /** The last pause on a budget has ended. */
  resume: { key: string };
}

/** A key, or a call that might be made. */
export type ThrottleTarget = string | { url?: string | URL; method?: string; key?: string; cost?: number };

/** Immutable, and the same object until something changes. */
export interface ThrottleState {
  /** Whether a call may go now. */
  readonly ready: boolean;
  /** When the next call may go, in epoch ms. `undefined` if ready, or if that hangs on calls in flight. */
  readonly nextAt: number | undefined;
  /** The whole tokens left in the tightest limit or quota. `Infinity` if none is known. */
  readonly available: number;
  readonly queued: number;
  readonly inFlight: number;
  readonly paused: boolean;
  /** What the server last reported. */
  readonly quotas: readonly Quota[];
}
