import type { Caller } from '../budget/demand';
import { createMemoryStore, keyWithin, type Sharing, type Store } from '../budget/store';
import type { Call } from '../calls/call';
import type { Policy } from '../calls/policy';
import type { Events } from './events';
import { Hints } from './hints';
import { type Change, Lane } from './lane';
import { LatestCalls } from './merge/latest';
import { SameCalls } from './merge/same';
import { WriteOrder } from './order';
import { Polls } from './polls';
import type { Waiter } from './waiter';

/** Past this many live keys, new ones share one budget. */
const MAX_KEYS = 10_000;

/** This many lanes stay when they fall idle, to spare each call the making of one. */
const FEW_LANES = 8;

/** How many sends are remembered for devtools. */
const MAX_SENDS = 200;

/** Where `headgate/devtools` and `headgate/testing` find a throttle's scheduler, from any build of the library. */
export const SCHEDULER = Symbol.for('headgate.scheduler');

/** Where `headgate/testing` finds the function that gives a throttle a new scheduler. */
export const RESTART = Symbol.for('headgate.restart');

/** A throttle's lanes, one for each key in use, and what they have in common. */
export class Scheduler {
  policy: Policy;
  readonly store: Store;
  readonly events: Events;
  readonly ledger: Caller['ledger'] = new Map();
  readonly hints = new Hints();
  readonly order = new WriteOrder();
  readonly polls: Polls;
  /** The addresses that background calls have asked for of late. */
  readonly repeats = new Map<string, true>();
  readonly same = new SameCalls();
  readonly latest = new LatestCalls((waiter, reason) => {
    this.laneFor(waiter.key).abort(waiter, reason);
    this.endTurn(waiter);
  });
  readonly lanes = new Map<string, Lane>();
  /** The latest sends, in no order. */
  readonly sends: { at: number; key: string; path: string; tag: string | undefined; cost: number }[] = [];
  isDisposed = false;
  #sendCount = 0;
  readonly #onChange: (key: string) => void;

  constructor(policy: Policy, events: Events, onChange: (key: string) => void) {
    const local = createMemoryStore();
    const share = policy.options.share as Sharing | undefined;
    this.policy = policy;
    this.events = events;
    this.#onChange = onChange;
    this.store = share?.connect(local, (key) => this.change([key])) ?? local;
    this.polls = new Polls(local.clock);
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

  /** Makes a change from outside a budget's own calls, which may free any of them. */
  change(keys: Iterable<string>, apply?: Change): void {
    for (const key of keys) {
      const lane = this.laneFor(key);
      lane.change((pass) => {
        lane.queue.unpark();
        apply?.(pass);
      });
    }
  }

  /** Aborts each call for which `reasonFor` gives a reason. One in flight finishes, but is not sent again. */
  withdraw(reasonFor: (waiter: Waiter) => unknown): void {
    for (const lane of this.lanes.values()) {
      for (const waiter of lane.calls) {
        const reason = reasonFor(waiter);
        if (!reason) continue;
        if (waiter.isInFlight) waiter.retriesLeft = 0;
        else lane.abort(waiter, reason);
      }
    }
  }

  noteSend({ id, key, plan, demand, writes, ticket }: Waiter): void {
    if (writes) this.order.noteSend(plan.call as Call, writes.address, id);
    const at = ticket?.sentAt ?? this.store.clock.now();
    this.sends[this.#sendCount++ % MAX_SENDS] = {
      at,
      key,
      path: demand.path,
      tag: plan.tag,
      cost: plan.cost,
    };
  }

  /** Lets the next edit to a call's URL go. */
  endTurn(waiter: Waiter): void {
    for (const next of this.order.remove(waiter))
      if (next.lineId) this.laneFor(next.key).change((pass) => pass.recall(next));
  }

  laneFor(key: string): Lane {
    const known = this.lanes.get(key);
    if (known) return known;
    const lane = new Lane(key, this.store, this.events, () => {
      if (!lane.isActive && this.lanes.size > FEW_LANES && this.lanes.get(key) === lane)
        this.lanes.delete(key);
      this.#onChange(key);
    });
    this.lanes.set(key, lane);
    return lane;
  }
}
