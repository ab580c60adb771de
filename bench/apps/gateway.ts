import { type IncomingMessage, request, type ServerResponse } from 'node:http';
import { connect } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import express from 'express';
import { MemoryStore, rateLimit } from 'express-rate-limit';
import { type Listening, listen } from '../../rig/listen';
import type { App } from './app';

/** An API call that has reached the gateway. */
export interface Arrival {
  at: number;
  method: string;
  path: string;
  /** Absent until it is answered. */
  status?: number;
  /** The answer's `RateLimit` header. */
  quota?: string;
}

export interface Gateway extends Listening {
  arrivals: Arrival[];
}

function forward({ hostname, port }: URL, incoming: IncomingMessage, outgoing: ServerResponse): void {
  const { url: path, method, headers } = incoming;
  const onward = request({ hostname, port, path, method, headers, agent: false }, (answer) => {
    pipeline(answer, outgoing.writeHead(answer.statusCode ?? 502, answer.headers), () => {});
  });
  incoming.pipe(onward.on('error', () => outgoing.destroy()));
}

function tunnel({ hostname, port }: URL, { url, headers }: IncomingMessage, socket: Duplex): void {
  const onward = connect(Number(port), hostname);
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  onward.write(`GET ${url} HTTP/1.1\r\n${lines.join('')}\r\n`);
  pipeline(socket, onward, socket, () => {});
}

/** A reverse proxy that admits `limit` of an app's API calls a minute. Static files and WebSockets pass freely. */
export async function startGateway(target: URL, isApi: App['isApi'], limit: number): Promise<Gateway> {
  const store = new MemoryStore();
  const arrivals: Arrival[] = [];
  const limiter = rateLimit({
    limit,
    windowMs: 60_000,
    standardHeaders: 'draft-8',
    legacyHeaders: false,
    store,
    identifier: 'api',
    message: { message: 'Too many requests' },
  });
  const app = express()
    .use((incoming, outgoing, next) => {
      if (!isApi(incoming.path)) return next();
      const arrival: Arrival = { at: Date.now(), method: incoming.method, path: incoming.path };
      arrivals.push(arrival);
      // Not 'finish', which never fires for a caller who has hung up.
      outgoing.on('close', () => {
        arrival.quota = outgoing.get('RateLimit');
        if (outgoing.headersSent) arrival.status = outgoing.statusCode;
      });
      return limiter(incoming, outgoing, next);
    })
    .use((incoming, outgoing) => forward(target, incoming, outgoing));

  const server = await listen(app, (incoming, socket) => tunnel(target, incoming, socket));
  return {
    url: server.url,
    arrivals,
    async close() {
      store.shutdown();
      await server.close();
    },
  };
}
