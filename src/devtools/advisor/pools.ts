import type { Algorithm } from '../../limits/limit';
import { fitLimit, servedBeforeShut, USUAL_WINDOWS_MS } from './fit';
import { bucketOf, draftOf, type LimitDraft, windowOf } from './limits';
import type { Spender } from './roles';
import type { SeenQuota, Server } from './server';

/** A limit, and how it is known. One that is `'assumed'` serves to plan by, but is not declared. */
interface Allowance {
  limit: LimitDraft;
  source: 'stated' | 'declared' | 'measured' | 'assumed';
}

/** The calls that spend from one limit. */
export interface Pool extends Allowance {
  origin: string;
  spenders: Spender[];
  /** Whether they are all of the origin's calls that count. */
  isWhole: boolean;
}

/** A reset and the `Date` that it is measured against are both rounded, so it may be off by this much. */
const SLACK_MS = 2000;

/** A window that held less than this share of its limit whenever it was full is too short. */
const FULL_SHARE = 0.75;

const MINUTE = 60_000;

/** A shorter reset is as likely the time to a bucket's next token. */
const LEAST_WINDOW_MS = 2 * SLACK_MS;

function windowFrom({ longestResetMs, hasRenewed }: SeenQuota): number {
  const nearest = USUAL_WINDOWS_MS.findLast(
    (ms) => Math.abs(ms - longestResetMs) <= Math.min(SLACK_MS, ms / 5),
  );
  const next = USUAL_WINDOWS_MS.find(
    (ms) => ms >= longestResetMs && (!hasRenewed || ms < 1.5 * longestResetMs),
  );
  return nearest ?? next ?? Math.ceil(longestResetMs / 1000) * 1000;
}

function allowanceOf(quota: SeenQuota, server: Server): Allowance {
  const { limit, hasLimit, windowMs, longestResetMs, token, hasRenewed } = quota;
  if (windowMs) return { limit: windowOf(limit, windowMs), source: hasLimit ? 'stated' : 'measured' };
  if (token?.ms) {
    const refill = Math.max(1, Math.floor(MINUTE / token.ms));
    return { limit: bucketOf(limit, refill, Math.max(MINUTE, Math.ceil(token.ms))), source: 'measured' };
  }

  const seenMs = longestResetMs ? windowFrom(quota) : MINUTE;
  const { servedAt } = server;
  // Before then, the window may hold the calls of an earlier page.
  const shutAt = server.shutAt.filter((at) => at > (servedAt[0] ?? 0) + seenMs);
  const isTooShort = shutAt.length > 0 && servedBeforeShut(servedAt, shutAt, seenMs) < FULL_SHARE * limit;
  const fitted =
    (isTooShort || !longestResetMs) && server.quotas.size === 1 && fitLimit(server, FULL_SHARE * limit);
  if (fitted) return { limit: fitted, source: 'measured' };
  if (seenMs < LEAST_WINDOW_MS || !longestResetMs)
    return { limit: windowOf(limit, seenMs), source: 'assumed' };
  return { limit: windowOf(limit, seenMs), source: hasRenewed && hasLimit ? 'stated' : 'measured' };
}

/** The limits of one origin: those that it reports, or else those that the app declares, or else one that fits. */
export function poolsOf(origin: string, server: Server, spenders: Spender[], declared: Algorithm[]): Pool[] {
  const reported = [...server.quotas].flatMap(([id, quota]): Pool[] => {
    // An endpoint that has never been served is taken to spend from all.
    const own = spenders.filter(({ quotas }) => quotas?.includes(id) ?? true);
    if (quota.limit < 1 || !own.some(({ quotas }) => quotas)) return [];
    const isWhole = spenders.every((spender) => own.includes(spender) || !spender.quotas?.length);
    return [{ ...allowanceOf(quota, server), origin, spenders: own, isWhole }];
  });
  if (reported.length) return reported;

  const whole = { origin, spenders, isWhole: true };
  if (declared.length && !server.refusals)
    return declared.map((limit) => ({ ...whole, limit: draftOf(limit), source: 'declared' }));
  const limit = fitLimit(server);
  return limit ? [{ ...whole, limit, source: 'measured' }] : [];
}
