import { parseList } from './fields';
import { type LimitHeaders, limitHeadersOf } from './headers';
import { parseQuotas, type Quota } from './quotas';
import { parseDate, parseNumber, parseWait } from './time';

/** What an answer's headers say about rate limits. */
export interface RateLimitHeaders {
  /** How long the server asks for no further call. */
  retryAfterMs?: number;
  quotas: Quota[];
}

/** `Retry-After` and its relatives. The groups mark those that are exact where it is rounded. */
const RETRY_AFTER = /^(?:x-(?:ms-|rate-?limit-)?)?retry-(?:(in)|after(?:-(ms)|-.+)?)$/;

function parseRetryAfter(headers: LimitHeaders, serverNow: number): number | undefined {
  let roundedMs: number | undefined;
  let exactMs: number | undefined;
  for (const [header, value] of headers) {
    const match = RETRY_AFTER.exec(header);
    if (!match) continue;
    for (const member of parseList(value)) {
      const waitMs = parseWait(member[''], serverNow, match[2] ? 1 : 1000);
      if (waitMs === undefined) continue;
      // Where two layers disagree, the longer wait satisfies both.
      if (match[1] || match[2]) exactMs = Math.max(exactMs ?? 0, waitMs);
      else roundedMs = Math.max(roundedMs ?? 0, waitMs);
    }
  }
  return exactMs ?? roundedMs;
}

export function parseLimitHeaders(headers: LimitHeaders, status: number, now: number): RateLimitHeaders {
  // Most answers have nothing to say but their date, and this runs for each.
  if (headers.size === Number(headers.has('date'))) return { quotas: [] };
  const serverNow = parseDate(headers.get('date')) ?? now;
  // An answer with an age comes from a cache, and its counts are as old.
  const quotas = parseNumber(headers.get('age')) ? [] : parseQuotas(headers, serverNow);
  // slowapi sends `Retry-After` with every success.
  const retryAfterMs = status >= 400 ? parseRetryAfter(headers, serverNow) : undefined;
  return retryAfterMs === undefined ? { quotas } : { retryAfterMs, quotas };
}

/**
 * Reads `Retry-After`, every IETF `RateLimit` draft, the `X-RateLimit-*` family and vendors' forms of them.
 * Malformed values are ignored. Instants are measured against the `Date` header if there is one, else `now`.
 * @example parseRateLimit(response.headers, { status: response.status, now: Date.now() })
 */
export function parseRateLimit(
  headers: Headers,
  { status, now }: { status: number; now: number },
): RateLimitHeaders {
  return parseLimitHeaders(limitHeadersOf(headers), status, now);
}
