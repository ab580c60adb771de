import { type TokenBucketOptions, tokenBucket } from '../../limits/buckets';
import { type Algorithm, cycleMs, type WindowOptions } from '../../limits/limit';
import { fixedWindow } from '../../limits/windows';

/** A limit as its maker is called, so that it can be both made and printed. */
export type LimitDraft =
  { maker: 'fixedWindow'; options: WindowOptions } | { maker: 'tokenBucket'; options: TokenBucketOptions };

export const windowOf = (limit: number, windowMs: number): LimitDraft => ({
  maker: 'fixedWindow',
  options: { limit, windowMs },
});

export const bucketOf = (capacity: number, refill: number, intervalMs: number): LimitDraft => ({
  maker: 'tokenBucket',
  options: { capacity, refill, intervalMs },
});

export const limitFrom = (draft: LimitDraft): Algorithm =>
  (draft.maker === 'fixedWindow' ? fixedWindow(draft.options) : tokenBucket(draft.options)) as Algorithm;

export function draftOf(limit: Algorithm): LimitDraft {
  const { capacity, periodMs, drips } = limit;
  const refill = Number(((capacity * periodMs) / cycleMs(limit)).toPrecision(6));
  return drips ? bucketOf(capacity, refill, periodMs) : windowOf(capacity, periodMs);
}

/** The longest that any of some calls would wait, if they went through a limit in order. */
export function longestWaitMs(instants: number[], draft: LimitDraft): number {
  const limit = limitFrom(draft);
  let [state, sentAt, longestMs]: [unknown, number, number] = [undefined, 0, 0];
  for (const at of instants) {
    const turnAt = Math.max(at, sentAt);
    sentAt = Math.max(turnAt, limit.readyAt(state, turnAt, 1));
    state = limit.spend(state, sentAt, 1);
    longestMs = Math.max(longestMs, sentAt - at);
  }
  return longestMs;
}
