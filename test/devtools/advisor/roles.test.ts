import { expect, it } from 'vitest';
import { sleep } from '../../../rig/clock';
import { adviceOn, limiter, MINUTE, routeFor } from './page';

/** On a page whose poll is over the limit, so that every role gets its route. */
const beside = (story, setup) =>
  adviceOn((page) => {
    page.poll('/api/status');
    return story(page);
  }, setup);

const typing = (pathOf, init) => (page) =>
  page.often(12, 700, (index) => {
    page.press();
    for (const path of [pathOf(index)].flat()) page.send(path, init && { ...init, body: `Text ${index}` });
  });

it('caps a poll, and folds ids but not versions', async () => {
  const advice = await adviceOn(({ poll }) => [7, 8].map((id) => poll(`/api/v2/jobs/${id}/status`)));
  expect(routeFor(advice, 'GET /api/v2/jobs/:id/status')).toMatchObject({
    background: true,
    merge: 'same',
    limits: [{ kind: 'tokenBucket' }],
  });
  expect(advice.text).toMatch(/wants 24\d calls a minute, and the server allows 60 a minute/);
});

it("does not take a poll for the user's while they click a lot", async () => {
  const advice = await beside(async ({ often, click }) => {
    await sleep(5000);
    await often(200, 150, click);
  });
  expect(routeFor(advice, 'GET /api/status').limits).toHaveLength(1);
  expect(advice.text).not.toContain("The user's own");
});

it('leaves a list that is both polled and clicked for with no cap', async () => {
  const advice = await beside(({ poll, often, click, send }) => {
    poll('/api/orders', 5000);
    return often(8, 7000, () => [click(), send('/api/orders')]);
  });
  expect(routeFor(advice, 'GET /api/orders')).toEqual({
    match: 'GET /api/orders',
    background: 'auto',
    merge: 'same',
  });
});

it("gives no cap or merge to one POST endpoint that serves both polls and the user's changes", async () => {
  const advice = await adviceOn(({ poll, often, click, send }) => {
    poll('/graphql', 500, { method: 'POST', body: 'query' });
    return often(5, 9000, (index) => [
      click(),
      send('/graphql', { method: 'POST', body: `mutation ${index}` }),
    ]);
  });
  expect(advice.options.routes).toEqual([{ match: 'POST /graphql', background: 'auto' }]);
});

it.each([
  ['a search', 'GET /api/search', typing((index) => `/api/search?q=${'a'.repeat(index)}`)],
  ['a PUT', 'PUT /api/notes/:id', typing(() => '/api/notes/1', { method: 'PUT' })],
])("suggests 'latest' for %s, and says when that is safe", async (_, pattern, story) => {
  const advice = await beside(story);
  expect(routeFor(advice, pattern).merge).toBe('latest');
  expect(advice.code.replace(/\n *\/\//g, '')).toContain('That is safe only if');
});

it.each([
  ['a PATCH', typing(() => '/api/notes/1', { method: 'PATCH' })],
  ['a POST', typing(() => '/api/notes/1', { method: 'POST' })],
  [
    'a PUT whose query names the document',
    typing((index) => `/api/notes?id=${index % 2 ? 1 : 12}`, { method: 'PUT' }),
  ],
  [
    'two searches on one path',
    typing((index) => ['users', 'posts'].map((kind) => `/api/search?in=${kind}&q=${index}`)),
  ],
  [
    'a PUT that is clicked for',
    ({ often, click, send }) =>
      often(8, 3000, (body) => [click(), send('/api/notes/1', { method: 'PUT', body: `${body}` })]),
  ],
])("suggests no 'latest' for %s", async (_, story) => {
  expect((await beside(story)).code).not.toContain('latest');
});

it("puts a layout's autosave in the background", async () => {
  const advice = await beside(({ often, click, send }) =>
    often(12, 4000, (index) => {
      click();
      setTimeout(() => send('/api/layout', { method: 'PUT', body: `${index}` }), 500);
    }),
  );
  expect(routeFor(advice, 'PUT /api/layout')).toMatchObject({
    background: true,
    merge: 'latest',
    mode: 'queue',
  });
});

const post = (send, row) => send('/api/rows', { method: 'POST', body: `${row}` });
const wordFor = (index) => `${index}`.replace(/\d/g, (digit) => 'abcdefghij'[digit]);

it.each([
  ['at once', 'POST /api/rows', ({ send }) => Array.from({ length: 100 }, (_, row) => post(send, row))],
  [
    'in a loop',
    'GET /api/rows',
    async ({ send }) => {
      for (let page = 0; page < 80; page++) await send(`/api/rows?page=${page}`);
    },
  ],
  [
    'to paths with names for ids',
    'PUT /api/files/:id',
    ({ send }) =>
      Array.from({ length: 100 }, (_, index) => send(`/api/files/${wordFor(index)}`, { method: 'PUT' })),
  ],
])('finds a bulk job that is made %s', async (_, pattern, story) => {
  expect(routeFor(await beside(story), pattern)).toEqual({ match: pattern, background: true, mode: 'queue' });
});

it('gives no route to a job that shares its path with the user', async () => {
  const advice = await beside(({ send, often, click }) => {
    for (let row = 0; row < 30; row++) post(send, row);
    return often(8, 5000, (row) => [click(), post(send, row)]);
  });
  expect(routeFor(advice, 'POST /api/rows')).toBeUndefined();
  expect(advice.text).toContain('no route can tell them apart');
});

it("keeps a poll's wildcard from taking the user's calls", async () => {
  const { options } = await adviceOn(async ({ poll, send, click }) => {
    poll('/api/jobs/7');
    await sleep(5100);
    click();
    await send('/api/jobs/mine');
  });
  expect(options.routes).toMatchObject([{ match: 'GET /api/jobs/mine' }, { match: 'GET /api/jobs/:id' }]);
});

it("says so when the user's own calls don't fit, and has them queue", async () => {
  const { text, options } = await adviceOn(
    ({ often, click, send }) => often(200, 600, (id) => [click(), send(`/api/items/${id}`)]),
    { serve: limiter() },
  );
  expect(text).toMatch(/The user's own calls, up to \d+ a minute, don't fit the limit/);
  expect(options.mode).toBe('queue');
});

it.each([
  ['the time', 't', () => Date.now(), ['t']],
  ['a random number', 'r', () => Math.random(), ['r']],
  ['a cursor', 'since', () => Date.now(), undefined],
  ['a time in the past', 't', () => Date.now() - 2 * MINUTE, undefined],
  ['a count', 'n', () => Math.round(performance.now()), undefined],
])('ignores a query part only if it busts caches: %s', async (_, name, value, ignored) => {
  const { options } = await adviceOn(({ poll }) => poll(() => `/api/feed?${name}=${value()}`));
  expect(options.ignoreParams).toEqual(ignored);
});

it('does not ignore a name that means something on another path', async () => {
  const { options } = await adviceOn(({ poll, send }) => [
    poll(() => `/api/feed?t=${Date.now()}`),
    send('/api/video?t=90'),
  ]);
  expect(options.ignoreParams).toBeUndefined();
});
