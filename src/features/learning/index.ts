import { feature } from '../../core/feature';
import { limits } from '../../core/rules/limits';
import { type Coverage, pauseRule } from '../../core/rules/pause';
import type { Feature } from '../../core/use';
import { connections } from './connections';
import { distance } from './distance';
import { kin, refusedUntil } from './kin';
import { pace } from './pace';
import { quotas } from './quotas';
import { sureUntil } from './quotas/certainty';
import { readQuotas } from './read';
import { resend } from './resend';
import { resync } from './resync';
import { sortByQuotas } from './sorting';
import { warmUp } from './warm-up';
import { silentWindow } from './window';

/** A pause also covers the paths that are like those refused, and those that spend from the quota that it is on. */
const coverage: Coverage = (gate, now, call) =>
  Math.max(
    refusedUntil(gate, call.path, now),
    gate.quota ? Math.min(gate.pause?.askedUntil ?? gate.pause?.until ?? 0, sureUntil(gate, now, call)) : 0,
  );

/**
 * Learns the limit from the server: it reads quota headers, starts slowly, and paces calls after refusals.
 * @example createThrottle({ use: [learning()] })
 */
export const learning = (): Feature<'learning'> =>
  feature('learning', () => ({
    ...sortByQuotas(),
    read: readQuotas,
    // Its rules stand before, between and after the core's two, so it gives the whole list.
    compile(policy) {
      policy.rules = [
        distance,
        limits,
        connections,
        quotas,
        pauseRule(coverage),
        kin,
        warmUp,
        silentWindow,
        pace,
        resync,
        resend,
      ];
    },
  }));
