// Takes the README's picture: npm run demo:picture
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Page } from 'puppeteer-core';
import { launchBrowser } from '../rig/browser';
import { startDemo } from './server/demo';

const PICTURE = fileURLToPath(new URL('../docs/demo.png', import.meta.url));
const SCREEN = { width: 1200, height: 600, deviceScaleFactor: 1.5 };
const KEY_MS = 130;

/** Acts on a steady beat that takes no notice of the limit, for long enough to fill the strip. */
async function visit(page: Page): Promise<void> {
  for (const [word, words] of [
    ['k', 'Call'],
    ['et', ' the supplier'],
    ['t', ' about'],
    ['le', ' the kettles'],
  ] as const) {
    await sleep(1600);
    await page.click('#order');
    await sleep(1400);
    await page.type('#search', word, { delay: KEY_MS });
    await sleep(1400);
    await page.type('#note', words, { delay: KEY_MS });
    await sleep(1200);
    await page.click('#order');
  }
  // The page draws on a timer, so the last action may not be shown yet.
  await sleep(500);
  await page.waitForFunction(() => !document.querySelector('[data-fate="waiting"]'));
}

const demo = await startDemo({ port: 0, watch: null });
const browser = await launchBrowser('chromium');
try {
  const page = await browser.newPage();
  await page.setViewport(SCREEN);
  await page.goto(demo.url);
  await page.waitForSelector('#snippet span');
  // Not a full-page shot, in which the devtools' button would stay at the foot of the first screen.
  const height = await page.$eval('html', (html) => html.scrollHeight);
  await page.setViewport({ ...SCREEN, height });
  await visit(page);
  await page.screenshot({ path: PICTURE as `${string}.png` });
  console.log(`Wrote ${PICTURE}`);
} finally {
  await Promise.all([browser.close(), demo.close()]);
}
