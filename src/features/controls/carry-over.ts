import type { Attempt } from '../../core/attempt';
import { type Budget, charge, gateAt, unspent } from '../../core/budget/budget';
import type { Meter, Scope } from '../../core/budget/scope';

/** Charges each new limit with what was spent from the one that it replaces, or else with the calls in flight. */
export function carryOver(budget: Budget, now: number, before: Scope[], after: Scope[]): void {
  const gateOf = ({ id, limit }: Meter) => gateAt(budget, id, now, limit);
  const spentFrom = (meter: Meter) => meter.limit.capacity - unspent(gateOf(meter), meter.limit, now);
  const notIn = (meters: Meter[]) => (meter: Meter) => !meters.some(({ id }) => id === meter.id);

  for (const { id, meters } of after) {
    const old = before.find((scope) => scope.id === id)?.meters ?? [];
    const inFlight = gateAt(budget, id, now).held.total;
    // A bucket's refill up to now is at its old rate.
    for (const meter of old)
      if (meter.limit.drips && gateOf(meter).state) charge(gateOf(meter), meter.limit, now, 0);
    for (const meter of meters.filter(notIn(old))) {
      const { limit } = meter;
      const replaced = old.filter(notIn(meters)).filter((other) => other.limit.counts === limit.counts);
      const owed =
        Math.min(limit.capacity, Math.max(inFlight, ...replaced.map(spentFrom))) - spentFrom(meter);
      if (owed > 0) charge(gateOf(meter), limit, now, owed);
    }
  }
  budget.layout++;
}

/** Has an attempt in flight settle with the limits as they now are, or a bucket would refill at its old rate. */
export function renewLimits(attempt: Attempt, after: Scope[]): void {
  const meters = after.flatMap((scope) => scope.meters);
  const current = (id: string) => meters.find((meter) => meter.id === id);
  attempt.scopes = attempt.scopes.map((scope) => ({
    ...scope,
    meters: scope.meters.map((meter) => current(meter.id) ?? meter),
  }));
}
