import type { Attempt } from './attempt';
import type { Budget } from './budget/budget';
import type { Call } from './call';
import type { Checks } from './checks';
import type { ThrottleInfo } from './errors';
import type { PendingCall, Step } from './pending-call';
import type { Policy } from './policy';
import type { Queue } from './queue/queue';
import type { Feedback, RawResponse, Reading } from './reading';
import type { Waits } from './rules/waits';
import type { Scheduler } from './scheduler';
import type { Throttle } from './throttle';
import type { Feature, FeatureName } from './use';

/**
 * All the ways in which a feature joins a throttle. Features are asked in the order of `FEATURE_NAMES`, and where one
 * answer is needed, the first counts.
 */
export interface Seams {
  /** Its own options, for a call and for a route or the throttle. */
  callChecks?: Checks;
  checks?: Checks;
  methods?: Partial<Throttle>;

  /** Adds its rules or routes to a policy that is being compiled. */
  compile?(policy: Policy, scheduler: Scheduler): void;

  /** Gives a step for a call to take without waiting its turn. */
  shortcut?(call: PendingCall): Step | undefined;
  /**
   * Gives a step for a call to take before it is sent, or an instant until which it and those behind it stay.
   * There are no `waits` for a call that skips the queue.
   */
  prepare?(call: PendingCall, waits?: Waits): Step | number | undefined;
  /** Gives a step that may free a call from what holds it. */
  appeal?(call: PendingCall, waits: Waits): Step | undefined;
  /** Brings a call up to date with its budget, before it is judged. */
  locate?(call: PendingCall, budget: Budget): void;
  /** Names a line for a call to stand in, apart from others that pass the same gates. */
  lineOf?(call: PendingCall): string | undefined;
  /** Whether the first of one line goes before the first of another. */
  goesBefore?(a: PendingCall, b: PendingCall): boolean | undefined;

  /** A later feature's is further out. */
  aroundAttempt?(attempt: Attempt, next: () => Promise<void>): Promise<void>;
  /** Adds to what the core has read in an answer. */
  read?(feedback: Feedback, response: RawResponse, method: string, own: Reading): void;

  onMade?(call: PendingCall): void;
  /** A call has been left waiting. */
  onWait?(call: PendingCall, info: ThrottleInfo): void;
  /** A call is about to be sent with its `reserved` attempt, or with none, to share another's. */
  onSend?(call: PendingCall): void;
  /** A call is to be sent again. */
  onRetry?(call: PendingCall): void;
  /** A call has ended, and is about to leave its queue. */
  onLeave?(call: PendingCall): void;
  onShortCircuit?(call: PendingCall, info: ThrottleInfo): void;
  /** A call's caller is about to get its `result`, or its `error`. */
  onEnd?(call: PendingCall, ending: { result?: unknown; error?: unknown }): void;
  /** A write that is not throttled is being sent, or has ended. */
  onBypass?(write: Call): void;

  /** These two run within a pass: the budget has taken in an attempt's end, or the waiting calls have been judged. */
  onSettle?(attempt: Attempt): void;
  onPass?(queue: Queue): void;
  /** A change to one budget has been stored. With no key, anything may have changed. */
  onChange?(key?: string): void;
  /** The throttle is disposed, or made as new. */
  onClose?(): void;
}

/** `current` gives the throttle's scheduler, once it has been made. `renew` replaces that. */
export type Start = (current: () => Scheduler) => Seams;

export const feature = <Name extends FeatureName>(name: Name, start: Start): Feature<Name> =>
  ({ name, start }) as Feature<Name>;
