import { createThrottle, throttleFetch, tokenBucket } from 'headgate';

const throttle = createThrottle({
  limits: [tokenBucket({ capacity: 10, refill: 5, intervalMs: 1000 })],
  beforeAttempt: ({ url }) => ({ 'x-path': url.pathname }),
});
const api = throttleFetch(throttle);

export const asFetch: typeof fetch = api;
export const status: Promise<number> = api('/').then((response) => response.status);

api('/', { method: 'POST', throttle: { priority: 1, mode: 'queue', cost: ({ url }) => url.search.length } });
api('/', { throttle: false });
fetch('/', { throttle: { retries: 0 } });

throttleFetch(JSON.parse('an untyped mock'))('/', { throttle: { background: true, merge: 'latest' } });

// @ts-expect-error: no such mode
api('/', { throttle: { mode: 'later' } });
// @ts-expect-error: not a number
api('/', { throttle: { priority: 'high' } });
// @ts-expect-error: not for one call
api('/', { throttle: { limits: [] } });
// @ts-expect-error: only false
api('/', { throttle: true });
// @ts-expect-error: not headers
createThrottle({ beforeAttempt: () => 5 });
