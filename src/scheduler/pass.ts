import type { Budget } from '../budget/budget';
import type { Outcome } from '../budget/demand';
import {
  causeOf,
  judge,
  lineOf,
  nextLapse,
  reasonGiven,
  reserve,
  settle,
  type Verdict,
} from '../budget/loop';
import { quotasOf } from '../budget/paths';
import { type Hold, PATIENCE_MS, type Scene } from '../budget/rule';
import type { Transition } from '../budget/store';
import { type ThrottleInfo, throttleInfo } from '../calls/errors';
import { waitAskedBy } from '../feedback/reading';
import { isBehindEdit, rivalsOf, scopeClosedBy } from './order';
import { ASIDE, type Queue } from './queue';
import type { Waiter } from './waiter';

/** How soon a call that is kept past its deadline is looked at again. */
const REPRIEVE_MS = 1000;

const DEFAULT_MAX_QUEUE = 1000;

/** Why the calls that were left waiting did not go. */
interface Standstill {
  /** The lines in which a fact holds a call back, or `'all'` among them. */
  barred: Set<string | undefined>;
  /** Whether the next call could go, but for the hooks of others. */
  isBehindHooks: boolean;
}

/** The decisions about one budget's calls at one instant, inside one update of the store. */
export class Pass {
  readonly budget: Budget;
  readonly now: number;
  /** When time alone calls for another pass. */
  wakeAt = Infinity;
  readonly #queue: Queue;
  readonly #inFlight: Scene['inFlight'];
  readonly #isOurTurn: Parameters<Transition>[2];

  constructor(
    queue: Queue,
    inFlight: Scene['inFlight'],
    ...[budget, now, isOurTurn]: Parameters<Transition>
  ) {
    this.budget = budget;
    this.now = now;
    this.#queue = queue;
    this.#inFlight = inFlight;
    this.#isOurTurn = isOurTurn;
  }

  /** Lets a call go, turns it away, or leaves it waiting. */
  arrive(waiter: Waiter): void {
    const queue = this.#queue;
    const { demand } = waiter;
    queue.hooks.end(waiter);
    // A shared store runs this later, by when the call may have been dealt with.
    if (waiter.isAborted || waiter.ruling || waiter.lineId) return;
    demand.deadline = this.now + waiter.patienceMs;
    this.#lookUpQuotas(waiter);
    // Most calls find nobody waiting and never join a line.
    if (!queue.all.length && !isBehindEdit(waiter) && this.#tryToSend(waiter, this.#judge(waiter))) return;

    queue.add(waiter, lineOf(demand));
    const { isBehindHooks } = this.#admit();
    if (waiter.lineId === undefined) return;

    const isNew = !waiter.hasPlace;
    const verdict = this.#judge(waiter, isNew ? queue.aheadOf(waiter) : undefined);
    if (this.#askForCredentials(waiter, verdict)) return;
    const info = this.#infoFor(verdict);
    const { maxQueue = DEFAULT_MAX_QUEUE } = waiter.plan.policy.options;
    // A call that is only behind the hooks of others is about to go.
    const mustWait = !isBehindHooks || queue.all.length + queue.hooks.awaited.size > verdict.room;
    waiter.hasPlace = true;
    if (this.#isHopeless(waiter, verdict)) queue.release(waiter, info);
    else if (isNew && mustWait && queue.all.length > maxQueue) {
      queue.release(queue.last(), { ...info, reason: 'queue-full' });
    }
    if (!waiter.ruling && waiter.patienceMs && mustWait) waiter.noteWait(info);
  }

  /** Counts an attempt that is sent without a ruling. */
  count(waiter: Waiter): void {
    this.#lookUpQuotas(waiter);
    if (!waiter.ticket) this.#reserve(waiter);
  }

  #reserve(waiter: Waiter): void {
    const { demand, plan } = waiter;
    waiter.ticket = reserve(plan.policy.rules, this.#sceneFor(waiter), plan.policy.options.maxHoldMs);
    waiter.hasPlace = true;
    this.#queue.turns.noteSend(waiter);
    for (const { id } of demand.scopes) this.#inFlight[id] = (this.#inFlight[id] ?? 0) + 1;
  }

  /** Gives an edit its turn, now that the one before it is answered. */
  recall(waiter: Waiter): void {
    if (waiter.lineId === ASIDE) this.#queue.move(waiter, lineOf(waiter.demand));
  }

  /** Settles the attempt that a call has a ticket for, if any. */
  end(waiter: Waiter, outcome: Outcome, ticket = waiter.ticket): void {
    if (!ticket) return;
    if (ticket === waiter.ticket) waiter.ticket = undefined;
    for (const { id } of ticket.scopes) this.#inFlight[id] = (this.#inFlight[id] ?? 1) - 1;
    const { budget } = this;
    const queue = this.#queue;
    const wasSorted = queue.layout === budget.layout;
    settle(waiter.plan.policy.rules, budget, this.now, ticket, outcome);
    const { path, quotas } = ticket;
    if (queue.all.length) queue.unpark([path, ...quotas, ...(budget.paths[path] ?? [])]);
    if (wasSorted && queue.layout !== budget.layout) {
      // It is this path that has shown something new. Calls to others are sorted anew when their turn comes.
      queue.layout = budget.layout;
      for (const other of queue.byPath.get(path)) this.#sort(other);
    }
    if (outcome.feedback?.refused) {
      waiter.emit('refusal', { info: throttleInfo('refused', waitAskedBy(outcome.feedback)) });
    }
  }

  /** Lets waiting calls go, and gives up on those that can't wait any longer. */
  decide(): void {
    const queue = this.#queue;
    this.wakeAt = Infinity;
    while (queue.all.length) {
      const { barred } = this.#admit();
      const waiter = queue.all[0];
      if (!waiter) return;
      this.wakeBy(queue.unparksAt);

      const { demand, lineId } = waiter;
      const verdict = this.#judge(waiter);
      if (demand.deadline > this.now && !this.#isHopeless(waiter, verdict)) {
        this.wakeBy(demand.deadline);
        return;
      }
      const isBarred = verdict.factAt > this.now || barred.has('all') || barred.has(lineId);
      if (isBarred || (waiter.attempts && verdict.at > this.now)) this.#turnAway(waiter, verdict);
      else if (!this.#isFree(waiter, verdict)) {
        demand.deadline = this.now + REPRIEVE_MS;
        demand.isOverdue = true;
        queue.move(waiter, lineOf(demand));
      } else if (!this.#tryToSend(waiter, verdict)) {
        // Another call's hook is no reason to turn it away.
        this.wakeBy(queue.hooks.holdUntil(waiter, this.now, verdict.room));
        return;
      }
    }
  }

  wakeBy(at: number): void {
    this.wakeAt = Math.min(this.wakeAt, at);
  }

  /** A fact that is only known of other credentials must first hear the call's own from `beforeAttempt`. */
  #turnAway(waiter: Waiter, verdict: Verdict): void {
    if (!this.#askForCredentials(waiter, verdict)) this.#queue.release(waiter, this.#infoFor(verdict));
  }

  #askForCredentials(waiter: Waiter, { holds }: Verdict): boolean {
    const { demand } = waiter;
    const soonAt = Math.min(demand.deadline, this.now + PATIENCE_MS);
    const isWorthAsking = ({ isPersonal, until }: Hold) => isPersonal && until > soonAt && until < Infinity;
    if (demand.caller.credentials !== undefined || !holds.some(isWorthAsking)) return false;
    if (!waiter.needsHook(this.now)) return false;
    waiter.patienceMs = Math.max(0, demand.deadline - this.now);
    this.#queue.release(waiter, 'prepare');
    return true;
  }

  /** Lets calls go in order. */
  #admit(): Standstill {
    const { now } = this;
    const queue = this.#queue;
    const passed = new Set<string | undefined>([ASIDE]);
    const closedScopes = new Set<string | undefined>();
    const barred: Standstill['barred'] = new Set();
    if (queue.layout !== this.budget.layout) for (const waiter of [...queue.all]) this.#sort(waiter);
    queue.layout = this.budget.layout;
    queue.isBlocked = false;
    this.wakeAt = Infinity;
    for (let waiter = queue.next(passed, now); waiter; waiter = queue.next(passed, now)) {
      if (waiter.layout !== this.budget.layout) this.#sort(waiter);
      const verdict = this.#judge(waiter);
      const isShutOut = waiter.demand.scopes.some(({ id }) => closedScopes.has(id));
      if (this.#isFree(waiter, verdict) && waiter.demand.deadline > now && isBehindEdit(waiter)) {
        this.#setAside(waiter);
        continue;
      }
      if (!isShutOut && this.#tryToSend(waiter, verdict)) continue;
      if (this.#askForCredentials(waiter, verdict)) continue;
      if (this.#isHopeless(waiter, verdict)) {
        this.#turnAway(waiter, verdict);
        continue;
      }
      const hooksUntil = this.#isFree(waiter, verdict) && queue.hooks.holdUntil(waiter, now, verdict.room);
      if (hooksUntil) {
        this.wakeBy(hooksUntil);
        return { barred, isBehindHooks: true };
      }
      // If it is only another tab's turn, the store says when that is over.
      if (verdict.at > now) this.wakeBy(Math.min(verdict.at, nextLapse(this.#sceneFor(waiter))));
      // What holds only some of a line takes them out of it.
      if (verdict.holds.some(({ group }) => group)) queue.move(waiter, lineOf(waiter.demand, verdict.holds));
      closedScopes.add(scopeClosedBy(waiter));
      const isNarrow = isShutOut || verdict.holds.some(({ reach }) => reach === 'alike');
      if (isShutOut || verdict.factAt > now) barred.add(isNarrow ? waiter.lineId : 'all');
      // What the whole budget waits for is kept for this call, or cheap ones would starve it.
      queue.isBlocked = !isNarrow && !waiter.flow;
      if (!isNarrow) break;
      passed.add(waiter.lineId);
      const fact = verdict.holds.find(({ kind, group }) => kind === 'fact' && group);
      if (fact && scopeClosedBy(waiter) === undefined) queue.park(waiter, fact.until);
    }
    return { barred, isBehindHooks: false };
  }

  /** An edit waits for the older ones to its URL. If someone is watching for it, they are watching for those too. */
  #setAside(waiter: Waiter): void {
    const queue = this.#queue;
    queue.move(waiter, ASIDE);
    if (waiter.flow) return;
    for (const older of rivalsOf(waiter)) {
      if (older.id >= waiter.id) return;
      if (!older.flow || older.key !== waiter.key || !older.lineId) continue;
      queue.remove(older);
      older.flow = undefined;
      older.demand.isBackground = false;
      queue.add(older, lineOf(older.demand));
    }
  }

  #lookUpQuotas(waiter: Waiter): void {
    waiter.demand.quotas = quotasOf(this.budget, waiter.demand.path);
    waiter.layout = this.budget.layout;
  }

  #sort(waiter: Waiter): void {
    this.#lookUpQuotas(waiter);
    this.#queue.move(waiter, lineOf(waiter.demand));
  }

  /** A guess holds a first attempt only until its deadline. A refused call then has the server's own answer to give. */
  #isFree({ demand, patienceMs, attempts }: Waiter, { at, factAt, holds }: Verdict): boolean {
    if (at <= this.now) return true;
    if (attempts || demand.deadline > this.now || factAt > this.now) return false;
    return !patienceMs || !holds.some((hold) => hold.outlastsDeadline);
  }

  #tryToSend(waiter: Waiter, verdict: Verdict): boolean {
    const { now } = this;
    const queue = this.#queue;
    const { demand, equals } = waiter;
    if (!this.#isFree(waiter, verdict) || queue.hooks.holdUntil(waiter, now, verdict.room)) return false;
    // Another tab's turn is no reason to turn a call away.
    if (demand.deadline > now && !this.#isOurTurn(!waiter.hasPlace)) return false;

    waiter.patienceMs = Math.max(0, demand.deadline - now);
    if (waiter.needsHook(now)) {
      queue.hooks.start(waiter, now);
      queue.release(waiter, 'prepare');
      return true;
    }
    if (equals?.leader?.ticket && equals.leader !== waiter) {
      // An equal call is about to be sent, and will take this one along.
      queue.release(waiter, 'reconsider');
      return true;
    }
    if (equals) equals.leader = waiter;
    this.#reserve(waiter);
    queue.release(waiter, 'send');
    return true;
  }

  #sceneFor({ demand }: Waiter, ahead?: Scene['ahead']): Scene {
    return { budget: this.budget, now: this.now, demand, inFlight: this.#inFlight, ahead };
  }

  #judge(waiter: Waiter, ahead?: Scene['ahead']): Verdict {
    return judge(waiter.plan.policy.rules, this.#sceneFor(waiter, ahead));
  }

  #isHopeless({ demand }: Waiter, { earliestAt, holds }: Verdict): boolean {
    return earliestAt > Math.max(this.now, demand.deadline) || holds.some((hold) => hold.isFinal);
  }

  #infoFor(verdict: Verdict): ThrottleInfo {
    const guessEnds = verdict.holds.map(({ kind, until }) =>
      kind === 'guess' && until < Infinity ? until : 0,
    );
    const waitMs = Math.max(verdict.earliestAt, ...guessEnds) - this.now;
    return throttleInfo(reasonGiven(verdict), waitMs > 0 ? Math.ceil(waitMs) : undefined, causeOf(verdict));
  }
}
