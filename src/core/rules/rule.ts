import type { Attempt } from '../attempt';
import { type Budget, type Gate, gateAt } from '../budget/budget';
import { isPathId, WHOLE_ID } from '../budget/ids';
import type { PendingCall } from '../pending-call';
import type { Wait, Waits } from './waits';

/** A guess that would hold a call longer than this is tested. Less would spend a refusal on most short windows. */
export const PATIENCE_MS = 10_000;

/** One policy on when a call may go. It keeps its state in the budget, and takes the time as an argument. */
export interface Rule {
  /** Says what holds a call back, and what room is left. It changes nothing. */
  judge?(budget: Budget, now: number, call: PendingCall, waits: Waits): void;
  onSend?(budget: Budget, now: number, attempt: Attempt): void;
  onEnd?(budget: Budget, now: number, attempt: Attempt): void;
  /** What it knows of that a call spends from, beside the declared limits. */
  supplies?(budget: Budget, now: number, call: PendingCall): Supply[];
}

/** A limit or a quota, in the terms in which it is shared out. */
export interface Supply {
  gate: Gate;
  size: number;
  left: number;
  /** What the call takes of it. */
  amount: number;
  /** The time in which all of it comes back. None for a bucket, which spreads calls by itself. */
  windowMs?: number;
  /** The time until more comes back, where that is known. */
  resetMs?: number;
  /** Whether all of it comes back then, so that what is left until then is lost. */
  isRenewed?: boolean;
  /** Whether nothing tells when any of it comes back, so that only spending more can show it. */
  isBlind?: boolean;
  /** When it will have this much left. */
  readyAt(amount: number): number;
}

/** Which calls wait behind one that is held at a gate. Only the whole budget's holds all. */
export const reachOf = (gateId: string): Pick<Wait, 'holdsAll' | 'group'> => ({
  holdsAll: gateId === WHOLE_ID,
  group: isPathId(gateId) ? gateId : undefined,
});

/** This throttle's attempts in flight in a scope, or those of all tabs that are still held, if they are more. */
export const inFlightIn = (budget: Budget, now: number, { queue }: PendingCall, scopeId: string): number =>
  Math.max(queue.inFlight[scopeId] ?? 0, gateAt(budget, scopeId, now).held.total);
