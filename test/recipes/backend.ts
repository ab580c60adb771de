import axios from 'axios';
import { createThrottle, dedupeToasts, tokenBucket } from 'headgate';
import { afterEach, beforeEach, onTestFinished, vi } from 'vitest';
import { dialects, windowServer } from '../../rig/servers';
import { runSnippet } from './snippet';

export const API = 'https://api.example.com';

const ROUND_TRIP_MS = 50;

const { adapter, env } = axios.defaults;

export const answer = (status, headers = {}) => Response.json({}, { status, headers });
export const refusal = (seconds = 1) => answer(429, { 'Retry-After': `${seconds}` });

/** Stands in for the network, under fetch and axios alike. Gives the list of attempts that it has seen. */
export function serve(respond = (_attempt, _request) => answer(200)) {
  const attempts = [];
  const startAt = Date.now();
  async function fetch(input, init) {
    const request = new Request(input, init);
    const { origin, pathname, search } = new URL(request.url);
    const attempt = {
      origin,
      method: request.method,
      path: pathname + search,
      token: request.headers.get('authorization'),
      atMs: Date.now() - startAt,
    };
    attempts.push(attempt);
    attempt.body = await request.text();
    await new Promise((resolve) => setTimeout(resolve, ROUND_TRIP_MS));
    request.signal.throwIfAborted();
    return respond(
      attempt,
      new Request(request.url, {
        method: request.method,
        headers: request.headers,
        body: attempt.body || null,
      }),
    );
  }
  vi.stubGlobal('fetch', fetch);
  Object.assign(axios.defaults, { adapter: 'fetch', env: { ...env, fetch } });
  onTestFinished(() => void Object.assign(axios.defaults, { adapter, env }));
  return attempts;
}

/** Serves as express-rate-limit does at 60 calls a minute. Each attempt says whether it `isRefused`. */
export function serveSixtyAMinute(respond = (_attempt) => ({})) {
  const limiter = windowServer(60, 60_000);
  return serve((attempt) => {
    const decision = limiter(Date.now());
    attempt.isRefused = !decision.allowed;
    const headers = dialects.draft8(60, 60_000)(decision, Date.now());
    return decision.allowed ? Response.json(respond(attempt), { headers }) : answer(429, headers);
  });
}

export const clientRecipe = (heading, supplied = {}) => runSnippet('clients.md', heading, supplied);

/** What a new `dedupeToasts` shows for a failure. */
export const toastFor = (failure) => dedupeToasts((message) => message)(failure);

export const throttleOf = (capacity, intervalMs = 1000, options = {}) =>
  createThrottle({ limits: [tokenBucket({ capacity, refill: 1, intervalMs })], ...options });

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** Lets virtual time pass, and gives what a promise came to: its value or its error. */
export async function outcomeOf(promise, withinMs = 600_000) {
  const settled = Promise.resolve(promise).catch((error) => error);
  await vi.advanceTimersByTimeAsync(withinMs);
  return settled;
}

export function runOnVirtualClock() {
  // Node's streams, which carry the bodies, need the real setImmediate.
  const toFake = ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date', 'performance'];
  beforeEach(() => void vi.useFakeTimers({ toFake }));
  afterEach(() => {
    vi.useRealTimers();
    vi.unstubAllGlobals();
  });
}
