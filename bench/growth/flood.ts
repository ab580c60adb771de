import type { IncomingMessage, ServerResponse } from 'node:http';
import { install } from '@sinonjs/fake-timers';
import { slidingWindow } from 'headgate';
import { rateLimit } from 'headgate/server';
import { heapBytes } from '../../rig/heap';

export const FLOOD_SECONDS = 120;
const READ_EVERY_SECONDS = 10;

export interface Flood {
  /** The most that the heap grew by. */
  peakBytes: number;
  callMicros: number;
}

/** Floods the middleware with calls that each have a new key, on a virtual clock. */
export async function measure(keysASecond: string): Promise<Flood> {
  const rate = Number(keysASecond);
  const clock = install({ now: Date.now(), toFake: ['Date', 'performance'] });
  let calls = 0;
  let answered = 0;
  const answer = () => void answered++;
  const limiter = rateLimit({
    limits: [slidingWindow({ limit: 1000, windowMs: 60_000 })],
    key: () => `user-${calls++}`,
  });
  const request = { method: 'GET', headers: {} } as IncomingMessage;
  const response = { getHeader() {}, setHeader() {}, end: answer } as unknown as ServerResponse;

  const startBytes = await heapBytes();
  let peakBytes = 0;
  let busyNanos = 0n;
  for (let second = 1; second <= FLOOD_SECONDS; second++) {
    const startedAt = process.hrtime.bigint();
    for (let ms = 0; ms < 1000; ms++) {
      for (let call = 0; call < rate / 1000; call++) limiter(request, response, answer);
      clock.tick(1);
    }
    busyNanos += process.hrtime.bigint() - startedAt;
    if (second % READ_EVERY_SECONDS === 0) peakBytes = Math.max(peakBytes, (await heapBytes()) - startBytes);
  }
  // Keeps the middleware reachable through the last reading.
  limiter(request, response, answer);
  clock.uninstall();
  if (answered !== calls) throw new Error(`Expected ${calls} calls to be answered, but ${answered} were.`);
  return { peakBytes, callMicros: Number(busyNanos) / 1000 / calls };
}
