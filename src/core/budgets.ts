import { type Budget, emptyBudget } from './budget/budget';
import type { Change } from './queue/queue';
import type { Scheduler } from './scheduler';

// All of a throttle's budgets at once. The core itself only ever needs one.

/** The keys that have a budget, or calls. */
export function keysOf({ store, queues }: Pick<Scheduler, 'store' | 'queues'>): Set<string> {
  const keys = new Set(store.snapshot().keys());
  for (const { key, isActive } of queues.values()) if (isActive) keys.add(key);
  return keys;
}

/** Changes one budget, or with no key all of them, those that only other tabs have used too. */
export function changeBudgets(
  scheduler: Pick<Scheduler, 'store' | 'queues' | 'change'>,
  key: string | undefined,
  apply: Change,
): void {
  if (key === undefined) scheduler.store.updateUnread?.(apply);
  for (const each of key === undefined ? keysOf(scheduler) : [key]) scheduler.change(each, apply);
}

export function forget(budget: Budget): void {
  const { sent, turn, layout } = budget;
  for (const field in budget) delete budget[field as keyof Budget];
  Object.assign(budget, emptyBudget(), { sent, turn, layout: layout + 1 });
}
