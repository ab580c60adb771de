import { amountFor } from '../../limits/limit';
import { add, EPSILON, take } from '../../support/tally';
import { charge, gateAt, keep, unspent } from '../budget/budget';
import { type Rule, reachOf } from './rule';

/**
 * The limits that the app declares. The server counts an attempt at some unknown moment between its sending and
 * its answer, so its tokens are gone from the first, but only start to come back from the last.
 */
export const limits: Rule = {
  judge(budget, now, { scopes, cost }, waits) {
    const { ahead } = waits;
    for (const scope of scopes) {
      for (const { id, limit } of scope.meters) {
        const gate = gateAt(budget, id, now, limit);
        const amount = gate.held.total + amountFor(limit, cost + ahead.cost, 1 + ahead.calls);
        const earliestAt = limit.readyAt(gate.state, now, amount);
        const until = amount > limit.capacity + EPSILON ? Infinity : earliestAt;
        waits.add({ isFact: true, by: 'limit', until, earliestAt, ...reachOf(scope.id) });
        waits.leave(unspent(gate, limit, now), amountFor(limit, cost), limit.capacity);
      }
    }
  },

  onSend(budget, now, { scopes, cost, chargedBy }) {
    for (const { meters } of scopes) {
      for (const { id, limit } of meters) {
        const gate = gateAt(budget, id, now, limit);
        add(gate.held, chargedBy, amountFor(limit, cost));
        keep(gate, chargedBy + limit.memoryMs);
      }
    }
  },

  onEnd(budget, now, { scopes, cost, chargedBy, fate, feedback, countedAt }) {
    // It may still arrive, so its hold runs out in its own time.
    if (fate === 'aborted' || fate === 'timed-out') return;
    for (const { meters } of scopes) {
      for (const { id, limit } of meters) {
        // The budget may have been reset meanwhile.
        if (!budget.gates[id]) continue;
        const gate = gateAt(budget, id, now, limit);
        const amount = amountFor(limit, cost);
        const spent = amountFor(limit, feedback?.cost ?? cost);
        // A hold that has run out was charged in full then.
        const owed = take(gate.held, chargedBy, amount) ? spent : spent - amount;
        if (!owed || fate === 'unsent') continue;
        charge(gate, limit, owed < 0 ? chargedBy : (countedAt?.(limit.memoryMs) ?? now), owed);
      }
    }
  },
};
