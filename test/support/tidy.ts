import { afterAll, expect, vi } from 'vitest';

/** The globals that tests replace, or that the library looks for. */
const NAMES =
  `setTimeout clearTimeout setInterval clearInterval setImmediate Date performance fetch Request Response
  location document navigator addEventListener indexedDB BroadcastChannel XMLHttpRequest`.split(/\s+/);

const before = NAMES.map((name) => globalThis[name]);

// The next file runs in the same process. What this one leaves behind must fail here, and not there.
afterAll(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
  vi.unstubAllEnvs();
  vi.useRealTimers();
  expect(
    NAMES.filter((name, index) => globalThis[name] !== before[index]),
    'globals that were not restored',
  ).toEqual([]);
});
