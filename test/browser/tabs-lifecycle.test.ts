import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../../rig/browser';
import {
  eventually,
  HOURLY,
  inEachBrowser,
  PATIENT,
  POLICY,
  served,
  storedRows,
  TOLD,
  visit as visitWith,
} from './tabs-rig';

/** With one call in flight at a time, a tab whose call is never answered is in every other tab's way. */
const ONE_AT_A_TIME = { told: HOURLY, concurrency: 1 };

inEachBrowser((visit, name) => {
  test.for(TOLD)('a reload in mid-burst, told %s, draws no 429', async ([, setup]) => {
    const site = await visit(POLICY);
    const { page, app } = await site.open(setup);
    await app.start(30, '/before');
    await eventually(() => site.arrivals.length).toBeGreaterThan(10);

    await page.reload();
    await app.setUp({ ...PATIENT, ...setup });
    await app.start(15, '/after');

    expect(await app.finish()).toEqual(served(15));
    expect(site.refusals()).toBe(0);
  });

  test.for(TOLD)(
    'a tab closed in mid-burst, told %s, costs the other no 429 and no call',
    async ([, setup]) => {
      const site = await visit(POLICY);
      const [closing, staying] = [await site.open(setup), await site.open(setup)];
      await Promise.all([closing.app.start(30, '/closing'), staying.app.start(20, '/staying')]);
      await eventually(() => site.arrivals.length).toBeGreaterThan(10);

      await closing.page.close();

      expect(await staying.app.finish()).toEqual(served(20));
      expect(site.refusals()).toBe(0);
    },
  );

  const command = async (page, method, parameters) =>
    (await page.createCDPSession()).send(method, parameters);
  const endings = {
    closes: (page) => page.close(),
    // Only Chromium lets its driver freeze or crash a tab.
    ...(name === 'chromium' && {
      freezes: (page) => command(page, 'Page.setWebLifecycleState', { state: 'frozen' }),
      crashes: (page) =>
        new Promise((resolve) => {
          page.once('error', resolve);
          command(page, 'Page.crash').catch(() => {});
        }),
    }),
  };

  test.for(Object.keys(endings))(
    'a tab that %s with calls in flight and waiting blocks no other',
    async (how) => {
      const site = await visit(HOURLY);
      const [ending, staying] = [await site.open(ONE_AT_A_TIME), await site.open(ONE_AT_A_TIME)];
      await ending.app.start(5, '/hang');
      await eventually(() => site.arrivals).toEqual(['/hang/0']);

      await endings[how](ending.page);
      await staying.app.start(3, '/items');

      expect(await staying.app.finish()).toEqual(served(3));
      expect((await staying.app.seen()).errors).toEqual([]);
      // Its call in flight stays paid for.
      expect((await staying.app.state()).available).toBeLessThanOrEqual(6);
    },
  );

  if (name === 'chromium') {
    test('a tab frozen in the middle of a transaction lets go of it, and sends its call once thawed', async () => {
      const site = await visit(HOURLY);
      const [frozen, other] = [await site.open({ told: HOURLY }), await site.open({ told: HOURLY })];
      // This listener comes before the library's, so the call's transaction is open when that one runs.
      await frozen.page.evaluate("addEventListener('freeze', () => app.start(1, '/late'), true)");
      await frozen.app.call('/first');
      await storedRows(frozen.page);

      await endings.freezes(frozen.page);
      expect(await other.app.call('/other')).toBe(200);
      await command(frozen.page, 'Page.setWebLifecycleState', { state: 'active' });

      expect(await frozen.app.finish()).toEqual(served(1));
      for (const { app } of [frozen, other]) {
        await eventually(app.state).toMatchObject({ available: 7 });
        expect((await app.seen()).errors).toEqual([]);
      }
    });
  }

  test('a page comes back from the back/forward cache, and catches up', async () => {
    const site = await visit(HOURLY);
    const [other, leaving] = [await site.open({ told: HOURLY }), await site.open({ told: HOURLY })];
    await leaving.app.call('/items');
    await leaving.page.goto(`${site.url}/blank`);
    await other.app.start(3, '/items');
    await other.app.finish();

    await leaving.page.evaluate('history.back()');

    await eventually(leaving.app.seen).toMatchObject({ restored: true, errors: [] });
    await eventually(leaving.app.state).toMatchObject({ available: 6 });
    await leaving.app.call('/items');
    await eventually(other.app.state).toMatchObject({ available: 5 });
  });

  // WebKit's driver keeps no profile.
  if (name === 'webkit') return;

  test('what was spent outlives a restart of the browser', async () => {
    const profile = await mkdtemp(join(tmpdir(), 'headgate-profile-'));
    let browser = await launchBrowser(name, { userDataDir: profile });
    onTestFinished(async () => {
      await browser.close();
      await rm(profile, { recursive: true, maxRetries: 5 });
    });
    const site = await visitWith(() => browser, HOURLY);
    const setup = { told: HOURLY, mode: 'reject' };
    const before = await site.open(setup);
    await before.app.start(8, '/before');
    await before.app.finish();

    await browser.close();
    browser = await launchBrowser(name, { userDataDir: profile });
    const { app } = await site.open(setup);

    await eventually(app.state).toMatchObject({ available: 2 });
    await app.start(3, '/after');
    expect(await app.finish()).toEqual([200, 200, 429]);
    expect(site.refusals()).toBe(0);
  });
});
