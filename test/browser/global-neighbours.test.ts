import { afterEach, describe, expect, it, onTestFinished } from 'vitest';
import { BROWSERS } from './browsers';
import { eventually, startRig } from './global-rig';
import { get } from './global-xhr-cases';

const GET = `watchXhr(${get}, ['/echo'])`;

describe.each(BROWSERS)('throttleGlobals beside other code in %s', (name) => {
  const rig = startRig(name);

  /** A page for one test, as these libraries leave their marks on the globals. */
  async function openPage() {
    const page = await rig.open();
    onTestFinished(() => page.close());
    return (code, ...inputs) => page.evaluate(code, ...inputs);
  }

  describe('ajax-hook', () => {
    const HOOK = 'ajaxHook.hook({ open: ([, url]) => void seen.push(url) })';
    const PROXY = `ajaxHook.proxy({
      onRequest(config, handler) { seen.push(config.url); handler.next(config) },
      onResponse: (response, handler) => handler.next(response),
    })`;

    it.each([
      ['hook() sees one call if it comes after us', `install({}); ${HOOK}`, 1],
      ['hook() sees each attempt if it comes before us', `${HOOK}; install({})`, 2],
      ['proxy() sees one call if it comes after us', `install({}); ${PROXY}`, 1],
      ['proxy() sees each attempt if it comes before us', `${PROXY}; install({})`, 2],
      ['hook() sees each attempt under a second install', `install({}); ${HOOK}; install({})`, 2],
    ])('%s', async (_, setUp, count) => {
      const run = await openPage();
      rig.site.reset(1);
      await run(
        `globalThis.seen = []; globalThis.sends = 0; ${setUp}; throttle.on('send', () => sends++); 0`,
      );
      expect(
        await run("axios.post('/echo', 'text').then(({ data }) => [data.path, seen.length, sends])"),
      ).toEqual(['/echo', count, 2]);
      expect(rig.site.arrivals.map(({ body }) => body)).toEqual(['text', 'text']);
    });

    it('leaves the classes and the upload events as they are if it comes before us', async () => {
      const run = await openPage();
      function act(xhr, { followUpload }) {
        xhr.open('POST', '/echo');
        followUpload();
        xhr.send('text');
        return [
          `${xhr}`,
          xhr instanceof XMLHttpRequestEventTarget,
          xhr.upload instanceof XMLHttpRequestUpload,
        ];
      }
      const { events, returned } = await run(`watchXhr(${act})`);
      expect(await run(`ajaxHook.hook({}); install({}); watchXhr(${act})`)).toMatchObject({
        events,
        returned,
      });
    });
  });

  describe('OpenTelemetry', () => {
    const BEFORE = 'globalThis.spans = trace(); install({})';
    const AFTER = 'install({}); globalThis.spans = trace()';

    it.each([
      ['a span for each attempt if it comes before us', BEFORE, [429, 200]],
      ['one span for the call if it comes after us', AFTER, [200]],
    ])('ends %s', async (_, setUp, statuses) => {
      const run = await openPage();
      rig.site.reset(1);
      await run(`${setUp}; ${GET}`);
      await eventually(() => run('spans()')).toEqual(statuses);
      expect(rig.site.arrivals[1].headers.traceparent).toMatch(/^00-[\da-f]{32}-[\da-f]{16}-01$/);
    });

    it('starts no span for a call that is never sent', async () => {
      const run = await openPage();
      await run(`${BEFORE}; throttle.pause(3_600_000); Promise.all([${GET}, throttle.cancel()])`);
      expect(await run('spans()')).toEqual([]);
    });
  });

  const run = (code, ...inputs) => rig.page.evaluate(code, ...inputs);
  afterEach(() => run("install(); history.replaceState(null, '', '/')"));

  describe("the platform's own members", () => {
    it('make a plain, uncounted call if `open` was saved before the install', async () => {
      function act(xhr, { followUpload }) {
        xhr.responseType = 'json';
        followUpload();
        saved.open.call(xhr, 'POST', '/echo');
        xhr.setRequestHeader('X-Kept', 'yes');
        saved.send.call(xhr, 'text');
      }
      await run('{ const { open, send } = XMLHttpRequest.prototype; globalThis.saved = { open, send } }; 0');
      const plain = await run(`watchXhr(${act})`);
      expect(plain.response).toEqual({ method: 'POST', path: '/echo' });
      expect(await run(`install({}); watchXhr(${act})`)).toEqual(plain);
      expect([rig.site.arrivals[1], await run('spent()')]).toEqual([rig.site.arrivals[0], 0]);
    });

    it('drop a waiting call when a saved `open` is used', async () => {
      const queued = await run(async () => {
        const { open } = XMLHttpRequest.prototype;
        install({});
        throttle.pause(3_600_000);
        await watchXhr((xhr) => {
          xhr.open('GET', '/dropped');
          xhr.send();
          open.call(xhr, 'GET', '/echo');
          xhr.send();
        });
        return throttle.getState().queued;
      });
      expect([queued, rig.site.paths()]).toEqual([0, ['/echo']]);
    });

    it('serve a request from before the install, when ours are called on it', async () => {
      function act(xhr) {
        install({});
        XMLHttpRequest.prototype.open.call(xhr, 'GET', '/echo');
        XMLHttpRequest.prototype.send.call(xhr);
        return Reflect.get(XMLHttpRequest.prototype, 'readyState', xhr);
      }
      expect(await run(`watchXhr(${act})`)).toMatchObject({ returned: 1, status: 200 });
    });
  });

  describe('fetch', () => {
    it("takes urijs's URL, and the Request of a frame", async () => {
      rig.site.reset(1);
      await run(async () => {
        install({});
        const frame = document.body.appendChild(document.createElement('iframe')).contentWindow;
        await fetch(new frame.Request(`${origin}/frame`, { method: 'PUT', body: 'text' }));
        await fetch(new URI('/uri').query({ a: 1 }));
      });
      expect(rig.site.arrivals.map(({ path, body }) => path + body)).toEqual([
        '/frametext',
        '/frametext',
        '/uri?a=1',
      ]);
    });

    it('reads a blob URL that is revoked right after the call as the plain one does', async () => {
      function read() {
        const url = URL.createObjectURL(new Blob(['kept']));
        const text = fetch(url).then((response) => response.text());
        URL.revokeObjectURL(url);
        return text.catch(({ name }) => name);
      }
      const plain = await run(read);
      expect(await run(`install({}); throttle.pause(3_600_000); (${read})()`)).toBe(plain);
    });

    it.each([
      ['a URL', "fetch('/echo')", '/first?a=1'],
      ['an init', "fetch('/echo', { method: 'POST', body: 'text' })", '/first?a=1'],
      ['a Request', "fetch(new Request('/echo', { method: 'POST', body: 'text' }))", '/first?a=1'],
      ['a Request as its init', "fetch('/echo', new Request('/other'))", '/first?a=1'],
      ['another origin', "fetch(elsewhere + '/echo')", '/'],
      ['its own referrer', "fetch('/echo', { referrer: '/own' })", '/own'],
      ["a Request's own referrer", "fetch(new Request('/echo', { referrer: '/own' }))", '/own'],
      ['no referrer', "fetch('/echo', { referrer: '' })", undefined],
      ["a Request's policy", "fetch(new Request('/echo', { referrerPolicy: 'no-referrer' }))", undefined],
      ["the page's policy", "(setPolicy('no-referrer'), fetch('/echo'))", undefined],
    ])('sends the Referer of the page that made the call, with %s', async (_, call, path) => {
      await run(`(async () => {
        const elsewhere = '${rig.elsewhere.url}';
        const setPolicy = (content) =>
          document.head.append(Object.assign(document.createElement('meta'), { name: 'referrer', content }));
        setPolicy('strict-origin-when-cross-origin');
        install({});
        throttle.pause(50);
        history.pushState(null, '', '/first?a=1#part');
        const answer = ${call};
        history.pushState(null, '', '/later');
        await answer;
      })()`);
      const referers = [...rig.site.arrivals, ...rig.elsewhere.arrivals].map(
        ({ headers }) => headers.referer,
      );
      expect(referers).toEqual([path && rig.site.url + path]);
    });
  });
});
