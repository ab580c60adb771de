import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import express from 'express';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { launchBrowser } from '../../rig/browser';
import { startExpress } from '../../rig/express';
import { brokenLinks } from '../../scripts/docs/links';
import { readManual } from '../../scripts/docs/pages';
import { install, packed } from './consumer';
import { run, runTool } from './run';

const FORMATS = ['import', 'require'];
const PAIRS = FORMATS.flatMap((one) => FORMATS.map((other) => [one, other]));

/** Seven calls against a limit of three are all served, and an eighth that can't wait is never sent. */
async function expectMainJob(job, before) {
  const server = await startExpress({ limit: 3, windowMs: 400, before });
  onTestFinished(server.close);
  expect(JSON.parse(await job(server.url))).toEqual({ statuses: Array(7).fill(200), turnedAway: 'local' });
  expect(server.refusals()).toBe(0);
}

describe.each([
  ['npm pack', packed.tarball],
  ['a git URL', `git+${pathToFileURL(packed.repository)}`],
])('installed from %s', (_, from) => {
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

  it('throttles fetch in a Vite app', async () => {
    await runTool(join(app, 'vite'), 'vite', 'build');
    const browser = await launchBrowser('chromium');
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await expectMainJob(
      async (url) => {
        await page.goto(url);
        await page.waitForSelector('output');
        return page.$eval('output', ({ textContent }) => textContent);
      },
      (server) => server.use(express.static(join(app, 'vite/dist'))),
    );
  });
});

describe.each(['axios', 'axios-oldest'])('installed beside %s', (axios) => {
  let app: string;
  beforeAll(async () => {
    app = await install({ beside: [`axios:${axios}`] });
  });

  it.each(PAIRS)('throttles it, with the throttle by %s and the adapter by %s', (one, other) =>
    expectMainJob((url) => run(app, 'node', 'job.js', url, one, 'axios', other)),
  );
});
