import { JSDOM } from 'jsdom';
import { describe, expect, it, onTestFinished } from 'vitest';
import { bundle } from '../../rig/bundle';
import { answer, hang, refuse, serve } from '../support/loopback';

const script = async (source) => (await bundle(source, { format: 'iife', write: false })).outputFiles[0].text;

const APP = await script(`
  import axios from 'axios';
  import * as headgate from 'headgate';
  import { throttleAxios } from 'headgate/axios';
  import { throttleGlobals } from 'headgate/global';
  Object.assign(globalThis, headgate, { axios, throttleAxios, throttleGlobals });`);

/** Each is a script that makes a host of jsdom's window, which has no fetch, no streams and no structuredClone. */
const HOSTS = {
  // Its test environment is that window. Apps add this fetch.
  Jest: await script("import 'whatwg-fetch';"),
  // Its fetch and AbortController are these two packages. Its FormData is a list that can't be iterated.
  'React Native': await script(`
    import { AbortController, AbortSignal } from 'abort-controller/dist/abort-controller.js';
    import { fetch, Headers, Request, Response } from 'whatwg-fetch';
    const Form = FormData;
    class ListForm {
      _parts = [];
      append(...part) { this._parts.push(part); }
      getAll(name) { return this._parts.filter(([each]) => each === name).map(([, value]) => value); }
    }
    const { send } = XMLHttpRequest.prototype;
    XMLHttpRequest.prototype.send = function (body) {
      const form = new Form();
      for (const part of body?._parts ?? []) form.append(...part);
      send.call(this, body?._parts ? form : body);
    };
    Object.assign(globalThis, { AbortController, AbortSignal, fetch, Headers, Request, Response, FormData: ListForm });
    delete globalThis.ProgressEvent;
    delete globalThis.DOMException;`),
};

/** Each gives `throttle` an `api` that resolves to the status and the parsed body. */
const CLIENTS = {
  fetch: `throttle => async (url, init) => {
    const response = await throttleFetch(throttle)(url, init);
    return { status: response.status, data: await response.json() };
  }`,
  axios: `throttle => {
    const instance = axios.create({ validateStatus: null });
    throttleAxios(throttle, instance);
    return (url, { body, ...config } = {}) => instance(url, { data: body, ...config });
  }`,
  'the globals': `throttle => (throttleGlobals(throttle), async (url, init) => {
    const response = await fetch(url, init);
    return { status: response.status, data: await response.json() };
  })`,
};

describe.each(Object.keys(HOSTS))('on %s', (host) => {
  describe.each(Object.keys(CLIENTS))('%s', (client) => {
    /** Runs `act(clientFor)` in the host, against a real server. */
    async function run(handlers, act) {
      const server = await serve(...handlers);
      const { window } = new JSDOM('', { url: server.url, runScripts: 'outside-only' });
      onTestFinished(() => window.close());
      window.eval(HOSTS[host]);
      window.eval(APP);
      expect(window.structuredClone).toBeUndefined();
      const seen = await window.eval(`(${act})(${CLIENTS[client]})`);
      return { server, seen: JSON.parse(JSON.stringify(seen)) };
    }

    it('waits, resends, and sends each form as it was', async () => {
      const { server, seen } = await run([refuse], async (clientFor) => {
        const limits = [tokenBucket({ capacity: 1, refill: 1, intervalMs: 20 })];
        const api = clientFor(createThrottle({ limits, concurrency: 1, mode: 'queue' }));
        const body = new FormData();
        const calls = [{}, {}, false].map((throttle, page) => {
          body.append('page', `page ${page}`);
          return api('/', { method: 'POST', body, throttle });
        });
        await Promise.all(calls);
        return (await api('/')).status;
      });
      const sizes = server.bodies().map((body) => body.match(/page \d/g)?.length ?? 0);
      expect([seen, [...new Set(sizes)].sort()]).toEqual([200, [0, 1, 2, 3]]);
    });

    it('short-circuits, reads bodies in a hook, and takes new options', async () => {
      const { seen } = await run([answer(200)], async (clientFor) => {
        const read = [];
        const throttle = createThrottle({ readResponse: async ({ json }) => void read.push(await json()) });
        const api = clientFor(throttle);
        const { data } = await api('/');
        throttle.configure({ mode: 'reject', limits: [fixedWindow({ limit: 5, windowMs: 1000 })] });
        throttle.pause(60_000);
        const local = await api('/');
        return [read, data, local.status, local.data.reason, throttle.getState().paused];
      });
      expect(seen).toEqual([[{ status: 200 }], { status: 200 }, 429, 'paused', true]);
    });

    it('rejects with an abort error in flight, while it waits, and when the throttle cancels', async () => {
      const { seen } = await run([hang], async (clientFor) => {
        const throttle = createThrottle({ concurrency: 1, mode: 'queue' });
        const api = clientFor(throttle);
        const controller = new AbortController();
        const { signal } = controller;
        const calls = [api('/', { signal }), api('/', { signal })];
        controller.abort();
        throttle.pause(60_000);
        calls.push(api('/'));
        throttle.cancel();
        return Promise.all(calls.map((call) => call.catch((error) => error.name)));
      });
      expect(seen).toEqual(Array(3).fill(client === 'axios' ? 'CanceledError' : 'AbortError'));
    });

    it('gives each of two merged calls its own body', async () => {
      const { server, seen } = await run([], async (clientFor) => {
        const api = clientFor(createThrottle({ merge: 'same' }));
        const [first, second] = await Promise.all([api('/'), api('/')]);
        first.data.status++;
        return [first.data, second.data];
      });
      expect([seen, server.received.length]).toEqual([[{ status: 201 }, { status: 200 }], 1]);
    });
  });
});
