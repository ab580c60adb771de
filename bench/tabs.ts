import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser } from 'puppeteer-core';
import { launchBrowser } from '../rig/browser';
import { type Findings, pickClients, pickScenarios, type Selection } from './part';
import { environment } from './report/environment';
import { range, table, verdict } from './report/markdown';
import { median } from './statistics';
import type { Setup } from './tabs-page';
import { openTab, startSite, type Tab } from './tabs-site';

const POLICY = { limit: 10, windowMs: 2000 };
const TABS = 3;
const CALLS_A_TAB = 30;
const MEAN_ROUND_TRIP_MS = 70;
const IDEAL_MS = (Math.ceil((TABS * CALLS_A_TAB) / POLICY.limit) - 1) * POLICY.windowMs + MEAN_ROUND_TRIP_MS;
const MOST_RATIO = 1.15;
/** Tabs are busy only as a window opens, so the seeds start this far apart. */
const STAGGER_MS = 1000;

const BROWSERS = [{ name: 'chromium' }, { name: 'firefox' }] as const;
const CLIENTS: { name: string; setup: Setup }[] = [
  { name: 'headgate, shared', setup: { told: POLICY } },
  { name: 'headgate, shared, told nothing', setup: {} },
  { name: 'headgate, not shared', setup: { told: POLICY, client: 'unshared' } },
  { name: 'p-throttle under ky', setup: { told: POLICY, client: 'p-throttle' } },
];

const TIMED_CALLS = 100;
const TIMED_ROUNDS = 9;

interface Trio {
  site: Awaited<ReturnType<typeof startSite>>;
  tabs: Tab[];
}

async function callAllAtOnce({ site, tabs }: Trio) {
  const starts = await Promise.all(tabs.map(({ app }, index) => app.start(CALLS_A_TAB, `/items/${index}`)));
  const statuses = await Promise.all(tabs.map(({ app }) => app.finish()));
  const ends = await Promise.all(tabs.map(async ({ app }) => (await app.seen()).lastAt));
  return {
    refusals: site.refusals(),
    lost: statuses.flat().filter((status) => status !== 200).length,
    ratio: (Math.max(...ends) - Math.min(...starts)) / IDEAL_MS,
  };
}

/** The seeds run side by side, each on an origin of its own. No tab opens or closes while any is timed. */
async function runThreeTabs(browser: Browser, setup: Setup, seeds: number[]) {
  const trios: Trio[] = [];
  try {
    for (const seed of seeds) {
      const trio: Trio = { site: await startSite(POLICY, seed), tabs: [] };
      trios.push(trio);
      while (trio.tabs.length < TABS) trio.tabs.push(await openTab(browser, trio.site.url, setup));
    }
    return await Promise.all(
      trios.map((trio, index) => sleep(index * STAGGER_MS).then(() => callAllAtOnce(trio))),
    );
  } finally {
    for (const { site, tabs } of trios) {
      for (const { page } of tabs) await page.close();
      await site.close();
    }
  }
}

async function threeTabsRow(browser: Browser, setup: Setup, seeds: number[]): Promise<string[]> {
  const runs = await runThreeTabs(browser, setup, seeds);
  const isMet = runs.every(({ refusals, lost, ratio }) => !refusals && !lost && ratio <= MOST_RATIO);
  const ratios = runs.map(({ ratio }) => ratio);
  return [
    range(runs.map(({ refusals }) => refusals)),
    range(runs.map(({ lost }) => lost)),
    `${range(ratios, 2)}x`,
    setup.client ? '' : `0, 0, ${MOST_RATIO}x (${verdict(isMet)})`,
  ];
}

async function timeCalls(browser: Browser, client: Setup['client']) {
  const site = await startSite(POLICY);
  const { page, app } = await openTab(browser, site.url, { client, told: { limit: 1e6, windowMs: 100 } });
  try {
    const rounds = [];
    while (rounds.length < TIMED_ROUNDS) rounds.push(await app.time(TIMED_CALLS));
    const { errors } = await app.seen();
    if (errors.length) throw new Error(`Storage failed (${errors}), so this is not the cost of sharing.`);
    return {
      oneMs: median(rounds.map(({ oneMs }) => oneMs)),
      burstMs: median(rounds.map(({ burstMs }) => burstMs)),
    };
  } finally {
    await page.close();
    await site.close();
  }
}

async function costRow(browser: Browser): Promise<string[]> {
  const [alone, shared] = [await timeCalls(browser, 'unshared'), await timeCalls(browser, 'shared')];
  return [shared.oneMs - alone.oneMs, shared.burstMs - alone.burstMs].map((ms) => `${ms.toFixed(1)} ms`);
}

/** Three tabs on one server's limit, and what sharing adds to a call, in both browsers. */
export async function tabsPart(selection: Selection): Promise<Findings> {
  const { seeds = [1, 2] } = selection;
  const outcomes: string[][] = [];
  const costs: string[][] = [];
  const versions: string[] = [];
  for (const { name } of pickScenarios(BROWSERS, selection)) {
    const browser = await launchBrowser(name);
    try {
      versions.push((await browser.version()).replace('/', ' '));
      for (const { name: client, setup } of pickClients(CLIENTS, selection)) {
        console.error(`Tabs: ${name}, ${client}`);
        outcomes.push([name, client, ...(await threeTabsRow(browser, setup, seeds))]);
      }
      costs.push([name, ...(await costRow(browser))]);
    } finally {
      await browser.close();
    }
  }
  const sections = [
    table(['Browser', 'Client', '429s', 'Calls lost', 'Time', 'Target'], outcomes),
    table(['Browser', 'Sharing adds to one call', `To a burst of ${TIMED_CALLS}`], costs),
    `${environment(['express-rate-limit', 'p-throttle', 'ky'], versions)} Seeds: ${seeds.join(', ')}.`,
  ];
  return { markdown: sections.join('\n\n') };
}
