import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { launchBrowser } from '../../bench/rig/browser';
import { DEFAULT_SETTINGS } from '../../demo/protocol';
import { startDemo } from '../../demo/server/demo';

const PATIENCE = { timeout: 60_000, interval: 100 };

let demo: Awaited<ReturnType<typeof startDemo>>;
let browser: Awaited<ReturnType<typeof launchBrowser>>;
const pages = [];
const errors = [];

beforeAll(async () => {
  demo = await startDemo({ port: 0, watch: null });
  browser = await launchBrowser('chromium');
});

afterAll(() => Promise.all([browser?.close(), demo?.close()]));

afterEach(async () => {
  await Promise.all(pages.splice(0).map((page) => page.close()));
  expect(errors.splice(0)).toEqual([]);
});

const putRun = (settings) =>
  fetch(`${demo.url}control/run`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ ...DEFAULT_SETTINGS, ...settings }),
  });

const serverReport = async () => (await fetch(`${demo.url}control/run`)).json();

async function adopt(page) {
  pages.push(page);
  page.on('pageerror', (error) => errors.push(error));
  await page.waitForSelector('#snippet span');
  return page;
}

/** Opens the page on fresh backends. */
async function open(settings = {}) {
  await putRun(settings);
  const page = await browser.newPage();
  await page.setViewport({ width: 1280, height: 1000 });
  await page.goto(demo.url);
  return adopt(page);
}

/** The numbers that a lane shows, by name. */
const shown = (page, lane) =>
  page.$$eval(`${lane} [data-field]`, (fields) =>
    Object.fromEntries(
      fields.map(({ dataset, textContent }) => [dataset.field, Number.parseInt(textContent, 10)]),
    ),
  );

const untilShown = (page, lane, numbers) =>
  expect.poll(() => shown(page, lane), PATIENCE).toMatchObject(numbers);

test.for([
  { adapter: 'fetch', algorithm: 'tokenBucket', knowledge: 'untold', answerMs: 0 },
  { adapter: 'axios', algorithm: 'fixedWindow', knowledge: 'untold', answerMs: 0 },
  { adapter: 'fetch', algorithm: 'fixedWindow', knowledge: 'told', answerMs: 2000 },
  { adapter: 'axios', algorithm: 'slidingWindow', knowledge: 'told', answerMs: 2000 },
])(
  '$adapter, $knowledge, on a $algorithm that answers in $answerMs ms: the plain lane draws 429s, and ours none',
  async (settings) => {
    const page = await open(settings);

    await page.click('#burst');
    await page.waitForSelector('#headgate[aria-busy="true"]');
    await page.waitForSelector('#plain[aria-busy="false"] + #headgate[aria-busy="false"]', PATIENCE);

    const { plain, headgate } = await serverReport();
    expect(plain.refusals).toBeGreaterThan(0);
    expect(headgate.refusals).toBe(0);
    await untilShown(page, '#plain', { refusals: plain.refusals, sent: 30, served: 30 - plain.refusals });
    await untilShown(page, '#headgate', { refusals: 0, sent: 30, served: 30, waiting: 0, shortCircuited: 0 });
  },
);

test('twenty errors make one toast', async () => {
  const page = await open({ mode: 'reject', algorithm: 'fixedWindow', tabs: 'separate' });

  await page.click('#burst');
  // Both columns are read in one go, as toasts keep arriving and also expire.
  const columns = await page.waitForFunction(() => {
    const raw = document.querySelectorAll('#raw .toast').length;
    return (
      raw >= 20 && {
        raw,
        deduped: [...document.querySelectorAll('#deduped .toast')].map((toast) => toast.textContent),
      }
    );
  });

  const { raw, deduped } = await columns.jsonValue();
  expect(deduped).toEqual([expect.stringMatching(`^Too many requests.*×${raw}$`)]);
  await untilShown(page, '#headgate', { served: 10, shortCircuited: 20, refusals: 0 });
});

test("a forced Retry-After pauses our lane, which loses no call, and the server's text stays text", async () => {
  const markup = '<img src="x" onerror="document.title = 1"><b>closed</b>';
  const page = await open();

  await page.locator('#message').fill(markup);
  await page.keyboard.press('Enter');

  const toast = await page.waitForSelector('#raw .toast span');
  expect(await toast.evaluate((span) => [span.textContent, span.childElementCount])).toEqual([markup, 0]);
  await page.waitForSelector('#headgate ::-p-text(Paused for)');
  await page.waitForSelector('#plain[aria-busy="false"] + #headgate[aria-busy="false"]', PATIENCE);
  const [plain, headgate] = [await shown(page, '#plain'), await shown(page, '#headgate')];
  expect(headgate.served).toBe(plain.sent);
  expect(plain.served).toBeLessThan(plain.sent);
});

test('a second tab joins the burst, and spends from the same budget', async () => {
  const first = await open({ algorithm: 'fixedWindow' });
  const opened = browser.waitForTarget((target) => target !== first.target() && target.url() === demo.url);
  await first.click('#second-tab');
  const second = await adopt(await (await opened).page());

  await second.click('#burst');

  // Only the calls of two tabs together can draw more than thirty.
  await expect.poll(async () => (await serverReport()).plain.refusals, PATIENCE).toBeGreaterThan(30);
  await expect.poll(async () => (await shown(second, '#headgate')).served, PATIENCE).toBeGreaterThan(10);
  expect((await serverReport()).headgate.refusals).toBe(0);
});

test('it works by keyboard', async () => {
  const page = await open({ algorithm: 'leakyBucket', tabs: 'separate' });
  const focused = () => page.evaluate(() => document.activeElement.name || document.activeElement.id);
  async function tabTo(name, ...keys) {
    for (let presses = 0; presses < 20 && (await focused()) !== name; presses++)
      await page.keyboard.press('Tab');
    expect(await focused()).toBe(name);
    for (const key of keys) await page.keyboard.press(key);
  }

  await tabTo('adapter', 'ArrowRight');
  await tabTo('mode', 'ArrowRight', 'ArrowRight');
  await tabTo('algorithm', 'ArrowDown');
  await tabTo('networkMs', 'Home');
  await tabTo('answerMs', 'ArrowRight');
  await tabTo('hit', 'Space');
  expect(await page.$eval('#hit-outcome', (output) => output.textContent)).toBe('redeem(3) → true');
  await tabTo('burst', 'Enter');

  await untilShown(page, '#headgate', { served: 10, shortCircuited: 20 });
  expect((await serverReport()).settings).toMatchObject({
    adapter: 'axios',
    mode: 'reject',
    algorithm: 'fixedWindow',
    networkMs: 0,
    answerMs: 200,
  });
});

test('a report that is slow to read does not undo a later change of settings', async () => {
  const page = await open();
  await page.evaluate(() => {
    const { json } = Response.prototype;
    Response.prototype.json = async function () {
      const body = await json.call(this);
      await new Promise((resolve) => setTimeout(resolve, 250));
      return body;
    };
  });
  await page.focus('[name="answerMs"]');
  for (let presses = 0; presses < 8; presses++) await page.keyboard.press('ArrowRight', { delay: 100 });

  const answerMs = async () => (await serverReport()).settings.answerMs;
  await expect.poll(answerMs, PATIENCE).toBe(DEFAULT_SETTINGS.answerMs + 800);
});

test("it fits a phone's width, and follows the colour scheme", async () => {
  const page = await open();
  await page.setViewport({ width: 320, height: 640 });
  const backgrounds = new Set();

  for (const value of ['light', 'dark']) {
    await page.emulateMediaFeatures([{ name: 'prefers-color-scheme', value }]);
    backgrounds.add(await page.$eval('body', (body) => getComputedStyle(body).backgroundColor));
  }

  expect(backgrounds.size).toBe(2);
  expect(await page.$eval('html', (html) => html.scrollWidth)).toBe(320);
});

test('the backend refuses settings that the page does not offer', async () => {
  for (const settings of [{ algorithm: 'constructor' }, { answerMs: -1 }, { networkMs: '80' }]) {
    expect((await putRun(settings)).status).toBe(400);
  }
});
