import { limitHeadersOf } from './headers';
import { parseLimitHeaders } from './parse';
import { limitsRate } from './quotas';

export const isSpent = ({ remaining }: { remaining?: number }): boolean => remaining === 0;

/** The default reading. A 403 or a 503 is about the rate only if its headers say so. */
export function isRefusal(
  status: number,
  waitMs: number | undefined,
  quotas: readonly { remaining?: number }[],
): boolean {
  // Jira sends `Retry-After: 0` with every answer, a denied permission too.
  if (status === 403) return !!waitMs || quotas.some(isSpent);
  return status === 429 || (status === 503 && waitMs !== undefined);
}

/** Whether an answer is a refusal, and its wait: all of `interpret` that a message to the user needs. */
export function readRefusal(status: number, headers: unknown): { waitMs?: number } | undefined {
  const { retryAfter, reports } = parseLimitHeaders(limitHeadersOf(headers), status, Date.now());
  const quotas = reports.filter(limitsRate);
  if (isRefusal(status, retryAfter?.ms, quotas))
    return { waitMs: (retryAfter ?? quotas.find(isSpent)?.reset)?.ms };
}
