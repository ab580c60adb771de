import { MAX_MEMBERS, type Member, parseList } from './fields';
import type { LimitHeaders } from './headers';
import { parseNumber, parseWait } from './time';

/** What a server reports of one of its limits. */
export interface Quota {
  name?: string;
  limit?: number;
  remaining?: number;
  /** The time from the answer to the reset: the window's end, the next token or a full bucket. */
  resetMs?: number;
  windowMs?: number;
}

/** A quota as the headers spell it. Its window is in seconds. */
type Said = [name?: string, limit?: string, remaining?: string, reset?: string, window?: string];

/** `X-RateLimit-Remaining`, and the same with a quota's name before or after the field. */
const FIELD =
  /^(?:x-|anthropic-)?rate-?limit(?:-([\w-]{1,40}?))??-(limit|remaining|reset-after|reset|name|bucket|resource)(?:-(.+))?$/;

/** Kong names a quota after its window. */
const WINDOWS = new Map(Object.entries({ second: '1', minute: '60', hour: '3600', day: '86400' }));

/** The IETF `RateLimit` and `RateLimit-Policy` headers. */
function* fromIetf(headers: LimitHeaders): Generator<Said> {
  const states = parseList(headers.get('ratelimit'));
  // Draft 7 spreads one quota over the whole list.
  const { limit, remaining, reset }: Member = Object.assign({}, ...states);
  yield [undefined, limit, remaining, reset];
  // Draft 12 renames r and t to a and w. `ms` is the exact t, from our own middleware.
  for (const { '': name, a, r = a, w, t = w, ms } of states) yield [name, undefined, r, ms ? `${ms}ms` : t];
  for (const { '': item, q, w } of parseList(headers.get('ratelimit-policy'))) {
    if (parseNumber(w) !== 0) yield [q && item, q ?? item, undefined, undefined, w];
  }
}

/** The families with one header for each field. Repeated headers pair up by position. */
function* fromFields(headers: LimitHeaders): Generator<Said> {
  const groups = new Map<string, Record<string, Member[]>>();
  // In this order, `RateLimit-Reset` wins over the coarser `X-RateLimit-Reset`.
  for (const header of [...headers.keys()].sort()) {
    const [, before, field, name = before ?? ''] = FIELD.exec(header) ?? [];
    if (field) groups.set(name, { [field]: parseList(headers.get(header)), ...groups.get(name) });
  }
  for (const [name, fields] of groups) {
    const item = (field: string, index = 0) => fields[field]?.[index]?.[''];
    for (let index = 0; fields.limit?.[index] || fields.remaining?.[index]; index++) {
      const policy = fields.limit?.[index];
      yield [
        name || (policy?.name ?? item('name') ?? item('bucket') ?? item('resource')),
        item('limit', index),
        item('remaining', index),
        item('reset-after', index) ?? item('reset', index),
        policy?.w ?? WINDOWS.get(name),
      ];
    }
  }
}

/** A malformed field is left out. */
function toQuota([name, limit, remaining, reset, window]: Said, serverNow: number): Quota {
  const quota: Quota = {};
  const count = parseNumber(remaining);
  const size = parseNumber(limit);
  const resetMs = parseWait(reset, serverNow);
  const windowMs = parseWait(window, serverNow);
  if (name) quota.name = name;
  // Okta's limit of 0 marks a refusal for concurrency, and is not its quota.
  if (size) quota.limit = size;
  if (count !== undefined) quota.remaining = count;
  if (resetMs !== undefined) quota.resetMs = resetMs;
  if (windowMs) quota.windowMs = windowMs;
  return quota;
}

/** Whether two reports are of one quota: they agree on something, and disagree on nothing but the reset. */
function isSame(a: Quota, b: Quota): boolean {
  const shared = (Object.keys(a) as (keyof Quota)[]).filter((field) => field !== 'resetMs' && field in b);
  return shared.length > 0 && shared.every((field) => a[field] === b[field]);
}

/** Every quota that the headers report, once each, the one with the least left first. */
export function parseQuotas(headers: LimitHeaders, serverNow: number): Quota[] {
  const quotas: Quota[] = [];
  for (const said of [...fromIetf(headers), ...fromFields(headers)]) {
    const quota = toQuota(said, serverNow);
    if ((quota.limit ?? quota.remaining) === undefined) continue;
    const twin = quotas.find((other) => isSame(other, quota));
    if (twin) Object.assign(twin, { ...quota, ...twin });
    else if (quotas.length < MAX_MEMBERS) quotas.push(quota);
  }
  return quotas.sort((a, b) => (a.remaining ?? Infinity) - (b.remaining ?? Infinity));
}
