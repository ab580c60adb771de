import { onVirtualClock, sleep } from '../../rig/clock';
import { type Hands, onPage } from '../../rig/input';
import { ORIGIN, roundTrip } from '../../rig/network';
import { seededRandom } from '../../rig/random';
import { dialects } from '../../rig/servers';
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

/** Each figure is a sum. */
export interface Tally {
  calls: number;
  /** Calls whose answer was not a success, whether it came from the server or the throttle. */
  failed: number;
  /** Attempts that the server turned away. */
  refusals: number;
  /** The time from each call to its answer. */
  tookMs: number;
}

export type Wrap = (network: typeof fetch) => typeof fetch;

export const plainFetch: Wrap = (network) => network;

export const addUp = (tallies: Tally[]): Tally =>
  tallies.reduce((a, b) => ({
    calls: a.calls + b.calls,
    failed: a.failed + b.failed,
    refusals: a.refusals + b.refusals,
    tookMs: a.tookMs + b.tookMs,
  }));

async function play(
  { backend, dialect, traffic }: Case,
  seed: number,
  wrap: Wrap,
  hands: Hands,
): Promise<Tally> {
  const calls = planCalls(traffic, seed);
  const serve = backend.start(DIALECTS[dialect]);
  const attemptsOf = calls.map(() => 0);
  const tally = { calls: calls.length, failed: 0, refusals: 0, tookMs: 0 };

  const api = wrap((url, init) => {
    const index = Number(new URL(`${url}`).searchParams.get('call'));
    const { path, workMs } = calls[index] as PlannedCall;
    const attempt = attemptsOf[index] as number;
    attemptsOf[index] = attempt + 1;
    const random = seededRandom(`seed ${seed}, call ${index}, attempt ${attempt}`);
    return roundTrip(random, () => {
      const reply = serve({ path, random, isSignedIn: new Headers(init?.headers).has('Authorization') });
      if (reply.status === 200) return { ...reply, workMs };
      tally.refusals++;
      return reply;
    });
  });

  const startAt = Date.now();
  const answers: Promise<void>[] = [];
  for (const [index, { afterMs, path }] of calls.entries()) {
    if (afterMs !== calls[index - 1]?.afterMs) {
      await sleep(startAt + afterMs - Date.now());
      hands.click();
    }
    const isSignedIn = afterMs >= (backend.signInAfterMs ?? Infinity);
    const init = isSignedIn ? { headers: { Authorization: 'Bearer user' } } : {};
    answers.push(
      api(`${ORIGIN}${path}?call=${index}`, init).then(({ ok }) => {
        if (!ok) tally.failed++;
        tally.tookMs += Date.now() - startAt - afterMs;
      }),
    );
  }
  await Promise.all(answers);
  return tally;
}

/** Sends each seed's calls to a fresh server. A seed gives every client the same calls. */
export async function tallyOf(chosen: Case, seeds: number[], wrap: Wrap): Promise<Tally> {
  const tallies: Tally[] = [];
  for (const seed of seeds)
    tallies.push(await onVirtualClock(seed, () => onPage((hands) => play(chosen, seed, wrap, hands))));
  return addUp(tallies);
}

/** How many more calls fail than with plain fetch, as a share of all calls. */
export const excess = (ours: Tally, plain: Tally): number => (ours.failed - plain.failed) / plain.calls;
