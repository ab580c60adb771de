import type { Outcome } from '../../rig/busy/page';
import type { Scenario } from '../../rig/busy/scenarios';
import type { Action } from '../../rig/busy/user';
import { percentile } from '../statistics';

/** What 95% of the actions take at most. */
export const slowMs = (actions: Action[]) =>
  percentile(
    actions.map(({ tookMs }) => tookMs),
    0.95,
  );

/** The names of the targets that a scenario's runs missed. */
export function missedTargets({ stale, bulkCalls = 0, mayFail }: Scenario, outcomes: Outcome[]): string[] {
  const actions = outcomes.flatMap((outcome) => outcome.actions);
  const failedShare = actions.filter(({ isOk }) => !isOk).length / actions.length;
  const isMet = mayFail
    ? { actions: failedShare <= mayFail, speed: slowMs(actions) < 1000 }
    : {
        actions: failedShare === 0,
        speed: outcomes.every((outcome) => slowMs(outcome.actions) < 1000),
        text: outcomes.every(({ isSaved }) => isSaved),
        '429s': outcomes.every(({ refusals }) => refusals <= 1),
        freshness: outcomes.every(({ staleMs }) => staleMs <= (stale.targetMs ?? Infinity)),
        POSTs: outcomes.every(({ bulkServed }) => bulkServed === bulkCalls),
      };
  return Object.entries(isMet).flatMap(([name, met]) => (met ? [] : [name]));
}
