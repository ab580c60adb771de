import { type Budget, gateAt, MAX_STOP_MS } from '../core/budget/budget';

/** A pause's jitter is never longer. */
const JITTER_MS = 1000;

/** Brings a budget that the first release may have written last into today's terms. The format is the same. */
export function migrate(budget: Budget, now: number): void {
  // It stored a wait of any length.
  const latestAt = now + MAX_STOP_MS + JITTER_MS;
  for (const gate of Object.values(budget.gates)) {
    const { pause, quota, witness } = gate;
    if (quota) {
      budget.hasQuotas = true;
      quota.resetAt = Math.min(quota.resetAt, latestAt);
    }
    if (!pause || pause.until === pause.seenUntil) continue;
    // It did not note which paths were refused, or whether the server had asked, so its pause stands whole.
    pause.until = pause.askedUntil = pause.seenUntil = Math.min(pause.until, latestAt);
    gate.refused = gate.isGuest = undefined;
    if (!witness || quota || pause.until <= now) continue;
    // It rested on one path's word, which today has a pause of its own.
    gate.refused = [[witness, pause.until]];
    Object.assign(gateAt(budget, witness, now), { pause: { ...pause }, keepUntil: pause.until });
  }
}
