import axios, { type AxiosInstance } from 'axios';
import axiosRateLimit from 'axios-rate-limit';
import axiosRetry from 'axios-retry';
import Bottleneck from 'bottleneck';
import { createThrottle, fixedWindow, throttleFetch, tokenBucket } from 'headgate';
import { throttleAxios } from 'headgate/axios';
import { createThrottle as createCore } from 'headgate/core';
import ky from 'ky';
import { RateLimiter, TokenBucket } from 'limiter';
import PQueue from 'p-queue';
import pThrottle from 'p-throttle';
import type { Policy, Scenario } from './scenarios';

/** What a scenario tells its clients. */
type Briefing = Pick<Scenario, 'told' | 'maxHoldMs'>;

/** Makes one call and reads its answer. Rejects if the call is lost. */
export type Get = (url: string) => Promise<unknown>;

export interface Client {
  name: string;
  setup: 'headgate' | 'core' | 'default hold' | 'at the limit' | '10% margin' | 'retry only';
  create(): Get;
}

const RETRIES = 5;
const MARGIN = 1.1;

// A proxy named in the environment must not come between the client and the rig.
const createAxios = () => axios.create({ proxy: false });

function limitsFor(told: Policy | undefined) {
  if (!told) return [];
  return told.kind === 'bucket'
    ? [tokenBucket({ capacity: told.calls, refill: told.calls, intervalMs: told.perMs })]
    : [fixedWindow({ limit: told.calls, windowMs: told.perMs })];
}

const throttleFor = ({ told, maxHoldMs }: Briefing) =>
  createThrottle({ mode: 'queue', maxHoldMs, limits: limitsFor(told) });

function headgateFetch(throttle: Parameters<typeof throttleFetch>[0]): Get {
  const api = throttleFetch(throttle);
  return async (url) => {
    const response = await api(url);
    await response.text();
    if (!response.ok) throw new Error(`Answered ${response.status}`);
  };
}

function headgateAxios(briefing: Briefing): Get {
  const instance = createAxios();
  throttleAxios(throttleFor(briefing), instance);
  return instance.get;
}

/** The limiter is ky's `fetch`, so that retries wait their turn too. ky's timeout would count that wait. */
function underKy(limitedFetch: typeof fetch): Get {
  const api = ky.create({ fetch: limitedFetch, retry: RETRIES, timeout: false });
  return (url) => api(url).text();
}

function withAxiosRetry(instance: AxiosInstance): Get {
  // The default delay is zero when the server sends no Retry-After.
  axiosRetry(instance, { retries: RETRIES, retryDelay: axiosRetry.exponentialDelay });
  return instance.get;
}

/** limiter has a class for each kind of policy. */
function limiterFor({ kind, calls, perMs }: Policy): RateLimiter | TokenBucket {
  if (kind === 'window') return new RateLimiter({ tokensPerInterval: calls, interval: perMs });
  const bucket = new TokenBucket({ bucketSize: calls, tokensPerInterval: calls, interval: perMs });
  bucket.content = calls; // It starts empty, where the server's starts full.
  return bucket;
}

const peers: Record<string, (policy: Policy) => Get> = {
  'axios-rate-limit': ({ calls, perMs }) =>
    withAxiosRetry(axiosRateLimit(createAxios(), { maxRequests: calls, perMilliseconds: perMs })),
  'p-throttle': ({ calls, perMs }) =>
    underKy(pThrottle({ limit: calls, interval: perMs, strict: true })(fetch)),
  'p-queue': ({ calls, perMs }) => {
    const queue = new PQueue({ intervalCap: calls, interval: perMs, strict: true });
    return underKy((input, init) => queue.add(() => fetch(input, init)));
  },
  bottleneck: ({ calls, perMs }) => {
    const bottleneck = new Bottleneck({ minTime: perMs / calls });
    return underKy((input, init) => bottleneck.schedule(() => fetch(input, init)));
  },
  limiter: (policy) => {
    const limiter = limiterFor(policy);
    return underKy((input, init) => limiter.removeTokens(1).then(() => fetch(input, init)));
  },
};

/** Every client that can be set up from what a scenario tells it. */
export function clientsTold(briefing: Briefing): Client[] {
  const { told, maxHoldMs } = briefing;
  const ours: Client[] = [
    { name: 'headgate fetch', setup: 'headgate', create: () => headgateFetch(throttleFor(briefing)) },
    { name: 'headgate axios', setup: 'headgate', create: () => headgateAxios(briefing) },
  ];
  if (maxHoldMs)
    ours.push({
      name: 'headgate fetch, default hold',
      setup: 'default hold',
      create: () => headgateFetch(throttleFor({ told })),
    });
  if (!told) {
    return [
      ...ours,
      { name: 'ky', setup: 'retry only', create: () => underKy(fetch) },
      { name: 'axios-retry', setup: 'retry only', create: () => withAxiosRetry(createAxios()) },
    ];
  }
  const cautious = { ...told, perMs: Math.round(told.perMs * MARGIN) };
  return [
    ...ours,
    {
      name: 'headgate core',
      setup: 'core',
      create: () => headgateFetch(createCore({ mode: 'queue', limits: limitsFor(told) })),
    },
    ...Object.entries(peers).flatMap(([name, create]): Client[] => [
      { name, setup: 'at the limit', create: () => create(told) },
      { name: `${name}, 10% margin`, setup: '10% margin', create: () => create(cautious) },
    ]),
  ];
}
