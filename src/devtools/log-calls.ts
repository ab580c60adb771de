import { checkFeatures, insideOf } from '../core/inside';
import type { ThrottleWith } from '../core/use';
import { followCalls, sentenceOf } from './stories';
import { causeOf } from './words';

const FAILURES = ['refused', 'short-circuited', 'failed'];

/**
 * Prints a sentence for each call that waited or failed, and marks each wait in the browser's performance tools.
 * Returns a function that stops it.
 * @example if (import.meta.env.DEV) logCalls(throttle);
 */
export function logCalls(throttle: ThrottleWith<'events'>): () => void {
  insideOf(throttle);
  checkFeatures('logCalls', throttle, 'events');
  return followCalls(throttle, (story) => {
    const { id, name, spans, end } = story;
    if (!end) return;
    // As an argument, a URL's `%c3` is not read as a format.
    if (FAILURES.includes(end.outcome)) console.warn('headgate:', sentenceOf(story));
    else if (end.waitedMs) console.info('headgate:', sentenceOf(story));

    for (const { heldBy, startAt, endAt } of spans) {
      if (!heldBy) continue;
      const detail = { id, heldBy };
      // An app's tests may run this in jsdom, which has no measures.
      performance.measure?.(`headgate: ${name} waits for ${causeOf(heldBy, story)}`, {
        start: startAt,
        end: endAt,
        detail,
      });
    }
  });
}
