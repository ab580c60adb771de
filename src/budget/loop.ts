import type { HeldBy } from '../calls/errors';
import { add, EPSILON, take } from '../support/tally';
import { type Budget, gateAt, keep, lapseOf } from './budget';
import type { Demand, Outcome, Ticket } from './demand';
import { DEFAULT_HOLD_MS, jitterMs, noteRoundTrip } from './distance';
import { isPathId } from './ids';
import type { Hold, Rule, Say, Scene } from './rule';

/** What all the rules say of a call. An instant up to now means at once. */
export interface Verdict {
  holds: Hold[];
  /** When the last hold ends. */
  at: number;
  /** The same by the facts alone. */
  factAt: number;
  /** The call can't go before this, whatever the calls in flight come to. */
  earliestAt: number;
  /** How many calls like this one could go now. */
  room: number;
  /** The whole tokens left. */
  available: number;
  growsAt: number;
}

const knownEndOf = ({ until, earliestAt }: Hold) => earliestAt ?? (until < Infinity ? until : 0);

export function judge(rules: readonly Rule[], scene: Scene): Verdict {
  const verdict: Verdict = {
    holds: [],
    at: 0,
    factAt: 0,
    earliestAt: 0,
    room: Infinity,
    available: Infinity,
    growsAt: Infinity,
  };
  const say: Say = (answer) => {
    if (answer.kind === 'room') {
      const tokens = Math.max(0, Math.floor((answer.tokens ?? Infinity) + EPSILON));
      verdict.room = Math.min(verdict.room, answer.calls + EPSILON);
      verdict.available = Math.min(verdict.available, tokens);
      verdict.growsAt = Math.min(verdict.growsAt, answer.growsAt ?? Infinity);
    } else if (answer.until > scene.now) {
      const { until } = answer;
      verdict.holds.push(answer);
      verdict.at = Math.max(verdict.at, until);
      if (answer.kind === 'guess') return;
      verdict.factAt = Math.max(verdict.factAt, until);
      verdict.earliestAt = Math.max(verdict.earliestAt, knownEndOf(answer));
    }
  };
  for (const rule of rules) rule.judge(scene, say);
  return verdict;
}

/** The reason that the last of the rules to give one gave. */
export const reasonGiven = ({ holds }: Verdict) => holds.findLast((hold) => hold.reason)?.reason ?? 'limit';

/** The rule that is known to hold a call longest, facts first. With none, the call only waits its turn. */
export function causeOf({ holds }: Verdict): HeldBy {
  const facts = holds.filter(({ kind }) => kind === 'fact');
  const longest = (facts.length ? facts : holds).sort((a, b) => knownEndOf(a) - knownEndOf(b)).at(-1);
  return longest?.by ?? 'order';
}

/** When the next call in flight outlasts its hold at one of a call's gates, which may change the verdict. */
export function nextLapse({ budget, now, demand: { scopes, gateIds, quotas } }: Scene): number {
  let at = Infinity;
  const look = (id: string) => {
    at = Math.min(at, lapseOf(budget.gates[id], now));
  };
  gateIds.forEach(look);
  quotas.forEach(look);
  for (const { meters } of scopes) for (const { id } of meters) look(id);
  return at;
}

/**
 * The same for two calls if they pass the same gates, and none of these holds tells them apart. So neither need
 * wait for the other in vain.
 */
export function lineOf({ scopes, quotas }: Demand, holds: Hold[] = []): string {
  return `${scopes.map(({ id }) => id)} ${quotas} ${holds.flatMap(({ group }) => group ?? [])}`;
}

/** Notes that an attempt is sent, and gives its ticket. */
export function reserve(
  rules: readonly Rule[],
  { budget, now, demand }: Scene,
  maxHoldMs: number | 'auto' = DEFAULT_HOLD_MS,
): Ticket {
  const { scopes, gateIds, caller, path, cost, quotas, isBackground, resend } = demand;
  // Even where tokens are counted at once, a probe needs time to be alone.
  const isBold = maxHoldMs === 'auto';
  const holdMs = (!isBold && maxHoldMs) || DEFAULT_HOLD_MS;
  const ticket: Ticket = {
    scopes,
    gateIds,
    caller: { ...caller },
    path,
    cost,
    quotas,
    isBackground,
    isUnseen: demand.isUnseen,
    resend,
    sentAt: now,
    holdMs,
    chargedBy: now + (isBold ? Math.min(holdMs, jitterMs(budget, now)) : maxHoldMs),
    isBold,
    turn: budget.turn,
    isEarly: false,
    left: {},
    taken: [],
  };
  budget.sent++;
  for (const id of gateIds) {
    // A path has a gate only once it has been refused.
    if (isPathId(id) && !budget.gates[id]) continue;
    const gate = gateAt(budget, id, now);
    add(gate.held, now + holdMs, 1);
    keep(gate, now + holdMs);
  }
  for (const rule of rules) rule.onSend?.(budget, now, ticket);
  return ticket;
}

/** Ends an attempt's holds, and lets each rule act on how it ended. */
export function settle(
  rules: readonly Rule[],
  budget: Budget,
  now: number,
  ticket: Ticket,
  outcome: Outcome,
): void {
  budget.turn++;
  noteRoundTrip(budget, now, ticket, outcome);
  for (const id of ticket.gateIds) {
    if (budget.gates[id]) take(gateAt(budget, id, now).held, ticket.sentAt + ticket.holdMs, 1);
  }
  for (const rule of rules) rule.onEnd?.(budget, now, ticket, outcome);
}
