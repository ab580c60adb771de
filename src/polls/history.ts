import type { Activity } from './activity';
import { type Beat, isDue, MIN_PERIOD_MS, periodOf, TIMER_DRIFT_MS } from './beat';

/** A page is idle this long after the user's last input. Handlers and debounces are over by then. */
const IDLE_MS = 1000;

/**
 * How soon after a click a call is taken to be the user's. A longer time lets more polls through by chance, which a
 * known beat prevents. On the beat itself, it takes a handler that runs at once.
 */
const STRAIGHT_AFTER_MS = { onBeat: 10, noBeat: 100, offBeat: IDLE_MS };

/** With no beat to go by, a call this soon after a click may yet be the user's, at the end of a slow chain. */
const SLOWEST_HANDLER_MS = 3000;

/** With no input to go by, rhythm is all there is. So it may be off by a tenth, up to this much. */
const MAX_DRIFT_MS = 250;

/** A poll has stopped once it has missed two beats, and the wait that its last call may have had. */
const GRACE_MS = 10_000;

const MAX_BEATS = 16;

const queryOf = (address: string) => new URL(address).searchParams;

/** The calls of one method, path and body, and whether they are a poll. */
export class History {
  #beats: Beat[] = [];
  #isPolled = false;
  #periodMs?: number;
  #askedAt = Infinity;
  /** The query parts that the poll changes by itself. */
  readonly #cursors = new Set<string>();

  /** Notes a call, and gives its beat unless the user has asked for it. */
  note(
    address: string,
    now: number,
    lagMs: number,
    activity: Activity,
  ): { isPoll: boolean; isSure?: boolean; beat?: Beat } {
    const gapMs = now - this.#askedAt;
    const hasStopped = this.#isPolled && this.#isQuiet(now);
    const isBusy = activity.isHeard && now - activity.inputAt <= IDLE_MS;
    this.#askedAt = now;
    if (hasStopped) [this.#isPolled, this.#periodMs] = [false, undefined];

    const isOnBeat = !!this.#periodMs && isDue(this.#beats, this.#periodMs, now);
    const promptMs = STRAIGHT_AFTER_MS[isOnBeat ? 'onBeat' : this.#periodMs ? 'offBeat' : 'noBeat'];
    // A list can be both polled and searched.
    if (lagMs <= promptMs || (isBusy && this.#isPolled && !this.#usesQuery(address)))
      return { isPoll: false };

    const beat = { address, madeAt: now, answeredAt: now };
    this.#noteCursors(beat, activity);
    this.#beats = [...this.#beats.slice(1 - MAX_BEATS), beat];
    const periodMs = this.#findPeriod(address, activity, isBusy ? [] : this.#beats);
    if (activity.isHeard) {
      const repeatsByItself = !isBusy && lagMs > IDLE_MS && gapMs >= MIN_PERIOD_MS && !hasStopped;
      this.#isPolled ||= repeatsByItself || !!periodMs;
    } else this.#isPolled = isOnBeat || !!periodMs;
    this.#periodMs = this.#isPolled ? (periodMs ?? this.#periodMs) : undefined;
    return { isPoll: this.#isPolled, isSure: !!this.#periodMs || lagMs > SLOWEST_HANDLER_MS, beat };
  }

  /** Typing and scrolling make even calls too, but each to another address. So `related` is empty while they go on. */
  #findPeriod(address: string, { isHeard }: Activity, related: Beat[]): number | undefined {
    const driftOf = (periodMs: number) => (isHeard ? TIMER_DRIFT_MS : Math.min(periodMs / 10, MAX_DRIFT_MS));
    const equal = this.#beats.filter((beat) => beat.address === address);
    return periodOf(equal, driftOf) ?? periodOf(related, driftOf);
  }

  #isQuiet(now: number): boolean {
    const times = this.#beats.map(({ madeAt }) => madeAt);
    const gaps = times.slice(1).map((at, index) => at - (times[index] as number));
    const lastAt = Math.max(...this.#beats.map(({ answeredAt }) => answeredAt));
    // After a single beat, nothing tells how long a gap is usual.
    return gaps.length > 0 && now - lastAt > 2 * Math.max(...gaps) + GRACE_MS;
  }

  #noteCursors({ address }: Beat, { inputAt }: Activity): void {
    const last = this.#beats.at(-1);
    if (!last || last.address === address || last.madeAt < inputAt) return;
    for (const name of changedParts(last.address, address)) {
      if (this.#cursors.size < MAX_BEATS) this.#cursors.add(name);
    }
  }

  #usesQuery(address: string): boolean {
    return this.#beats.some((beat) =>
      changedParts(beat.address, address).every((name) => this.#cursors.has(name)),
    );
  }
}

/** The names of the query parts in which two addresses differ. */
function changedParts(a: string, b: string): string[] {
  const [one, other] = [queryOf(a), queryOf(b)];
  return [...one.keys(), ...other.keys()].filter((name) => `${one.getAll(name)}` !== `${other.getAll(name)}`);
}
