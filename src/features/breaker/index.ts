import { type Budget, gateAt, keep } from '../../core/budget/budget';
import { BREAKER_ID } from '../../core/budget/ids';
import type { Breaker } from '../../core/options';
import type { Rule } from '../../core/rules/rule';
import { hints } from '../../hints';
import { check, POSITIVE } from '../../support/check';

export interface BreakerOptions {
  /**
   * How many network errors, timeouts or 5xx answers in a row open the circuit.
   * @default 5
   */
  failures?: number;
  /**
   * How long it stays open before one call probes.
   * @default 30_000
   */
  cooldownMs?: number;
}

interface CircuitState {
  failures: number;
  openUntil: number;
  /** When the last probe was sent. */
  probedAt?: number;
}

const stateOf = (budget: Budget) => budget.gates[BREAKER_ID]?.state as CircuitState | undefined;

/**
 * Stops calling a backend that keeps failing, for the `breaker` option. While a budget's circuit is open, its
 * calls are short-circuited with a 503.
 * @example createThrottle({ breaker: circuitBreaker({ failures: 5, cooldownMs: 30_000 }) })
 */
export function circuitBreaker(options: BreakerOptions = {}): Breaker {
  const { failures = 5, cooldownMs = 30_000 } = options;
  hints?.checkNames(options, 'circuitBreaker', ['failures', 'cooldownMs']);
  check('failures', failures, [(value) => Number.isInteger(value) && failures > 0, 'a whole number above 0']);
  check('cooldownMs', cooldownMs, POSITIVE);

  function put(budget: Budget, now: number, state: CircuitState): void {
    const gate = gateAt(budget, BREAKER_ID, now);
    gate.state = state;
    keep(gate, now + 2 * cooldownMs);
  }

  const circuit: Breaker & Rule = {
    kind: 'circuitBreaker',
    failures,
    cooldownMs,
    judge(budget, now, _call, waits) {
      const state = stateOf(budget);
      if (!state || state.openUntil <= now) return;
      const until = state.openUntil;
      // While a probe is out, the circuit may close at any moment.
      const earliestAt = state.probedAt === undefined ? until : 0;
      waits.add({
        isFact: true,
        by: 'breaker',
        until,
        earliestAt,
        holdsAll: true,
        reason: 'circuit-open',
        isFinal: true,
      });
      waits.leave(0);
    },
    onSend(budget, now) {
      const state = stateOf(budget);
      // The circuit stays open behind its probe, but not for ever if the probe is never answered.
      if (state?.openUntil) put(budget, now, { ...state, openUntil: now + cooldownMs, probedAt: now });
    },
    onEnd(budget, now, { sentAt, fate, feedback }) {
      const state = stateOf(budget) ?? { failures: 0, openUntil: 0 };
      // Calls that were in flight when it opened tell nothing new.
      if (state.openUntil && state.probedAt !== sentAt) return;

      if (fate === 'aborted' || fate === 'unsent') {
        if (state.openUntil) state.openUntil = now;
      } else if (fate === 'answered' && (!feedback || feedback.status < 500 || feedback.refused)) {
        delete budget.gates[BREAKER_ID];
      } else {
        const count = state.failures + 1;
        put(budget, now, { failures: count, openUntil: count >= failures ? now + cooldownMs : 0 });
      }
    },
  };
  return circuit;
}
