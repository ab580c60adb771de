import { type Budget, lastPauseEnd } from '../budget/budget';
import type { Outcome } from '../budget/demand';
import type { IsOurTurn } from '../budget/store';
import { throttleInfo } from '../calls/errors';
import { tell } from '../support/tell';
import { setTimer, type Timer } from '../support/timer';
import type { Host } from './host';
import { Pass } from './pass';
import { Roster } from './roster';
import type { Waiter } from './waiter';

/** Refusals that were in flight together each lengthen a pause a little, which is no news. */
const NOTABLE_GROWTH_MS = 1000;

export type Change = (pass: Pass) => void;

/**
 * Schedules the calls of one budget. Whatever happens to them becomes a change; each pass applies the changes,
 * decides who goes, and sets the one timer.
 */
export class Lane extends Roster {
  readonly #host: Host;
  #changes: Change[] = [];
  #isBusy = false;
  #timer: Timer;
  #announcedUntil = 0;

  constructor(host: Host, key: string) {
    super(key);
    this.#host = host;
  }

  /** Whether it has calls, a pass to run or a pause to announce. */
  get isActive(): boolean {
    return this.calls.size > 0 || this.#isBusy || this.#announcedUntil > 0;
  }

  /** Asks for a ruling on a call's next attempt. */
  enter(waiter: Waiter): void {
    waiter.ruling = waiter.wake = undefined;
    this.calls.add(waiter);
    this.change((pass) => pass.arrive(waiter));
  }

  /** Ends the attempt that a call has a ticket for, if any. */
  end(waiter: Waiter, outcome: Outcome): void {
    const { ticket } = waiter;
    waiter.ticket = undefined;
    this.change(ticket && ((pass) => pass.end(waiter, ticket, outcome)));
  }

  leave(waiter: Waiter, outcome: Outcome): void {
    this.calls.delete(waiter);
    this.hooks.end(waiter);
    this.end(waiter, outcome);
  }

  /** Asks for a pass. A shared store runs it later, and that one pass takes all that has come up meanwhile. */
  change(apply?: Change): void {
    if (apply) this.#changes.push(apply);
    if (this.#isBusy) return;
    this.#isBusy = true;
    const { store, onChange } = this.#host;
    const stored = store.update(this.key, (budget, now, isOurTurn) => this.#pass(budget, now, isOurTurn));
    if (stored) stored.then(onChange);
    else onChange();
  }

  #pass(budget: Budget, now: number, isOurTurn: IsOurTurn): boolean {
    const pass = new Pass(this.#host, this, budget, now, isOurTurn);
    // Listeners may add changes at any step.
    do {
      for (const apply of this.#changes) tell(apply, pass);
      this.#changes = [];
      pass.decide();
      this.#announcePause(pass);
    } while (this.#changes.length);

    const isWaiting = this.queue.all.length > 0;
    if (this.#timer) clearTimeout(this.#timer);
    this.#timer = setTimer(() => this.change(), pass.wakeAt - now, isWaiting);
    this.#isBusy = false;
    if (!this.isActive) this.#host.onIdle(this.key);
    return isWaiting;
  }

  /** Tells listeners of a pause's start and end. Only while there are any does a pause need a timer. */
  #announcePause(pass: Pass): void {
    const { key } = this;
    const { events, isDisposed } = this.#host;
    const announcedUntil = this.#announcedUntil;
    const isHeard = !isDisposed && (events.isHeard('pause') || events.isHeard('resume'));
    const until = isHeard ? lastPauseEnd(pass.budget) : 0;
    if (until <= pass.now) {
      this.#announcedUntil = 0;
      if (announcedUntil && isHeard) events.emit('resume', { key });
      return;
    }
    pass.wakeBy(until);
    if (announcedUntil && until <= announcedUntil + NOTABLE_GROWTH_MS) return;
    this.#announcedUntil = until;
    events.emit('pause', { key, info: throttleInfo('paused', until - pass.now) });
  }
}
