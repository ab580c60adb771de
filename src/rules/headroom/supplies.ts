import { type Budget, type Gate, gateAt, unspent } from '../../budget/budget';
import type { Demand } from '../../budget/demand';
import { amountFor, cycleMs } from '../../limits/limit';
import { type QuotaGate, quotaAmount, quotaLeft } from '../quotas/learn';
import { ROUNDING_MS, twinOf } from '../quotas/resets';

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
  /** The headroom that the app has set for it. */
  headroom?: number;
  /** When it will have this much left. */
  readyAt(amount: number): number;
}

/** A window's first answer may miss this share of its calls, which were in flight together. */
const OPENING_SHARE = 0.25;

/** What a count with neither reset nor window is taken to be for. */
const USUAL_WINDOW_MS = 60_000;

export function suppliesOf(
  budget: Budget,
  now: number,
  { scopes, quotas, cost }: Pick<Demand, 'scopes' | 'quotas' | 'cost'>,
): Supply[] {
  const meters = scopes.flatMap((scope) => scope.meters);
  const declared = meters.map(({ id, limit }): Supply => {
    const gate = gateAt(budget, id, now, limit);
    return {
      gate,
      size: limit.capacity,
      left: unspent(gate, limit, now),
      amount: amountFor(limit, cost),
      headroom: scopes[0]?.meters.some((meter) => meter.id === id) ? scopes[0].headroom : undefined,
      windowMs: limit.drips ? undefined : limit.periodMs,
      readyAt: (amount) =>
        gate.held.total + amount > limit.capacity
          ? Infinity
          : limit.readyAt(gate.state, now, gate.held.total + amount),
    };
  });
  const gates = quotas
    .map((id) => budget.gates[id])
    .filter((gate) => isWorthSharing(gate, now)) as QuotaGate[];
  return [...declared, ...gates.map((gate) => supplyOf(budget, now, gate, { scopes, cost }))];
}

/** A spent quota has nothing to keep back, and a count from a cache may be anything. Both are left to a probe. */
function isWorthSharing(gate: Gate | undefined, now: number): boolean {
  const quota = gate?.quota;
  return !!quota && quota.source !== 'cache' && (quota.remaining > 0 || now >= quota.resetAt);
}

function supplyOf(
  budget: Budget,
  now: number,
  gate: QuotaGate,
  { scopes, cost }: Pick<Demand, 'scopes' | 'cost'>,
): Supply {
  const { quota } = gate;
  const { first, resetAt, resetKind, heardAt = now, resetMs = ROUNDING_MS } = quota;
  const size = quota.limit ?? (first?.remaining ?? quota.remaining) + 1;
  const firstResetMs = resetKind === 'ms' ? resetMs : (first?.resetMs ?? resetMs);
  const hasReset = quota.resetMs !== undefined;
  const twin = twinOf({ scopes }, quota)?.limit;
  const assumedMs = twin ? cycleMs(twin) : USUAL_WINDOW_MS;
  const knownMs = quota.windowMs ?? (hasReset ? undefined : assumedMs);
  const windowMs = knownMs ?? Math.max(firstResetMs, 1);
  const beganFull = (first?.remaining ?? 0) + 1 >= size * (1 - OPENING_SHARE);
  const isRenewed =
    beganFull && (resetKind === 'window' || firstResetMs >= (quota.windowMs ?? Infinity) - ROUNDING_MS);
  const left = quotaLeft(budget, gate, cost, now);
  // A reset may bring back one token only. To take each as it comes would leave the headroom empty for good.
  const tokenMs = isRenewed ? 0 : (knownMs ?? Math.min(resetMs, 2 * ROUNDING_MS) * size) / size;
  return {
    gate,
    size,
    left,
    amount: quotaAmount(quota, cost),
    windowMs,
    resetMs: hasReset && resetAt > now ? resetAt - now : undefined,
    isRenewed,
    headroom: scopes[0]?.headroom,
    isBlind: !hasReset && !twin,
    readyAt: (amount) => (left >= amount ? now : Math.max(resetAt, heardAt + (amount - left) * tokenMs)),
  };
}
