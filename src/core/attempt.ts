import { add, take } from '../support/tally';
import { type Budget, type Gate, gateAt, keep } from './budget/budget';
import { isPathId } from './budget/ids';
import { gateIdsOf } from './budget/scope';
import type { PendingCall } from './pending-call';
import type { Feedback } from './reading';
import type { Rule } from './rules/rule';

/** Long enough for a call to reach its server, and short enough that slow answers cost little of the rate. */
export const DEFAULT_HOLD_MS = 900;

/** One send of a call: its claim on the budget, and what came of it. It keeps the call's fields as they were then. */
export interface Attempt extends Pick<PendingCall, 'scopes' | 'path' | 'cost' | 'quotas' | 'credentials'> {
  readonly call: PendingCall;
  readonly rules: Rule[];
  readonly gateIds: string[];
  sentAt: number;
  /** The longest that it is taken to need to reach the server. */
  holdMs: number;
  /** When its tokens are counted at the latest. */
  chargedBy: number;
  /** The budget's turn when it was sent. */
  turn: number;
  /** Replaces the caller's, if it is for several. */
  signal?: AbortSignal;

  /** `'aborted'` and `'timed-out'` calls may still reach the server. A finished task counts as answered. */
  fate: 'unsent' | 'answered' | 'failed' | 'aborted' | 'timed-out';
  /** An answer, or else the error that the send threw. */
  result?: unknown;
  failure?: { error: unknown };
  feedback?: Feedback;

  // What one rule makes of its end, for those after it.
  /** When the server can be taken to have counted it, for a limit that remembers this long. The default is now. */
  countedAt?(memoryMs: number): number;
  /** The ids of the quotas that its answer reported, and of those among them that had no room for it. */
  reported?: string[];
  spent?: string[];
  /** The gates at which the server has asked it to wait, and until when. */
  asked?: [gate: Gate, until: number][];
  /** The ids of the gates that were paused on a guess which it has proved wrong. */
  disproved?: string[];
}

/** It claims nothing until it is reserved. */
export function createAttempt(call: PendingCall): Attempt {
  const { scopes, path, cost, quotas, credentials } = call;
  const { rules } = call.scheduler.policy;
  return {
    call,
    rules,
    gateIds: gateIdsOf(call),
    scopes,
    path,
    cost,
    quotas,
    credentials,
    fate: 'unsent',
    sentAt: Infinity,
    holdMs: 0,
    chargedBy: Infinity,
    turn: 0,
    result: undefined,
    feedback: undefined,
  };
}

/** Notes in the budget that an attempt is sent. */
export function reserve(budget: Budget, now: number, attempt: Attempt): void {
  const { call, scopes, gateIds, rules } = attempt;
  const { maxHoldMs } = call.scheduler.policy.options;
  const chargedInMs = typeof maxHoldMs === 'number' ? maxHoldMs : DEFAULT_HOLD_MS;
  // Even where tokens are counted at once, a probe needs time to be alone.
  attempt.holdMs = chargedInMs || DEFAULT_HOLD_MS;
  attempt.chargedBy = now + chargedInMs;
  attempt.sentAt = now;
  attempt.turn = budget.turn;
  call.hasPlace = true;
  budget.sent++;
  for (const rule of rules) rule.onSend?.(budget, now, attempt);
  for (const { id } of scopes) call.queue.inFlight[id] = (call.queue.inFlight[id] ?? 0) + 1;
  for (const id of gateIds) {
    // A path has a gate only once it has been refused.
    if (isPathId(id) && !budget.gates[id]) continue;
    const gate = gateAt(budget, id, now);
    add(gate.held, now + attempt.holdMs, 1);
    keep(gate, now + attempt.holdMs);
  }
}

/** Ends an attempt's holds, and lets each rule act on how it ended. */
export function settle(budget: Budget, now: number, attempt: Attempt): void {
  const { call, scopes, gateIds, rules, sentAt, holdMs } = attempt;
  budget.turn++;
  for (const { id } of scopes) (call.queue.inFlight[id] as number)--;
  for (const id of gateIds) if (budget.gates[id]) take(gateAt(budget, id, now).held, sentAt + holdMs, 1);
  for (const rule of rules) rule.onEnd?.(budget, now, attempt);
  call.scheduler.tell('onSettle', attempt);
}

/** Frees an answer that nobody will see. */
export function discard(attempt: Attempt | undefined): void {
  if (!attempt?.result) return;
  attempt.call.job.discard?.(attempt.result);
  attempt.result = undefined;
}

/** As `AbortSignal.timeout` and axios report one. */
export function isTimeout(error: unknown): boolean {
  const { name, code } = Object(error);
  return name === 'TimeoutError' || code === 'ETIMEDOUT' || code === 'ECONNABORTED';
}
