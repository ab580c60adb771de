import { type Budget, type Gate, isAwaited } from '../../budget/budget';
import { gateIdsOf } from '../../budget/scope';
import type { PendingCall } from '../../pending-call';
import { type Rule, reachOf } from '../rule';
import type { Waits } from '../waits';
import { isRefusing, noteRefusal } from './refusal';
import { noteSuccess } from './success';
import { weigh } from './weigh';

/** Until when a gate's pause is known to cover a call that did not draw it. */
export type Coverage = (gate: Gate, now: number, call: PendingCall) => number;

/**
 * What holds calls after a refusal, or because the app said so. The wait that a server asks for is a fact for the
 * path that drew it. That it covers other paths is a guess, and so is a back-off.
 */
export const pauseRule = (coverage?: Coverage): Rule => ({
  judge(budget, now, call, waits) {
    for (const id of gateIdsOf(call)) judgeGate(budget, call, waits, id, coverage);
    for (const id of call.quotas) judgeGate(budget, call, waits, id, coverage);
    if (budget.pausedUntil <= now) return;
    waits.add({ isFact: true, by: 'pause', reason: 'paused', until: budget.pausedUntil, holdsAll: true });
    waits.leave(0);
  },

  onEnd(budget, now, attempt) {
    if (attempt.feedback?.refused) noteRefusal(budget, now, attempt, attempt.feedback);
    else if (attempt.fate === 'answered') noteSuccess(budget, now, attempt);
  },
});

function judgeGate(
  budget: Budget,
  call: PendingCall,
  waits: Waits,
  gateId: string,
  coverage?: Coverage,
): void {
  const { now } = waits;
  const { path } = call;
  const gate = budget.gates[gateId];
  if (!gate?.pause) return;
  const { refused, witness = path } = gate;
  const { until, askedUntil = until, isOnOwnClock } = gate.pause;

  // With no list of paths it is global, or was stored by a release that took it to be.
  const coversPath = gateId === path || (!refused && witness === path);
  const coveredUntil = Math.max(coversPath ? askedUntil : 0, coverage?.(gate, now, call) ?? 0);
  // Our clock may be far off, so a call that can't wait that long tries. One that was refused has tried already.
  const isDoubted = isOnOwnClock && !call.attempts;
  weigh(gate, call, waits, {
    by: 'pause',
    reason: 'paused',
    gateId,
    until: askedUntil,
    factUntil: isDoubted ? 0 : coveredUntil,
    patienceMs: isDoubted && coveredUntil > now ? Infinity : undefined,
  });

  // Once the pause is over, one call goes alone.
  if (!gate.quota && isRefusing(gate, now) && isAwaited(gate, now))
    waits.add({ by: 'pace', until: Infinity, ...reachOf(gateId) });
  if (until <= Math.max(now, askedUntil)) return;
  waits.add({ by: 'pause', reason: 'paused', until, ...reachOf(gateId) });
  waits.leave(0);
}
