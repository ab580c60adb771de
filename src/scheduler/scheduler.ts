import { createMemoryStore, keyWithin, type Sharing, type Store } from '../budget/store';
import { checkFits, type Policy } from '../calls/policy';
import { createEvents } from './events';
import type { Host } from './host';
import type { Job } from './job';
import { type Change, Lane } from './lane';
import { perform } from './perform';
import type { Waiter } from './waiter';

/** Past this many live keys, new ones share one budget. */
const MAX_KEYS = 10_000;

/** This many lanes stay when they fall idle, to spare each call the making of one. */
const FEW_LANES = 8;

/** Sends each call to the lane of its key. */
export class Scheduler implements Host {
  policy: Policy;
  readonly store: Store;
  readonly events = createEvents();
  readonly lanes = new Map<string, Lane>();
  readonly onChange: () => void;
  isDisposed?: boolean;

  constructor(policy: Policy, onChange: () => void) {
    const local = createMemoryStore();
    const share = policy.options.share as Sharing | undefined;
    this.policy = policy;
    this.onChange = onChange;
    this.store = share?.connect(local, (key) => this.change([key])) ?? local;
  }

  dispatch<Result>(job: Job<Result>): Promise<Result> {
    const plan = this.policy.plan(job.call, job.options);
    if (!plan) return job.send();
    checkFits(plan);
    return perform(this, this.#laneFor(this.keyFor(plan.key)), plan, job);
  }

  /** The key whose budget a key spends from. */
  keyFor(key: string): string {
    return this.lanes.get(key)?.isActive ? key : keyWithin(this.store.snapshot(), key, MAX_KEYS);
  }

  activeKeys(): string[] {
    return [...this.lanes.keys()].filter((key) => this.lanes.get(key)?.isActive);
  }

  knownKeys(): Set<string> {
    return new Set([...this.store.snapshot().keys(), ...this.activeKeys()]);
  }

  change(keys: Iterable<string>, apply?: Change): void {
    for (const key of keys) this.#laneFor(key).change(apply);
  }

  /** Aborts each call for which `reasonFor` gives a reason. One in flight finishes, but is not sent again. */
  withdraw(reasonFor: (waiter: Waiter) => unknown): void {
    for (const lane of this.lanes.values()) {
      for (const waiter of lane.calls) {
        const reason = reasonFor(waiter);
        if (!reason) continue;
        if (waiter.isInFlight) waiter.plan.retries = 0;
        else lane.abort(waiter, reason);
      }
    }
  }

  onIdle(key: string): void {
    if (this.lanes.size > FEW_LANES) this.lanes.delete(key);
  }

  #laneFor(key: string): Lane {
    if (!this.lanes.has(key)) this.lanes.set(key, new Lane(this, key));
    return this.lanes.get(key) as Lane;
  }
}
