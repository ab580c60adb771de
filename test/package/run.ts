import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const ROOT = join(import.meta.dirname, '../..');

/** Under vitest NODE_ENV is 'test', and npm's variables and NODE_PATH would lead back to the checkout. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(NODE_ENV|NODE_PATH|npm_config_local_prefix)$/.test(name),
  ),
);

/** Gives what a program prints. If it fails, so does this, with that output. */
export async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { cwd, env, timeout: 280_000 })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Runs one of the checkout's development tools. */
export const runTool = (cwd: string, tool: string, ...args: string[]) =>
  run(cwd, join(ROOT, 'node_modules/.bin', tool), ...args);

/** Makes a folder an app whose one dependency npm installs from this tarball or URL. */
export async function installInto(folder: string, from: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
  await run(folder, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', from);
}
