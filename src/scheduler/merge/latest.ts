import { type Call, isWrite } from '../../calls/call';
import { abortError, onAbort, reasonOf } from '../../support/abort';
import type { Job } from '../job';
import type { Waiter } from '../waiter';
import { textOf } from './same';

/** Longer than the time between two keystrokes, and short enough that the last one's answer still feels prompt. */
const HOLD_MS = 400;

/** Typing that never stops is still sent this often. */
const LONGEST_HOLD_MS = 2000;

/** A dropped caller, who waits for the answer to the call that replaced theirs. */
interface Follower {
  job: Job<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** A call that a newer one may replace. */
interface Entry {
  id: string;
  waiter: Waiter;
  job: Job<unknown>;
  heldSince: number;
  followers: Follower[];
}

/** The reason with which a call is dropped, if its caller is to get the newer call's answer. */
export class Replacement {
  readonly answer: Promise<unknown>;

  constructor(job: Job<unknown>, followers: Follower[]) {
    const { signal } = job;
    let stopWatching: (() => void) | undefined;
    this.answer = new Promise((resolve, reject) => {
      followers.push({ job, resolve, reject });
      if (signal) stopWatching = onAbort(signal, () => reject(reasonOf(signal)));
    }).finally(() => stopWatching?.());
    // Its caller may be a tick away from awaiting it.
    this.answer.catch(() => {});
  }
}

/** Lets a newer call to a path replace one that still waits. */
export class LatestCalls {
  readonly #newest = new Map<string, Entry>();
  readonly #entries = new Map<Waiter, Entry>();
  readonly #drop: (waiter: Waiter, reason: unknown) => void;

  constructor(drop: (waiter: Waiter, reason: unknown) => void) {
    this.#drop = drop;
  }

  add(waiter: Waiter, job: Job<unknown>, now: number): void {
    if (!job.call || job.signal?.aborted) return;
    const { method, url, headers } = job.call;
    const id = JSON.stringify([
      waiter.plan.key,
      method,
      url.origin + url.pathname,
      headers.get('authorization'),
    ]);
    const entry: Entry = { id, waiter, job, heldSince: now, followers: [] };
    const older = this.#newest.get(id);
    this.#newest.set(id, entry);
    this.#entries.set(waiter, entry);
    if (older && !older.waiter.isInFlight && !older.waiter.isAborted) {
      waiter.place = older.waiter.place;
      entry.heldSince = older.heldSince;
      this.#replace(older, entry);
    }
    waiter.demand.replaceableUntil = Math.min(now + HOLD_MS, entry.heldSince + LONGEST_HOLD_MS);
  }

  /** A refused call is not worth sending again if a newer one has been made meanwhile. */
  noteRefusal(waiter: Waiter): void {
    const entry = this.#entries.get(waiter);
    const newest = entry && this.#newest.get(entry.id);
    if (entry && newest && newest !== entry) this.#replace(entry, newest);
  }

  /** Passes a call's answer on to the callers that follow it. It must run before its own caller gets that. */
  share(waiter: Waiter, result: unknown): void {
    for (const { job, resolve, reject } of this.#entries.get(waiter)?.followers.splice(0) ?? []) {
      job.adopt?.(result).then((copy) => (copy ? resolve(copy) : reject(abortError())), reject);
    }
  }

  /** Ends a call. Callers that still follow it get its error. */
  remove(waiter: Waiter, error: unknown): void {
    const entry = this.#entries.get(waiter);
    if (!entry) return;
    this.#entries.delete(waiter);
    if (this.#newest.get(entry.id) === entry) this.#newest.delete(entry.id);
    for (const { reject } of entry.followers) reject(waiter.isAborted ? abortError() : error);
  }

  #replace(older: Entry, newer: Entry): void {
    const kind = older.job.variant?.();
    const { addressOf } = newer.waiter.plan.policy;
    const [a, b] = [older.job.call, newer.job.call] as [Call, Call];
    // A read's headers may say whose data it is. A write's differ in such things as the version that it builds on.
    const isAlike = addressOf(a) === addressOf(b) && (isWrite(a) || textOf(a.headers) === textOf(b.headers));
    const follows = isAlike && kind !== undefined && kind === newer.job.variant?.();
    if (follows) newer.followers = older.followers.splice(0).concat(newer.followers);
    this.#drop(older.waiter, follows ? new Replacement(older.job, newer.followers) : abortError());
  }
}
