const warned = new Set<string>();

/**
 * Warns of a mistake that a throw would turn into a broken app. Each message shows once, however many calls or
 * throttles repeat the mistake, so it must hold nothing that differs from call to call.
 */
export function warnOnce(message: string): void {
  if (warned.has(message)) return;
  warned.add(message);
  console.warn(`headgate: ${message}`);
}
