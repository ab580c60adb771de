import { transformSync } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import { listen } from '../../rig/listen';
import { readSnippet } from '../recipes/snippet';
import { servePage, startChromium } from './adapters-rig';

const open = startChromium();

it.each(['fetch', 'axios/xhr'])(
  'the recipe for a 429 without CORS headers loses no call of %s',
  async (kind) => {
    const site = await listen((request, response) => servePage(request, response, () => response.end()));
    onTestFinished(site.close);
    let received = 0;
    const gateway = await listen((_, response) => {
      received++;
      const isRefused = received > 3 && received <= 6;
      response
        .writeHead(isRefused ? 429 : 200, isRefused ? {} : { 'Access-Control-Allow-Origin': '*' })
        .end();
    });
    onTestFinished(gateway.close);
    const recipe = readSnippet('backends.md', 'A 429 without CORS headers').replace(
      'https://api.example.com',
      gateway.url,
    );
    const { code } = transformSync(recipe, { loader: 'ts', format: 'cjs' });

    const page = await open(site.url);
    const statuses = await page.evaluate(
      (kind, url, code) => {
        const module = {};
        new Function('module', 'require', code)(module, () => ({ createThrottle }));
        const { throttle } = module.exports;
        throttle.configure({ mode: 'queue' });
        const client = clientFor(kind, throttle);
        const call = async (_, index) => (await outcomeOf(client(`${url}/items/${index}`))).status;
        return Promise.all(Array.from({ length: 8 }, call));
      },
      kind,
      gateway.url,
      code,
    );
    expect(statuses).toEqual(Array(8).fill(200));
    expect(received).toBe(11);
  },
);
