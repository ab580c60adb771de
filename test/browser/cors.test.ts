import cors from 'cors';
import { describe, expect, it, onTestFinished } from 'vitest';
import { listen } from '../../rig/listen';
import { servePage, startApi } from './adapters-rig';
import { BROWSERS, startBrowser } from './browsers';

/** Lets the first six calls reach the limiter together, so that they share a window on any machine. */
function gatherFirstCalls() {
  const first = [];
  return (_request, _response, next) => {
    if (first.length === 6) next();
    else if (first.push(next) === 6) for (const goOn of first) goOn();
  };
}

describe.each(BROWSERS)('%s', (name) => {
  const { open } = startBrowser(name);

  describe.each(['fetch', 'axios/xhr'])('%s, told nothing, to an API on another origin', (kind) => {
    /** Makes more calls than the limit allows, and expects 429s but no call lost. Gives the page's warnings. */
    async function burst({ exposedHeaders, ...options } = {}) {
      const site = await listen((request, response) => servePage(request, response, () => response.end()));
      onTestFinished(site.close);
      const api = await startApi({
        limit: 4,
        windowMs: 1000,
        before: (app) => app.use(cors({ exposedHeaders }), gatherFirstCalls()),
      });
      const page = await open(site.url);
      await page.evaluate('globalThis.warnings = []; console.warn = (text) => warnings.push(text)');

      const statuses = await page.evaluate(
        (kind, url, options) => {
          const client = clientFor(kind, createThrottle({ mode: 'queue', ...options }));
          const call = async (_, index) => (await outcomeOf(client(`${url}/items/${index}`))).status;
          return Promise.all(Array.from({ length: 8 }, call));
        },
        kind,
        api.url,
        options,
      );
      expect(statuses).toEqual(Array(8).fill(200));
      expect(api.refusals()).toBeGreaterThan(1);
      return { warnings: await page.evaluate('warnings'), origin: api.url };
    }

    it('warns once that the headers are hidden, and no more when the server adds the line that it names', async () => {
      const { warnings, origin } = await burst();
      expect(warnings).toEqual([expect.stringContaining(origin)]);
      const [, exposedHeaders] = warnings[0].match(/Access-Control-Expose-Headers: ([\w-]+(?:, [\w-]+)*)/);
      expect(exposedHeaders.split(', ')).toEqual(
        expect.arrayContaining(['Retry-After', 'RateLimit', 'Date']),
      );

      expect((await burst({ exposedHeaders })).warnings).toEqual([]);
    });

    it('is silent with corsWarning: false', async () => {
      expect((await burst({ corsWarning: false })).warnings).toEqual([]);
    });
  });
});
