import { getEventListeners } from 'node:events';
import { createThrottle, throttleFetch } from 'headgate';
import { describe, expect, it, vi } from 'vitest';
import { heapBytes } from '../../rig/heap';
import { advance, createServer, MINUTE, ORIGIN, ROOMY, virtualClock } from '../support/harness';
import { serve } from '../support/loopback';

const merging = (inner?) => throttleFetch(createThrottle({ merge: 'same', limits: [ROOMY] }), inner);

/** A JSON body that starts and never ends, and a promise that the client has hung up on it. */
function stalling() {
  let onClose = () => {};
  const closed = new Promise((resolve) => {
    onClose = () => resolve('closed');
  });
  const handler = (response) =>
    response.on('close', onClose).writeHead(200, { 'content-type': 'application/json' }).write('{"a":');
  return { closed, handler };
}

describe('a body that stalls', () => {
  it("ends with its one caller's abort, and so does the connection", async () => {
    const { closed, handler } = stalling();
    const controller = new AbortController();
    const response = await merging()((await serve(handler)).url, { signal: controller.signal });
    const reading = response.json();
    await heapBytes();
    controller.abort();
    await expect(reading).rejects.toMatchObject({ name: 'AbortError' });
    expect(await closed).toBe('closed');
  });

  it('fails only the caller who aborts', async () => {
    const { closed, handler } = stalling();
    const { url } = await serve(handler);
    const api = merging();
    const controller = new AbortController();
    const [first, second] = [api(url, { signal: controller.signal }), api(url)];
    const reading = (await first).json();
    controller.abort();
    await expect(reading).rejects.toMatchObject({ name: 'AbortError' });
    expect([await (await second).json(), await closed]).toEqual([{ status: 200 }, 'closed']);
  });
});

it('polls on one signal leave nothing on it', async () => {
  const { signal } = new AbortController();
  const api = merging(async () => new Response('<p>', { headers: { 'content-type': 'text/html' } }));
  for (let poll = 0; poll < 50; poll++) await (await api(ORIGIN, { signal })).text();
  await vi.waitFor(async () => {
    await heapBytes();
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  }, 20_000);
});

it.each([
  ['status 600', (response) => response.writeHead(600).end('odd')],
  ['an empty 200', (response) => response.end()],
  [
    'a reason phrase in UTF-8',
    (response) => response.socket.end('HTTP/1.1 200 Хорошо\r\nContent-Length: 1\r\n\r\na'),
  ],
])('a merged caller gets %s as the first does', async (_, handler) => {
  const { url, received } = await serve(handler);
  const api = merging();
  const [first, second] = await Promise.all(
    [api(url), api(url)].map(async (made) => {
      const response = await made;
      const { status, statusText, ok, type, body } = response;
      return {
        status,
        statusText,
        ok,
        type,
        url: response.url,
        hasBody: !!body,
        text: await response.text(),
      };
    }),
  );
  expect([second, received.length]).toEqual([first, 1]);
});

it.each([
  { cache: 'no-store' },
  { cache: 'reload' },
  { cache: 'no-cache' },
  { headers: { 'Cache-Control': 'No-Cache' } },
])('a read with %j joins one that waits, and none in flight', async (init) => {
  virtualClock();
  const server = createServer();
  const throttle = createThrottle({ merge: 'same', limits: [ROOMY] });
  const api = throttleFetch(throttle, server.fetch);
  server.always({ afterMs: 100 });
  throttle.pause(1000);
  api(ORIGIN, init);
  api(ORIGIN, init);
  await advance(1050);
  api(ORIGIN, init);
  await advance(MINUTE);
  expect(server.times()).toEqual([1000, 1050]);
});
