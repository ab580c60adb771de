import { type Clock, createClock } from '../../support/clock';
import { type Budget, emptyBudget, isLive } from './budget';

/**
 * The key of the budget that new keys share once there are too many. Every new budget starts as a copy of it,
 * so that a key which moves out takes its debts along, and a pause on it holds keys not yet seen. No call's key is empty.
 */
export const EVERY_KEY = '';

/** Dead budgets are dropped at most this often, and not at all while there are few: they hold what was learned. */
const SWEEP_EVERY_MS = 1000;
const FEW_KEYS = 100;

/**
 * Changes a budget. It asks `isOurTurn` before it lets a call go, and a store that says no must report a
 * change once it would say yes. A call is new until it has waited or been sent. It returns whether
 * calls are still waiting.
 */
export type Transition = (budget: Budget, now: number, isOurTurn: (isNew: boolean) => boolean) => boolean;

/** Where budgets live. */
export interface Store {
  /** The time that budgets are kept in. */
  clock: Clock;
  /** The budgets as last seen. */
  snapshot(): Map<string, Budget>;
  /** Runs a transition exactly once, after those asked for before it. It never fails. */
  update(key: string, transition: Transition): Promise<void> | void;
  /** Makes a change to the budgets that are stored but not yet in the snapshot, before any transition sees them. */
  updateUnread?(change: (budget: Budget, now: number) => void): void;
  close?(): void;
}

/** What `shareAcrossTabs` returns, for the `share` option. */
export interface Share {
  readonly kind: 'shareAcrossTabs';
  readonly name: string;
}

export interface Sharing extends Share {
  /** Puts a shared store in front of a local one. It calls `onChange` when a budget changes elsewhere. */
  connect(local: Store, onChange: (key: string) => void): Store;
}

/** A key's budget, or what it would start as. */
export function budgetOf(budgets: Map<string, Budget>, key: string, now: number): Budget {
  const shared = budgets.get(EVERY_KEY);
  return (
    budgets.get(key) ?? (shared && isLive(shared, now) ? JSON.parse(JSON.stringify(shared)) : emptyBudget())
  );
}

/** The key whose budget `key` spends from: its own, unless `maxKeys` others are live. */
export const keyWithin = (budgets: Map<string, Budget>, key: string, maxKeys: number): string =>
  budgets.has(key) || budgets.size < maxKeys ? key : EVERY_KEY;

export function createMemoryStore(): Store {
  const clock = createClock();
  const budgets = new Map<string, Budget>();
  let sweepAt = 0;

  return {
    clock,
    snapshot() {
      const now = budgets.size > FEW_KEYS && clock.now();
      if (now && now >= sweepAt) {
        sweepAt = now + SWEEP_EVERY_MS;
        for (const [key, budget] of budgets) if (!isLive(budget, now)) budgets.delete(key);
      }
      return budgets;
    },
    update(key, transition) {
      const now = clock.now();
      const budget = budgetOf(budgets, key, now);
      budgets.set(key, budget);
      transition(budget, now, () => true);
    },
  };
}
