import { createThrottle, dedupeToasts, throttleFetch, tokenBucket } from 'headgate';
import { heapBytes } from '../../rig/heap';
import { ORIGIN, PLENTY, word } from './stub';

export const READINGS = 5;
const DISTINCT = 100_000;
const BATCH = 100;

const nameOf = (index: number) => word(index % DISTINCT);

function caller(keyOf: (index: number) => string, refill: number): (index: number) => unknown {
  let attempts = 0;
  const throttle = createThrottle({
    mode: 'queue',
    limits: [tokenBucket({ capacity: PLENTY, refill, intervalMs: 1000 })],
  });
  const api = throttleFetch(throttle, async () => {
    // A refusal that the quota doesn't explain would be paced, and the soak would spend its time waiting.
    const remaining = ++attempts % 1000 ? PLENTY : 0;
    const headers = { RateLimit: `"api";r=${remaining};t=1`, 'Retry-After-Ms': '1' };
    return new Response(null, { status: remaining ? 200 : 429, headers });
  });
  return async (index) => {
    const { status } = await api(`${ORIGIN}/${nameOf(index)}`, { throttle: { key: keyOf(index) } });
    if (status !== 200) throw new Error(`Call ${index} ended in a ${status}.`);
  };
}

export const soaks = [
  {
    name: 'keys',
    title: '1,000,000 calls over 100,000 keys and paths, slow refill',
    steps: 1e6,
    start: () => caller(nameOf, 1),
  },
  {
    name: 'paths',
    title: '1,000,000 calls over 100,000 paths of one key',
    steps: 1e6,
    start: () => caller(() => 'one', PLENTY),
  },
  {
    name: 'toasts',
    title: '100,000 distinct toast messages',
    steps: DISTINCT,
    start() {
      const show = dedupeToasts((message) => message.length, { windowMs: 3_600_000 });
      return (index: number): unknown => show(`Could not save ${nameOf(index)}`);
    },
  },
];

/** The heap's growth in bytes, at even stages of a soak. */
export async function measure(name: string): Promise<number[]> {
  const { steps, start } = soaks.find((soak) => soak.name === name) as (typeof soaks)[number];
  const step = start();
  const startBytes = await heapBytes();
  const readings: number[] = [];
  for (let done = 0; done < steps; ) {
    await Promise.all(Array.from({ length: BATCH }, () => step(done++)));
    if (done % (steps / READINGS) === 0) readings.push((await heapBytes()) - startBytes);
  }
  // Keeps the throttle reachable through the last reading.
  await step(0);
  return readings;
}
