// Measures the middleware's speed and memory: node --expose-gc --import tsx test/server/measure.ts
import express from 'express';
import {
  createThrottle,
  fixedWindow,
  slidingCounter,
  slidingWindow,
  throttleFetch,
  tokenBucket,
} from 'headgate';
import { rateLimit } from 'headgate/server';
import { listen } from '../../rig/listen';
import { startProxy } from '../../rig/proxy';

const HOUR = 3_600_000;
const MEAN_ROUND_TRIP_MS = 70;

function heapMb() {
  globalThis.gc();
  return process.memoryUsage().heapUsed / 1e6;
}

function floodWithKeys(limit) {
  const limiter = rateLimit({ limits: [limit], key: ({ user }) => user });
  const response = { getHeader() {}, setHeader() {}, end() {} };
  const [beforeMb, startAt] = [heapMb(), performance.now()];
  const row = { limit: limit.kind };
  for (let count = 1; count <= 1e6; count++) {
    limiter({ method: 'GET', headers: {}, user: `user-${count}` }, response, () => {});
    if (count === 1e5 || count === 1e6) row[`MB at ${count} keys`] = Math.round(heapMb() - beforeMb);
  }
  return { ...row, 'µs a call': Math.round((performance.now() - startAt) / 1000) };
}

async function callUntold(limit, lastAtMs, seed) {
  let refusals = 0;
  function onRefusal(_request, response) {
    refusals++;
    response.end();
  }
  const server = await listen(
    express().use(rateLimit({ limits: [limit], onRefusal }), (_, response) => response.end()),
  );
  const proxy = await startProxy({ target: server.url, seed });
  const api = throttleFetch(createThrottle({ mode: 'queue' }));
  const startAt = performance.now();
  const answers = await Promise.all(Array.from({ length: 50 }, (_, id) => api(`${proxy.url}/items/${id}`)));
  const ratio = (performance.now() - startAt) / (lastAtMs + MEAN_ROUND_TRIP_MS);
  await Promise.all([proxy.close(), server.close()]);
  const lost = answers.filter(({ ok }) => !ok).length;
  return { limit: `${limit.kind} of ${limit.capacity}`, seed, refusals, lost, ratio: ratio.toFixed(2) };
}

// Each with the earliest that it admits the fiftieth call.
const SERVERS = [
  [tokenBucket({ capacity: 10, refill: 10, intervalMs: 1000 }), 4000],
  [tokenBucket({ capacity: 6, refill: 5, intervalMs: 1000 }), 8800],
  [fixedWindow({ limit: 10, windowMs: 2000 }), 8000],
  [fixedWindow({ limit: 6, windowMs: 1000 }), 8000],
  [slidingWindow({ limit: 10, windowMs: 2000 }), 8000],
  [slidingCounter({ limit: 10, windowMs: 2000 }), 10_889],
];

for (const seed of [1, 2, 3]) {
  console.table(await Promise.all(SERVERS.map(([limit, lastAtMs]) => callUntold(limit, lastAtMs, seed))));
}

const hourly = { limit: 3, windowMs: HOUR };
console.table(
  [tokenBucket({ capacity: 3, refill: 1, intervalMs: HOUR }), fixedWindow(hourly), slidingWindow(hourly)].map(
    floodWithKeys,
  ),
);
