import { Agent, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Listening, listen } from './listen';
import { seededRandom } from './random';

export interface ProxyOptions {
  /** The origin to forward to. */
  target: string;
  /** Default 1. */
  seed?: number;
  /** The least and the most that each direction is delayed. Default `[10, 60]`. */
  delayMs?: readonly [number, number];
}

/**
 * A reverse proxy that stands in for a network: call its `url` in place of the target's. Headers pass
 * through unchanged, so CORS and cookies work from a browser. Bodies are buffered, not streamed.
 */
export async function startProxy({ target, seed = 1, delayMs = [10, 60] }: ProxyOptions): Promise<Listening> {
  const [leastMs, mostMs] = delayMs;
  const random = seededRandom(seed);
  const drawMs = () => leastMs + random() * (mostMs - leastMs);
  const agent = new Agent({ keepAlive: true });
  const { hostname, port } = new URL(target);
  let closed = false;

  function forward({ url: path, method, headers }: IncomingMessage, body: Buffer): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      request({ hostname, port, path, method, headers, agent }, resolve).on('error', reject).end(body);
    });
  }

  async function relay(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    // Both are drawn on arrival, so that the nth attempt gets the same pair whatever the order of answers.
    const [thereMs, backMs] = [drawMs(), drawMs()];
    const sent = await buffer(incoming);
    // As on a real network, an attempt that has left still arrives when its caller hangs up.
    await sleep(thereMs);
    if (closed) return;
    const answer = await forward(incoming, sent);
    const received = await buffer(answer);
    await sleep(backMs);
    outgoing.writeHead(answer.statusCode ?? 502, answer.rawHeaders).end(received);
  }

  const server = await listen((incoming, outgoing) => {
    relay(incoming, outgoing).catch(() => outgoing.destroy());
  });
  return {
    url: server.url,
    async close() {
      closed = true;
      agent.destroy();
      await server.close();
    },
  };
}
