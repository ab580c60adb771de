import { type Budget, reset } from '../budget/budget';
import { carryOver, renewLimits } from '../budget/carry-over';
import { EVERY_KEY } from '../budget/store';
import { checkOptions } from '../calls/check-options';
import { ThrottledError } from '../calls/errors';
import type { ThrottleOptions } from '../calls/options';
import { checkFits, compilePolicy, demandOf } from '../calls/policy';
import { abortError } from '../support/abort';
import { AMOUNT, check, FUNCTION, invalid, type Rule } from '../support/check';
import { dispatch } from './dispatch';
import { DISPOSED } from './errand';
import { createEvents } from './events';
import { DISPATCH, type Dispatch } from './job';
import { RESTART, SCHEDULER, Scheduler } from './scheduler';
import type { Throttle } from './throttle';
import { createWatch } from './watch';

const KEY: Rule = [(key = '') => typeof key === 'string', 'a string'];

/**
 * Makes a throttle, to hand to `throttleFetch` or `throttleAxios`. With no limits, it learns them from the server.
 * @example createThrottle({ limits: [tokenBucket({ capacity: 10, refill: 5, intervalMs: 1000 })] })
 */
export function createThrottle(options: ThrottleOptions = {}): Throttle {
  const events = createEvents();
  const watch = createWatch(() => scheduler);
  const start = () => new Scheduler(compilePolicy(options), events, watch.refresh);
  let scheduler: Scheduler = start();

  const throttle: Throttle = {
    async run(task, own = {}) {
      check('task', task, FUNCTION);
      return dispatch(scheduler, {
        options: own,
        signal: own.signal,
        send: () => task(),
        shortCircuit(info) {
          throw new ThrottledError(info);
        },
      });
    },

    getState: watch.getState,
    subscribe: watch.subscribe,

    on(name, listener) {
      const off = events.on(name, listener);
      if (name !== 'pause' && name !== 'resume') return off;
      // A pause has a timer only while someone listens for it.
      scheduler.change(scheduler.knownKeys());
      return () => {
        off();
        scheduler.change(scheduler.knownKeys());
      };
    },

    pause(ms, key) {
      check('ms', ms, AMOUNT);
      check('key', key, KEY);
      const keys = key === undefined ? scheduler.knownKeys().add(EVERY_KEY) : [scheduler.keyFor(key)];
      const pause = (budget: Budget, now: number) => {
        budget.pausedUntil = Math.max(budget.pausedUntil, now + ms);
      };
      if (key === undefined) scheduler.store.updateUnread?.(pause);
      scheduler.change(keys, ({ budget, now }) => pause(budget, now));
    },

    reset(key) {
      check('key', key, KEY);
      if (key === undefined) scheduler.store.updateUnread?.(reset);
      scheduler.change(key === undefined ? scheduler.knownKeys() : [key], ({ budget }) => reset(budget));
    },

    cancel(key) {
      check('key', key, KEY);
      const reason = abortError();
      scheduler.withdraw(({ plan }) => (key === undefined || key === plan.key) && reason);
    },

    configure(changed) {
      checkOptions(changed, 'throttle');
      const before = scheduler.policy;
      const merged = { ...before.options, ...changed };
      if (merged.share?.name !== options.share?.name)
        invalid('share', merged.share, 'given to createThrottle');
      const after = compilePolicy(merged);
      scheduler.policy = after;
      scheduler.withdraw((waiter) => {
        const { plan, demand, ticket } = waiter;
        if (ticket) renewLimits(ticket, after.scopes);
        try {
          waiter.plan = { ...plan, policy: after, scopes: after.scopesFor(plan.call) };
          const { scopes, gateIds } = demandOf(waiter.plan, demand.caller);
          Object.assign(demand, { scopes, gateIds });
          return checkFits(waiter.plan);
        } catch (error) {
          return error;
        }
      });
      scheduler.change(scheduler.knownKeys(), ({ budget, now }) =>
        carryOver(budget, now, before.scopes, after.scopes),
      );
      watch.refresh();
    },

    dispose() {
      scheduler.isDisposed = events.isClosed = true;
      scheduler.withdraw(() => DISPOSED);
      scheduler.change(scheduler.activeKeys());
      watch.refresh();
      scheduler.store.close?.();
      scheduler.polls.stop();
    },
  };
  const wayIn: Dispatch = (job) => dispatch(scheduler, job);
  function restart(): void {
    scheduler = start();
    Object.assign(throttle, { [SCHEDULER]: scheduler });
    watch.refresh();
  }
  return Object.assign(throttle, { [DISPATCH]: wayIn, [SCHEDULER]: scheduler, [RESTART]: restart });
}
