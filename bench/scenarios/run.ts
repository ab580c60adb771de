import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { startExpress } from '../../rig/express';
import type { Backend } from '../../rig/listen';
import { startNginx } from '../../rig/nginx';
import { startProxy } from '../../rig/proxy';
import { clientsTold, type Get } from './clients';
import { startRival } from './rival';
import type { Scenario } from './scenarios';

/** One client in one scenario on one seed. Plain data, since it is sent to another process. */
export interface Run {
  scenario: Scenario;
  client: string;
  seed: number;
}

export interface Outcome {
  /** The 429s that the server sent this client. */
  refusals: number;
  /** Calls that never succeeded. */
  lost: number;
  elapsedMs: number;
  /** The longest that the event loop was held up, which says whether the machine disturbed the run. */
  stallMs: number;
}

/** Calls still unanswered by then are lost. */
const DEADLINE_MS = 120_000;

function startBackend({ policy, answerDelayMs }: Scenario): Promise<Backend> {
  const { kind, calls, perMs } = policy;
  return kind === 'bucket'
    ? startNginx({ rate: (calls * 1000) / perMs, burst: calls - 1, answerDelayMs })
    : startExpress({ limit: calls, windowMs: perMs, answerDelayMs });
}

async function callAllAtOnce(get: Get, url: string, calls: number): Promise<Omit<Outcome, 'refusals'>> {
  const stalls = monitorEventLoopDelay();
  stalls.enable();
  let succeeded = 0;
  const startedAt = performance.now();
  const made = Array.from({ length: calls }, (_, index) =>
    get(`${url}/items/${index}`).then(() => succeeded++),
  );
  await Promise.race([Promise.allSettled(made), sleep(DEADLINE_MS, undefined, { ref: false })]);
  const elapsedMs = performance.now() - startedAt;
  stalls.disable();
  return { lost: calls - succeeded, elapsedMs, stallMs: stalls.max / 1e6 };
}

/** Performs a run against a server and a proxy of its own. */
export async function perform({ scenario, client, seed }: Run): Promise<Outcome> {
  const { calls, delayMs, rivalEveryMs } = scenario;
  const get = clientsTold(scenario)
    .find(({ name }) => name === client)
    ?.create();
  if (!get) throw new Error(`There is no client "${client}" in ${scenario.name}`);

  const backend = await startBackend(scenario);
  const proxy = await startProxy({ target: backend.url, seed, delayMs });
  try {
    const stopRival = rivalEveryMs ? startRival(backend.url, rivalEveryMs, seed) : undefined;
    const outcome = await callAllAtOnce(get, proxy.url, calls);
    const rivalRefusals = (await stopRival?.()) ?? 0;
    return { ...outcome, refusals: backend.refusals() - rivalRefusals };
  } finally {
    await proxy.close();
    await backend.close();
  }
}
