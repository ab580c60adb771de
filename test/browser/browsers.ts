import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { launchBrowser } from '../../rig/browser';
import { launchWebKit } from './webkit';

export const BROWSERS = ['chromium', 'firefox', 'webkit'];

/** Starts a browser for the suite that calls this. Tests of every browser keep to the methods that webkit.ts has. */
export function startBrowser(name) {
  let browser: Awaited<ReturnType<typeof launchWebKit | typeof launchBrowser>>;
  beforeAll(async () => {
    browser = await (name === 'webkit' ? launchWebKit() : launchBrowser(name, { acceptInsecureCerts: true }));
  });
  afterAll(() => browser?.close());

  return {
    browser: () => browser,
    /** Opens a page until the test ends. */
    async open(url, options?) {
      const page = await browser.newPage(options);
      onTestFinished(() => page.close());
      await page.goto(url);
      return page;
    },
  };
}
