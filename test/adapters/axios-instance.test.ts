import { getEventListeners } from 'node:events';
import axios from 'axios';
import { setupCache } from 'axios-cache-interceptor';
import { createThrottle } from 'headgate';
import { throttleAxios } from 'headgate/axios';
import { describe, expect, it, vi } from 'vitest';
import { advance, bucket, createServer, HOUR, ORIGIN, track, virtualClock } from '../support/harness';

function prepare(options, defaults) {
  virtualClock();
  const server = createServer();
  const api = axios.create({ baseURL: ORIGIN, adapter: server.adapter, ...defaults });
  return { server, api, throttle: createThrottle({ limits: [bucket(10, HOUR)], ...options }) };
}

describe('an axios instance', () => {
  it('is throttled once when attached twice, until both are detached', async () => {
    const { throttle, api } = prepare({ concurrency: 1 });
    for (const detach of [throttleAxios(throttle, api), throttleAxios(throttle, api)]) {
      await api.get('/');
      detach();
    }
    await api.get('/');
    expect(throttle.getState().available).toBe(8);
  });

  it('keeps to two throttles, also for a resubmitted config', async () => {
    const { throttle, api } = prepare();
    const both = [throttle, createThrottle({ limits: [bucket(5, HOUR)] })];
    for (const each of both) throttleAxios(each, api);
    await api.request((await api.get('/')).config);
    expect(both.map((each) => each.getState().available)).toEqual([8, 3]);
  });

  it('still answers the calls that were waiting when it is detached', async () => {
    const { throttle, api } = prepare();
    const detach = throttleAxios(throttle, api);
    throttle.pause(1000);
    const made = track(api.get('/'));
    detach();
    await advance(1000);
    expect(made).toMatchObject({ at: 1000, value: { status: 200 } });
  });

  it("takes the option from its defaults, under a call's own", async () => {
    const { throttle, api } = prepare({}, { throttle: { key: 'ann', cost: 2 } });
    throttleAxios(throttle, api);
    await api.get('/');
    await api.get('/', { throttle: { cost: 3 } });
    await api.get('/', { throttle: false });
    expect(throttle.getState('ann').available).toBe(5);
  });

  it.each(['before', 'after'])('sees what an interceptor that was added %s it has set', async (order) => {
    const { throttle, api } = prepare({ key: ({ headers }) => headers.get('x-user') });
    const signIn = async (config) => ({
      ...config,
      headers: { ...config.headers, 'X-User': 'ann' },
      throttle: { cost: 4 },
    });
    if (order === 'before') api.interceptors.request.use(signIn);
    throttleAxios(throttle, api);
    if (order === 'after') api.interceptors.request.use(signIn);
    await api.get('/');
    expect(throttle.getState('ann').available).toBe(6);
  });

  it('shows hooks the encoded body, and no header that axios will not send', async () => {
    const beforeAttempt = vi.fn();
    const { throttle, api } = prepare({ beforeAttempt });
    throttleAxios(throttle, api);
    await api.post('/', { a: 1 }, { headers: { 'X-Off': false } });
    const [{ body, headers }] = beforeAttempt.mock.lastCall;
    expect([body, headers.has('x-off')]).toEqual(['{"a":1}', false]);
  });

  it("shows a hook the call's headers as they were made, through a copy or a proxy too", async () => {
    const readResponse = vi.fn();
    const adapter = async (config) => {
      config.headers.clear();
      return { status: 200, headers: {}, config };
    };
    const { throttle, api } = prepare({ readResponse }, { adapter });
    throttleAxios(throttle, api);
    await api.get('/', { headers: { 'X-Tenant': 'north' } });
    const [, call] = readResponse.mock.lastCall;
    for (const { headers } of [new Proxy(call, {}), { ...call }])
      expect(headers.get('x-tenant')).toBe('north');
  });

  it.each([
    ['in any letter case, beside a pseudo-header', { ':status': 429, 'RETRY-After': 2 }],
    ['with spaces round a value', { 'Retry-After': ' 2 ' }],
    ['as a list', { 'retry-after': ['1', '2'] }],
    ['twice, in different case', { 'Retry-After': '2', 'retry-after': '1' }],
    ['beside one named entries', { entries: '5', 'retry-after': '2' }],
    ['in a Map', new Map([['Retry-After', '2']])],
    ['in a bare iterable', { [Symbol.iterator]: () => [['Retry-After', '2']].values() }],
    ['in a Headers', new Headers({ 'Retry-After': '2' })],
    [
      'with the coarser reset first',
      { 'X-RateLimit-Reset': 9, 'RateLimit-Remaining': 0, 'RateLimit-Reset': 2 },
    ],
  ])("reads a custom adapter's headers %s", async (_, headers) => {
    const adapter = vi.fn(async (config) => ({ status: 200, headers: {}, config }));
    adapter.mockResolvedValueOnce({ status: 429, headers });
    const { throttle, api } = prepare({}, { adapter });
    throttleAxios(throttle, api);
    const made = track(api.get('/'));
    await advance(10_000);
    expect(made).toMatchObject({ at: 2000, value: { status: 200 } });
  });

  it("rejects a waiting call at once with its cancelToken's own error", async () => {
    const { throttle, api, server } = prepare();
    const { token, cancel } = axios.CancelToken.source();
    throttleAxios(throttle, api);
    throttle.pause(1000);
    const made = track(api.get('/', { cancelToken: token }));
    await advance(100);
    cancel('gone');
    await advance(1000);
    expect(made).toMatchObject({ at: 100, error: { code: 'ERR_CANCELED', message: 'gone' } });
    expect(server.attempts).toEqual([]);
  });

  it('hears a signal beside a cancelToken, and stops watching both', async () => {
    const { throttle, api } = prepare();
    const controller = new AbortController();
    const { token } = axios.CancelToken.source();
    const [subscribe, unsubscribe] = [vi.spyOn(token, 'subscribe'), vi.spyOn(token, 'unsubscribe')];
    const config = { signal: controller.signal, cancelToken: token };
    throttleAxios(throttle, api);
    await api.get('/', config);
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
    throttle.pause(1000);
    const made = track(api.get('/', config));
    controller.abort();
    await advance();
    expect(made.error.code).toBe('ERR_CANCELED');
    expect(unsubscribe.mock.calls).toEqual(subscribe.mock.calls);
  });

  it('spends no token on answers from a cache that was set up before it was attached', async () => {
    const { throttle, api, server } = prepare();
    throttleAxios(throttle, setupCache(api));
    const cached = [];
    for (let count = 0; count < 3; count++) cached.push((await api.get('/items')).cached);
    expect(cached).toEqual([false, true, true]);
    expect(server.attempts).toHaveLength(1);
    expect(throttle.getState().available).toBe(9);
  });
});
