import type { Gate } from '../../core/budget/budget';
import { isLike } from '../../core/budget/ids';
import type { Rule } from '../../core/rules/rule';
import { doubtAt } from './quotas/certainty';

/** What holds for this many paths is taken to hold for those like them. Two may well be a coincidence. */
export const FEW_PATHS = 3;

const MAX_REFUSED_PATHS = 16;

/** Until when a gate's refusals are a fact for a path that is like those refused. */
export function refusedUntil({ refused = [] }: Gate, path: string, now: number): number {
  const live = refused.filter(([, until]) => until > now);
  const paths = live.map(([other]) => other);
  return live.length >= FEW_PATHS && isLike(path, paths) ? Math.min(...live.map(([, until]) => until)) : 0;
}

/** Notes which paths have been asked to wait at each gate, so that a pause can become a fact for their kin. */
export const kin: Rule = {
  onEnd({ gates, refusedAt }, now, { path, fate, feedback, gateIds, reported = [], asked = [], turn }) {
    if (!refusedAt) return;
    // That a path is refused once more says nothing new of the rest.
    const isRepeat = (gates[path]?.pause?.strikes ?? 0) > 1;
    for (const [gate, until] of asked) {
      const others = gate.refused?.filter(([other]) => other !== path).slice(1 - MAX_REFUSED_PATHS);
      gate.refused = others && (isRepeat ? others : [...others, [path, Math.min(until, doubtAt(gate))]]);
    }
    if (fate !== 'answered' || feedback?.refused) return;
    for (const id of [...gateIds, ...reported]) {
      const gate = gates[id];
      if (gate?.pause && turn >= gate.pause.turn && refusedUntil(gate, path, now)) gate.refused = [];
    }
  },
};
