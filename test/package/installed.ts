import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import express from 'express';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startExpress } from '../../rig/express';
import { brokenLinks } from '../../scripts/docs/links';
import { readManual } from '../../scripts/docs/pages';
import { startBrowser } from '../browser/browsers';
import { install } from './consumer';
import { run, runTool } from './run';

const FORMATS = ['import', 'require'];
export const PAIRS = FORMATS.flatMap((one) => FORMATS.map((other) => [one, other]));

/** Seven calls against a limit of three are all served, and an eighth that can't wait is never sent. */
export async function expectMainJob(job, before) {
  const server = await startExpress({ limit: 3, windowMs: 400, before });
  onTestFinished(server.close);
  expect(JSON.parse(await job(server.url))).toEqual({ statuses: Array(7).fill(200), turnedAway: 'local' });
  expect(server.refusals()).toBe(0);
}

/** What must hold however the package was got. `from` is as `install` takes it. */
export function testInstalled(from?: string) {
  let app: string;
  beforeAll(async () => {
    app = await install({ from });
  });

  it('brings no other package, axios and React included, and no source or test', () => {
    const list = (path) => readdirSync(join(app, path)).filter((name) => !/^\.|\.md$/.test(name));
    expect(list('node_modules')).toEqual(['headgate']);
    expect(list('node_modules/headgate')).toEqual(['LICENSE', 'dist', 'docs', 'examples', 'package.json']);
  });

  it('has the whole manual, and all that it links to', () => {
    const pages = readManual(join(app, 'node_modules/headgate'));
    expect(pages).toHaveLength(readManual().length);
    expect(pages.flatMap(brokenLinks)).toEqual([]);
  });

  it.each(PAIRS)('throttles fetch, with the throttle by %s and the adapter by %s', (one, other) =>
    expectMainJob((url) => run(app, 'node', 'job.js', url, one, 'fetch', other)),
  );

  it.each(PAIRS)(
    'takes limits, a breaker and a share by %s into a throttle and a server by %s',
    async (...pair) => {
      const outcome = JSON.parse(await run(app, 'node', 'mixed.js', ...pair));
      expect(outcome).toEqual({ tasks: ['ran', 'limit'], calls: [200, 429] });
    },
  );

  it.each(PAIRS)('takes features by %s into a core throttle by %s, each once', async (...pair) => {
    const outcome = JSON.parse(await run(app, 'node', 'features.js', ...pair));
    expect(outcome).toEqual({
      peaks: { once: 4, twice: 4, fromBoth: 4 },
      all: { statuses: [200, 200, 429], sent: ['/same by hook'], heard: ['limit'], available: 0 },
      missing: expect.stringMatching(/concurrency.+headgate\/core/),
    });
  });

  describe('in a browser', () => {
    const { open } = startBrowser('chromium');

    /** Serves a folder of the app, and expects the main job of the page at `path`. */
    async function expectOfPage(folder, path) {
      let page: Awaited<ReturnType<typeof open>>;
      await expectMainJob(
        async (url) => {
          page = await open(new URL(path, url).href);
          await page.waitForSelector('output');
          return page.$eval('output', ({ textContent }) => textContent);
        },
        (server) => server.use(express.static(join(app, folder))),
      );
      return page;
    }

    it('throttles fetch in a Vite app', async () => {
      await runTool(join(app, 'vite'), 'vite', 'build');
      await expectOfPage('vite/dist', '/');
    });

    it.each(['index', 'core'])('throttles fetch with no bundler, by dist/%s.js', async (entry) => {
      const page = await expectOfPage('.', `/unbundled/?entry=${entry}`);
      expect(await page.evaluate('typeof process')).toBe('undefined');
    });
  });
}
