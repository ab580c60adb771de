import { createThrottle, throttleFetch } from 'headgate';
import { onVirtualClock, sleep } from '../../rig/clock';
import { ORIGIN, roundTrip } from '../../rig/network';
import { seededRandom } from '../../rig/random';
import { dialects } from '../../rig/servers';
import { sum } from '../statistics';
import type { Backend } from './backends';
import { type PlannedCall, planCalls, type Traffic } from './traffic';

export const DIALECTS = {
  IETF: dialects.draft8,
  'X-RateLimit': dialects.epoch,
  'Retry-After': dialects.retryAfterOnly,
  silent: dialects.silent,
};

export interface Case {
  backend: Backend;
  dialect: keyof typeof DIALECTS;
  traffic: Traffic;
}

export interface Tally {
  /** Calls whose answer was not a success, whether it came from the server or the throttle. */
  failed: number;
  /** Attempts that the server turned away. */
  refusals: number;
}

/** Each figure is a sum over the seeds. */
export interface Comparison {
  calls: number;
  plain: Tally;
  headgate: Tally;
}

type Wrap = (network: typeof fetch) => typeof fetch;

async function play(
  { backend, dialect }: Case,
  calls: PlannedCall[],
  seed: number,
  wrap: Wrap,
): Promise<Tally> {
  const serve = backend.start(DIALECTS[dialect]);
  const attemptsOf = calls.map(() => 0);
  let refusals = 0;

  const api = wrap((url, init) => {
    const index = Number(new URL(`${url}`).searchParams.get('call'));
    const { path, workMs } = calls[index] as PlannedCall;
    const attempt = attemptsOf[index] as number;
    attemptsOf[index] = attempt + 1;
    const random = seededRandom(`seed ${seed}, call ${index}, attempt ${attempt}`);
    return roundTrip(random, () => {
      const reply = serve({ path, random, isSignedIn: new Headers(init?.headers).has('Authorization') });
      if (reply.status === 200) return { ...reply, workMs };
      refusals++;
      return reply;
    });
  });

  const startAt = Date.now();
  const answers: Promise<Response>[] = [];
  for (const [index, { afterMs, path }] of calls.entries()) {
    if (startAt + afterMs > Date.now()) await sleep(startAt + afterMs - Date.now());
    const isSignedIn = afterMs >= (backend.signInAfterMs ?? Infinity);
    answers.push(
      api(`${ORIGIN}${path}?call=${index}`, isSignedIn ? { headers: { Authorization: 'Bearer user' } } : {}),
    );
  }
  return { failed: (await Promise.all(answers)).filter(({ ok }) => !ok).length, refusals };
}

/** Sends the same calls through plain fetch and through a throttle with no options, each to a fresh server. */
export async function compare(chosen: Case, seeds: number[]): Promise<Comparison> {
  const plans = seeds.map((seed) => ({ seed, calls: planCalls(chosen.traffic, seed) }));

  async function through(wrap: Wrap): Promise<Tally> {
    const total = { failed: 0, refusals: 0 };
    for (const { seed, calls } of plans) {
      const { failed, refusals } = await onVirtualClock(seed, () => play(chosen, calls, seed, wrap));
      total.failed += failed;
      total.refusals += refusals;
    }
    return total;
  }

  return {
    calls: sum(plans.map(({ calls }) => calls.length)),
    plain: await through((network) => network),
    headgate: await through((network) => throttleFetch(createThrottle(), network)),
  };
}

/** How many more calls fail with headgate than with plain fetch, as a share of all calls. */
export const excess = ({ calls, plain, headgate }: Comparison) => (headgate.failed - plain.failed) / calls;
