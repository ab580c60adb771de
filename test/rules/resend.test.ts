import { expect, it } from 'vitest';
import { advance, MINUTE, refusal, setUp } from '../support/harness';

async function loneCall(shutMs, options) {
  const { server, call } = setUp(options);
  server.always(({ at }) => (at < shutMs ? refusal() : {}));
  const made = call();
  await advance(5 * MINUTE);
  return { made, times: server.times() };
}

it.each(['delay', 'queue'].flatMap((mode) => [100, 600, 1000, 2000, 4000].map((ms) => [mode, ms])))(
  'in %s mode, a lone call that meets %i ms of bare 429s is served within 5 s',
  async (mode, shutMs) => {
    const { made } = await loneCall(shutMs, { mode });
    expect(made.status).toBe(200);
    expect(made.at).toBeLessThanOrEqual(5000);
  },
);

it.each([
  [7000, {}],
  [2500, { maxWaitMs: 3000 }],
  [25_000, { maxWaitMs: 30_000 }],
  [MINUTE, { mode: 'queue' }],
  [1500, { retries: 2 }],
])('keeps a last try for after %i ms of bare 429s, with %o', async (shutMs, options) => {
  expect((await loneCall(shutMs, options)).made.status).toBe(200);
});

it("gives the server's own refusal by the deadline, once the tries are spent", async () => {
  const { made, times } = await loneCall(Infinity);
  expect(times).toHaveLength(4);
  expect(made).toMatchObject({ at: 10_000, status: 429, info: { source: 'server' } });
});

it('does not hold other calls while one waits for its last tries', async () => {
  const { server, call } = setUp();
  server.always(({ path }) => (path === '/shut' ? refusal() : {}));
  call('/shut');
  await advance(2000);
  const other = call('/open');
  await advance();
  expect(other).toMatchObject({ at: 2000, status: 200 });
});
