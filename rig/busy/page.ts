import { onVirtualClock, sleep } from '../clock';
import { type Hands, onPage } from '../input';
import { gate, ORIGIN, roundTrip } from '../network';
import { between, seededRandom } from '../random';
import { dialects, LIMITERS } from '../servers';
import { allowedCalls, type Scenario } from './scenarios';
import { type Action, playUser, type Send } from './user';

/** Two widgets poll each of these, or one if it keeps a cursor. */
const POLLED = ['sales', 'alerts', 'queue', 'status'];
const POLL_MS = 2000;
const BULK_AFTER_MS = 30_000;

export interface Outcome {
  actions: Action[];
  /** Whether the server's copy of the document ended as the last text typed. */
  isSaved: boolean;
  refusals: number;
  /** The longest that any widget went without a successful answer. */
  staleMs: number;
  /** The calls that the server admitted, as a share of the most that it would have. */
  usedShare: number;
  bulkServed: number;
}

function startApi({ server: { kind, limit, windowMs, dialect }, durationMs, delay }: Scenario, seed: number) {
  const admit = gate(LIMITERS[kind](limit, windowMs), dialects[dialect](limit, windowMs));
  const random = seededRandom(`network ${seed}`);
  const endAt = Date.now() + durationMs;
  const seen = { refusals: 0, admitted: 0, bulkServed: 0, text: undefined as unknown };

  const network: typeof fetch = (_url, init) =>
    roundTrip(
      random,
      () => {
        const reply = admit();
        if (reply.status !== 200) seen.refusals++;
        else if (init?.method === 'PUT') seen.text = init.body;
        if (reply.status === 200 && Date.now() < endAt) {
          seen.admitted++;
          if (init?.method === 'POST') seen.bulkServed++;
        }
        return reply;
      },
      delay,
    );
  return { network, seen };
}

/** Polls on a steady beat, whether or not the last poll was answered. Gives a reading of its longest gap so far. */
function startWidget(send: Send, pathOf: () => string, phaseMs: number): () => number {
  let refreshedAt = Date.now() + phaseMs;
  let longestMs = 0;
  const staleMs = () => Math.max(longestMs, Date.now() - refreshedAt);

  async function poll(): Promise<void> {
    setTimeout(poll, POLL_MS);
    if (!(await send(pathOf()))) return;
    longestMs = staleMs();
    refreshedAt = Date.now();
  }
  setTimeout(poll, phaseMs);
  return staleMs;
}

/** Makes the page's fetch out of the network's. */
export type Wrap = (network: typeof fetch) => typeof fetch;

async function play(scenario: Scenario, wrap: Wrap, seed: number, hands: Hands): Promise<Outcome> {
  const { durationMs, query, bulkCalls = 0 } = scenario;
  const { network, seen } = startApi(scenario, seed);
  const api = wrap(network);
  const send: Send = (path, init) =>
    api(ORIGIN + path, init).then(
      ({ ok }) => ok,
      // A call that a newer one replaced rejects as an abort does. Any other error is a fault.
      (error: Error) => (error.name === 'AbortError' ? false : Promise.reject(error)),
    );

  const random = seededRandom(`widgets ${seed}`);
  let cursor = 0;
  const queryOf = { none: () => '', busters: () => `?_=${Date.now()}`, cursors: () => `?after=${++cursor}` };
  const widgets = (query === 'cursors' ? POLLED : [...POLLED, ...POLLED]).map((name) =>
    startWidget(send, () => `/api/widgets/${name}${queryOf[query ?? 'none']()}`, between(random, 0, POLL_MS)),
  );
  setTimeout(() => {
    for (let row = 0; row < bulkCalls; row++) send('/api/imports', { method: 'POST', body: `Row ${row}` });
  }, BULK_AFTER_MS);

  const [{ actions, lastText }] = await Promise.all([
    playUser(send, hands, seed, durationMs),
    sleep(durationMs),
  ]);
  return {
    actions,
    isSaved: seen.text === lastText,
    refusals: seen.refusals,
    staleMs: Math.max(...widgets.map((staleMs) => staleMs())),
    usedShare: seen.admitted / allowedCalls(scenario),
    bulkServed: seen.bulkServed,
  };
}

/** Plays a busy page through the fetch that `wrap` makes, against a model server on a virtual clock. */
export function playBusyPage(scenario: Scenario, wrap: Wrap, seed: number): Promise<Outcome> {
  return onVirtualClock(seed, () => onPage((hands) => play(scenario, wrap, seed, hands)));
}
