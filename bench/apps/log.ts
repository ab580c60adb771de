import type { Arrival } from './gateway';
import type { Settled } from './page';
import type { Outcome } from './session';

type Line = [at: number, text: string];

/** Whether it got the answer of an equal call, and was never sent itself. */
export const isMerged = ({ outcome, attempts }: Settled): boolean => outcome === 'answered' && attempts === 0;

const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;

function gatewayLine({ at, method, path, status, quota }: Arrival): Line {
  return [at, `  gateway   ${method} ${path}: ${status ? `${status}, ${quota}` : 'no answer'}`];
}

function throttleLine(call: Settled): Line {
  const { endedAt, method, path, isPoll, outcome, waitedMs } = call;
  const notes = [
    isPoll && 'a poll',
    isMerged(call) ? 'merged' : outcome,
    waitedMs && `waited ${seconds(waitedMs)}`,
  ];
  return [endedAt, `  throttle  ${method} ${path}: ${notes.filter(Boolean).join(', ')}`];
}

/** A session in order of time: what the user did, what reached the gateway, and how the throttle ended each call. */
export function logOf({ tries, arrivals, seen }: Outcome): string {
  const lines = [
    ...tries.flatMap(({ name, startedAt, endedAt, failure }): Line[] => [
      [startedAt, `Start: ${name}`],
      [endedAt, failure ? `FAILED: ${name}: ${failure}` : `Done: ${name}`],
    ]),
    ...arrivals.map(gatewayLine),
    ...(seen?.settled ?? []).map(throttleLine),
  ].sort(([a], [b]) => a - b);
  const firstAt = lines[0]?.[0] ?? 0;
  return lines.map(([at, text]) => `${seconds(at - firstAt).padStart(9)}  ${text}\n`).join('');
}
