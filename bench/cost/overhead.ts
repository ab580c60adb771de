import { setImmediate } from 'node:timers/promises';
import axiosRateLimit from 'axios-rate-limit';
import axiosRetry from 'axios-retry';
import Bottleneck from 'bottleneck';
import { createThrottle, throttleFetch } from 'headgate';
import { throttleAxios } from 'headgate/axios';
import { createThrottle as createCore } from 'headgate/core';
import ky from 'ky';
import { RateLimiter } from 'limiter';
import PQueue from 'p-queue';
import pThrottle from 'p-throttle';
import { median } from '../statistics';
import { ampleLimit, createStub, ORIGIN, PLENTY, type Stub } from './stub';

export interface Overhead {
  name: string;
  addedMicros: number;
}

type Get = (url: string) => Promise<unknown>;

/** headgate's target is a share of what this peer adds. */
export const YARDSTICK = 'p-throttle under ky';

const ROUNDS = 61;
const BATCH_MS = 20;

const HEADERS = {
  bare: {},
  /** As Express sends them behind express-rate-limit. */
  quota: {
    'content-type': 'application/json; charset=utf-8',
    'content-length': '11',
    connection: 'keep-alive',
    etag: 'W/"b-Ai2R8hgEarLmHKwesT1qcY913ys"',
    vary: 'Origin',
    ratelimit: `"api"; r=${PLENTY - 1}; t=60`,
    'ratelimit-policy': `"api"; q=${PLENTY}; w=60; pk=:MTJjYTE3YjQ5YWYy:`,
  },
};

const throttled = (stub: Stub) => pThrottle({ limit: PLENTY, interval: 1000 })(stub.fetch);

const overFetch: Record<string, (stub: Stub) => Get> = {
  'headgate core, told': (stub) => throttleFetch(createCore({ limits: [ampleLimit()] }), stub.fetch),
  'headgate fetch, told': (stub) => throttleFetch(createThrottle({ limits: [ampleLimit()] }), stub.fetch),
  'headgate fetch, untold': (stub) => throttleFetch(createThrottle(), stub.fetch),
  [YARDSTICK]: (stub) => ky.create({ fetch: throttled(stub), retry: 5, timeout: false }),
  'p-throttle': throttled,
  'p-queue': (stub) => {
    const queue = new PQueue({ intervalCap: PLENTY, interval: 1000 });
    return (url) => queue.add(() => stub.fetch(url));
  },
  limiter: (stub) => {
    const limiter = new RateLimiter({ tokensPerInterval: PLENTY, interval: 1000 });
    return (url) => limiter.removeTokens(1).then(() => stub.fetch(url));
  },
  bottleneck: (stub) => {
    const bottleneck = new Bottleneck({ minTime: 0 });
    return (url) => bottleneck.schedule(() => stub.fetch(url));
  },
};

const overAxios: Record<string, (stub: Stub) => Get> = {
  'headgate axios, told': (stub) => {
    const instance = stub.createAxios();
    throttleAxios(createThrottle({ limits: [ampleLimit()] }), instance);
    return instance.get;
  },
  'axios-rate-limit + axios-retry': (stub) => {
    const instance = axiosRateLimit(stub.createAxios(), { maxRequests: PLENTY, perMilliseconds: 1000 });
    axiosRetry(instance, { retries: 5 });
    return instance.get;
  },
};

let paths = 0;

/** Makes calls one after another, each to a path never seen before, and gives the microseconds a call. */
async function timeBatch(get: Get, stub: Stub): Promise<number> {
  // Lets the last client's timers run. Forcing a collection too would throw away optimised code.
  await setImmediate();
  const startedAt = performance.now();
  let calls = 0;
  while (performance.now() - startedAt < BATCH_MS) {
    await get(`${ORIGIN}/items/${paths++}`);
    calls++;
  }
  stub.expectAttempts(calls);
  return ((performance.now() - startedAt) * 1000) / calls;
}

/** What each client adds to its bare transport. They take turns, so that a busy moment falls on all alike. */
export async function measure(answers: keyof typeof HEADERS): Promise<Overhead[]> {
  const stub = createStub(HEADERS[answers]);
  const over = (bare: Get, clients: typeof overFetch) =>
    Object.entries(clients).map(([name, create]) => ({
      name,
      bare,
      get: create(stub),
      added: [] as number[],
    }));
  const clients = [...over(stub.fetch, overFetch), ...over(stub.createAxios().get, overAxios)];

  for (let round = 0; round < ROUNDS; round++) {
    for (const { bare, get, added } of clients) {
      // Untimed: whoever follows a client that sleeps, or leaves much garbage, would be charged for that.
      await timeBatch(get, stub);
      added.push((await timeBatch(get, stub)) - (await timeBatch(bare, stub)));
    }
  }
  return clients.map(({ name, added }) => ({ name, addedMicros: median(added) }));
}
