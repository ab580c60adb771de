import type { Call } from '../calls/call';
import type { ThrottleInfo } from '../calls/errors';
import type { CallOptions } from '../calls/options';
import type { Answer, RawResponse } from '../feedback/reading';

/** What an adapter hands to the scheduler. */
export interface Job<Result> {
  /** None for a task. */
  call?: Call;
  options: CallOptions | false | undefined;
  signal: AbortSignal | null | undefined;
  /** Whether the body can be sent only once. */
  isSingleUse?: boolean;
  /** Makes one attempt, with these headers on top of the call's. */
  send(headers?: Headers): Promise<Result>;
  /** None for a task. */
  responseOf?(result: Result): RawResponse;
  /** The same, for `readResponse`. */
  answerOf?(result: Result): Answer;
  /** Frees an answer that the caller will never see. */
  discard?(result: Result): void;
  shortCircuit(info: ThrottleInfo): Result;
}

/** The adapters' way into a throttle. It is a registered symbol, so that it works between the ESM and CJS builds. */
export const DISPATCH = Symbol.for('headgate');

export type Dispatch = <Result>(job: Job<Result>) => Promise<Result>;
