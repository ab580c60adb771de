import type { Outcome } from '../../budget/demand';
import { onAbort, reasonOf } from '../../support/abort';
import { toHeaders } from '../../support/headers';
import { Attempt, isTimeout } from '../attempt';
import type { Job } from '../job';
import type { Lane } from '../lane';
import type { Equals, Waiter } from '../waiter';

/** An attempt that equal calls share. */
export interface Flight {
  /** What `beforeAttempt` gave for it. */
  headers: string;
  joinableUntil: number;
  join(job: Job<unknown>): Attempt<unknown>;
}

/** An attempt that has taken this long may never be answered, and must not take every later poll with it. */
const JOINABLE_MS = 10_000;

export const textOf = (headers: Headers | undefined) => JSON.stringify([...(headers ?? [])]);

/**
 * Lets equal GETs share an attempt. Each waits as a call of its own, with its own priority and patience, and
 * whichever is sent first takes the others along.
 */
export class SameCalls {
  readonly #calls = new Map<string, Equals>();
  readonly #flights = new Map<string, Flight>();

  add(waiter: Waiter, { call, variant, isKeepalive }: Job<unknown>): void {
    const kind = call && ['GET', 'HEAD'].includes(call.method) && !isKeepalive ? variant?.() : undefined;
    if (!call || kind === undefined) return;
    const id = JSON.stringify([
      waiter.plan.key,
      call.method,
      waiter.plan.policy.addressOf(call),
      kind,
      textOf(call.headers),
    ]);
    const equals = this.#calls.get(id) ?? { id, calls: new Set() };
    waiter.equals = equals;
    waiter.isDouble = equals.calls.size > 0;
    equals.calls.add(waiter);
    this.#calls.set(id, equals);
  }

  remove(waiter: Waiter): void {
    const { equals } = waiter;
    waiter.equals = undefined;
    if (equals?.calls.delete(waiter) && !equals.calls.size) this.#calls.delete(equals.id);
  }

  /** What is in flight may not show a write that is made or ends now, so no later call joins it. */
  noteWrite(): void {
    if (this.#flights.size) this.#flights.clear();
  }

  /** The flight that a call may join. While its hook has yet to run, it may turn out to be another user's. */
  flightFor(waiter: Waiter, now: number): Flight | undefined {
    const flight = this.#flights.get(waiter.equals?.id ?? '');
    if (!flight || now >= flight.joinableUntil) return;
    return waiter.needsHook(now) || flight.headers === textOf(waiter.headers) ? flight : undefined;
  }

  /** Sends a call's attempt for all that equal it. It goes on as long as any of them still waits for it. */
  lead<Result>(lane: Lane, leader: Waiter, leaderJob: Job<Result>): Attempt<Result> {
    const { ticket, plan, headers } = leader;
    const { id, calls } = leader.equals as Equals;
    const controller = leaderJob.signal ? new AbortController() : undefined;
    const sent = new Attempt(leaderJob).send(plan.policy.options, headers, controller?.signal);
    const seats = new Set<Attempt<Result>>();
    let hasLanded = false;
    leader.ticket = undefined;

    const land = (outcome: Outcome) => {
      if (hasLanded) return;
      hasLanded = true;
      if (this.#flights.get(id) === flight) this.#flights.delete(id);
      lane.change((pass) => pass.end(leader, outcome, ticket));
    };
    const landed = sent.ended.finally(() => land(sent.outcome as Outcome));

    function join(job: Job<Result>): Attempt<Result> {
      const seat = new Attempt(job, (reason) => {
        // Its own caller may have given up because it hangs.
        if (job === leaderJob && isTimeout(reason)) flight.joinableUntil = 0;
        if (!seats.delete(seat) || seats.size || hasLanded) return;
        land(sent.abandon(reason));
        controller?.abort(reason);
      });
      seats.add(seat);
      // These all run before any caller gets its answer, so every copy is made of an unread one.
      seat.ended = landed.then(async () => {
        if (!seats.has(seat)) return;
        const { outcome, failure, result } = sent;
        Object.assign(seat, { outcome, failure });
        seat.result = job === leaderJob ? result : result && (await job.adopt?.(result));
        if (!seats.has(seat)) seat.discard();
      });
      return seat;
    }

    const own = join(leaderJob);
    landed
      .then(
        () => seats.has(own),
        () => false,
      )
      .then((isTaken) => (isTaken ? followSignal(leaderJob, sent, controller) : sent.discard()));
    const flight: Flight = {
      headers: textOf(headers),
      joinableUntil: (ticket?.sentAt ?? 0) + JOINABLE_MS,
      join: join as Flight['join'],
    };
    this.#flights.set(id, flight);
    for (const equal of calls) if (equal !== leader) lane.reconsider(equal);
    return own;
  }
}

/**
 * A caller's signal also ends a body that is still coming, such as an event stream. JSON soon ends by itself, and
 * watching for every poll's would pile up on a signal that lives long.
 */
function followSignal<Result>(
  job: Job<Result>,
  { result }: Attempt<Result>,
  controller?: AbortController,
): void {
  const { signal } = job;
  if (!signal || !result) return;
  const type = toHeaders(job.responseOf?.(result).headers).get('content-type');
  if (type && !/[/+]json/i.test(type)) onAbort(signal, () => controller?.abort(reasonOf(signal)));
}
