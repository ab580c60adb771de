// Code that reads what the library gives, which fails to compile if a value is added or a field may be missing.
import type { Call, Limit, Quota, Throttle, ThrottleInfo } from 'headgate';
import type { SharingError } from 'headgate/tabs';

export function isWorthRetrying({ reason }: ThrottleInfo): boolean {
  switch (reason) {
    case 'limit':
    case 'paused':
    case 'queue-full':
    case 'refused':
      return true;
    case 'circuit-open':
    case 'disposed':
      return false;
  }
}

export const sources: Record<ThrottleInfo['source'], number> = { local: 0, server: 0 };

export const kinds: Record<Limit['kind'], number> = {
  tokenBucket: 0,
  leakyBucket: 0,
  fixedWindow: 0,
  slidingWindow: 0,
  slidingCounter: 0,
};

export const faults: Record<SharingError['reason'], number> = {
  unavailable: 0,
  full: 0,
  timeout: 0,
  cleared: 0,
  corrupt: 0,
  'newer-format': 0,
};

interface Shown {
  ready: boolean;
  nextAt: number | undefined;
  available: number;
  queued: number;
  inFlight: number;
  paused: boolean;
  quotas: readonly Quota[];
}

export const listen = (throttle: Throttle): (() => void)[] => [
  throttle.on('wait', (_event: { key: string; call?: Call; info: ThrottleInfo }) => {}),
  throttle.on('send', ({ key, call }) => key.concat(call?.url.pathname ?? '')),
  throttle.on('refusal', ({ key, call, info }) => key.concat(call.method, info.reason)),
  throttle.on('shortCircuit', ({ info }) => isWorthRetrying(info)),
  throttle.on('pause', ({ key, info }) => throttle.pause(info.retryAfterMs ?? 0, key)),
  throttle.on('resume', ({ key }) => throttle.reset(key)),
  throttle.subscribe((_state: Shown) => {}, 'key'),
];
