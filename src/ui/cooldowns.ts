/**
 * A token for each `watchCooldown` whose message shows, or is about to. A page has one screen however many throttles
 * it has, so this is where a deduper learns that the user has been told already.
 */
export const shownCooldowns = new Set<object>();
