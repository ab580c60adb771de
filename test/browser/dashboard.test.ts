import { expect, onTestFinished, test } from 'vitest';
import { startDashboard } from '../../examples/dashboard/server/start';
import { launchBrowser } from '../../rig/browser';

const PATIENCE = { timeout: 60_000, interval: 100 };

const NOTE = 'Call Harbour Books about the late order, and ask for their new address.';

/** Opens the example, and keeps the text of every toast that it ever shows in `toasts`. */
async function openDashboard() {
  const dashboard = await startDashboard({ port: 0, watch: null });
  onTestFinished(dashboard.close);
  const browser = await launchBrowser('chromium');
  onTestFinished(() => browser.close());

  const page = await browser.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  await page.evaluateOnNewDocument(() => {
    globalThis.toasts = new Set();
    new MutationObserver(() => {
      for (const toast of document.querySelectorAll('[data-sonner-toast]')) toasts.add(toast.textContent);
    }).observe(document, { childList: true, subtree: true });
  });
  await page.setViewport({ width: 1100, height: 760 });
  await page.goto(dashboard.url);
  await page.waitForSelector('textarea:not([readonly])');

  return {
    page,
    errors,
    server: dashboard.state,
    texts: (selector) => page.$$eval(selector, (all) => all.map((each) => each.firstChild.textContent)),
    toasts: () => page.evaluate(() => [...toasts]),
  };
}

test('every action on the dashboard succeeds while it polls and runs a job, at 60 calls a minute', async () => {
  const { page, errors, server, texts, toasts } = await openDashboard();

  // The job alone wants over three minutes' worth of calls.
  await page.click('[name=send]');
  await expect.poll(() => server.reminders, PATIENCE).toBeGreaterThan(5);

  await page.type('input', 'har');
  await expect.poll(() => texts('[aria-busy=false] li'), PATIENCE).toEqual(['Harbour Books', 'Harvest Farm']);

  for (const button of await page.$$('.customers button')) await button.click();
  await expect.poll(() => texts('.customers button'), PATIENCE).toEqual(['Starred', 'Starred']);
  expect(server.customers.filter(({ isStarred }) => isStarred)).toHaveLength(2);

  // More keystrokes than the server allows calls.
  await page.type('textarea', NOTE, { delay: 30 });
  await expect.poll(() => texts('.notes output'), PATIENCE).toEqual(['Saved']);
  expect(server.notes).toBe(NOTE);

  /** Waits until each figure has been refreshed. The job has had its turn by then. */
  async function roundOfPolls() {
    const before = await texts('.metrics small');
    const stale = async () => (await texts('.metrics small')).filter((text, index) => text === before[index]);
    await expect.poll(stale, PATIENCE).toEqual([]);
  }
  await roundOfPolls();

  await page.click('[name=cancel]');
  await expect.poll(() => texts('.reminders output'), PATIENCE).toEqual(['Stopped: ']);
  // A call that was in flight at Cancel may still arrive.
  await roundOfPolls();
  const sent = server.reminders;
  await roundOfPolls();
  expect(server.reminders).toBe(sent);
  expect(sent).toBeLessThan(200);

  expect(await toasts()).toEqual([]);
  expect(server.refusals).toBeLessThanOrEqual(1);
  expect(errors).toEqual([]);
}, 300_000);
