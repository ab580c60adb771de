import { keysOf } from '../../core/budgets';
import { throttleInfo } from '../../core/errors';
import { feature, type Seams } from '../../core/feature';
import type { PendingCall } from '../../core/pending-call';
import { waitAskedBy } from '../../core/reading';
import type { ThrottleEvents } from '../../core/reports';
import type { Scheduler } from '../../core/scheduler';
import type { Feature } from '../../core/use';
import { FUNCTION, ofType, orFunction } from '../../support/check';
import { setRecent } from '../../support/recent';
import { tell } from '../../support/tell';
import { createListeners } from './listeners';
import { announcePauses } from './pauses';

/** Enough for a minute of 30 paths. */
const MAX_SEND_COUNTS = 2000;

interface HeardCall extends PendingCall {
  /** Whether listeners have been told that it waits for its next attempt. */
  isToldOf?: boolean;
}

/**
 * Adds `on`, and the options `tag`, `onWait` and `onSend`.
 * @example createThrottle({ use: [events()] }).on('wait', ({ info }) => showSpinner(info.retryAt))
 */
export const events = (): Feature<'events'> => feature('events', start);

function endWait(call: HeardCall): void {
  if (call.isToldOf) call.waitedMs += call.scheduler.store.clock.now() - call.waitingSince;
  call.isToldOf = false;
}

function countSend({ scheduler, queue: { key }, path, tag, cost }: PendingCall): void {
  const at = scheduler.store.clock.now();
  const id = `${Math.floor(at / 1000)} ${key} ${tag ?? path}`;
  scheduler.sends ??= new Map();
  const sum =
    scheduler.sends.get(id) ??
    setRecent(scheduler.sends, id, { key, path, tag, at, cost: 0, attempts: 0 }, MAX_SEND_COUNTS);
  sum.at = at;
  sum.cost += cost;
  sum.attempts++;
}

function start(current: () => Scheduler): Seams {
  const listeners = createListeners();
  const pauses = announcePauses(listeners);

  function emit(name: keyof ThrottleEvents, call: PendingCall, more?: object): void {
    if (!listeners.isHeard(name)) return;
    const { id, queue, request, tag, isBackground } = call;
    listeners.emit(name, {
      id,
      key: queue.key,
      call: request,
      tag,
      background: isBackground,
      ...more,
    } as never);
  }

  function lookForPauses(): void {
    for (const key of new Set([...keysOf(current()), ...pauses.keys()])) current().change(key);
  }

  return {
    callChecks: { tag: orFunction(ofType('string')), onWait: FUNCTION, onSend: FUNCTION },
    methods: {
      on(name, listener) {
        const off = listeners.add(name, listener);
        if (name !== 'pause' && name !== 'resume') return off;
        lookForPauses();
        return () => {
          off();
          lookForPauses();
        };
      },
    },

    onWait(call: HeardCall, info) {
      if (call.isToldOf) return;
      call.isToldOf = true;
      emit('wait', call, { info });
      if (call.options.onWait) tell(call.options.onWait, info);
    },
    onSend(call) {
      if (call.reserved) {
        countSend(call);
        emit('send', call);
      }
      if (call.options.onSend) tell(call.options.onSend);
      endWait(call);
    },
    onLeave: endWait,
    onShortCircuit: (call, info) => emit('shortCircuit', call, { info }),
    onEnd: (call) =>
      emit('settle', call, { outcome: call.outcome, waitedMs: call.waitedMs, attempts: call.attempts }),

    onSettle({ call, feedback }) {
      if (!feedback?.refused) return;
      emit('refusal', call, { info: throttleInfo('refused', waitAskedBy(feedback)) });
      pauses.onPass(call.queue);
    },
    onPass: pauses.onPass,
    onClose() {
      for (const key of pauses.keys()) pauses.end(key, !current().isDisposed);
    },
  };
}
