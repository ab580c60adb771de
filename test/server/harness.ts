import { EventEmitter } from 'node:events';
import { request as httpRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import express5 from 'express';
import express4 from 'express4';
import { onTestFinished, vi } from 'vitest';
import { listen } from '../../rig/listen';

export const HOUR = 3_600_000;

export function useVirtualClock() {
  vi.useFakeTimers({ now: Date.UTC(2026, 2, 1, 0, 0, 0, 137) });
  onTestFinished(() => void vi.useRealTimers());
}

class FakeResponse extends EventEmitter {
  headers = new Headers();
  statusCode = 200;
  /** 'waiting', 'admitted', 'failed', or the status that the middleware answered with. */
  outcome: string | number = 'waiting';
  decided = new Promise((resolve) => this.once('decided', resolve));

  getHeader = (name) => this.headers.get(name) ?? undefined;
  setHeader = (name, value) => this.headers.set(name, value);
  end = (body) => this.conclude(this.statusCode, { body });
  hangUp = () => Object.assign(this, { destroyed: true }).emit('close');

  conclude(outcome, details) {
    Object.assign(this, details, { outcome, decidedAt: Date.now() });
    this.emit('decided');
  }
}

/** Hands the middleware one call with no socket, so that it can run on a virtual clock. */
export function call(middleware, { address = '192.0.2.1', ...request } = {}, response = new FakeResponse()) {
  middleware(
    { method: 'GET', url: '/', headers: {}, socket: { remoteAddress: address }, ...request },
    response,
    (error) => response.conclude(error ? 'failed' : 'admitted', { error }),
  );
  return response;
}

export const fakeResponse = () => new FakeResponse();

export const burst = (middleware, count, request?) =>
  Array.from({ length: count }, () => call(middleware, request));

export const admitted = (responses) => responses.filter(({ outcome }) => outcome === 'admitted').length;

function onExpress(express) {
  return (middleware) =>
    express()
      .use(middleware)
      .use((_request, response) => response.end('served'))
      .use((_error, _request, response, _next) => response.status(500).end());
}

/** Each puts a middleware before a handler that answers 'served' on every path. */
export const HOSTS = {
  'Express 5': onExpress(express5),
  'Express 4': onExpress(express4),
  'node:http': (middleware) => (request, response) =>
    middleware(request, response, (error) =>
      error ? response.writeHead(500).end() : response.end('served'),
    ),
};

export const EXPRESSES = { 'Express 5': express5, 'Express 4': express4 };

/** Serves `handler` until the test ends. `send` puts a path on the wire as it is, which fetch would not. */
export async function serve(handler) {
  const server = await listen(handler);
  onTestFinished(server.close);
  const send = (path = '/', options = {}) =>
    new Promise((resolve, reject) => {
      httpRequest(server.url, { path, ...options }, async (answer) =>
        resolve({ status: answer.statusCode, headers: answer.headers, body: await text(answer) }),
      )
        .on('error', reject)
        .end(options.body);
    });
  return { url: server.url, send };
}
