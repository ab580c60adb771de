import { getEventListeners } from 'node:events';
import { shareAcrossTabs } from 'headgate/tabs';
import { expect, test, vi } from 'vitest';
import { seededRandom } from '../../rig/random';
import { advance, fakeBrowser } from '../tabs/harness';
import { WEIGHTED_STEPS } from './steps';
import { createWorld, KEYS } from './world';

/** Set STRESS_STEPS for a longer run. */
const STEPS = Number(process.env.STRESS_STEPS ?? 20_000);
const STEPS_A_RUN = 200;

/** The share of each throttle in a run. */
const stores = {
  memory: () => [undefined],
  tabs: (name) => [shareAcrossTabs(name), shareAcrossTabs(name)],
};

/** Lets promises and storage catch up, in no virtual time. */
const settle = () => advance(0);

fakeBrowser();

/** Answers every attempt and lets time pass, until every caller has its answer or nothing can happen. */
async function drain(world) {
  world.hookMood = 'quiet';
  for (let round = 0; round < 5000 && (round < 1 || world.attempts.length || vi.getTimerCount()); round++) {
    for (const attempt of world.attempts.splice(0)) attempt.resolve({ status: 200, headers: {} });
    await settle();
    if (!world.attempts.length) vi.advanceTimersToNextTimer();
    await settle();
  }
}

async function playRun(seed, shares) {
  const random = seededRandom(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  vi.spyOn(Math, 'random').mockImplementation(seededRandom(`jitter ${seed}`));
  const errors = vi.spyOn(console, 'error').mockImplementation(() => {});
  const world = createWorld({ pick, shares });
  const context = { world, pick, settle, stops: [], hasQuotas: pick([true, false]) };

  for (let step = 0; step < STEPS_A_RUN; step++) {
    const pending = pick(WEIGHTED_STEPS)(context);
    if (pending) await pending;
  }
  for (const stop of context.stops) stop();
  await drain(world);

  const { calls, faults } = world;
  faults.push(...errors.mock.calls.flat().filter((error) => error.message !== 'from a listener'));
  if (calls.some((call) => !call.isAnswered)) faults.push('a caller was never answered');
  for (const { id, settles, attempts } of calls)
    if (`${settles}` !== `${attempts}`)
      faults.push(`call ${id} made ${attempts} attempts, and settled with [${settles}]`);
  if (vi.getTimerCount()) faults.push('a timer was left');
  if (calls.some(({ controller }) => getEventListeners(controller.signal, 'abort').length)) {
    faults.push('an abort listener was left');
  }
  expect(faults.join('; '), `seed ${seed}`).toBe('');

  vi.advanceTimersByTime(200_000);
  const rested = {
    ready: true,
    queued: 0,
    inFlight: 0,
    ...(!context.hasQuotas && { available: world.plan.capacity }),
  };
  for (const { throttle } of world.tabs.filter((tab) => !tab.isDisposed)) {
    for (const key of KEYS) expect(throttle.getState(key), `seed ${seed}`).toMatchObject(rested);
    throttle.dispose();
  }
  await settle();
  vi.restoreAllMocks();
  return { sent: calls.filter((call) => call.attempts).length, shared: world.shared };
}

test.each(Object.keys(stores))(
  'random steps on the %s store break no promise',
  async (store) => {
    let [sent, shared] = [0, 0];
    for (let seed = 1; seed <= STEPS / STEPS_A_RUN; seed++) {
      const run = await playRun(seed, stores[store](`run ${seed}`));
      sent += run.sent;
      shared += run.shared;
    }
    // A throttle that sent nothing would break no limit either.
    expect(sent).toBeGreaterThan(STEPS / 20);
    expect(shared).toBeGreaterThan(STEPS / 500);
  },
  STEPS * 10,
);
