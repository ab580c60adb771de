import type { Attempt } from '../../attempt';
import {
  type Budget,
  type Gate,
  gateAt,
  hasRoomForGate,
  keep,
  MAX_STOP_MS,
  type Pause,
} from '../../budget/budget';
import { isResourceQuotaId } from '../../budget/ids';
import type { Scope } from '../../budget/scope';
import type { Feedback } from '../../reading';
import { noteStopped } from './credentials';

/** With no word on how long to wait: a shorter start would be refused again, and a longer end wastes a window. */
const FIRST_BACKOFF_MS = 150;
const MAX_BACKOFF_MS = 8000;

/** A path that has been refused for longer than a minute's window explains is locked out, and is tried this seldom. */
const LOCKED_AFTER_MS = 62_000;
const LOCKED_BACKOFF_MS = 30_000;

/** A path's refusals are in a row if none is served between them, and they are no further apart than this. */
const PATH_MEMORY_MS = 300_000;

/** What refusals suggest of the rate is given up this long after their pause, so within 30 s of the last. */
const GUESS_LIFE_MS = 21_000;

/** Jitter keeps clients that were refused together from coming back together, and costs each of them as much. */
const JITTER_SHARE = 0.1;
const MAX_JITTER_MS = 1000;

/** When the guesses that rest on a gate's refusals are given up. */
export const guessesEndAt = ({ pause }: Gate): number => (pause ? pause.until + GUESS_LIFE_MS : 0);

/** Whether a gate has refused a call of late, and let none through since. */
export const isRefusing = (gate: Gate, now: number): boolean =>
  !!gate.pause?.strikes && now < guessesEndAt(gate);

/** The scope that a refusal speaks of: the route if it has limits of its own, else the whole budget. */
export const blamedScope = (scopes: Scope[]): Scope =>
  (scopes[1]?.meters.length ? scopes[1] : scopes[0]) as Scope;

/** Pauses as little as explains a refusal: its path, and the quotas that it shows to be spent or else its scope. */
export function noteRefusal(budget: Budget, now: number, attempt: Attempt, feedback: Feedback): void {
  const { path, spent = [] } = attempt;
  const { isGlobal, isWaitOnOwnClock } = feedback;
  const retryAfterMs = Math.min(feedback.retryAfterMs ?? 0, MAX_STOP_MS);
  const chance = Math.random();

  /** With no `askedMs` it backs off. */
  function pause(gateId: string, askedMs: number): Gate {
    const gate = gateAt(budget, gateId, now);
    const pause = strike(budget, now, gate, attempt, gateId === path ? PATH_MEMORY_MS : GUESS_LIFE_MS);
    const isLocked = gateId === path && now - (pause.since ?? now) > LOCKED_AFTER_MS;
    const backOffMs = FIRST_BACKOFF_MS * 2 ** Math.max(0, pause.strikes - 1);
    const waitMs = askedMs || Math.min(backOffMs, isLocked ? LOCKED_BACKOFF_MS : MAX_BACKOFF_MS);
    const until = Math.ceil(now + waitMs + chance * Math.min(waitMs * JITTER_SHARE, MAX_JITTER_MS));
    pause.askedUntil ??= pause.until;
    if (askedMs || isLocked) {
      if (until > pause.askedUntil)
        Object.assign(pause, { askedUntil: until, isOnOwnClock: isWaitOnOwnClock });
      noteStopped(attempt, gateId, gate, now, until);
      attempt.asked = [...(attempt.asked ?? []), [gate, until]];
    }
    pause.until = pause.seenUntil = Math.max(pause.until, until);
    keep(gate, pause.until);
    return gate;
  }

  const scopeId = blamedScope(attempt.scopes).id;
  const scope = gateAt(budget, scopeId, now);
  let isAlone = false;
  // One resource's spent quota says nothing of the others on its path.
  const isAboutPath = !spent.length || (retryAfterMs && !spent.some(isResourceQuotaId));
  if (isAboutPath && (path in budget.gates || hasRoomForGate(budget, now))) {
    isAlone = !isGlobal && !spent.length && areOthersServed(budget, now, path, scope);
    const own = pause(path, retryAfterMs);
    own.isAlone = isAlone;
    // Where it is a quota that refuses, that has its own way to open again.
    if (spent.length) (own.pause as Pause).strikes = 0;
  }
  for (const id of spent) {
    const quota = budget.gates[id]?.quota;
    pause(id, retryAfterMs || (quota?.resetMs ? Math.max(0, quota.resetAt - now) : 0));
  }
  if (isAlone || (spent.length && !isGlobal)) return;

  // A pause that is known to cover every path is not narrowed by one more refusal.
  const coversAll = isGlobal || (!scope.refused && (scope.pause?.until ?? 0) > now);
  pause(scopeId, retryAfterMs);
  scope.witness = path;
  scope.servesOthers = false;
  if (coversAll) scope.witness = scope.refused = undefined;
}

/** Whether other paths have been served between this one's refusals, which then say nothing of them. */
function areOthersServed({ gates }: Budget, now: number, path: string, scope: Gate): boolean {
  const own = gates[path];
  if (own && isRefusing(own, now) && (own.isAlone || scope.streak)) return true;
  return scope.witness === path && !!scope.servesOthers;
}

/** Counts a refusal at a gate. Those of calls that were in flight together count as one. */
function strike(budget: Budget, now: number, gate: Gate, attempt: Attempt, memoryMs: number): Pause {
  gate.pause ??= { until: 0, strikes: 0, turn: 0 };
  const { pause } = gate;
  if (attempt.turn < pause.turn) return pause;
  if (!pause.strikes || now >= pause.until + memoryMs) {
    pause.strikes = 0;
    pause.since = now;
    gate.refused = [];
  }
  pause.strikes++;
  pause.turn = budget.turn;
  gate.streak = 0;
  return pause;
}
