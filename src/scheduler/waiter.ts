import type { Caller, Demand, Ticket } from '../budget/demand';
import type { ThrottleInfo } from '../calls/errors';
import { demandOf, type Plan } from '../calls/policy';
import type { Clock } from '../support/clock';
import { tell } from '../support/tell';
import type { Events, ThrottleEvents } from './events';

/** The writes to one URL that are not yet answered. */
export interface Writes {
  address: string;
  /** Oldest first. */
  all: Set<Waiter>;
  /** Those that are no POST. */
  edits: Set<Waiter>;
  /** Until one has waited, they go as the app makes them, side by side. */
  hasWaited: boolean;
  /** The ids of the newest write that has been sent, and of the newest edit. */
  lastSentId: number;
  lastEditId: number;
}

/** The calls that may share an attempt, and the one that was last let go. */
export interface Equals {
  id: string;
  calls: Set<Waiter>;
  leader?: Waiter;
}

export function goesBefore(a: Waiter, b: Waiter): boolean {
  if (!a.flow !== !b.flow) return !a.flow;
  if (a.plan.priority !== b.plan.priority) return a.plan.priority > b.plan.priority;
  return a.place < b.place;
}

let lastId = 0;

export const nextId = (): number => ++lastId;

/** A call, from when it is made until its caller is answered. */
export class Waiter {
  readonly id = nextId();
  /** `configure` replaces it. */
  plan: Plan;
  /** The budget that it spends from, which is its plan's unless there are too many. */
  readonly key: string;
  readonly demand: Demand;
  /** How much longer it may wait, and how many more times it may be sent again. */
  patienceMs: number;
  retriesLeft: number;
  attempts = 0;
  /** Its waits before this one, and when this one began. */
  waitedMs = 0;
  waitingSince = 0;
  /** Its place in the order of arrival, which a retry keeps. */
  place = this.id;
  lineId?: string;
  /** The budget's layout when its quotas were last looked up. */
  layout = 0;
  linePlace = 0;
  deadlinePlace = 0;
  /** Whether it has waited or been sent, and so has a place that a full queue can't deny it. */
  hasPlace = false;
  /** Why it waits for its next attempt, as its caller was told. */
  waitInfo?: ThrottleInfo;
  /** What `beforeAttempt` gave for its next attempt, and until when it need not run again. */
  headers?: Headers;
  preparedUntil = 0;
  /** What it is told: go, run `beforeAttempt` and come back, think again, or give up. */
  ruling?: 'send' | 'prepare' | 'reconsider' | ThrottleInfo;
  /** Whether calls that had their ruling before it are yet to run. It must not pass them. */
  isBehind = false;
  /** Set while the call sleeps until its ruling. */
  wake?: () => void;
  ticket?: Ticket;
  writes?: Writes;
  /** For a background call, the calls that it takes turns as one with. */
  flow?: { id: string; isPoll: boolean };
  equals?: Equals;
  /** Whether it is likely to share another call's attempt, and so to spend nothing. */
  isDouble = false;
  isInFlight = false;
  isAborted = false;
  outcome: ThrottleEvents['settle']['outcome'] = 'failed';
  readonly #events: Events;
  #reason: unknown;
  #interrupt?: (reason: unknown) => void;

  constructor(plan: Plan, key: string, events: Events, ledger: Caller['ledger']) {
    this.plan = plan;
    this.key = key;
    this.demand = demandOf(plan, { key, credentials: undefined, ledger });
    if (!this.needsHook(0)) this.noteHeaders();
    this.patienceMs = plan.maxWaitMs;
    this.retriesLeft = plan.retries;
    this.#events = events;
  }

  /** Tells the throttle's listeners of something about this call. */
  emit(name: Exclude<keyof ThrottleEvents, 'pause' | 'resume'>, more?: object): void {
    if (!this.#events.isHeard(name)) return;
    const { id, key, plan } = this;
    this.#events.emit(name, {
      id,
      key,
      call: plan.call,
      tag: plan.tag,
      background: this.flow && true,
      ...more,
    } as never);
  }

  /** Tells of a wait, once for each attempt. */
  noteWait(info: ThrottleInfo): void {
    if (this.writes) this.writes.hasWaited = true;
    if (this.waitInfo) return;
    this.waitInfo = info;
    this.emit('wait', { info });
    if (this.plan.onWait) tell(this.plan.onWait, info);
  }

  endWait(clock: Clock): void {
    if (this.waitInfo) this.waitedMs += clock.now() - this.waitingSince;
    this.waitInfo = undefined;
  }

  /** Takes the headers of its next attempt, and with them its credentials. */
  noteHeaders(headers?: Headers): void {
    this.headers = headers;
    this.demand.caller.credentials =
      headers?.get('authorization') ?? this.plan.call?.headers.get('authorization') ?? '';
  }

  needsHook(now: number): boolean {
    const { policy, call } = this.plan;
    return !!(policy.options.beforeAttempt && call) && now >= this.preparedUntil;
  }

  abort(reason: unknown): void {
    if (this.isAborted) return;
    this.isAborted = true;
    this.#reason = reason;
    this.#interrupt?.(reason);
  }

  throwIfAborted(): void {
    if (this.isAborted) throw this.#reason;
  }

  /** Settles as `value` does, or rejects as soon as the call is aborted. */
  unlessAborted<T>(value: T | PromiseLike<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#interrupt = reject;
      Promise.resolve(value).then(resolve, reject);
      this.throwIfAborted();
    });
  }

  /** Resolves when `wake` is called, or rejects as soon as the call is aborted. */
  sleep(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#interrupt = reject;
      this.throwIfAborted();
      this.wake = resolve;
    });
  }
}
