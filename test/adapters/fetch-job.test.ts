import { getThrottleInfo } from 'headgate';
import { describe, expect, it, vi } from 'vitest';
import { advance, ORIGIN, track, virtualClock } from '../support/harness';
import { answer, serve } from '../support/loopback';
import { fetchJobs, INFO } from './jobs';

const jobFor = (...args) => fetchJobs()(...args).job;

it.each([
  [true, [ORIGIN, { keepalive: true }]],
  [true, [new Request(ORIGIN, { keepalive: true })]],
  [false, [new Request(ORIGIN, { keepalive: true }), { keepalive: false }]],
  [false, [ORIGIN]],
])('says whether a call is to outlive its page: %s for %o', (isKeepalive, args) => {
  expect(Boolean(jobFor(...args).isKeepalive)).toBe(isKeepalive);
});

it("repeats a Request's keepalive in the init, where Firefox looks for it", () => {
  const inner = vi.fn();
  fetchJobs(inner)(new Request(ORIGIN, { keepalive: true })).job.send();
  expect(inner.mock.lastCall[1].keepalive).toBe(true);
});

describe("a shared attempt's signal", () => {
  it.each([
    ['an init', (signal) => [ORIGIN, { signal }]],
    ['a Request', (signal) => [new Request(ORIGIN, { signal })]],
    ['a Request with a body', (signal) => [new Request(ORIGIN, { signal, method: 'PUT', body: 'text' })]],
  ])('replaces that of %s, for that attempt', (_, args) => {
    const sent = [];
    const [own, shared] = [new AbortController(), new AbortController()];
    const { job } = fetchJobs(async (...given) => sent.push(new Request(...given)))(...args(own.signal));
    job.send(undefined, shared.signal);
    job.send();
    own.abort();
    expect(sent.map(({ signal }) => signal.aborted)).toEqual([false, true]);
    shared.abort();
    expect(sent[0].signal.aborted).toBe(true);
  });

  it("leaves a Request's referrer as it is, as do a hook's headers", () => {
    const inner = vi.fn();
    const settings = { referrer: `${ORIGIN}/page`, referrerPolicy: 'unsafe-url' };
    const { job } = fetchJobs(inner)(new Request(ORIGIN, settings), { throttle: {} });
    job.send(undefined, new AbortController().signal);
    job.send(new Headers({ authorization: 'fresh' }));
    expect(inner.mock.calls.map((args) => new Request(...args))).toMatchObject([settings, settings]);
  });
});

describe('a short-circuit', () => {
  it("has the call's URL, through clones too, and asks for no retry", async () => {
    const response = jobFor(`${ORIGIN}/a?b=1#top`).shortCircuit(INFO);
    for (const each of [response.clone().clone(), response]) {
      expect([each.url, each.headers.get('x-should-retry')]).toEqual([`${ORIGIN}/a?b=1`, 'false']);
      expect(await each.json()).toEqual({ ...INFO, message: 'Too many requests. Try again in 2 s.' });
    }
  });

  it.each([[{ errors: ['wait'] }], [null], ['wait']])("has the app's own body %j", async (body) => {
    const response = jobFor(ORIGIN).shortCircuit(INFO, body);
    expect([getThrottleInfo(response), await response.json()]).toEqual([INFO, body]);
  });

  it("has its message where openai's client reads it", async () => {
    const response = jobFor(ORIGIN, { headers: { 'X-Stainless-Lang': 'js' } }).shortCircuit(INFO);
    expect((await response.json()).error).toEqual({ message: 'Too many requests. Try again in 2 s.' });
  });
});

describe('a variant', () => {
  const variantOf = (...args) => jobFor(...args).variant();

  it('differs with each setting that shapes the answer', () => {
    const inits = [
      { credentials: 'include' },
      { credentials: 'omit' },
      { mode: 'no-cors' },
      { cache: 'reload' },
      { redirect: 'manual' },
      { integrity: 'sha256-abc' },
      { referrerPolicy: 'no-referrer' },
      { dispatcher: new (class {})() },
      { dispatcher: new (class {})() },
      {},
    ];
    const variants = [
      ...inits.map((init) => variantOf(ORIGIN, init)),
      ...inits.map((init) => variantOf(new Request(ORIGIN, init))),
      ...[5, 6].map((revalidate) => variantOf(ORIGIN, { next: { revalidate } })),
      ...[vi.fn(), vi.fn()].map((inner) => fetchJobs(inner)(ORIGIN).job.variant()),
    ];
    expect(variants).not.toContain(undefined);
    expect(new Set(variants).size).toBe(variants.length);
  });

  it("is the same whatever the settings' order, the signal, the priority or a write's body", () => {
    const one = { method: 'PUT', body: 'one', cache: 'reload', next: { tags: ['a'] }, priority: 'low' };
    const other = { next: { tags: ['a'] }, cache: 'reload', method: 'PUT', body: 'other', mode: undefined };
    expect(variantOf(ORIGIN, one)).toEqual(expect.any(String));
    expect(variantOf(ORIGIN, one)).toBe(variantOf(ORIGIN, { ...other, signal: AbortSignal.timeout(1) }));
  });

  it('is lacking for circular settings', () => {
    const context = {};
    context.self = context;
    expect(variantOf(ORIGIN, { context })).toBeUndefined();
  });
});

describe("another caller's answer", () => {
  const adopt = (response) => jobFor(ORIGIN).adopt(response);

  it('is copied whole for each caller, though its owner reads it at once', async () => {
    const server = await serve(answer(302, { location: '/moved' }), answer(201, { etag: '"1"' }));
    const { job } = fetchJobs()(server.url);
    const original = await job.send();
    const adopted = [adopt(original), adopt(original)];
    expect(job.responseOf(original).redirected).toBe(true);
    expect(await original.json()).toEqual({ status: 201 });

    const [first, second] = await Promise.all(adopted);
    (await first.body.getReader().read()).value.fill(0);
    for (const copy of [second.clone(), second]) {
      const { status, statusText, type } = original;
      expect(copy).toMatchObject({ status, statusText, type, url: `${server.url}/moved`, redirected: true });
      expect([copy.headers.get('etag'), await copy.json()]).toEqual(['"1"', { status: 201 }]);
    }
  });

  it.each([new Response(null, { status: 204 }), Response.error()])(
    'is copied with no body: %#',
    async (given) => {
      const copy = await adopt(given);
      expect(copy).not.toBe(given);
      expect(copy).toMatchObject({ status: given.status, type: given.type, body: null });
    },
  );

  it('may be a short-circuit', async () => {
    const copy = await adopt(jobFor(`${ORIGIN}/a`).shortCircuit(INFO));
    expect([copy.url, getThrottleInfo(copy), (await copy.json()).reason]).toEqual([
      `${ORIGIN}/a`,
      INFO,
      'paused',
    ]);
  });

  it('is not copied if it is an event stream', async () => {
    const headers = { 'content-type': 'Text/Event-Stream; charset=utf-8' };
    expect(await adopt(new Response('data: 1\n\n', { headers }))).toBeUndefined();
  });

  it('is not copied, nor pulled any further, once it has passed the size bound', async () => {
    virtualClock();
    const pull = vi.fn((controller) => controller.enqueue(new Uint8Array(1_000_000)));
    const original = new Response(new ReadableStream({ pull }));
    expect(await Promise.all([adopt(original), adopt(original)])).toEqual([undefined, undefined]);
    await advance(10_000);
    expect(pull.mock.calls.length).toBeLessThan(15);
    expect((await original.body.getReader().read()).value).toHaveLength(1_000_000);
  });

  it("is not copied if it doesn't end soon, and its owner can then still hang up", async () => {
    virtualClock();
    const cancel = vi.fn();
    const original = new Response(new ReadableStream({ cancel }));
    const adopted = track(adopt(original));
    await advance(10_000);
    expect(adopted).toEqual({ at: 2000, value: undefined });
    await original.body.cancel();
    expect(cancel).toHaveBeenCalledOnce();
  });

  it('is not copied if its body breaks off', async () => {
    const pull = (controller) => controller.error(new TypeError('terminated'));
    expect(await adopt(new Response(new ReadableStream({ pull })))).toBeUndefined();
  });
});
