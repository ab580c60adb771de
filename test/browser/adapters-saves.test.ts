import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { listen } from '../../rig/listen';
import { servePage, startChromium } from './adapters-rig';

const open = startChromium();

async function openWith(handler) {
  const site = await listen((request, response) =>
    servePage(request, response, () => handler(request, response)),
  );
  onTestFinished(site.close);
  return open(site.url);
}

it.each(['fetch', 'axios/fetch'])(
  'by %s, ten waiting saves of 9,900 characters all arrive on hide',
  async (kind) => {
    const held = [];
    const page = await openWith(async (request, response) => {
      held.push([(await text(request)).length, response]);
      // Six are all that the browser has in flight at once.
      if (held.length >= 6) for (const [, each] of held) each.end();
    });
    const statuses = await page.evaluate(async (kind) => {
      const throttle = createThrottle({ mode: 'queue' });
      const api = clientFor(kind, throttle);
      throttle.pause(3_600_000);
      const body = 'a'.repeat(9900);
      const saves = Array.from({ length: 10 }, (_, doc) =>
        api(`/docs/${doc}`, {
          method: 'PUT',
          body,
          data: body,
          keepalive: true,
          fetchOptions: { keepalive: true },
        }),
      );
      await new Promise(requestAnimationFrame);
      dispatchEvent(new Event('pagehide'));
      return (await Promise.all(saves)).map(({ status }) => status);
    }, kind);
    expect([statuses, held.map(([length]) => length)]).toEqual([Array(10).fill(200), Array(10).fill(9900)]);
  },
);

it('an abort ends a merged body that stalls, and its connection', async () => {
  let isClosed = false;
  const page = await openWith((_request, response) =>
    response
      .on('close', () => (isClosed = true))
      .writeHead(200, { 'content-type': 'application/json' })
      .write('{'),
  );
  const name = await page.evaluate(async () => {
    const controller = new AbortController();
    const response = await clientFor('fetch', createThrottle({ merge: 'same' }))('/slow', {
      signal: controller.signal,
    });
    const reading = response.json().catch(({ name }) => name);
    controller.abort();
    return reading;
  });
  expect(name).toBe('AbortError');
  await expect.poll(() => isClosed, { timeout: 20_000 }).toBe(true);
});

it("one caller's late abort leaves another's copy readable", async () => {
  const page = await openWith((_request, response) => response.end('whole'));
  const read = await page.evaluate(async () => {
    const controller = new AbortController();
    const api = clientFor('fetch', createThrottle({ merge: 'same' }));
    const [, copy] = await Promise.all([api('/a', { signal: controller.signal }), api('/a')]);
    controller.abort();
    return copy.text();
  });
  expect(read).toBe('whole');
});
