import { describe, expect, it } from 'vitest';
import { BROWSERS } from './browsers';
import { eventually, startRig } from './global-rig';
import { CASES, FAILURES, get } from './global-xhr-cases';

describe.each(BROWSERS)('throttleGlobals in %s', (name) => {
  const rig = startRig(name);
  const run = (code, ...inputs) => rig.page.evaluate(code, ...inputs);

  /** Runs `act` on an XMLHttpRequest, under a throttle with these options, given as source, or under none. */
  async function observe(act, { options = '{}', input = null, refusals = 0, before = '' } = {}) {
    rig.site.reset(refusals);
    const seen = await run(`install(${options}); ${before}; watchXhr(${act}, ${JSON.stringify(input)})`);
    const ending = seen.events.at(-2).split(' ')[0];
    return { ...seen, ending, arrivals: rig.site.arrivals };
  }
  const PLAIN = { options: '' };

  describe('an XMLHttpRequest', () => {
    it.each(CASES)('is as the plain one, also across a resend, with %s', async (_, act, expected, input) => {
      const { uploaded, ...plain } = await observe(act, { ...PLAIN, input });
      expect(plain).toMatchObject(expected);
      expect(await observe(act, { input })).toMatchObject(plain);
      expect(await run('spent()')).toBe(1);
      const arrivals = [plain.arrivals[0], ...plain.arrivals];
      expect(await observe(act, { input, refusals: 1 })).toMatchObject({ ...plain, arrivals });
    });

    // WebKit's own XMLHttpRequest ignores a timeout that is set late.
    const failures = FAILURES.filter(([title]) => name !== 'webkit' || !title.includes('after send()'));

    it.each(failures)('fails as the plain one on %s', async (_, act, expected, input) => {
      const { arrivals, ...plain } = await observe(act, { ...PLAIN, input });
      expect(plain).toMatchObject(expected);
      expect(await observe(act, { input })).toMatchObject(plain);
      expect(await run('throttle.getState().inFlight')).toBe(0);
    });

    it('shows the last refusal alone, as the plain one shows its only one', async () => {
      const plain = await observe(get, { ...PLAIN, input: ['/refused'] });
      const { arrivals, ...seen } = await observe(get, { input: ['/refused'], options: '{ retries: 1 }' });
      expect(plain).toMatchObject({ ...seen, status: 429 });
      expect(arrivals).toHaveLength(2);
    });

    function upload(xhr, { followUpload, input }) {
      xhr.open('POST', input ?? '/echo');
      followUpload();
      xhr.send('x'.repeat(3_000_000));
    }

    it('shows one upload that never goes back, across resends', async () => {
      const plain = await observe(upload, PLAIN);
      const { events, uploaded, arrivals } = await observe(upload, { refusals: 2 });
      expect(arrivals.map(({ body }) => body.length)).toEqual([3_000_000, 3_000_000, 3_000_000]);
      expect(events).toEqual(plain.events);
      expect(uploaded).toEqual([...new Set(uploaded)].sort((a, b) => a - b));
      expect(uploaded.at(-1)).toBe(3_000_000);
    });

    it('draws a preflight only if the app follows the upload', async () => {
      function post(xhr, { input }) {
        xhr.open('POST', input);
        xhr.send('text');
      }
      for (const act of [post, upload]) await observe(act, { input: `${rig.elsewhere.url}/echo` });
      expect(rig.elsewhere.arrivals.map(({ method }) => method)).toEqual(['POST', 'OPTIONS', 'POST']);
    });

    const PAUSED = { before: 'throttle.pause(3_600_000)' };

    it.each([
      ['abort()', 'xhr.abort()', 0],
      ["the throttle's cancel()", 'throttle.cancel()', 4],
    ])('is ended by %s while it waits, upload and all', async (_, end, readyState) => {
      const seen = await observe(`(xhr, given) => { (${upload})(xhr, given); ${end} }`, PAUSED);
      expect(seen).toMatchObject({ readyState, arrivals: [] });
      expect(seen.events.map((event) => event.split(' ')[0])).toEqual([
        ...['readystatechange', 'loadstart', 'readystatechange'],
        ...['upload.loadstart', 'upload.abort', 'upload.loadend', 'abort', 'loadend'],
      ]);
      expect(await run('throttle.getState().queued')).toBe(0);
    });

    it('hangs up when it is aborted in flight', async () => {
      const seen = observe(`(xhr, given) => { globalThis.xhr = xhr; (${get})(xhr, given) }`, {
        input: ['/hang'],
      });
      await eventually(rig.site.paths).toEqual(['/hang']);
      await run('xhr.abort()');
      expect((await seen).ending).toBe('abort');
      await eventually(() => rig.site.hangUps).toEqual(['/hang']);
    });

    it('drops a waiting call when it is opened again, and can be used again from its own listener', async () => {
      const paths = await run(async () => {
        install({});
        throttle.pause(100);
        const xhr = new XMLHttpRequest();
        const send = (path) =>
          new Promise((resolve) => {
            xhr.onload = () => resolve(JSON.parse(xhr.response).path);
            xhr.open('GET', path);
            xhr.send();
          });
        send('/dropped');
        return [await send('/first'), await send('/second')];
      });
      expect([paths, rig.site.paths()]).toEqual([
        ['/first', '/second'],
        ['/first', '/second'],
      ]);
    });

    it('leaves a merged call as it was when the first caller moves on to another', async () => {
      async function act(xhr) {
        const first = new XMLHttpRequest();
        for (const each of [first, xhr]) {
          each.open('GET', '/echo');
          each.send();
        }
        first.open('GET', '/next');
        first.responseType = 'json';
        await new Promise((resolve) => xhr.addEventListener('loadend', resolve));
        first.send();
        await new Promise((resolve) => first.addEventListener('loadend', resolve));
        return first.response.path;
      }
      expect(await observe(act, { options: "{ merge: 'same' }", refusals: 1 })).toMatchObject({
        responseText: '{"method":"GET","path":"/echo"}',
        returned: '/next',
      });
    });

    it('starts its timeout when it is sent', async () => {
      const act = `(xhr, given) => { xhr.timeout = 3000; (${get})(xhr, given) }`;
      expect((await observe(act, { input: ['/echo'], before: 'throttle.pause(3200)' })).status).toBe(200);
    });

    it.each(['', 'text', 'json', 'blob', 'arraybuffer', 'document'])(
      "short-circuits in the form of a server's 429, with responseType '%s'",
      async (responseType) => {
        const input = ['/refused', responseType];
        const { arrivals, headers, ...plain } = await observe(get, { ...PLAIN, input });
        const options = "{ mode: 'reject', shortCircuitBody: () => ({ slow: 'down' }) }";
        const seen = await observe(get, { input, options, ...PAUSED });
        expect(seen).toMatchObject({
          ...plain,
          arrivals: [],
          headers: expect.stringContaining('retry-after: 3600\r\n'),
        });
      },
    );

    it('passes through if it is synchronous', async () => {
      function act(xhr) {
        xhr.open('POST', '/echo', false);
        xhr.send('now');
        return xhr.status;
      }
      const plain = await observe(act, PLAIN);
      expect(plain.returned).toBe(200);
      expect(await observe(act, PAUSED)).toEqual(plain);
    });

    it('refuses a timeout if it is synchronous', async () => {
      function act(xhr) {
        xhr.timeout = 1;
        const early = tried(() => xhr.open('GET', '/echo', false));
        xhr.timeout = 0;
        xhr.open('GET', '/echo', false);
        const late = tried(() => Object.assign(xhr, { timeout: 1 }));
        xhr.send();
        return [early, late, xhr.timeout];
      }
      expect((await observe(act)).returned).toEqual(['InvalidAccessError', 'InvalidAccessError', 0]);
    });

    it.each(['open', 'send'])(
      'reads a blob URL that is revoked after %s() as the plain one does',
      async (input) => {
        function act(xhr, { input }) {
          const url = URL.createObjectURL(new Blob(['kept']));
          xhr.open('GET', url);
          if (input === 'open') URL.revokeObjectURL(url);
          xhr.send();
          URL.revokeObjectURL(url);
        }
        const { events, response } = await observe(act, { ...PLAIN, input });
        expect(response).toBe('kept');
        expect(await observe(act, { ...PAUSED, input })).toMatchObject({ events, response });
      },
    );

    it('is not resent after its POST was redirected', async () => {
      const { status, arrivals } = await observe(upload, { input: '/303' });
      expect([status, arrivals.map(({ method }) => method)]).toEqual([429, ['POST', 'GET']]);
    });

    it("is sent with a hook's headers over its own, and the hook's own call is counted", async () => {
      function act(xhr) {
        xhr.open('GET', '/echo');
        xhr.setRequestHeader('Authorization', 'stale');
        xhr.setRequestHeader('X-Kept', 'yes');
        xhr.send();
      }
      const options = `{ async beforeAttempt({ url }) {
        if (url.pathname === '/echo') return { authorization: (await (await fetch('/token')).json()).path };
      } }`;
      const { arrivals } = await observe(act, { options });
      expect(arrivals).toMatchObject([
        { path: '/token' },
        { headers: { authorization: '/token', 'x-kept': 'yes' } },
      ]);
      expect(await run('spent()')).toBe(2);
    });

    it.each(['', 'json', 'blob', 'arraybuffer'])(
      "lets readResponse read JSON under responseType '%s'",
      async (type) => {
        const input = ['/echo', type];
        const options = '{ async readResponse({ json }) { globalThis.read = await json() } }';
        expect(await observe(get, { input, options, before: 'globalThis.read = null' })).toEqual(
          await observe(get, { ...PLAIN, input }),
        );
        expect(await run('read')).toEqual({ method: 'GET', path: '/echo' });
      },
    );

    it.each([
      ['', '/echo'],
      ['json', '/echo'],
      ['blob', '/echo'],
      ['arraybuffer', '/echo'],
      ['document', '/xml'],
    ])(
      "shares an equal call's answer as '%s', whatever that one does with its own",
      async (responseType, path) => {
        function act(xhr, { input: [path, responseType] }) {
          const owner = new XMLHttpRequest();
          owner.onreadystatechange = () => {
            const body = owner.readyState === owner.DONE && owner.response;
            if (body instanceof ArrayBuffer) new Uint8Array(body).fill(0);
            else if (body instanceof Document) body.documentElement.remove();
            else Object(body).path = 'changed';
          };
          for (const each of [owner, xhr]) {
            each.open('GET', path);
            each.responseType = responseType;
            each.send();
          }
        }
        const input = [path, responseType];
        const { headers, ...plain } = await observe(get, { ...PLAIN, input });
        // The site's answers are no-store, which calls share only by a mergeKey.
        const seen = await observe(act, { input, options: "{ merge: 'same', mergeKey: () => 'one' }" });
        expect(seen).toMatchObject(plain);
        expect(seen.headers.toLowerCase().split('\r\n').sort()).toEqual(
          headers.toLowerCase().split('\r\n').sort(),
        );
      },
    );
  });

  describe('a call through two adapters', () => {
    const overAxios = (config) => `(() => {
      const api = axios.create(${config});
      throttleAxios(throttle, api);
      return api.post('/echo', { a: 1 });
    })()`;

    it.each([
      ['the global fetch alone', "fetch('/echo')"],
      ['axios that is not attached', "axios.get('/echo')"],
      ['axios over XMLHttpRequest', overAxios("{ adapter: 'xhr' }")],
      ['axios over fetch', overAxios("{ adapter: 'fetch' }")],
      ['axios over fetch, which awaits first', overAxios("{ adapter: 'fetch', maxBodyLength: 100 }")],
      ['a wrapped fetch', "throttleFetch(throttle)('/echo')"],
      [
        'a wrapped fetch that awaits',
        "throttleFetch(throttle, async (url, init) => fetch(await url, { ...init }))('/echo')",
      ],
    ])('is counted once for each attempt: %s', async (_, call) => {
      rig.site.reset(1);
      await run('install({ concurrency: 1 }); globalThis.sends = 0; throttle.on("send", () => sends++); 0');
      expect(await run(`${call}.then(({ status }) => [status, sends])`)).toEqual([200, 2]);
      expect(rig.site.paths()).toEqual(['/echo', '/echo']);
    });

    it('is not resent by an old throttle on axios once the new one has given up', async () => {
      const status = await run(async () => {
        install({ retries: 1 });
        const api = axios.create({ validateStatus: null });
        throttleAxios(createThrottle(), api);
        return (await api.get('/refused')).status;
      });
      expect([status, rig.site.arrivals.length]).toEqual([429, 2]);
    });

    it("is not resent after axios's POST was redirected", async () => {
      const status = await run(async () => {
        install();
        const api = axios.create({ validateStatus: null });
        throttleAxios(createThrottle(), api);
        return (await api.post('/303')).status;
      });
      expect([status, rig.site.paths()]).toEqual([429, ['/303', '/refused']]);
    });
  });

  describe("Angular's HttpClient", () => {
    /** Gives the types of a call's events, and its body or error. */
    async function request(pauseMs) {
      install({ mode: 'delay' });
      throttle.pause(pauseMs);
      const http = await angular();
      const types = new Set();
      let body = null;
      const error = await http
        .post('/echo', { a: 1 }, { observe: 'events', reportProgress: true })
        .forEach((event) => {
          types.add(event.type);
          body = event.body;
        })
        .catch((error) => ({
          status: error.status,
          url: error.url,
          ...getThrottleInfo(error),
          body: error.error,
        }));
      return { types: [...types], body, error };
    }

    it('is resent, and sees one call with its progress', async () => {
      rig.site.reset(2);
      expect(await run(request, 0)).toEqual({
        types: [0, 1, 2, 3, 4],
        body: { method: 'POST', path: '/echo' },
      });
      expect(rig.site.arrivals.map(({ body }) => body)).toEqual(Array(3).fill('{"a":1}'));
    });

    it('gets a short-circuit as an HttpErrorResponse', async () => {
      const { error } = await run(request, 3_600_000);
      expect(error).toMatchObject({
        status: 429,
        url: `${rig.site.url}/echo`,
        source: 'local',
        body: { reason: 'paused' },
      });
      expect(rig.site.arrivals).toEqual([]);
    });

    it('withdraws a waiting call that is unsubscribed from', async () => {
      const queued = await run(async () => {
        install({});
        throttle.pause(3_600_000);
        const subscription = (await angular()).get('/echo').subscribe();
        const before = throttle.getState().queued;
        subscription.unsubscribe();
        await new Promise((resolve) => setTimeout(resolve));
        return [before, throttle.getState().queued];
      });
      expect(queued).toEqual([1, 0]);
    });
  });

  it('puts both globals back when it is undone', async () => {
    const sameness = await run(() => {
      install();
      const before = [fetch, XMLHttpRequest];
      const compare = () => [fetch, XMLHttpRequest].map((each, index) => each === before[index]);
      throttleGlobals(createThrottle());
      const undo = throttleGlobals(createThrottle());
      const installed = compare();
      undo();
      return [installed, compare()];
    });
    expect(sameness).toEqual([
      [false, false],
      [true, true],
    ]);
  });
});
