import { EVERY_KEY } from '../../core/budget/store';
import { changeBudgets, forget, keysOf } from '../../core/budgets';
import { fail, shortCircuit } from '../../core/ending';
import { ThrottledError, throttleInfo } from '../../core/errors';
import { feature, type Seams } from '../../core/feature';
import type { ThrottleOptions } from '../../core/options';
import { checkFits, type PendingCall } from '../../core/pending-call';
import { compilePolicy } from '../../core/policy';
import type { Change } from '../../core/queue/queue';
import type { Scheduler } from '../../core/scheduler';
import type { Feature } from '../../core/use';
import { abortError } from '../../support/abort';
import { AMOUNT, type Check, check, FUNCTION, invalid } from '../../support/check';
import { carryOver, renewLimits } from './carry-over';

const KEY: Check = [(key = '') => typeof key === 'string', 'a string'];

/**
 * Adds `run`, `pause`, `reset`, `cancel`, `configure` and `dispose`.
 * @example createThrottle({ use: [controls()] }).pause(5000)
 */
export const controls = (): Feature<'controls'> => feature('controls', start);

const callsOf = ({ queues }: Scheduler) => [...queues.values()].flatMap(({ calls }) => [...calls]);

/** A call in flight finishes, but is not sent again. */
function stop(call: PendingCall, end: () => void): void {
  if (call.isInFlight) call.retriesLeft = 0;
  else end();
}

const turnAwayForGood = (call: PendingCall) => stop(call, () => shortCircuit(call, throttleInfo('disposed')));

function configure(scheduler: Scheduler, changed: ThrottleOptions): void {
  scheduler.checkOptions(changed);
  const before = scheduler.policy;
  const options: ThrottleOptions & { use?: unknown } = { ...before.options, ...changed };
  if (options.share?.name !== before.options.share?.name)
    invalid('share', options.share, 'given to createThrottle');
  if (options.use !== Object(before.options).use) invalid('use', options.use, 'given to createThrottle');
  const after = compilePolicy(scheduler, options);
  scheduler.policy = after;

  for (const call of callsOf(scheduler)) {
    if (call.reserved) renewLimits(call.reserved, after.scopes);
    try {
      call.scopes = ((call.request && after.sectionFor(call.request)) || after.whole).scopes;
      checkFits(call);
    } catch (error) {
      stop(call, () => fail(call, 'aborted', error));
    }
    if (call.lineId) call.queue.lines.put(call);
  }
  for (const key of keysOf(scheduler))
    scheduler.change(key, (budget, now) => carryOver(budget, now, before.scopes, after.scopes));
  scheduler.tell('onChange');
}

function start(current: () => Scheduler): Seams {
  return {
    onMade: (call) => call.scheduler.isDisposed && turnAwayForGood(call),
    methods: {
      async run(task, options = {}) {
        check('task', task, FUNCTION);
        return current().dispatch({
          options,
          signal: options.signal,
          send: () => task(),
          shortCircuit(info) {
            throw new ThrottledError(info);
          },
        });
      },

      pause(ms, key) {
        check('ms', ms, AMOUNT);
        check('key', key, KEY);
        const scheduler = current();
        const pause: Change = (budget, now) => {
          budget.pausedUntil = Math.max(budget.pausedUntil, now + ms);
        };
        changeBudgets(scheduler, key && scheduler.keyFor(key), pause);
        if (key === undefined) scheduler.change(EVERY_KEY, pause);
      },

      reset(key) {
        check('key', key, KEY);
        changeBudgets(current(), key, forget);
      },

      cancel(key) {
        check('key', key, KEY);
        const reason = abortError();
        for (const call of callsOf(current()))
          if (key === undefined || key === call.key) stop(call, () => fail(call, 'aborted', reason));
      },

      configure: (changed) => configure(current(), changed),

      dispose() {
        const scheduler = current();
        scheduler.isDisposed = true;
        callsOf(scheduler).forEach(turnAwayForGood);
        for (const queue of scheduler.queues.values()) if (queue.isActive) queue.change();
        scheduler.tell('onClose');
        scheduler.tell('onChange');
        scheduler.store.close?.();
      },
    },
  };
}
