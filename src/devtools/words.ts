import type { HeldBy } from '../core/errors';

/** Each completes "It waits for…". */
const CAUSES: Record<HeldBy, string> = {
  limit: 'a declared limit',
  quota: "the server's quota",
  pause: 'a pause',
  concurrency: 'a free slot',
  connections: 'a free connection',
  'warm-up': "the server's first answers",
  pace: 'the pace learned from refusals',
  headroom: "its turn, so that the user's calls have room",
  order: 'an earlier call',
  hook: 'beforeAttempt',
  breaker: 'the circuit breaker',
};

/** `'headroom'` holds a foreground call only under `merge: 'latest'`. */
export const causeOf = (heldBy: HeldBy, { background }: { background?: boolean }): string =>
  heldBy === 'headroom' && !background ? 'the next keystroke' : CAUSES[heldBy];

export const amount = (value: number): string => `${Number(value.toFixed(value < 1 ? 2 : 1))}`;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** A larger unit serves only from two of it, so that 90 s does not read as 1.5 min. */
export function duration(ms: number): string {
  if (ms >= 7_200_000) return `${amount(ms / 3_600_000)} h`;
  if (ms >= 120_000) return `${amount(ms / 60_000)} min`;
  return ms >= 999.5 ? `${amount(ms / 1000)} s` : `${Math.max(0, Math.round(ms))} ms`;
}
