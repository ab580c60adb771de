import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import puppeteer, { type Browser, type LaunchOptions } from 'puppeteer-core';

export type BrowserName = 'chromium' | 'firefox';

const BROWSERS = {
  chromium: { setting: 'CHROMIUM_PATH', commands: ['chromium', 'chromium-browser', 'google-chrome'] },
  firefox: { setting: 'FIREFOX_PATH', commands: ['firefox-esr', 'firefox'] },
};

export function findBrowser(name: BrowserName): string {
  const { setting, commands } = BROWSERS[name];
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = commands.flatMap((command) => folders.map((folder) => join(folder, command)));
  const path = process.env[setting] ?? onPath.find(existsSync);
  if (path) return path;
  throw new Error(`${name} is not on PATH. Install it (apt-get install ${commands[0]}), or set ${setting}.`);
}

/** Starts an installed browser, headless. Give `userDataDir` to keep its storage between starts. */
export function launchBrowser(name: BrowserName, own?: LaunchOptions): Promise<Browser> {
  const options = { executablePath: findBrowser(name), ...own };
  if (name === 'firefox') return puppeteer.launch({ ...options, browser: 'firefox' });
  const args = ['--disable-gpu', '--disable-quic', '--disable-component-update'];
  // Chromium refuses to start its sandbox as root.
  if (process.getuid?.() === 0) args.push('--no-sandbox');
  return puppeteer.launch({ ...options, args });
}
