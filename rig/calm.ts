import { onVirtualClock, sleep } from './clock';
import { type Hands, onPage } from './input';
import { gate, ORIGIN, roundTrip } from './network';
import { between, seededRandom } from './random';
import { type Dialect, windowServer } from './servers';

const MINUTE = 60_000;

/** Makes a call, and resolves at its answer. */
type Send = (path: string, madeBy: 'user' | 'poll') => Promise<void>;

/** A page that stays under its limit, so that plain fetch fails nothing. */
export interface CalmPage {
  name: string;
  title: string;
  limit: number;
  windowMs: number;
  play(send: Send, hands: Hands, random: () => number): Promise<unknown>;
}

/** Clicks so many times, with gaps in this range. */
const clicks =
  (count: number, gapMs: [number, number], pathsOf: (click: number) => string[]): CalmPage['play'] =>
  async (send, hands, random) => {
    const answers: Promise<void>[] = [];
    for (let click = 0; click < count; click++) {
      hands.click();
      answers.push(...pathsOf(click).map((path) => send(path, 'user')));
      await sleep(between(random, ...gapMs));
    }
    return Promise.all(answers);
  };

const SHARED = ['/api/profile', '/api/tags', '/api/alerts'];

export const calmPages: CalmPage[] = [
  {
    name: 'refresh-page',
    title: 'Refresh of three calls, 15 times, on 100 in 15 minutes',
    limit: 100,
    windowMs: 15 * MINUTE,
    play: clicks(15, [1000, 4000], () => SHARED),
  },
  {
    name: 'refresh-url',
    title: 'Refresh of one URL, 40 times, on 60 an hour',
    limit: 60,
    windowMs: 60 * MINUTE,
    play: clicks(40, [1000, 5000], () => ['/api/orders']),
  },
  {
    name: 'next',
    title: '"Next" loads an item and three shared URLs, 14 times, on 60 a minute',
    limit: 60,
    windowMs: MINUTE,
    play: clicks(14, [2000, 5000], (click) => [`/api/items/${click}`, ...SHARED]),
  },
  {
    name: 'job-status',
    title: "A job's status every 2 s for three minutes, on 1,000 a day",
    limit: 1000,
    windowMs: 1440 * MINUTE,
    async play(send, hands) {
      const answers: Promise<void>[] = [];
      hands.click();
      for (let beat = 0; beat < 90; beat++) {
        answers.push(send('/api/jobs/7', 'poll'));
        await sleep(2000);
      }
      return Promise.all(answers);
    },
  },
];

export interface CalmOutcome {
  calls: number;
  failed: number;
  refusals: number;
  /** The time from each call to its answer, by who made it. */
  tookMs: Record<'user' | 'poll', number[]>;
}

/** Plays a page through the fetch that `wrap` makes, against a fixed window on a virtual clock. */
export function playCalmPage(
  { limit, windowMs, play }: CalmPage,
  dialect: Dialect,
  wrap: (network: typeof fetch) => typeof fetch,
  seed: number,
): Promise<CalmOutcome> {
  async function story(hands: Hands): Promise<CalmOutcome> {
    const outcome: CalmOutcome = { calls: 0, failed: 0, refusals: 0, tookMs: { user: [], poll: [] } };
    const admit = gate(windowServer(limit, windowMs), dialect(limit, windowMs));
    const delays = seededRandom(`network ${seed}`);
    const api = wrap(async () => {
      const response = await roundTrip(delays, admit);
      if (!response.ok) outcome.refusals++;
      return response;
    });
    const send: Send = async (path, madeBy) => {
      const madeAt = Date.now();
      outcome.calls++;
      if (!(await api(ORIGIN + path)).ok) outcome.failed++;
      outcome.tookMs[madeBy].push(Date.now() - madeAt);
    };
    await play(send, hands, seededRandom(`user ${seed}`));
    return outcome;
  }
  return onVirtualClock(seed, () => onPage(story));
}
