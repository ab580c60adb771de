import { createThrottle, throttleFetch } from 'headgate';
import { vi } from 'vitest';
import { seededRandom } from '../../rig/random';

const realImmediate = setImmediate;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Runs the virtual clock until `promise` settles. Fails if nothing is left that could settle it. */
export async function runUntil(promise) {
  let isSettled = false;
  const watched = promise.finally(() => {
    isSettled = true;
  });
  watched.catch(() => {});
  for (;;) {
    await new Promise(realImmediate);
    if (isSettled) return watched;
    if (!vi.getTimerCount()) throw new Error('a caller is waiting, and no timer is');
    vi.advanceTimersToNextTimer();
  }
}

/** A fetch that reaches `server` over a network with seeded delays, and the server's own count of refusals. */
export function connect({
  server,
  dialect = () => ({}),
  random,
  delayMs = [10, 60],
  answerMs = 0,
  skewMs = 0,
}) {
  const delay = () => Math.round(delayMs[0] + random() * (delayMs[1] - delayMs[0]));
  const link = {
    refusals: 0,
    async fetch() {
      await sleep(delay());
      const now = Date.now() + skewMs;
      const decision = server(now);
      if (!decision.allowed) link.refusals++;
      const response = new Response(null, {
        status: decision.allowed ? 200 : 429,
        headers: dialect(decision, now),
      });
      await sleep(delay() + (decision.allowed ? answerMs : 0));
      return response;
    },
  };
  return link;
}

/** Makes all calls at once in 'queue' mode, each to its own path, as the benchmark does. */
export async function simulate({
  seed,
  calls,
  limits,
  rivalEveryMs,
  pathOf = (n) => `/items/${n}`,
  ...network
}) {
  const random = seededRandom(seed);
  vi.useFakeTimers({ now: Date.UTC(2026, 2, 1) + Math.floor(random() * 60_000) });
  vi.spyOn(Math, 'random').mockImplementation(random);
  try {
    const link = connect({ ...network, random });
    const api = throttleFetch(createThrottle({ mode: 'queue', limits, maxQueue: calls }), link.fetch);
    if (rivalEveryMs) {
      network.server(Date.now());
      setInterval(() => network.server(Date.now()), rivalEveryMs);
    }
    const startAt = Date.now();
    const responses = await runUntil(
      Promise.all(Array.from({ length: calls }, (_, n) => api(`https://api.test${pathOf(n)}`))),
    );
    return {
      refusals: link.refusals,
      lost: responses.filter((response) => !response.ok).length,
      elapsedMs: Date.now() - startAt,
    };
  } finally {
    vi.useRealTimers();
    vi.restoreAllMocks();
  }
}
