// An app that uses every function and option of 0.1.
import axios from 'axios';
import {
  circuitBreaker,
  createThrottle,
  dedupeToasts,
  fixedWindow,
  getThrottleInfo,
  leakyBucket,
  parseRateLimit,
  slidingCounter,
  slidingWindow,
  ThrottledError,
  throttleFetch,
  tokenBucket,
  watchCooldown,
} from 'headgate';
import { throttleAxios } from 'headgate/axios';
import { TokenBucket } from 'headgate/bucket';
import { useThrottle } from 'headgate/react';
import { rateLimit } from 'headgate/server';
import { shareAcrossTabs } from 'headgate/tabs';

const window = { limit: 10, windowMs: 1000 };
const limits = [
  tokenBucket({ capacity: 10, refill: 5, intervalMs: 1000, counts: 'calls' }),
  leakyBucket({ rate: 5, intervalMs: 1000 }),
  fixedWindow(window),
  slidingWindow(window),
  slidingCounter(window),
];

const throttle = createThrottle({
  limits,
  match: ['/api/*', /graphql/, ({ url }) => url.port === ''],
  routes: [{ match: '/search', name: 'search', limits, concurrency: 1, bypass: false, priority: 1 }],
  mode: 'queue',
  maxWaitMs: 1000,
  maxQueue: 10,
  maxHoldMs: 500,
  retries: 1,
  concurrency: 4,
  cost: ({ body }) => body?.length ?? 1,
  key: ({ headers }) => headers.get('tenant'),
  beforeAttempt: async ({ method }) => ({ 'x-method': method }),
  async readResponse({ status, headers, json }) {
    const { quotas, retryAfterMs } = parseRateLimit(headers, { status, now: Date.now() });
    return { quotas, retryAfterMs, refused: (await json()) === null, retry: true };
  },
  breaker: circuitBreaker({ failures: 3, cooldownMs: 1000 }),
  share: shareAcrossTabs('app', { deadlineMs: 500, onError: ({ reason }) => reason.length }),
  corsWarning: false,
});

export const api: typeof fetch = throttleFetch(throttle, fetch);
export const undo: () => void = throttleAxios(throttle, axios.create());
export const results: [Promise<Response>, Promise<unknown>, Promise<number>] = [
  api('/a', { throttle: { cost: 2 } }),
  axios.get('/a', { throttle: false }),
  throttle.run(async () => 1, { signal: AbortSignal.timeout(5), mode: 'reject' }),
];

export const toast: (error: unknown, ms: number) => string = dedupeToasts(
  (message, ms: number) => message.repeat(ms),
  {
    windowMs: 10,
    key: (error) => error.code,
    onRepeat: ({ count, result, message }) => result + message + count,
  },
);
export const stop: () => void = watchCooldown(throttle, {
  show: ({ message, seconds, count }) => message.slice(seconds, count),
  hide() {},
});

export const waitOf = (error: unknown): number | undefined =>
  error instanceof ThrottledError ? error.retryAt : getThrottleInfo(error)?.retryAfterMs;
export const useLeft = (): number =>
  useThrottle(throttle, { url: '/a', method: 'GET', key: 'a', cost: 1 }).available;
export const isRedeemed: boolean = new TokenBucket(5, 1000).redeem(2);

export const limiter = rateLimit({
  limits: async () => limits,
  key: ({ socket }) => socket.remotePort,
  routes: [
    {
      match: '/health',
      bypass: true,
      cost: (call, request) => call.url.href.length + request.httpVersionMajor,
    },
  ],
  name: 'api',
  maxQueue: 5,
  maxKeys: 1000,
  ipv6Subnet: 64,
  onRefusal: (_request, response, { reason }) => response.end(reason),
});
