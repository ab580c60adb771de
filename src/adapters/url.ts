import type { Call } from '../core/call';

/** A call's URL, in a form that still means the same after the page has changed its address. */
export const pinUrl = (given: string, call: Call): string =>
  globalThis.document && !/^(\/|\w+:)/.test(given) ? call.url.href : given;

/** An XMLHttpRequest tells only where it ended up, so a redirect back to the call's own URL goes unseen. */
export function hasEndedElsewhere(responseURL: string | undefined, { url }: Call): boolean {
  if (!responseURL || responseURL === url.href) return false;
  const { origin, pathname, search } = new URL(responseURL, url);
  return origin + pathname + search !== url.origin + url.pathname + url.search;
}
