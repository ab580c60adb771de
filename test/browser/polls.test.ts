import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../../rig/browser';
import { bundle } from '../../rig/bundle';
import { startExpress } from '../../rig/express';
import type { Backend } from '../../rig/listen';
import type { Cause, Journal } from './polls-page';

const LIMIT = 60;
const PATIENCE = { timeout: 60_000, interval: 50 };
const USERS_CAUSES: Cause[] = ['click', 'typing', 'enter', 'save', 'refetch'];

async function serve(): Promise<Backend> {
  const define = { 'process.env.NODE_ENV': '"production"' };
  const { outputFiles } = await bundle("import './test/browser/polls-page';", {
    format: 'iife',
    write: false,
    define,
    ignoreAnnotations: true,
  });
  const server = await startExpress({
    limit: LIMIT,
    windowMs: 60_000,
    // Long enough that the refetch after a save can't pass for the doing of the click on Save.
    answerDelayMs: 150,
    before(app) {
      app.get('/', (_, response) =>
        response.send('<link rel="icon" href="data:,"><body><script src="/app.js"></script>'),
      );
      app.get('/app.js', (_, response) => response.type('js').send(outputFiles?.[0]?.text));
    },
  });
  onTestFinished(server.close);
  return server;
}

async function open(url: string): Promise<Page> {
  const browser = await launchBrowser('chromium');
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  await page.waitForSelector('form');
  return page;
}

const journalOf = (page: Page) => page.evaluate('journal') as Promise<Journal>;

/** The paths on which a timer's call has been taken for background. */
async function pollsFound(page: Page): Promise<string[]> {
  const { events } = await journalOf(page);
  const polls = events.filter(({ cause, isBackground }) => cause === 'timer' && isBackground);
  return [...new Set(polls.map(({ path }) => path))].sort();
}

/** On a poll's very beat, only a handler's speed tells a click from the timer. So the user acts between two beats. */
async function betweenPollsOfItems(page: Page): Promise<void> {
  const count = "journal.made.filter(({ cause, url }) => cause === 'timer' && url.includes('items')).length";
  await page.waitForFunction(`${count} > ${await page.evaluate(count)}`, { polling: 20 });
  await sleep(300);
}

test('the one line tells the polls of a React page from what its user does, and fails none of that', async () => {
  const server = await serve();
  const page = await open(server.url);
  const usersCalls = async () =>
    (await journalOf(page)).made.filter(({ cause }) => USERS_CAUSES.includes(cause));

  await expect.poll(() => pollsFound(page), PATIENCE).toEqual(['/api/alerts', '/api/items', '/api/status']);

  // As even as a timer.
  for (let click = 0; click < 5; click++) await Promise.all([page.click('#report'), sleep(400)]);
  for (let click = 0; click < 2; click++) {
    await betweenPollsOfItems(page);
    await page.click('#refresh');
  }
  await page.click('input');
  await page.keyboard.type('tea', { delay: 250 });
  await betweenPollsOfItems(page);
  await page.keyboard.press('Enter');

  // From here on, plain fetch would get only 429s.
  await expect.poll(async () => (await journalOf(page)).made.length, PATIENCE).toBeGreaterThan(LIMIT);
  await betweenPollsOfItems(page);
  await page.click('#save');

  const expected = [
    ...Array(5).fill(['click', '/api/report']),
    ...Array(2).fill(['click', '/api/items?q=']),
    ['typing', '/api/items?q=t'],
    ['typing', '/api/items?q=te'],
    ['typing', '/api/items?q=tea'],
    ['enter', '/api/items?q=tea'],
    ['save', '/api/items/1'],
    ['refetch', '/api/items?q=tea'],
  ];
  await expect
    .poll(usersCalls, PATIENCE)
    .toEqual(expected.map(([cause, url]) => ({ cause, url, status: 200 })));

  const usersEvents = (await journalOf(page)).events.filter(({ cause }) => USERS_CAUSES.includes(cause));
  expect(usersEvents.filter(({ name }) => name === 'settle')).toHaveLength(expected.length);
  expect(usersEvents.filter(({ isBackground }) => isBackground)).toEqual([]);
  expect(server.refusals()).toBe(0);
});
