import { IDBFactory } from 'fake-indexeddb';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { advance, fakeBrowser, openTab } from '../tabs/harness';
import { LIBRARIES } from './libraries';

fakeBrowser();

const VERSIONS = Object.keys(LIBRARIES);
const LIMIT = { limit: 6, windowMs: 5000 };

/** Each path has one method, as a wait binds the two together. */
const METHODS = {
  '/api/a': 'GET',
  '/api/b': 'GET',
  '/api/c': 'PUT',
  '/auth/in': 'POST',
  '/token': 'GET',
  '/counter': 'POST',
};

const optionsOf = (library) => ({
  library,
  mode: 'delay',
  limits: [library.slidingWindow(LIMIT)],
  breaker: library.circuitBreaker({ failures: 3, cooldownMs: 2000 }),
  routes: [
    { match: '/token', limits: [library.tokenBucket({ capacity: 2, refill: 1, intervalMs: 1000 })] },
    { match: '/counter', concurrency: 1, limits: [library.slidingCounter({ limit: 3, windowMs: 2000 })] },
  ],
});

const some = (fields) => fc.record(fields, { requiredKeys: [] });

/** Short waits alone. 0.1 itself can lose a wait to a later answer's quota, or to another path's long pause. */
const WAITS = some({ 'retry-after': fc.constantFrom('0', '1', '4', '20') });

/** The headers of a server with one quota. */
const STEADY = some({
  'retry-after': fc.constantFrom('0', '1', '4', '90'),
  ratelimit: fc.constantFrom('"api";r=0;t=2', '"api";r=3;t=5', '"api";r=9;t=40'),
});

/** Those of one that contradicts itself. */
const ERRATIC = some({
  'retry-after': fc.constantFrom('2', '30000000', 'soon'),
  'ratelimit-limit': fc.constantFrom('0', '1', '10', '2.5'),
  'ratelimit-remaining': fc.constantFrom('0', '3', '9', '0.5'),
  'ratelimit-reset': fc.constantFrom('0', '2', '9000', '1893456010'),
  'ratelimit-policy': fc.constantFrom('10;w=2', '"a";q=5;w=60'),
  'x-ratelimit-bucket': fc.constantFrom('one', 'two'),
  'x-ratelimit-global': fc.constant('true'),
  'cache-control': fc.constant('max-age=60'),
  date: fc.constantFrom('Tue, 01 Jan 2030 00:00:00 GMT', 'Mon, 01 Jan 1900 00:00:00 GMT'),
});

const replyWith = (headers) =>
  fc.record({
    // 0 stands for a network error.
    status: fc.constantFrom(200, 200, 200, 200, 429, 429, 403, 500, 503, 0),
    afterMs: fc.constantFrom(0, 50, 400, 3000),
    headers,
  });

const actWith = (token) =>
  fc.record({
    version: fc.constantFrom(...VERSIONS),
    path: fc.constantFrom(...Object.keys(METHODS)),
    count: fc.constantFrom(1, 1, 4),
    background: fc.constantFrom(false, false, true, 'auto'),
    token,
    pauseMs: fc.constantFrom(0, 0, 0, 0, 0, 0, 0, 1500),
    thenMs: fc.constantFrom(0, 300, 2000),
  });

/** Plays the acts in a tab of each version, and gives what the server and the apps saw. */
async function play(acts, replies) {
  vi.stubGlobal('indexedDB', new IDBFactory());
  const seen = { attempts: [], waits: [], pauses: [], calls: [], errors: [] };

  async function answer(path, version) {
    const { afterMs, ...response } = replies.next().value;
    seen.attempts.push({ version, path, at: Date.now() });
    await new Promise((resolve) => setTimeout(resolve, afterMs));
    if (!response.status) throw new TypeError('offline');
    const waitMs = Number(response.headers['retry-after']) * 1000;
    if (response.status === 429 && waitMs) {
      seen.waits.push({ version, path, from: Date.now(), until: Date.now() + waitMs });
    }
    return response;
  }

  const open = (version) =>
    openTab({ ...optionsOf(LIBRARIES[version]), reply: (path) => answer(path, version) });
  const tabs = Object.fromEntries(VERSIONS.map((version) => [version, open(version)]));

  /** A tab only parses what it is about to use, so a new one looks at every row. */
  async function audit(version) {
    const { state, throttle, errors } = open(version);
    await state();
    throttle.dispose();
    seen.errors.push(...errors);
  }

  for (const { version, path, count, background, token, pauseMs, thenMs } of acts) {
    const { call, throttle } = tabs[version];
    if (pauseMs) {
      throttle.pause(pauseMs);
      seen.pauses.push({ from: Date.now(), until: Date.now() + pauseMs });
    }
    const init = { method: METHODS[path], headers: { authorization: `Bearer ${token}` } };
    const own = version === '0.1' ? {} : { background };
    for (let made = 0; made < count; made++) seen.calls.push(call(path, own, init));
    await advance(thenMs);
    for (const each of VERSIONS) await audit(each);
  }
  await advance(60_000);
  for (const { throttle } of Object.values(tabs)) throttle.dispose();
  await advance();
  for (const { errors } of Object.values(tabs)) seen.errors.push(...errors);
  return seen;
}

const isWithin = (at, { from, until }) => from < at && at < until;

function expectKeptTo({ attempts, pauses, calls, errors }) {
  expect(errors).toEqual([]);
  expect(calls.filter(({ status, error }) => !status && error?.message !== 'offline')).toEqual([]);
  const tooEarly = attempts.filter(
    ({ at }, index) => at - attempts[index - LIMIT.limit]?.at < LIMIT.windowMs,
  );
  expect(tooEarly).toEqual([]);
  expect(attempts.filter(({ at }) => pauses.some((pause) => isWithin(at, pause)))).toEqual([]);
}

async function forAnyTraffic({ token, headers }, check) {
  const logged = vi.spyOn(console, 'error');
  const acts = fc.array(actWith(token), { minLength: 1, maxLength: 20, size: 'max' });
  const property = fc.asyncProperty(acts, fc.infiniteStream(replyWith(headers)), async (...traffic) =>
    check(await play(...traffic)),
  );
  await fc.assert(property, { seed: 429, numRuns: Number(process.env.RELEASE_RUNS ?? 100) });
  expect(logged).not.toHaveBeenCalled();
}

test("an old tab and a new one accept each other's rows, and keep to the limit and to pauses", () =>
  forAnyTraffic(
    { token: fc.constantFrom('ann', 'bob', 'cy'), headers: fc.oneof(STEADY, ERRATIC) },
    expectKeptTo,
  ));

test('with one user, neither calls a path during a wait that the server asked of either', () =>
  forAnyTraffic({ token: fc.constant('ann'), headers: WAITS }, (seen) => {
    expectKeptTo(seen);
    const isEarly = ({ path, at }) => seen.waits.some((wait) => wait.path === path && isWithin(at, wait));
    expect(seen.attempts.filter(isEarly)).toEqual([]);
  }));
