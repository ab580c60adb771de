import { cycleMs } from '../../limits/limit';
import type { Sample } from './endpoints';
import { peakOf } from './instants';
import { bucketOf, type LimitDraft, limitFrom, longestWaitMs } from './limits';
import type { Pool } from './pools';
import { type Role, type Spender, withoutDoubles } from './roles';
import { NOTICED_MS } from './session';

/** What a pool's calls want of its limit, and who should get how much. Counts are of calls in `periodMs`. */
export interface Shares {
  pool: Pool;
  periodMs: number;
  allowed: number;
  /** At the busiest: by all calls, and by those that the user waits for and that can't be dropped. */
  wanted: number;
  own: number;
  /** Whether the session was shorter than the period, so that its polls are taken to go on. */
  isForecast: boolean;
  isOver: boolean;
  /** The longest that one of the user's own calls would wait, even with no others. */
  ownWaitMs: number;
  /** Whether the user's own calls come near the limit. */
  isTight: boolean;
  caps: Partial<Record<Role, LimitDraft>>;
  headroom?: number;
}

/** A shorter limit is shared out by the minute, as a burst that is over it only waits a moment. */
const LEAST_PERIOD_MS = 60_000;

/** The next user may be busier than this one, whose failed actions also made fewer calls than they would have. */
const MARGIN = 1.2;

/** The user's calls are near the limit from this share of it. With more, many failed actions would hide that. */
const TIGHT_SHARE = 0.7;

/** A session that is shorter than the period has not shown what a user needs, who then gets this share. */
const UNSEEN_SHARE = 0.5;

/** However little is spare, these go on at this share of the limit: 2, 4 and 6 of 60. */
const LEAST_SHARES = { 'self-save': 1 / 30, poll: 1 / 15, autosave: 1 / 10 };

/** The most that saves get of what is spare. Polls get the rest. */
const MOST_SHARES = { 'self-save': 0.2, autosave: 0.5 };

/** A cap lets this share of its calls go at once. With more, the worst period is further above the cap. */
const BURST_SHARE = 0.15;

/** Background calls leave a quarter of a cap unspent, so it must hold this much more than a page's load needs. */
const CAP_ROOM = 4 / 3;

/** A page loads within this time. */
const LOAD_MS = 3000;

/** Of keystrokes closer than this, `'latest'` sends only the last when the budget is tight. */
const KEYSTROKE_MS = 400;

const instantsOf = (samples: Sample[]): number[] => samples.map(({ at }) => at).sort((a, b) => a - b);

const isCappedSave = ({ role, mayReplace }: Spender): boolean =>
  mayReplace && (role === 'autosave' || role === 'self-save');

/** The calls that are sent whatever the options. */
function ownOf(spender: Spender): Sample[] {
  const { role, samples, asked, mayReplace } = spender;
  if (isCappedSave(spender)) return [];
  if (role === 'self-save') return samples;
  if (role !== 'keystrokes' || !mayReplace) return withoutDoubles(spender, asked);
  return asked.filter(({ at }, index) => (asked[index + 1]?.at ?? Infinity) - at > KEYSTROKE_MS);
}

function wantedBy(spenders: Spender[], periodMs: number, sessionMs: number): number {
  const peak = peakOf(instantsOf(spenders.flatMap(({ samples }) => samples)), periodMs);
  const sum = (countOf: (spender: Spender) => number) =>
    spenders.reduce((all, each) => all + countOf(each), 0);
  // The samples of a long session may be too few to show a period.
  if (sessionMs >= periodMs)
    return Math.max(peak, Math.round((sum(({ calls }) => calls) * periodMs) / sessionMs));
  const polls = sum(({ role, calls, asked }) => (role.endsWith('poll') ? calls - asked.length : 0));
  return sum(({ calls }) => calls) + Math.round(polls * (periodMs / Math.max(1, sessionMs) - 1));
}

/** A bucket that lets about `calls` through in a period, its burst allowed for, and at least `least` even so. */
function capOf(calls: number, least: number, burst: number, periodMs: number): LimitDraft {
  const capacity = Math.max(burst, Math.round(BURST_SHARE * calls));
  return bucketOf(capacity, Math.max(1, Math.round(least), Math.floor(calls - capacity / 2)), periodMs);
}

/** Gives the user's own calls all that they need, then saves a part of the rest, and polls what is left. */
function capsOf(spenders: Spender[], allowed: number, leastKept: number, periodMs: number): Shares['caps'] {
  const caps: Shares['caps'] = {};
  const needOf = (samples: Sample[]) => Math.max(leastKept, MARGIN * peakOf(instantsOf(samples), periodMs));
  let uncapped = spenders.flatMap(ownOf);
  let capped = 0;
  const spareBeside = (samples: Sample[]) => Math.max(0, allowed - capped - needOf(samples));
  for (const role of ['autosave', 'self-save'] as const) {
    const saves = spenders.flatMap((each) => (each.role === role && isCappedSave(each) ? each.samples : []));
    const spare = spareBeside(uncapped);
    const least = LEAST_SHARES[role] * allowed;
    const share = Math.max(least, MOST_SHARES[role] * spare);
    const added = needOf([...uncapped, ...saves]) - needOf(uncapped);
    if (added <= share) uncapped = [...uncapped, ...saves];
    else {
      caps[role] = capOf(share, least, role === 'autosave' ? 2 : 1, periodMs);
      capped += share;
    }
  }

  const spare = spareBeside(uncapped);
  const polls = instantsOf(spenders.flatMap(({ role, samples }) => (role === 'poll' ? samples : [])));
  const paths = spenders.flatMap(({ role, samples }) =>
    role === 'poll' ? samples.map(({ path }) => path) : [],
  );
  const atLoad = polls.filter((at) => at < (polls[0] ?? 0) + LOAD_MS).length;
  const burst = Math.ceil(CAP_ROOM * Math.min(atLoad, 1.5 * new Set(paths).size, allowed / 4));
  if (polls.length) caps.poll = capOf(spare, LEAST_SHARES.poll * allowed, burst, periodMs);
  return caps;
}

export function sharesOf(pool: Pool, sessionMs: number): Shares {
  const { spenders, limit } = pool;
  const algorithm = limitFrom(limit);
  const periodMs = Math.max(LEAST_PERIOD_MS, algorithm.drips ? 0 : algorithm.periodMs);
  const allowed = (algorithm.capacity * periodMs) / cycleMs(algorithm);
  const ownAt = instantsOf(spenders.flatMap(ownOf));
  const own = peakOf(ownAt, periodMs);
  const wanted = wantedBy(spenders, periodMs, sessionMs);
  const isForecast = sessionMs < periodMs;
  const waitMs = longestWaitMs(instantsOf(spenders.flatMap(({ samples }) => samples)), limit);
  const ownWaitMs = longestWaitMs(ownAt, limit);
  const isTight = MARGIN * own >= TIGHT_SHARE * allowed || ownWaitMs > NOTICED_MS;

  // A cap would hold the user's calls to a shared poll too, and slow a job for longer than it must.
  const hasUncapped = spenders.some(({ role }) => role === 'shared poll' || role === 'bulk');
  const mostHeadroom = Math.floor(algorithm.capacity * (1 - 2 * LEAST_SHARES.poll));
  const headroom = Math.min(Math.ceil(MARGIN * peakOf(ownAt, cycleMs(algorithm))), mostHeadroom);
  return {
    pool,
    periodMs,
    allowed,
    wanted,
    own,
    isForecast,
    isOver: waitMs > NOTICED_MS || wanted > allowed + (algorithm.drips ? algorithm.capacity : 0),
    ownWaitMs,
    isTight,
    caps: capsOf(spenders, allowed, isForecast ? UNSEEN_SHARE * allowed : 0, periodMs),
    headroom: isTight && hasUncapped && headroom > 0 ? headroom : undefined,
  };
}
