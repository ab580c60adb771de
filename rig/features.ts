import * as core from 'headgate/core';

/** Each feature, with the options that put it to work on any traffic. */
export const FEATURES = {
  learning: {},
  routes: { routes: [{ match: '/api/search', priority: 1 }] },
  concurrency: { concurrency: 50 },
  background: { background: 'auto' },
  hooks: { beforeAttempt: async () => ({ 'X-Client': 'web' }), readResponse: () => undefined },
  mergeLatest: { merge: 'latest', mergeKey: ({ url }: core.Call) => url.search },
  mergeSame: { merge: 'same' },
  controls: {},
  events: { tag: 'page' },
  state: {},
} satisfies Record<core.FeatureName, core.CoreOptions<core.FeatureName>>;

const makers = { ...core };

/** A throttle from `headgate/core` with these features at work. */
export const coreWith = (names: core.FeatureName[]): core.CoreThrottle =>
  core.createThrottle(
    Object.assign({ use: names.map((name) => makers[name]()) }, ...names.map((name) => FEATURES[name])),
  );
