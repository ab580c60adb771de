import { describe, expect, it } from 'vitest';
import { advance, forEachAdapter, MINUTE, ROOMY, statuses } from '../../support/harness';

const post = (body, more) => ({ method: 'POST', body, ...more });
const bodies = (server) => server.attempts.map(({ body }) => body);

forEachAdapter((setUp) => {
  function slow(options) {
    const harness = setUp({ limits: [ROOMY], ...options });
    harness.server.always(({ body }) => ({ afterMs: 100, body: { body } }));
    return harness;
  }

  describe("'latest' replaces no call", () => {
    it.each([
      [
        'of another route',
        { routes: ['star', 'pay'].map((name) => ({ match: ({ body }) => body === name })) },
      ],
      ['of another tag', { tag: ({ body }) => body }],
      ['of another mergeKey', { mergeKey: ({ body }) => body }],
      ['that has no mergeKey', { mergeKey: () => undefined }],
    ])('%s', async (_, options) => {
      const { throttle, server, call } = slow({ merge: 'latest', ...options });
      throttle.pause(1000);
      const made = [call('/graphql', post('star')), call('/graphql', post('pay'))];
      await advance(MINUTE);
      expect(bodies(server)).toEqual(['star', 'pay']);
      expect(await made[0].json()).toEqual({ body: 'star' });
    });
  });

  it("'latest' keeps the newest save of each document that mergeKey names", async () => {
    const { throttle, server, call } = slow({
      merge: 'latest',
      mergeKey: ({ url }) => url.searchParams.get('doc'),
    });
    throttle.pause(1000);
    const made = ['doc=a&v=1', 'doc=b&v=1', 'doc=a&v=2'].map((query) => call(`/save?${query}`, post(query)));
    await advance(MINUTE);
    expect([bodies(server), statuses(made)]).toEqual([
      ['doc=a&v=2', 'doc=b&v=1'],
      [200, 200, 200],
    ]);
  });

  describe("'same' with mergeKey", () => {
    const graphql = { merge: 'same', mergeKey: ({ body }) => (body.startsWith('query') ? body : undefined) };

    it('joins equal queries by POST, with others between them, and no mutations', async () => {
      const { server, call } = slow(graphql);
      const made = ['query a', 'query b', 'query a', 'mutation', 'mutation'].map((body) =>
        call('/graphql', post(body)),
      );
      await advance(100);
      expect(bodies(server)).toEqual(['query a', 'query b', 'mutation', 'mutation']);
      expect(await made[2].json()).toEqual({ body: 'query a' });
    });

    it('joins no query that was sent before a mutation', async () => {
      const { server, call } = slow(graphql);
      for (const body of ['query a', 'mutation', 'query a']) call('/graphql', post(body));
      await advance(100);
      expect(bodies(server)).toEqual(['query a', 'mutation', 'query a']);
    });

    it('joins no write across another to its URL', async () => {
      const { throttle, server, call } = slow({ merge: 'same', mergeKey: ({ body }) => body });
      throttle.pause(1000);
      for (const body of ['on', 'on', 'off', 'on']) call('/light', { method: 'PUT', body });
      await advance(MINUTE);
      expect(bodies(server)).toEqual(['on', 'off', 'on']);
    });

    it.each([
      [1, '/a', { headers: { traceparent: '00-b' } }],
      [2, '/b', {}],
      [2, '/a', { method: 'HEAD' }],
      [2, '/a', { headers: { authorization: 'other' } }],
      [2, '/a', { key: 'other' }],
    ])('makes %i attempts beside %s with %j', async (count, path, init) => {
      const { server, call } = slow({ merge: 'same', mergeKey: () => 'one' });
      call('/a', { headers: { traceparent: '00-a' } });
      call(path, init);
      await advance(100);
      expect(server.attempts.length).toBe(count);
    });
  });

  describe('an answer', () => {
    it.each([
      [{ 'Cache-Control': 'private, No-Store' }, {}, 3],
      [{ 'Cache-Control': 'no-store' }, { background: true }, 1],
      [{ 'Cache-Control': 'no-store' }, { mergeKey: () => 'a' }, 1],
      [{ 'Cache-Control': 'no-cache' }, {}, 1],
      [{ 'Set-Cookie': 'id=1' }, { background: true, mergeKey: () => 'a' }, 3],
      [{ Vary: '*' }, { background: true }, 3],
      [{ Vary: 'Accept-Encoding , COOKIE' }, {}, 3],
      [{ Vary: 'Accept-Encoding' }, {}, 1],
    ])('with %j, to three calls with %o, takes %i attempts', async (headers, own, count) => {
      const { server, call } = slow({ merge: 'same' });
      server.always(() => ({ afterMs: 100, headers, body: { serial: server.attempts.length } }));
      const made = [0, 1, 2].map(() => call('/upload-url', own));
      await advance(MINUTE);
      const serials = await Promise.all(made.map(async (each) => (await each.json()).serial));
      expect([server.attempts.length, new Set(serials).size]).toEqual([count, count]);
    });

    it('with Vary: Cookie goes to the calls that were made before it was sent', async () => {
      const { throttle, server, call } = slow({ merge: 'same' });
      server.always({ afterMs: 100, headers: { vary: 'Cookie' } });
      throttle.pause(1000);
      call('/menu');
      call('/menu');
      await advance(1050);
      call('/menu');
      await advance(MINUTE);
      expect(server.times()).toEqual([1000, 1100]);
    });
  });

  it('a refetch in the tick of an abort is sent anew', async () => {
    const { server, call } = slow({ merge: 'same' });
    const controller = new AbortController();
    call('/a', { signal: controller.signal });
    await advance(50);
    controller.abort();
    const again = call('/a');
    await advance(MINUTE);
    expect([server.times(), again.at]).toEqual([[0, 50], 150]);
  });
});
