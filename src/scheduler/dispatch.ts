import { type Call, isWrite } from '../calls/call';
import { checkFits } from '../calls/policy';
import { setRecent } from '../support/recent';
import { Errand } from './errand';
import type { Job } from './job';
import { Replacement } from './merge/latest';
import type { Scheduler } from './scheduler';
import { Waiter } from './waiter';

/** Takes a call from an adapter, and gives what its caller gets. */
export async function dispatch<Result>(scheduler: Scheduler, job: Job<Result>): Promise<Result> {
  const { call } = job;
  const { same, latest, polls, store } = scheduler;
  const plan = scheduler.policy.plan(call, job.options);
  if (!plan) return call && isWrite(call) ? sendWrite(scheduler, job, call) : job.send();
  checkFits(plan);

  const waiter = new Waiter(plan, scheduler.keyFor(plan.key), scheduler.events, scheduler.ledger);
  const mayWrite = !call || isWrite(call);
  const madeAt = store.clock.now();
  waiter.waitingSince = madeAt;
  if (mayWrite) same.noteWrite();
  const onEnd = plan.background ? placeInBackground(scheduler, waiter, job) : undefined;
  if (plan.policy.options.enabled !== false) {
    if (plan.merge === 'latest') latest.add(waiter, job, madeAt);
    if (plan.merge === 'same') same.add(waiter, job);
    scheduler.order.add(waiter);
  }

  let failure: unknown;
  try {
    const result = await new Errand(scheduler, waiter, job).run();
    latest.share(waiter, result);
    return result;
  } catch (error) {
    failure = error;
    if (!(error instanceof Replacement)) throw error;
    const result = await error.answer;
    waiter.outcome = 'replaced';
    return result as Result;
  } finally {
    latest.remove(waiter, failure);
    if (mayWrite) same.noteWrite();
    onEnd?.();
    if (call && !waiter.flow) polls.noteAnswer(call, () => plan.policy.addressOf(call));
    const { outcome, waitedMs, attempts } = waiter;
    waiter.emit('settle', { outcome, waitedMs, attempts });
  }
}

/** A write that is not throttled still bears on the calls that are. */
async function sendWrite<Result>(scheduler: Scheduler, job: Job<Result>, call: Call): Promise<Result> {
  const address = scheduler.policy.addressOf(call);
  scheduler.order.noteSend(call, address);
  scheduler.same.noteWrite();
  try {
    return await job.send();
  } finally {
    scheduler.same.noteWrite();
    scheduler.polls.noteAnswer(call, () => address);
  }
}

const MAX_REPEATS = 200;

/** Gives a function to call at the call's end, if there is a need. */
function placeInBackground({ polls, repeats }: Scheduler, waiter: Waiter, { hasBody }: Job<unknown>) {
  const { call, background, policy } = waiter.plan;
  const address = call && policy.addressOf(call);
  const [isGuessed, onEnd] =
    background === 'auto' && call && address ? polls.note(call, address, hasBody) : [];
  if (background === 'auto' && !isGuessed) return onEnd;
  const isRepeat = call?.method === 'GET' && repeats.has(address as string);
  if (address) setRecent(repeats, address, true, MAX_REPEATS);
  const isPoll = isRepeat || !!isGuessed;
  waiter.flow = { isPoll, id: isRepeat ? (address as string) : waiter.demand.path };
  const isUnseen = isPoll && !!policy.options.share && globalThis.document?.visibilityState === 'hidden';
  Object.assign(waiter.demand, { isBackground: true, isGuessed, isUnseen });
  return onEnd;
}
