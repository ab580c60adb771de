import { createThrottle, tokenBucket } from 'headgate';
import { expect, it, onTestFinished, vi } from 'vitest';
import { adviceOn, limiter, MINUTE, routeFor } from './page';

const polling = ({ poll }) => poll('/api/status', 400);
const OPEN = () => ({ status: 200, headers: {} });

const SERVERS = ['fixed', 'sliding', 'bucket'].flatMap((kind) =>
  ['draft8', 'delta', 'epoch', 'fullAgain', 'noReset', 'retryAfterOnly', 'silent'].map((dialect) => [
    kind,
    dialect,
  ]),
);

it.each(SERVERS)('finds a limit of 30 in 30 s that is %s, with %s headers', async (kind, dialect) => {
  const { options } = await adviceOn(polling, { serve: limiter(kind, dialect, 30, 30_000), ms: 2 * MINUTE });
  const [{ capacity, memoryMs }] = options.limits;
  const perSecond = (1000 * capacity) / memoryMs;
  expect(perSecond).toBeGreaterThan(0.8);
  expect(perSecond).toBeLessThan(1.04);
  expect(capacity).toBeLessThanOrEqual(31);
});

it('keeps learning where the limit is an estimate, and only there', async () => {
  const [stated, silent] = [
    await adviceOn(polling),
    await adviceOn(polling, { serve: limiter('bucket', 'silent', 10, 10_000) }),
  ];
  expect(stated.code).not.toContain('learning');
  expect(silent.code).toContain('learning()');
  expect(silent.text).toContain('it is an estimate');
});

it.each([
  ['a roomy limit', limiter('fixed', 'draft8', 1000), ['limits']],
  ['no limit', OPEN, []],
])('says that nothing needs changing under %s', async (_, serve, names) => {
  const { findings, options } = await adviceOn(polling, { serve });
  expect(findings[0]).toMatch(/^Nothing needs changing/);
  expect(Object.keys(options)).toEqual(names);
});

it('says that the options in use are enough', async () => {
  const make = () => createThrottle({ background: true, merge: 'same' });
  expect((await adviceOn(polling, { make })).findings[0]).toMatch(
    /^Nothing needs changing: with the options in use/,
  );
});

it("plans by the app's own limit where the server tells of none", async () => {
  const make = () => createThrottle({ limits: [tokenBucket({ capacity: 10, refill: 1, intervalMs: 1000 })] });
  const advice = await adviceOn(polling, { make, serve: OPEN });
  expect(advice.code).toContain('limits: [tokenBucket({ capacity: 10, refill: 1, intervalMs: 1000 })]');
  expect(routeFor(advice, 'GET /api/status').background).toBe(true);
});

it('takes the polls of a short session to go on', async () => {
  const { text } = await adviceOn(polling, {
    serve: limiter('fixed', 'draft8', 1000, 60 * MINUTE),
    ms: 20_000,
  });
  expect(text).toMatch(
    /At this rate the page wants 9,\d+ calls an hour, and the server allows 1,000 an hour/,
  );
});

it('lets polls under a slow cap wait for their turn', async () => {
  const story = ({ poll }) => ['/a', '/b', '/c'].map((path) => poll(path, 2000));
  const advice = await adviceOn(story, { serve: limiter('fixed', 'draft8', 1000, 60 * MINUTE) });
  expect(routeFor(advice, 'GET /a').maxWaitMs).toBeGreaterThan(20_000);
});

it('does not declare a quota that covers only some paths', async () => {
  const [narrow, wide] = [limiter('fixed', 'delta', 20), limiter('fixed', 'delta', 1000)];
  const serve = ({ pathname }) => (pathname === '/api/status' ? narrow() : wide());
  const advice = await adviceOn((page) => [polling(page), page.poll('/api/other', 2000)], { serve });
  expect(advice.options).toEqual({ routes: [expect.objectContaining({ match: 'GET /api/status' })] });
  expect(advice.code).toContain('learning()');
});

it('keeps calls that the server does not count out of the declared limit', async () => {
  const api = limiter();
  const serve = ({ hostname, pathname }) =>
    hostname.startsWith('api') && pathname.startsWith('/api') ? api() : OPEN();
  const advice = await adviceOn(
    (page) => [page.poll('/health', 1500), page.poll('https://cdn.example.com/a', 5000), polling(page)],
    { serve },
  );
  expect(advice.options.match).toBe('https://api.example.com/*');
  expect(routeFor(advice, 'GET /health').bypass).toBe(true);
});

it('gives routes to two limited origins, and declares neither', async () => {
  const servers = { 'a.example.com': limiter(), 'b.example.com': limiter('fixed', 'draft8', 30) };
  const { options } = await adviceOn(
    ({ poll }) => Object.keys(servers).map((host) => poll(`https://${host}/feed`)),
    {
      serve: ({ hostname }) => servers[hostname](),
    },
  );
  expect(options.limits).toBeUndefined();
  expect(options.routes.map(({ match }) => match).sort()).toEqual(
    Object.keys(servers).map((host) => `GET https://${host}/feed`),
  );
});

it.each([
  ['https://app.example.com', 'silent', true],
  ['https://app.example.com', 'draft8', false],
  ['https://api.example.com', 'silent', false],
])('tells of hidden headers on %s, with %s headers: %s', async (origin, dialect, isTold) => {
  vi.stubGlobal('location', new URL(origin));
  onTestFinished(() => void vi.unstubAllGlobals());
  const make = () => createThrottle({ corsWarning: false });
  const { text } = await adviceOn(polling, { make, serve: limiter('fixed', dialect) });
  expect(text.includes('Access-Control-Expose-Headers')).toBe(isTold);
});
