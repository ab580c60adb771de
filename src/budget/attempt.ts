import type { Feedback } from '../feedback/reading';
import { amountFor } from '../limits/limit';
import { add, take } from '../support/tally';
import { type Budget, charge, gateAt, keep, unspent } from './budget';
import { blamedScope, type Demand, type Outcome, type Ticket } from './demand';
import { notePacedSend } from './pace';
import { drainBuckets, noteSuccess, pauseGate } from './pauses';
import { learn, quotaAmount, resetAfter } from './quotas';

/** Long enough for a call to reach its server, and short enough that slow answers cost little of the rate. */
const DEFAULT_HOLD_MS = 900;

/**
 * Holds what an attempt will spend. The server counts it at some unknown moment between its sending and its
 * answer, so its tokens are gone from now, but only start to come back once it is settled.
 */
export function reserve(budget: Budget, now: number, demand: Demand, maxHoldMs = DEFAULT_HOLD_MS): Ticket {
  const { scopes, path, cost, quotas } = demand;
  const holds: Ticket['holds'] = [];
  // Even where tokens are counted at once, a probe needs time to be alone.
  const holdMs = maxHoldMs || DEFAULT_HOLD_MS;
  for (const { id, meters } of scopes) {
    holds.push([id, 1, now + holdMs]);
    notePacedSend(gateAt(budget, id, now), now);
    for (const meter of meters)
      holds.push([meter.id, amountFor(meter.limit, cost), now + maxHoldMs, meter.limit]);
  }
  for (const id of quotas) {
    const quota = budget.gates[id]?.quota;
    if (quota) holds.push([id, quotaAmount(quota, cost), now + holdMs]);
  }
  const left: Ticket['left'] = {};
  for (const [id, amount, until, limit] of holds) {
    const gate = gateAt(budget, id, now, limit);
    add(gate.held, until, amount);
    keep(gate, until + (limit?.memoryMs ?? 0));
    if (limit) left[id] = unspent(gate, limit, now);
  }
  budget.sent++;
  return { scopes, path, cost, quotas, sentAt: now, holdMs, turn: budget.turn, left, holds };
}

/** Ends an attempt's holds and acts on its answer. `chance`, from 0 to 1, picks the jitter of a pause. */
export function settle(budget: Budget, now: number, ticket: Ticket, outcome: Outcome, chance: number): void {
  const { fate, feedback } = outcome;
  const mayStillArrive = fate === 'aborted' || fate === 'timed-out';
  budget.turn++;
  for (const [id, amount, until, limit] of ticket.holds) {
    // It was dropped or reset meanwhile, and a quota's gate must not come back without its quota.
    if (!budget.gates[id]) continue;
    const gate = gateAt(budget, id, now, limit);
    const staysHeld = gate.quota ? !feedback && fate !== 'unsent' : limit && mayStillArrive;
    if (!staysHeld && take(gate.held, until, amount) && limit && fate !== 'unsent')
      charge(gate, limit, now, amount);
  }
  if (feedback?.refused) noteRefusal(budget, now, ticket, feedback, chance);
  else if (fate === 'answered') noteAnswer(budget, now, ticket, feedback);
}

function noteAnswer(budget: Budget, now: number, ticket: Ticket, feedback: Feedback | undefined): void {
  const quotaGates = feedback ? learn(budget, now, ticket, feedback) : [];
  for (const { id } of ticket.scopes) noteSuccess(budget, now, gateAt(budget, id, now), ticket);
  for (const gate of quotaGates) noteSuccess(budget, now, gate, ticket);
}

/** Pauses as little as explains the refusal: the quotas that it shows to be spent, or else its scope. */
function noteRefusal(budget: Budget, now: number, ticket: Ticket, feedback: Feedback, chance: number): void {
  const { retryAfterMs } = feedback;
  const spent = learn(budget, now, ticket, feedback).filter(
    ({ quota }) => quota.remaining < quotaAmount(quota, ticket.cost),
  );
  for (const gate of spent) {
    const { quota } = gate;
    pauseGate(
      budget,
      now,
      gate,
      ticket,
      retryAfterMs ?? (quota.resetMs && Math.max(0, quota.resetAt - now)),
      chance,
    );
    if (retryAfterMs) resetAfter(quota, now, retryAfterMs);
  }
  if (spent.length) return;

  const scope = blamedScope(ticket.scopes);
  const pauseMs = pauseGate(budget, now, gateAt(budget, scope.id, now), ticket, retryAfterMs, chance);
  drainBuckets(budget, now, scope, pauseMs);
}
