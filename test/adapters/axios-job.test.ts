import axios from 'axios';
import { getThrottleInfo } from 'headgate';
import { describe, expect, it, vi } from 'vitest';
import { ORIGIN } from '../support/harness';
import { answer, serve } from '../support/loopback';
import { axiosJobs, INFO } from './jobs';

const call = axiosJobs();

it('says whether a call is to outlive its page', () => {
  const configs = [{ adapter: 'fetch', fetchOptions: { keepalive: true } }, {}];
  expect(configs.map((config) => call(ORIGIN, config).job.isKeepalive)).toEqual([true, undefined]);
});

describe.each(['http', 'fetch'])('over the %s adapter', (adapter) => {
  const call = axiosJobs({ adapter });

  it.each([
    ['to another URL', true, [answer(303, { location: '/done' })]],
    ['to its own URL', true, [answer(303, { location: '/' })]],
    ['nowhere', false, []],
  ])('says whether a call was redirected: %s', async (_, redirected, handlers) => {
    const { job } = call((await serve(...handlers)).url, { method: 'POST' });
    expect(job.responseOf(await job.send()).redirected).toBe(redirected);
  });

  it("sends a shared attempt whatever becomes of its caller's signal and token", async () => {
    const [controller, { token, cancel }] = [new AbortController(), axios.CancelToken.source()];
    const { job } = call((await serve()).url, { signal: controller.signal, cancelToken: token });
    const sent = job.send(undefined, new AbortController().signal);
    controller.abort();
    cancel();
    const { status, config } = (await sent).response;
    expect(status).toBe(200);
    expect(config.signal).toBe(controller.signal);
    expect(config.cancelToken).toBe(token);
  });

  it('aborts a shared attempt by its own signal', async () => {
    const shared = new AbortController();
    const { job } = call((await serve(() => shared.abort())).url);
    await expect(job.send(undefined, shared.signal)).rejects.toSatisfy(axios.isCancel);
  });

  it("gives each caller of a failed shared attempt an error with that caller's config", async () => {
    const { url } = await serve((response) => response.destroy());
    const callers = ['first', 'second'].map((label) => call(url, { label }));
    const sent = callers[0].job.send(undefined, new AbortController().signal);
    for (const each of callers) each.answer(sent);
    const [first, second] = await Promise.all(callers.map(({ outcome }) => outcome));
    expect([first.config.label, first.config.signal, second.config.label]).toEqual([
      'first',
      undefined,
      'second',
    ]);
    expect(second).toMatchObject({ isAxiosError: true, code: first.code, message: first.message });
  });
});

describe('a short-circuit', () => {
  it('has a request, as every answer from a server has', async () => {
    const { job, answer, outcome } = call(`${ORIGIN}/a`, { params: { b: 1 } });
    answer(job.shortCircuit(INFO));
    const { request, response } = await outcome;
    expect(request).toMatchObject({
      method: 'GET',
      path: '/a?b=1',
      responseURL: `${ORIGIN}/a?b=1`,
      status: 429,
    });
    expect(response.request).toBe(request);
    expect(response.headers['x-should-retry']).toBe('false');
  });

  it("has the app's own body", async () => {
    const { job, answer, outcome } = call(ORIGIN);
    answer(job.shortCircuit(INFO, { errors: ['wait'] }));
    expect((await outcome).response.data).toEqual({ errors: ['wait'] });
  });
});

describe('a variant', () => {
  const variantOf = (config) => call(ORIGIN, config).job.variant();

  it('differs with each setting that shapes the answer', () => {
    const variants = [
      {},
      { adapter: 'fetch' },
      { adapter: vi.fn() },
      { adapter: vi.fn() },
      { adapter: 'fetch', env: { fetch: vi.fn() } },
      { auth: { username: 'ann', password: '1' } },
      { auth: { username: 'bob', password: '1' } },
      { withCredentials: true },
      { responseType: 'arraybuffer' },
      { onDownloadProgress() {} },
      { onDownloadProgress() {} },
      { timeout: 100 },
      { maxRedirects: 0 },
      { httpsAgent: new (class {})() },
      { fetchOptions: { cache: 'reload' } },
      { tenant: 'for a custom adapter' },
    ].map(variantOf);
    expect(variants).not.toContain(undefined);
    expect(new Set(variants).size).toBe(variants.length);
  });

  it.each(['http', 'fetch'])('is the same for what each caller applies itself, over %s', (adapter) => {
    const own = { validateStatus: null, transformResponse: String, signal: new AbortController().signal };
    expect(variantOf({ adapter, ...own, throttle: { priority: 1 } })).toBe(variantOf({ adapter }));
  });

  it('is lacking for a stream', () => {
    expect(variantOf({ responseType: 'stream' })).toBeUndefined();
  });
});

describe("another caller's answer", () => {
  /** Sends the first call, and answers each of the others with a copy. */
  async function share(url, ...configs) {
    const [owner, ...others] = configs.map((config) => call(url, config));
    const result = await owner.job.send();
    for (const each of others) each.answer(each.job.adopt(result));
    owner.answer(result);
    return Promise.all([owner, ...others].map(({ outcome }) => outcome));
  }

  it("goes by each caller's own config, validateStatus and transforms", async () => {
    const { url } = await serve(answer(404));
    const lenient = { validateStatus: () => true, transformResponse: (text) => `raw ${text}` };
    const [first, second, third] = await share(url, { label: 1 }, { label: 2, ...lenient }, { label: 3 });
    expect(second).toMatchObject({ status: 404, data: 'raw {"status":404}', config: { label: 2 } });
    expect(third).toMatchObject({ code: first.code, message: first.message, config: { label: 3 } });
    expect(third.response.data).toEqual({ status: 404 });
    expect(third.response.data).not.toBe(first.response.data);
    expect(third.response.headers).not.toBe(first.response.headers);
  });

  it.each(['http', 'fetch'])('has bytes of its own over %s', async (adapter) => {
    const config = { adapter, responseType: 'arraybuffer' };
    const [first, second] = await share((await serve()).url, config, config);
    (Buffer.isBuffer(first.data) ? first.data : new Uint8Array(first.data)).fill(0);
    expect(second.data.constructor).toBe(first.data.constructor);
    expect(`${Buffer.from(second.data)}`).toBe('{"status":200}');
  });

  it('has its own copy of what a custom adapter has parsed', async () => {
    const adapter = async (config) => ({ status: 200, headers: {}, data: { items: [1] }, config });
    const [first, second] = await share(ORIGIN, { adapter }, { adapter });
    first.data.items.push(2);
    expect(second.data).toEqual({ items: [1] });
  });

  it('may be a short-circuit', async () => {
    const { job, answer, outcome } = call(ORIGIN);
    answer(job.adopt(call(ORIGIN).job.shortCircuit(INFO)));
    expect(getThrottleInfo(await outcome)).toEqual(INFO);
  });

  it('is not copied if it is a stream, or broke off', async () => {
    const breakOff = (response) => response.write('part', () => response.destroy());
    const { url } = await serve(answer(200), breakOff);
    for (const config of [{ responseType: 'stream' }, {}]) {
      const result = await call(url, config).job.send();
      expect(await call(url, config).job.adopt(result)).toBeUndefined();
    }
  });
});
