import type { Attempt } from './attempt';
import type { ThrottleInfo } from './errors';
import type { PendingCall } from './pending-call';

// The ways in which a call ends.

/** Ends a call wherever it is, unless it has ended already. `finish` runs once it has left its queue. */
export function withdraw(call: PendingCall, outcome: PendingCall['outcome'], finish: () => unknown): void {
  if (call.finish) return;
  call.outcome = outcome;
  call.finish = finish;
  call.queue.lines.remove(call);
  call.wake?.();
  call.interrupt?.();
}

export function fail(call: PendingCall, outcome: 'aborted' | 'failed', error: unknown): void {
  withdraw(call, outcome, () => {
    throw error;
  });
}

export function shortCircuit(call: PendingCall, info: ThrottleInfo): void {
  const { scheduler, job, request } = call;
  withdraw(call, 'short-circuited', () => {
    scheduler.tell('onShortCircuit', call, info);
    return job.shortCircuit(info, request && scheduler.policy.options.shortCircuitBody?.(info, request));
  });
}

/** Gives a caller what came of the last attempt. */
export function handOver(call: PendingCall, { feedback, result, failure }: Attempt): void {
  call.last = undefined;
  withdraw(call, feedback?.refused ? 'refused' : failure ? 'failed' : 'answered', () => {
    if (failure) throw failure.error;
    return result;
  });
}

/** A call that was refused gets the server's own answer. */
export function giveUp(call: PendingCall, info: ThrottleInfo): undefined {
  if (call.last) handOver(call, call.last);
  else shortCircuit(call, info);
}
