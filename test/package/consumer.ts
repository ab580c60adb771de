import { cpSync, mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inject } from 'vitest';
import { installInto, ROOT } from './run';

export const packed = inject('packed');

export const ENTRIES = [
  '',
  '/axios',
  '/bucket',
  '/core',
  '/devtools',
  '/global',
  '/react',
  '/server',
  '/tabs',
  '/testing',
].map((path) => `headgate${path}`);

/**
 * Makes an app outside the checkout, with the files of apps/, installs headgate in it, and gives its folder.
 * It is the tarball, unless `from` names another source.
 * `beside` names the checkout's packages that it also gets, as `name` or `name:folder`.
 */
export async function install({ from = '', beside = [] } = {}): Promise<string> {
  const folder = mkdtempSync(join(packed.workspace, 'app-'));
  cpSync(join(import.meta.dirname, 'apps'), folder, { recursive: true });
  if (from) await installInto(folder, from);
  else cpSync(packed.installed, folder, { recursive: true });

  for (const [name, source = name] of beside.map((each) => each.split(':'))) {
    const link = join(folder, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', source), link);
  }
  return folder;
}
