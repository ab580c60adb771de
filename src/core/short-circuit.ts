import type { Call } from './call';
import { messageFor, type ThrottleInfo } from './errors';

/** Marks an answer as local, and holds its info as JSON. A header survives `clone()`, unlike a property. */
export const LOCAL_HEADER = 'headgate-local';

/** As `false`, it keeps clients such as openai's from sleeping out the wait and sending the call again. */
export const SHOULD_RETRY = 'x-should-retry';

function bodyFor(info: ThrottleInfo, call: Call): unknown {
  const message = messageFor(info);
  // The clients that send this header, openai's among them, show only `error.message`. Others take `error` for text.
  return { message, ...info, error: call.headers.has('x-stainless-lang') ? { message } : undefined };
}

/** The answer that a server would have given, so that the app's error handling works unchanged. */
export function shortCircuitAnswer(info: ThrottleInfo, call: Call, body = bodyFor(info, call)) {
  const isDown = info.reason === 'circuit-open';
  return {
    url: call.url.href.split('#')[0] as string,
    status: isDown ? 503 : 429,
    statusText: isDown ? 'Service Unavailable' : 'Too Many Requests',
    headers: {
      'content-type': 'application/json',
      'retry-after': String(Math.ceil((info.retryAfterMs || 1) / 1000)),
      [SHOULD_RETRY]: 'false',
      [LOCAL_HEADER]: JSON.stringify(info),
    },
    body: JSON.stringify(body),
  };
}
