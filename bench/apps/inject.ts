import type { Page } from 'puppeteer-core';
import { bundle } from '../../rig/bundle';
import type { Seen, Usage } from './page';

/** Has the page throttle its globals before any script of its own runs. Gives a function that reads what it saw. */
export async function inject(page: Page, usage: Usage): Promise<() => Promise<Seen>> {
  const settings = { format: 'iife', globalName: 'bench', write: false } as const;
  const { outputFiles } = await bundle("export * from './bench/apps/page';", settings);
  const script = `${outputFiles?.[0]?.text}globalThis.readBench = bench.install(${JSON.stringify(usage)});`;
  // An error in the page would leave it unthrottled, in silence. Here it ends the run.
  await page.evaluate(script);
  await page.evaluateOnNewDocument(script);
  return () => page.evaluate('readBench()') as Promise<Seen>;
}
