import { expect, it } from 'vitest';
import {
  advance,
  HANG,
  named,
  ORIGIN,
  quota,
  refusal,
  repeat,
  START_AT,
  setUp,
  statuses,
} from '../../support/harness';
import { inTurn, limiter } from '../traffic';

/** A throttle that has heard these replies from these paths, and a test of whether a path may be called. */
async function heard(replies) {
  const harness = setUp({ retries: 0 });
  for (const [path, reply] of Object.entries(replies)) {
    harness.server.next(reply);
    await harness.call(path).done;
  }
  expect(harness.server.paths()).toEqual(Object.keys(replies));
  return { ...harness, isReady: (path) => harness.throttle.getState({ url: ORIGIN + path }).ready };
}

it.each([
  ['name', named('core', 50), named('search', 0)],
  ['limit', quota({ limit: 100, remaining: 50, reset: 20 }), quota({ limit: 5, remaining: 0, reset: 20 })],
])('holds only the paths that report a spent quota, known by its %s', async (_, core, search) => {
  const { server, call } = await heard({ '/users': core, '/search': search });
  call('/search', { mode: 'queue' });
  call('/users');
  await advance(20_000);
  expect(server.log().slice(2)).toEqual(['/users@0', '/search@20000']);
});

it('holds every path that reports the same quota', async () => {
  const { isReady } = await heard({ '/users': named('core', 1), '/teams': named('core', 0) });
  expect(isReady('/users')).toBe(false);
});

it('does not hold a path that reports no quota', async () => {
  const { isReady } = await heard({
    '/users': named('core', 1),
    '/health': {},
    '/teams': named('core', 0),
  });
  expect(isReady('/health')).toBe(true);
});

it('does not hold a path that answered with no quota before any was known', async () => {
  const { isReady } = await heard({ '/health': {}, '/users': {}, '/search': named('search', 0) });
  expect([isReady('/health'), isReady('/search')]).toEqual([true, false]);
});

it('gives a new path the quota of the paths most like it', async () => {
  const { throttle } = await heard({
    '/api/users': named('core', 50),
    '/api/teams': named('core', 49),
    '/api/search/users': named('search', 0),
  });
  const nameAt = (path) => throttle.getState({ url: ORIGIN + path }).quotas[0].name;
  expect(['/api/search/teams', '/api/projects'].map(nameAt)).toEqual(['search', 'core']);
});

it('gives a path like no other the quota that was heard of first, and counts ids as one path', async () => {
  const exports = [1, 2, 3, 4, 5].map((id) => [`/export/${id}`, named('export', 5 - id)]);
  const { isReady } = await heard({
    '/users': named('core', 50),
    '/teams': named('core', 49),
    ...Object.fromEntries(exports),
  });
  expect([isReady('/projects'), isReady('/export/6')]).toEqual([true, false]);
});

it("holds a new path to what is left of its neighbour's quota, and so draws no 429", async () => {
  const { server, call } = setUp({ mode: 'queue' });
  const backend = limiter('fixed', 3, 5000);
  server.always(backend);
  await inTurn(1, () => call('/api/users'));
  const made = ['teams', 'projects', 'tags', 'files'].map((name) => call(`/api/${name}`));
  await advance(6000);
  expect(server.times()).toEqual([0, 100, 100, 5020, 5040]);
  expect([statuses(made), backend.refusals]).toEqual([repeat(4, 200), 0]);
});

it.each([
  ['waits out the window, if it is like them', '/api/files', 60_020],
  ['is tried at once, if it is not', '/auth/token', 300],
])('once three paths have spent a quota, a new path %s', async (_, path, sentAt) => {
  const { server, call } = setUp({ mode: 'queue' });
  server.always(limiter('fixed', 3, 60_000));
  await inTurn(3, (beat) => call(`/api/${'abc'[beat]}`));
  call(path);
  await advance(61_000);
  expect(server.times()[3]).toBe(sentAt);
});

it("shows a URL only its own path's quotas", async () => {
  const { throttle } = await heard({ '/users': named('core', 50), '/search': named('search', 3) });
  expect(throttle.getState({ url: `${ORIGIN}/search` })).toMatchObject({
    available: 3,
    quotas: [{ name: 'search' }],
  });
  expect(throttle.getState(ORIGIN).quotas).toHaveLength(2);
});

it('pauses only the spent quota that a refusal carries', async () => {
  const { throttle, isReady } = await heard({
    '/users': named('core', 50),
    '/search': named('search', 0, 5, refusal(5)),
  });
  expect(isReady('/users')).toBe(true);
  expect(throttle.getState({ url: `${ORIGIN}/search` })).toMatchObject({
    paused: true,
    nextAt: START_AT + 5000,
  });
});

it.each([1, 3])('pauses the whole budget for a refusal whose quota has %i left', async (remaining) => {
  const { isReady } = await heard({
    '/users': named('core', 50),
    '/search': named('search', remaining, 5, refusal(5)),
  });
  expect(isReady('/users')).toBe(false);
});

it('lets waiting calls to other paths go once it learns whose the spent quota is', async () => {
  const { server, call } = setUp({ mode: 'queue' });
  server.next(named('search', 0, 9, { afterMs: 10 }), named('core', 50, 20, { afterMs: 100 }));
  call('/search');
  call('/users');
  await advance(50);
  call('/search');
  call('/users');
  await advance(1000);
  expect(server.log().slice(2)).toEqual(['/users@100']);
});

it('still holds a spent path after very many others have been heard from', async () => {
  const { server, call, isReady } = await heard({
    '/users': named('core', 5000, 600),
    '/export': named('export', 0, 600),
  });
  server.always(named('core', 5000, 600));
  const slug = (index) => [...`${index}`].map((digit) => 'abcdefghij'[digit]).join('');
  for (let index = 0; index < 500; index++) await call(`/users/${slug(index)}`).done;
  expect(server.attempts).toHaveLength(502);
  expect(isReady('/export')).toBe(false);
});

it('likens paths by whole segments, and trusts what a path has said over its kin', async () => {
  const { throttle, server, call } = setUp();
  const nameAt = (path) => throttle.getState({ url: ORIGIN + path }).quotas[0].name;
  const heard = { '/a/x': 'a', '/a/y': 'a', '/a/z': 'own', '/search': 'search', '/items': 'a' };
  for (const [path, name] of Object.entries(heard)) {
    server.next(named(name, 5, 60));
    await call(path).done;
  }
  expect(['/a/z', '/a/new', '/searches'].map(nameAt)).toEqual(['own', 'a', 'a']);
});

it('lets other paths pass while one waits to probe its quota', async () => {
  const { server, call } = setUp({ mode: 'queue' });
  server.next({}, quota({ remaining: 0, reset: 1 }), HANG);
  await call('/free').done;
  await call('/search').done;
  await advance(1000);
  for (const path of ['/search', '/search', '/free']) call(path);
  await advance();
  expect(server.log().slice(2)).toEqual(['/search@1000', '/free@1000']);
});

it("lets other paths pass while one waits out the jitter of its quota's pause", async () => {
  const { server, call } = await heard({ '/free': {} });
  Math.random.mockReturnValue(0.5);
  server.next(named('search', 0, 10, refusal(10)));
  call('/search', { mode: 'queue', retries: 1 });
  await advance(10_100);
  call('/free');
  await advance(1000);
  expect(server.log().slice(2)).toEqual(['/free@10100', '/search@10500']);
});

it.each([
  ['what was left', '"search";r=2;t=20', 0],
  ['a whole new window', '"search";r=0;t=1', 2000],
])('lets other paths pass while calls in flight take %s of a quota', async (_, ratelimit, laterMs) => {
  const headers = { ratelimit, 'ratelimit-policy': '"search";q=2;w=1' };
  const { server, call } = await heard({ '/free': {}, '/search': { headers } });
  server.always(HANG);
  for (const path of repeat(3, '/search')) call(path);
  await advance(laterMs);
  call('/free');
  await advance();
  expect(server.paths().slice(2)).toEqual(['/search', '/search', '/free']);
});

it('keeps apart the quotas of two methods of one path', async () => {
  const { server, call } = await heard({ '/items': named('read', 50) });
  server.next(named('write', 0));
  await call('/items', { method: 'POST' }).done;
  const made = [await call('/items').done, await call('/items', { method: 'POST' }).done];
  expect(statuses(made)).toEqual([200, 429]);
});

it('gives a new path the quota of its kin, however many others were heard from since', async () => {
  const { throttle } = await heard({
    '/search/users': named('search', 3),
    '/users': named('core', 50),
    '/teams': named('core', 49),
  });
  expect(throttle.getState({ url: `${ORIGIN}/search/teams` }).quotas).toMatchObject([{ name: 'search' }]);
});

it('gives a new path all the quotas of the nearest one', async () => {
  const { throttle } = await heard({
    '/users': { headers: { ratelimit: '"minute";r=5;t=20, "day";r=9;t=900' } },
    '/teams': { headers: { ratelimit: '"day";r=8;t=900, "minute";r=9;t=20' } },
    '/search': named('search', 3),
  });
  const { quotas } = throttle.getState({ url: `${ORIGIN}/projects` });
  expect(quotas.map(({ name }) => name).sort()).toEqual(['day', 'minute']);
});

it.each([
  ['a bare 500 after its reset', '"api";r=5;t=1', 500, 1],
  ['a bare 429 after its reset', '"api";r=5;t=1', 429, 1],
  ['a bare success while one of two still runs', '"second";r=5;t=1, "day";r=50;t=900', 200, 2],
])("keeps a path's quotas through %s", async (_, ratelimit, status, count) => {
  const { throttle, server, call } = await heard({ '/users': { headers: { ratelimit } } });
  await advance(2000);
  server.next({ status });
  await call('/users').done;
  expect(throttle.getState({ url: `${ORIGIN}/users` }).quotas).toHaveLength(count);
});

it("keeps a quota's pause through a bare success after a reset that another answer reported", async () => {
  const { throttle, server, call } = setUp({ retries: 0 });
  server.next(named('search', 0, 1, refusal(20)), named('search', 0, 1, { afterMs: 100 }), {
    afterMs: 2000,
  });
  for (let index = 0; index < 3; index++) call('/search');
  await advance(2500);
  expect(throttle.getState({ url: `${ORIGIN}/search` }).nextAt).toBe(START_AT + 20_000);
});

it("keeps a quota's pause through the bare success of a call that was in flight", async () => {
  const { throttle, server, call } = setUp({ retries: 0 });
  server.next(named('search', 0, 5, refusal(5)), { afterMs: 100 });
  call('/search');
  call('/search');
  await advance(100);
  expect(throttle.getState({ url: `${ORIGIN}/search` }).nextAt).toBe(START_AT + 5000);
});
