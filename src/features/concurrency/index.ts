import { feature, type Seams } from '../../core/feature';
import { goesBefore, type PendingCall } from '../../core/pending-call';
import { ASIDE } from '../../core/queue/lines';
import { inFlightIn, type Rule, reachOf } from '../../core/rules/rule';
import type { Feature } from '../../core/use';

/**
 * Adds the option `concurrency`.
 * @example createThrottle({ use: [concurrency()], concurrency: 4 })
 */
export const concurrency = (): Feature<'concurrency'> => feature('concurrency', start);

const serialScopeOf = ({ scopes }: PendingCall) => scopes.find((scope) => scope.concurrency === 1)?.id;

function start(): Seams {
  /** With one call at a time, a refused write keeps its turn: no later call in that scope may pass it. */
  const refusedWrites = new Set<PendingCall>();
  const keepsTurn = (write: PendingCall, call: PendingCall, scopeId: string) =>
    write.queue === call.queue &&
    (write.lineId ?? ASIDE) !== ASIDE &&
    serialScopeOf(write) === scopeId &&
    goesBefore(write, call);

  const rule: Rule = {
    judge(budget, now, call, waits) {
      for (const { id, concurrency } of call.scopes) {
        if (concurrency === Infinity) continue;
        const calls = concurrency - inFlightIn(budget, now, call, id);
        waits.allow(calls);
        if (calls < 1) waits.add({ isFact: true, by: 'concurrency', until: Infinity, ...reachOf(id) });
        else if ([...refusedWrites].some((write) => keepsTurn(write, call, id)))
          waits.add({ isFact: true, by: 'order', until: Infinity });
      }
    },
  };

  return {
    checks: {
      concurrency: [
        (value) => value === Infinity || (Number.isInteger(value) && (value as number) > 0),
        'a whole number above 0',
      ],
    },
    compile: ({ rules }) => rules.push(rule),
    onRetry: (call) => call.writes && serialScopeOf(call) !== undefined && refusedWrites.add(call),
    onLeave: (call) => refusedWrites.delete(call),
  };
}
