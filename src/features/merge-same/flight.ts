import { adopt } from '../../adapters/likeness';
import { followSignal } from '../../adapters/read-body';
import { type Attempt, createAttempt, discard, isTimeout } from '../../core/attempt';
import type { PendingCall } from '../../core/pending-call';
import { takeOff } from '../../core/send';
import { reasonOf } from '../../support/abort';
import { textOf, toHeaders } from '../../support/headers';

/** An attempt that has taken this long may never be answered, and must not take every later poll with it. */
const JOINABLE_MS = 10_000;

/** A read that asks for fresh data. */
const wantsFresh = ({ job, request }: PendingCall) =>
  /no-store|reload|no-cache/i.test(`${job.cache} ${request?.headers.get('cache-control')}`);

/** One call's attempt, sent for all that equal it. It goes on as long as any of them still waits for it. */
export class Flight {
  /** What `beforeAttempt` gave for it. */
  readonly headers: string;
  readonly #attempt: Attempt;
  /** The id of the last of its equals that was made before it was sent. */
  readonly #lastId: number;
  readonly #aboard = new Set<PendingCall>();
  readonly #controller?: AbortController;
  readonly #landed: Promise<void>;
  #joinableUntil: number;
  #isSettled = false;

  constructor(attempt: Attempt, send: () => Promise<void>, lastId: number) {
    const { call } = attempt;
    this.headers = textOf(call.headers);
    this.#attempt = attempt;
    this.#lastId = lastId;
    this.#joinableUntil = call.scheduler.store.clock.now() + JOINABLE_MS;
    if (call.job.signal) this.#controller = new AbortController();
    attempt.signal = this.#controller?.signal;
    // It may outlast its own call, so it settles itself.
    call.reserved = call.last = undefined;
    this.#landed = send().finally(() => this.#settle());
    this.#landed.catch(() => discard(attempt));
  }

  takes(call: PendingCall): boolean {
    const isFreshEnough = call.id <= this.#lastId || !wantsFresh(call);
    if (isFreshEnough && call.scheduler.store.clock.now() < this.#joinableUntil)
      for (const { finish } of this.#aboard) if (!finish) return true;
    return false;
  }

  /** Resolves once the call has its own copy of the outcome as its `last` attempt, or none if it must go by itself. */
  join(call: PendingCall): Promise<void> {
    const attempt = this.#attempt;
    const seat = createAttempt(call);
    takeOff(call, seat);
    this.#aboard.add(call);
    // These all run before any caller gets its answer, so every copy is made of an unread one.
    return this.#landed.then(async () => {
      const { fate, feedback, failure, result } = attempt;
      const isOwn = call === attempt.call;
      if (call.finish) return isOwn ? queueMicrotask(() => discard(attempt)) : undefined;
      Object.assign(seat, { fate, feedback, failure });
      if (!result) return;
      if (isOwn) followSignal(result, call.job.signal, this.#controller);
      seat.result = isOwn ? result : this.#isFor(call) && (await adopt(call, result));
      if (!seat.result) call.last = undefined;
    });
  }

  leave(call: PendingCall): void {
    if (!this.#aboard.delete(call) || call.outcome !== 'aborted') return;
    const { signal } = call.job;
    const reason = signal?.aborted ? reasonOf(signal) : undefined;
    // Its own caller may have given up because it hangs.
    if (call === this.#attempt.call && isTimeout(reason)) this.#joinableUntil = 0;
    if (this.#aboard.size || (this.#isSettled && this.#attempt.call.outcome !== 'aborted')) return;
    if (this.#attempt.fate === 'aborted' && isTimeout(reason)) this.#attempt.fate = 'timed-out';
    this.#settle();
    this.#controller?.abort(reason);
  }

  #settle(): void {
    if (this.#isSettled) return;
    const { queue } = this.#attempt.call;
    this.#isSettled = true;
    this.#joinableUntil = 0;
    queue.change(() => queue.settle(this.#attempt));
  }

  /** An answer can show that it was for one caller alone: see RFC 9111, section 4. */
  #isFor(call: PendingCall): boolean {
    const { call: leader, result, feedback } = this.#attempt;
    const headers = toHeaders(leader.job.responseOf?.(result).headers);
    const varies = headers.get('vary')?.toLowerCase().split(/ *, */) ?? [];
    if (headers.has('set-cookie') || varies.includes('*')) return false;
    if (varies.includes('cookie') && call.id > this.#lastId) return false;
    const mayRepeat =
      feedback?.refused || call.options.mergeKey || (call.isBackground && leader.isBackground);
    return !!mayRepeat || !/no-store/i.test(headers.get('cache-control') ?? '');
  }
}
