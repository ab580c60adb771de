import { sleep } from './clock';
import { between } from './random';
import type { Limiter, Spelling } from './servers';

export const ORIGIN = 'https://api.example.com';

export interface Reply {
  status: number;
  headers: ReturnType<Spelling>;
  /** How long the server works before it answers. Default 0. */
  workMs?: number;
}

/** A limiter and its headers, as a function that counts one attempt and answers it. */
export function gate(limiter: Limiter, spelling: Spelling): () => Reply {
  return () => {
    const decision = limiter(Date.now());
    return { status: decision.allowed ? 200 : 429, headers: spelling(decision, Date.now()) };
  };
}

/** The least and the most that a call takes each way. */
export type Delay = readonly [leastMs: number, mostMs: number];

export const NEAR: Delay = [10, 60];

/** One attempt's way to a model server and back. */
export async function roundTrip(random: () => number, serve: () => Reply, delay = NEAR): Promise<Response> {
  const [thereMs, backMs] = [between(random, ...delay), between(random, ...delay)];
  await sleep(thereMs);
  const { status, headers, workMs = 0 } = serve();
  await sleep(workMs + backMs);
  return new Response(null, {
    status,
    headers: Object.entries(headers).map(([name, value]) => [name, `${value}`] as [string, string]),
  });
}
