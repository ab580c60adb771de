import type { Browser } from 'puppeteer-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser } from '../../rig/browser';
import { eventually, POLICY, served, TOLD, visit } from './tabs-rig';

let browser: Browser;
beforeAll(async () => {
  // The driver's own flags keep hidden tabs running at full speed.
  const ignoreDefaultArgs = ['--disable-background-timer-throttling', '--disable-renderer-backgrounding'];
  browser = await launchBrowser('chromium', { ignoreDefaultArgs });
});
afterAll(() => browser?.close());

/** How long a timer of 10 ms takes. */
const shortTimerMs = (page) =>
  page.evaluate(async () => {
    const startedAt = Date.now();
    await new Promise((resolve) => setTimeout(resolve, 10));
    return Date.now() - startedAt;
  });

test.for(TOLD)(
  'a hidden tab whose timers run late, told %s, draws no 429 and loses no call',
  async ([, setup]) => {
    const site = await visit(() => browser, POLICY);
    const [hidden, shown] = [await site.open(setup), await site.open(setup)];
    await shown.page.bringToFront();
    await eventually(() => shortTimerMs(hidden.page)).toBeGreaterThan(500);

    await Promise.all([hidden.app.start(25, '/hidden'), shown.app.start(10, '/shown')]);

    expect(await shown.app.finish()).toEqual(served(10));
    expect(await hidden.app.finish()).toEqual(served(25));
    expect(site.refusals()).toBe(0);
  },
);
