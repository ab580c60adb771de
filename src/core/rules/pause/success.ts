import type { Attempt } from '../../attempt';
import type { Budget } from '../../budget/budget';
import { noteServed } from './credentials';

/** Notes at each of its gates that a call got through. */
export function noteSuccess({ gates }: Budget, now: number, attempt: Attempt): void {
  const { path, gateIds, reported, sentAt } = attempt;
  for (const gateId of reported ? gateIds.concat(reported) : gateIds) {
    const gate = gates[gateId];
    // A call that was sent before the last refusal shows nothing.
    if (!gate || attempt.turn < (gate.pause?.turn ?? 0)) continue;
    gate.streak++;
    const { pause } = gate;
    if (!pause) continue;
    pause.strikes = 0;
    gate.servesOthers ||= !!path && gate.witness !== path;

    const wasProbe = (pause.askedUntil ?? pause.until) > sentAt;
    if (wasProbe) noteServed(attempt, gateId, now);
    if (gateId !== path || pause.isOnOwnClock) {
      // The gate is not shut for all, so its pause ends. What the refused paths were told still stands.
      pause.until = pause.askedUntil = pause.seenUntil = Math.min(pause.until, now);
      if (wasProbe) attempt.disproved = [...(attempt.disproved ?? []), gateId];
    } else if (!wasProbe && !gate.isAlone) delete gates[gateId];
  }
}
