export const isClosing = (): boolean =>
  ['pagehide', 'beforeunload', 'unload'].includes(globalThis.event?.type ?? '');

/** A hidden page may be ended without another word, so it counts as leaving. */
export const isPageLeaving = (): boolean => globalThis.document?.visibilityState === 'hidden' || isClosing();

/** Calls `listener` when the page is hidden or closed, until the returned function is called. */
export function onPageLeaving(listener: () => void): () => void {
  const types = ['visibilitychange', 'pagehide'];
  const onEvent = ({ type }: Event) => (type === 'pagehide' || isPageLeaving()) && listener();
  // `visibilitychange` is sent to the document, and can be captured on its way.
  for (const type of types) globalThis.addEventListener?.(type, onEvent, true);
  return () => {
    for (const type of types) globalThis.removeEventListener?.(type, onEvent, true);
  };
}
