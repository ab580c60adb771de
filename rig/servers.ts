// Models of real limiters, written from how those servers count and not from src/limits.

export interface Decision {
  allowed: boolean;
  remaining: number;
  /** When there will be more room. */
  resetAt: number;
  /** When a bucket will be full again. */
  fullAt?: number;
}

export type Limiter = (now: number, cost?: number) => Decision;

/** nginx's limit_req: an excess that leaks away, and may not pass the burst. */
export function bucketServer(capacity: number, perSecond: number): Limiter {
  let excess = 0;
  let lastAt = 0;
  return (now, cost = 1) => {
    excess = Math.max(0, excess - ((now - lastAt) * perSecond) / 1000);
    lastAt = now;
    const allowed = excess + cost <= capacity + 1e-7;
    if (allowed) excess += cost;
    const remaining = Math.floor(capacity - excess + 1e-7);
    const msFor = (tokens: number) => (tokens * 1000) / perSecond;
    return {
      allowed,
      remaining,
      resetAt: now + msFor(excess - capacity + remaining + 1),
      fullAt: now + msFor(excess),
    };
  };
}

/** A counter whose window opens with a call, as in express-rate-limit, or on the clock if given a phase. */
export function windowServer(limit: number, windowMs: number, phaseMs?: number): Limiter {
  let count = 0;
  let resetAt = 0;
  return (now, cost = 1) => {
    if (now >= resetAt) {
      count = 0;
      resetAt = now + windowMs - (phaseMs === undefined ? 0 : (now + phaseMs) % windowMs);
    }
    count += cost;
    return { allowed: count <= limit, remaining: Math.max(0, limit - count), resetAt };
  };
}

/** Django REST framework's history of calls. */
export function logServer(limit: number, windowMs: number): Limiter {
  let history: number[] = [];
  return (now, cost = 1) => {
    history = history.filter((at) => at > now - windowMs);
    const allowed = history.length + cost <= limit;
    if (allowed) history.push(...Array(cost).fill(now));
    return { allowed, remaining: limit - history.length, resetAt: (history[0] ?? now) + windowMs };
  };
}

/** NestJS keeps such a history too, but reports the reset of a window that opens with a call. */
export function nestServer(limit: number, windowMs: number): Limiter {
  const [log, window] = [logServer(limit, windowMs), windowServer(limit, windowMs)];
  return (now) => ({ ...log(now), resetAt: window(now).resetAt });
}

/** HAProxy's rate: this period's count, refused calls too, plus what is left of the last one's. */
export function counterServer(limit: number, windowMs: number, phaseMs: number) {
  const counts = new Map<number, number>();
  return (now: number, cost = 1): Pick<Decision, 'allowed'> => {
    const period = Math.floor((now + phaseMs) / windowMs);
    const left = 1 - ((now + phaseMs) % windowMs) / windowMs;
    const count = (counts.get(period) ?? 0) + cost;
    counts.set(period, count);
    return { allowed: count + (counts.get(period - 1) ?? 0) * left <= limit + 1e-7 };
  };
}

/** The common kinds, each made from a limit and its window. */
export const LIMITERS = {
  fixed: windowServer,
  sliding: logServer,
  bucket: (limit: number, windowMs: number) => bucketServer(limit, (limit * 1000) / windowMs),
};
export type Kind = keyof typeof LIMITERS;

/** The headers that tell of a decision. */
export type Spelling = (decision: Decision, now: number) => Record<string, string | number>;
export type Dialect = (limit: number, windowMs: number) => Spelling;

const seconds = (ms: number) => Math.ceil(ms / 1000);
const retryAfter: Spelling = ({ allowed, resetAt }, now): ReturnType<Spelling> =>
  allowed ? {} : { 'Retry-After': seconds(resetAt - now) };
const counts =
  (limit: number): Spelling =>
  (decision, now) => ({
    'X-RateLimit-Limit': limit,
    'X-RateLimit-Remaining': decision.remaining,
    ...retryAfter(decision, now),
  });

/** How servers spell a decision. */
export const dialects = {
  silent: () => () => ({}),
  retryAfterOnly: () => retryAfter,
  draft8: (limit, windowMs) => (decision, now) => ({
    RateLimit: `"api"; r=${decision.remaining}; t=${seconds(decision.resetAt - now)}`,
    'RateLimit-Policy': `"api"; q=${limit}; w=${seconds(windowMs)}`,
    ...retryAfter(decision, now),
  }),
  exact: () => (decision, now) => ({
    RateLimit: `"api";r=${decision.remaining};t=${seconds(decision.resetAt - now)};ms=${Math.ceil(decision.resetAt - now)}`,
    ...retryAfter(decision, now),
  }),
  delta: (limit) => (decision, now) => ({
    ...counts(limit)(decision, now),
    'X-RateLimit-Reset': seconds(decision.resetAt - now),
  }),
  epoch: (limit) => (decision, now) => ({
    ...counts(limit)(decision, now),
    'X-RateLimit-Reset': seconds(decision.resetAt),
    Date: new Date(now).toUTCString(),
  }),
  noReset: counts,
  fullAgain: (limit) => (decision, now) => ({
    'x-ratelimit-limit-requests': limit,
    'x-ratelimit-remaining-requests': decision.remaining,
    'x-ratelimit-reset-requests': `${Math.ceil((decision.fullAt ?? decision.resetAt) - now)}ms`,
    ...retryAfter(decision, now),
  }),
} satisfies Record<string, Dialect>;
