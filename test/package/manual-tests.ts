import { readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { install } from './consumer';
import { ROOT, run } from './run';

/** The snippets of docs/testing.md that start with a file's name, by that name. */
export const FILES = Object.fromEntries(
  [...readFileSync(join(ROOT, 'docs/testing.md'), 'utf8').matchAll(/^```\w+\n\/\/ (\S+)\n(.*?)^```/gms)].map(
    ([, name, code]) => [name, code],
  ),
);

/** An app with some of those files. Only it gets the runners, which bring hundreds of packages. */
export async function appWith(names, { beside, packages = [] }) {
  const folder = await install({ beside });
  onTestFinished(() => rm(folder, { recursive: true }));
  const write = (name, text) => writeFileSync(join(folder, name), text);
  for (const name of names) write(name, FILES[name]);
  const flags = ['--prefer-offline', '--ignore-scripts', '--no-audit', '--no-fund'];
  if (packages.length) await run(folder, 'npm', 'install', ...flags, ...packages);
  return { folder, write };
}
