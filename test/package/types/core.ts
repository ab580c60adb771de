import * as full from 'headgate';
import {
  background,
  type CoreOptions,
  type CoreThrottle,
  circuitBreaker,
  concurrency,
  controls,
  createThrottle,
  events,
  hooks,
  learning,
  mergeLatest,
  mergeSame,
  routes,
  state,
  throttleFetch,
  tokenBucket,
} from 'headgate/core';

// Options

const limits = [tokenBucket({ capacity: 10, refill: 5, intervalMs: 1000 })];
const bare = createThrottle({ limits, breaker: circuitBreaker(), cost: ({ url }) => url.search.length });

createThrottle({ use: [concurrency(), background()], concurrency: 4, background: 'auto', headroom: 2 });
createThrottle({ use: [events()], tag: ({ method }) => method, onWait: ({ reason }) => reason.length });
createThrottle({
  beforeAttempt: ({ url }) => ({ 'x-path': url.pathname }),
  readResponse: ({ status }, { method }) => ({ refused: status === 503, retry: method === 'GET' }),
  use: [hooks(), learning()],
});
// @ts-expect-error: a hook's parameter is inferred, and is no any
createThrottle({ use: [hooks()], beforeAttempt: (call) => call.nothing });

// @ts-expect-error: needs concurrency
createThrottle({ concurrency: 4 });
// @ts-expect-error: needs concurrency
createThrottle({ use: [], concurrency: 4 });
// @ts-expect-error: needs background
createThrottle({ use: [learning()], headroom: 2 });
// @ts-expect-error: needs routes
createThrottle({ use: [learning()], match: '/api/*' });
// @ts-expect-error: needs hooks
createThrottle({ use: [events()], beforeAttempt: () => {} });
// @ts-expect-error: needs events
createThrottle({ use: [hooks()], tag: 'save' });
// @ts-expect-error: needs either merge
createThrottle({ mergeKey: () => 'one' });
// @ts-expect-error: a feature must be called
createThrottle({ use: [learning] });

const kept = { limits, concurrency: 4 };
createThrottle({ ...kept, use: [concurrency()] });
// @ts-expect-error: needs concurrency, though it is not written here
createThrottle(kept);
// @ts-expect-error: nor here
createThrottle({ ...kept, use: [learning()] });

const named: CoreOptions<'concurrency'> = { concurrency: 4 };
export const held: CoreThrottle<'state'> = createThrottle({ ...named, use: [concurrency(), state()] });
// @ts-expect-error: the type that is asked for brings no feature
export const wished: CoreThrottle<'state'> = createThrottle();

// Values

createThrottle({ merge: false, maxHoldMs: 0 });
createThrottle({ use: [mergeSame()], merge: 'same', mergeKey: ({ url }) => url.pathname });
createThrottle({ use: [mergeLatest()], merge: 'latest', mergeKey: ({ url }) => url.pathname });
createThrottle({ use: [learning()], maxHoldMs: 'auto' });

// @ts-expect-error: needs mergeLatest
createThrottle({ use: [mergeSame()], merge: 'latest' });
// @ts-expect-error: needs mergeSame
createThrottle({ use: [mergeLatest()], merge: 'same' });
// @ts-expect-error: needs learning
createThrottle({ maxHoldMs: 'auto' });

// Routes

createThrottle({
  use: [routes(), concurrency(), mergeSame()],
  routes: [{ match: ({ method }) => method === 'GET', limits, concurrency: 1, merge: 'same' }],
});

// @ts-expect-error: needs routes
createThrottle({ routes: [{ match: '/a' }] });
// @ts-expect-error: needs concurrency
createThrottle({ use: [routes()], routes: [{ match: '/a', concurrency: 1 }] });
// @ts-expect-error: needs mergeLatest
createThrottle({ use: [routes(), mergeSame()], routes: [{ match: '/a', merge: 'latest' }] });
// @ts-expect-error: a route needs its match
createThrottle({ use: [routes()], routes: [{ bypass: true }] });

// Calls

const plain = throttleFetch(bare);
const api = throttleFetch(createThrottle({ use: [mergeSame(), events()] }), fetch);

plain('/', { method: 'POST', throttle: { priority: 1, merge: false, cost: ({ url }) => url.search.length } });
plain(new URL('https://api.example.com'), { throttle: false });
api(new Request('/'), { throttle: { merge: 'same', onWait: ({ reason }) => reason.length } });

// @ts-expect-error: needs background
api('/', { throttle: { background: true } });
// @ts-expect-error: needs events
plain('/', { throttle: { priority: 1, tag: 'save' } });
// @ts-expect-error: needs mergeSame
plain('/', { throttle: { merge: 'same' } });
// @ts-expect-error: needs mergeLatest
api('/', { throttle: { merge: 'latest' } });
// @ts-expect-error: no such value
api('/', { throttle: { merge: 'all' } });

export const asFetch: (typeof fetch)[] = [
  plain,
  api,
  throttleFetch(full.createThrottle()),
  full.throttleFetch(bare, api),
  (input, init) => api(input, init),
  (input, init) => plain(input, { ...init, method: 'POST' }),
];
export const asSimpler: (url: string, init: RequestInit) => Promise<Response> = api;
throttleFetch(full.createThrottle())('/', { throttle: { background: true, merge: 'latest' } });

// Methods

const controlled = createThrottle({ use: [controls(), concurrency()] });

export const ran: Promise<number> = controlled.run(async () => 1, { cost: 2, signal: AbortSignal.abort() });
controlled.configure({ concurrency: 2 });
controlled.pause(1000);
export const ready: boolean = createThrottle({ use: [state()] }).getState().ready;
createThrottle({ use: [events()] }).on('shortCircuit', ({ info }) => info.reason.length);

// @ts-expect-error: needs controls
bare.pause(1000);
// @ts-expect-error: needs state
controlled.getState();
// @ts-expect-error: needs events
controlled.on('wait', () => {});
// @ts-expect-error: needs background
controlled.configure({ headroom: 2 });
// @ts-expect-error: needs events
controlled.run(async () => 1, { tag: 'save' });
// @ts-expect-error: features can't be changed
controlled.configure({ use: [state()] });
// @ts-expect-error: it lacks methods
export const whole: full.Throttle = controlled;
