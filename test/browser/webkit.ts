import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { vi } from 'vitest';
import { listen } from '../../rig/listen';

const POLL_MS = 5;

/** Starts WebKit's driver on a display of its own. Gives a function that sends it a command, and one that stops it. */
async function startDriver() {
  const { url, close } = await listen();
  await close();
  const flags = [`--port=${new URL(url).port}`, '--host=127.0.0.1'];
  // In a process group of its own, so that the display and the browser end with it.
  const driver = spawn('xvfb-run', ['-a', 'WebKitWebDriver', ...flags], { detached: true, stdio: 'ignore' });
  // A program that is missing shows in the exit code.
  const ended = once(driver, 'exit').catch(() => {});

  const isRunning = () => driver.exitCode === null && driver.signalCode === null;

  async function send(method, path, body?) {
    const response = await fetch(url + path, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`WebKit, ${path}: ${value.error}. ${value.message}`);
    return value;
  }
  async function stop() {
    if (isRunning()) process.kill(-driver.pid);
    await ended;
  }

  const isUp = () => send('GET', '/status').catch(() => !isRunning());
  await vi.waitUntil(isUp, 60_000).catch(stop);
  if (isRunning()) return { send, stop };
  throw new Error('WebKit did not start. Install it: apt-get install webkit2gtk-driver xvfb xauth');
}

/** Runs in the page, and gives the outcome as JSON, or null while it is pending. To wait would block every tab. */
function begin(id, source) {
  globalThis.outcomes ??= {};
  const settle = (outcome) => (outcomes[id] = JSON.stringify(outcome));
  // biome-ignore lint/security/noGlobalEval: the source is the test's own
  const result = globalThis.eval(source);
  if (!result?.then) return settle({ value: result });
  outcomes[id] = null;
  result.then(
    (value) => settle({ value }),
    (error) => settle({ error: `${error}` }),
  );
  return null;
}

/** Runs in the page. */
function collect(id) {
  if (globalThis.outcomes && id in outcomes) return outcomes[id];
  throw new Error('The page has navigated');
}

/**
 * WebKit, behind the few methods of Puppeteer's `Browser` and `Page` that tests of every browser use. Puppeteer
 * itself can't drive it. What goes into a page and comes back is JSON.
 */
export async function launchWebKit() {
  const { send, stop } = await startDriver();
  const capabilities = { alwaysMatch: { acceptInsecureCerts: true } };
  const { sessionId } = await send('POST', '/session', { capabilities }).catch(async (error) => {
    await stop();
    throw error;
  });
  const command = (path, body = {}, method = 'POST') => send(method, `/session/${sessionId}${path}`, body);
  // A session ends with its last tab, so this one stays.
  const firstTab = await send('GET', `/session/${sessionId}/window`);
  let lastCommand = Promise.resolve();
  let evaluations = 0;

  /** The driver has one current tab, so commands take turns. */
  function inTab(handle, ...message) {
    const result = lastCommand.then(() => command('/window', { handle })).then(() => command(...message));
    lastCommand = result.catch(() => {});
    return result;
  }

  /** A tab stays hidden, and a window is visible. */
  async function newPage({ type = 'tab' } = {}) {
    const { handle } = await inTab(firstTab, '/window/new', { type });
    const execute = (code, ...args) =>
      inTab(handle, '/execute/sync', { script: `return (${code})(...arguments)`, args });
    let isClosed = false;
    return {
      browser: () => browser,
      isClosed: () => isClosed,
      goto: (url) => inTab(handle, '/url', { url }),
      reload: () => inTab(handle, '/refresh'),
      async close() {
        isClosed = true;
        await inTab(handle, '/window', {}, 'DELETE');
      },
      async evaluate(code, ...inputs) {
        const id = evaluations++;
        const source = typeof code === 'string' ? code : `(${code})(...${JSON.stringify(inputs)})`;
        let outcome = await execute(begin, id, source);
        while (!outcome) outcome = await sleep(POLL_MS).then(() => execute(collect, id));
        const { value, error } = JSON.parse(outcome);
        if (error) throw new Error(error);
        return value;
      },
    };
  }

  const browser = {
    connected: true,
    newPage,
    async close() {
      browser.connected = false;
      await command('', {}, 'DELETE').finally(stop);
    },
  };
  return browser;
}
