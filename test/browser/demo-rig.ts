import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { startDemo } from '../../demo/server/demo';
import { launchBrowser } from '../../rig/browser';

export const PATIENCE = { timeout: 60_000, interval: 100 };

/** Starts the demo and a browser for this file. A test fails if any of its pages throws. */
export function setUpDemo() {
  const pages = [];
  const errors = [];
  let server: Awaited<ReturnType<typeof startDemo>>;

  const demo = {
    url: '',
    browser: undefined,
    async adopt(page) {
      pages.push(page);
      page.on('pageerror', (error) => errors.push(error));
      await page.waitForSelector('#snippet span');
      return page;
    },
    async open(path = '') {
      const page = await demo.browser.newPage();
      await page.setViewport({ width: 1280, height: 1000 });
      await page.goto(demo.url + path);
      return demo.adopt(page);
    },
  };

  beforeAll(async () => {
    server = await startDemo({ port: 0, watch: null });
    Object.assign(demo, { url: server.url, browser: await launchBrowser('chromium') });
  });
  afterAll(() => Promise.all([demo.browser?.close(), server?.close()]));
  afterEach(async () => {
    await Promise.all(pages.splice(0).map((page) => page.close()));
    expect(errors.splice(0)).toEqual([]);
  });
  return demo;
}

export const textOf = (page, selector) => page.$eval(selector, ({ textContent }) => textContent);

/** The numbers that a lane shows, by name. */
export const shown = (page, lane) =>
  page.$$eval(`${lane} [data-field]`, (fields) =>
    Object.fromEntries(
      fields.map(({ dataset, textContent }) => [dataset.field, Number.parseInt(textContent, 10)]),
    ),
  );

export const untilShown = (page, lane, numbers) =>
  expect.poll(() => shown(page, lane), PATIENCE).toMatchObject(numbers);
