import { setTimeout as sleep } from 'node:timers/promises';
import { Miniflare, Response } from 'miniflare';

const runtime = new Miniflare({
  modules: true,
  scriptPath: 'bundle.js',
  compatibilityDate: '2026-01-01',
  durableObjects: { GATE: 'Gate' },
  cf: false,
  async outboundService({ url }) {
    if (url.endsWith('/slow')) await sleep(500);
    return new Response('notes');
  },
});
const request = async (path) => (await runtime.dispatchFetch(`http://worker.test${path}`)).text();
const requests = (count) => Promise.all(Array.from({ length: count }, () => request('/')));

try {
  await runtime.ready;
  const startAt = performance.now();
  const burst = await requests(20);
  const burstMs = performance.now() - startAt;
  await request('/leave');
  console.log(JSON.stringify({ burst, burstMs, later: await requests(3) }));
} finally {
  await runtime.dispose();
}
