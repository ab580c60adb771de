import cors from 'cors';
import express, { type Express } from 'express';
import { listen } from '../../rig/listen';
import { startProxy } from '../../rig/proxy';

/** An app whose rate-limit headers a page on another origin may read, and whose answers no browser keeps. */
export function createApi(): Express {
  return express()
    .use(cors({ exposedHeaders: ['Retry-After', 'RateLimit', 'RateLimit-Policy', 'Date'], maxAge: 3600 }))
    .use((_request, response, next) => {
      response.set('Cache-Control', 'no-store');
      next();
    });
}

/**
 * Serves one lane's API behind a jittery network with a mean round trip of `networkMs`. Each lane has an origin
 * of its own, or the two would share the browser's six connections.
 */
export async function serveAtDistance(app: Express, networkMs: number) {
  const server = await listen(app);
  const network = await startProxy({ target: server.url, delayMs: [networkMs * 0.25, networkMs * 0.75] });
  return {
    url: network.url,
    directUrl: server.url,
    close: () => Promise.all([network.close(), server.close()]),
  };
}
