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

/** Each text on the page whose contrast is under WCAG's 4.5:1, in either colour scheme. */
export async function faintTexts(page) {
  const faint = [];
  for (const value of ['light', 'dark']) {
    await page.emulateMediaFeatures([{ name: 'prefers-color-scheme', value }]);
    faint.push(...(await page.evaluate(findFaintTexts)));
  }
  return faint;
}

/** Runs in the page. */
function findFaintTexts() {
  const pen = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  /** That of the colours, each painted over the one before. */
  function luminanceOf(colours) {
    for (const colour of colours) {
      pen.fillStyle = colour;
      pen.fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data]
      .map((byte) => byte / 255)
      .map((level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }
  const groundsOf = (element) =>
    element ? [...groundsOf(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  const hasText = ({ childNodes }) =>
    [...childNodes].some((node) => node instanceof Text && node.data.trim());

  return [...document.querySelectorAll('body *')].filter(hasText).flatMap((element) => {
    const [text, ground] = [luminanceOf([getComputedStyle(element).color]), luminanceOf(groundsOf(element))];
    const contrast = (Math.max(text, ground) + 0.05) / (Math.min(text, ground) + 0.05);
    return contrast < 4.5 ? [`${element.textContent}: ${contrast.toFixed(2)}`] : [];
  });
}
