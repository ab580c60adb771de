// An app that uses what 339eb64 added.
import {
  type CallOptions,
  createThrottle,
  type Reading,
  type Route,
  type Throttle,
  type ThrottleEvents,
  type ThrottleInfo,
  type ThrottleOptions,
  throttleFetch,
  watchCooldown,
} from 'headgate';
import { type Inspection, inspect, logCalls, mountDevtools } from 'headgate/devtools';
import { throttleGlobals } from 'headgate/global';
import { renew } from 'headgate/testing';

const own: CallOptions = { background: true, merge: 'latest', tag: 'save', onWait() {}, onSend() {} };
const routes: Route[] = [{ match: '/search', ...own, tag: ({ url }) => url.pathname }];
const reading: Reading = { refused: true, retry: false, retryAfterMs: 5, quotas: [] };

const options: ThrottleOptions = {
  routes,
  enabled: true,
  background: 'auto',
  merge: 'same',
  maxHoldMs: 'auto',
  readError: async () => reading,
  shortCircuitBody: (info, { method }) => ({ info, method }),
};

// An app may extend the options, and name the function's own types.
export interface AppOptions extends ThrottleOptions {
  baseUrl: string;
}
export const factory: (options?: Parameters<typeof createThrottle>[0]) => Throttle = createThrottle;
export const throttle: ReturnType<typeof createThrottle> = factory(options);
export const wrap: (throttle: Parameters<typeof throttleFetch>[0]) => typeof fetch = throttleFetch;

export const stops: (() => void)[] = [
  throttleGlobals(throttle),
  logCalls(throttle),
  mountDevtools(throttle, { corner: 'top-left' }),
  watchCooldown(throttle, { show() {}, hide() {} }, 'ann'),
];
export const inspection: Inspection = inspect(throttle);
renew(throttle);

// A switch over these stops compiling if one gains a value.
export const CAUSES: Record<NonNullable<ThrottleInfo['heldBy']>, 0> = {
  limit: 0,
  quota: 0,
  pause: 0,
  concurrency: 0,
  connections: 0,
  'warm-up': 0,
  pace: 0,
  headroom: 0,
  order: 0,
  hook: 0,
  breaker: 0,
};
export const OUTCOMES: Record<ThrottleEvents['settle']['outcome'], 0> = {
  answered: 0,
  refused: 0,
  'short-circuited': 0,
  aborted: 0,
  replaced: 0,
  failed: 0,
};

// Test doubles stop compiling if a type gains a required member.
export const settled: ThrottleEvents['settle'] = {
  key: 'a',
  id: 1,
  outcome: 'answered',
  waitedMs: 0,
  attempts: 1,
};
export const waiting: Inspection['budgets'][number]['waiting'][number] = {
  id: 1,
  method: null,
  url: null,
  tag: null,
  background: false,
  attempts: 0,
  heldBy: 'limit',
  waitedMs: 0,
  expectedAt: null,
  deadlineAt: null,
};
