import axios from 'axios';
import { createThrottle, fixedWindow, throttleFetch } from 'headgate';
import { throttleAxios } from 'headgate/axios';
import { describe, expect, test } from 'vitest';
import { startExpress } from '../rig/express';
import { startProxy } from '../rig/proxy';

const POLICY = { limit: 10, windowMs: 2000 };
const PATHS = Array.from({ length: 30 }, (_, index) => `/items/${index}`);
const SERVED = PATHS.map((path) => ({ status: 200, path }));

/** However long a busy machine takes to get a call to the server, it is counted as in flight. */
const UNTIL_ANSWERED = 3_600_000;

/** Calls every path at once, through a jittery network, on a fresh express-rate-limit. */
async function burst(get, policy = POLICY) {
  const server = await startExpress(policy);
  const proxy = await startProxy({ target: server.url, seed: 1 });
  try {
    const answers = await Promise.all(PATHS.map((path) => get(proxy.url + path)));
    return { answers, refusals: server.refusals() };
  } finally {
    await proxy.close();
    await server.close();
  }
}

function viaFetch(send) {
  return async (url) => {
    const response = await send(url);
    const body = await response.text();
    return { status: response.status, path: response.ok ? JSON.parse(body).path : undefined };
  };
}

const adapters = {
  fetch: (throttle) => viaFetch(throttleFetch(throttle)),
  axios: (throttle) => {
    const instance = axios.create({ proxy: false, validateStatus: null });
    throttleAxios(throttle, instance);
    return async (url) => {
      const { status, data } = await instance.get(url);
      return { status, path: data.path };
    };
  },
};

describe('a burst of three windows against real express-rate-limit', () => {
  test.for([
    ['fetch', 'the limit', { limits: [fixedWindow(POLICY)] }],
    ['axios', 'the limit', { limits: [fixedWindow(POLICY)] }],
    ['fetch', 'nothing', {}],
    ['axios', 'nothing', {}],
  ])(
    '%s, told %s, draws no 429 and loses no call',
    { concurrent: true },
    async ([adapter, , options], { expect }) => {
      const throttle = createThrottle({ mode: 'queue', maxHoldMs: UNTIL_ANSWERED, ...options });

      expect(await burst(adapters[adapter](throttle))).toEqual({ answers: SERVED, refusals: 0 });
    },
  );

  test('plain fetch draws 429s, and the server counts each', async () => {
    const { answers, refusals } = await burst(viaFetch(fetch), { ...POLICY, windowMs: 3_600_000 });

    expect(refusals).toBe(PATHS.length - POLICY.limit);
    expect(answers.filter(({ status }) => status === 429)).toHaveLength(refusals);
  });
});
