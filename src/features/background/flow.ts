import type { PendingCall } from '../../core/pending-call';

/** The background calls that take turns as one: those of a poll, or other work on one path. */
export interface Flow {
  id: string;
  isPoll: boolean;
  /** Whether the call is in the background only as it seems to be a poll. */
  isGuessed?: boolean;
  /** Whether that guess is good enough to turn it away on a tight budget. */
  isSure?: boolean;
  /** Whether it is a poll of a hidden tab that shares its budget. */
  isUnseen?: boolean;
}

export interface FlowingCall extends PendingCall {
  flow?: Flow;
  /** Notes when it was answered, for a call that may be a poll. */
  endBeat?(): void;
}
