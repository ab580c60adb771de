import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { launchBrowser } from '../../rig/browser';
import { bundle } from '../../rig/bundle';
import { startExpress } from '../../rig/express';

const HTML =
  '<!doctype html><title>App</title><link rel="icon" href="data:,"><script src="/app.js"></script>';

// The package says that it has no side effects, and the app is nothing else.
const options = { format: 'iife', write: false, ignoreAnnotations: true } as const;
const { outputFiles } = await bundle("import './test/browser/adapters-page';", options);

/** Serves a page that has the globals of adapters-page.ts, and passes on any other request. */
export function servePage(request, response, next) {
  if (request.url === '/') response.writeHead(200, { 'content-type': 'text/html' }).end(HTML);
  else if (request.url !== '/app.js') next();
  else response.writeHead(200, { 'content-type': 'text/javascript' }).end(outputFiles[0].text);
}

/** Starts Chromium for a test file, and gives a function that opens a page with an empty cache. */
export function startChromium() {
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    browser = await launchBrowser('chromium');
  });
  afterAll(() => browser?.close());

  return async (url: string) => {
    const page = await (await browser.createBrowserContext()).newPage();
    // For the certificate that `listenSecurely` makes.
    const session = await page.createCDPSession();
    await session.send('Security.setIgnoreCertificateErrors', { ignore: true });
    await page.goto(url);
    return page;
  };
}

/** Real express-rate-limit, until the test ends. */
export async function startApi(options) {
  const api = await startExpress(options);
  onTestFinished(api.close);
  return api;
}

function selfSigned() {
  const folder = mkdtempSync(join(tmpdir(), 'headgate-tls-'));
  const command = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key -out cert';
  try {
    execFileSync('openssl', command.split(' '), { cwd: folder, stdio: 'pipe' });
    return { key: readFileSync(join(folder, 'key')), cert: readFileSync(join(folder, 'cert')) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Serves HTTP/2, the only way that Chromium sends a stream body. */
export async function listenSecurely(handler) {
  const server = createSecureServer(selfSigned(), handler).listen(0, '127.0.0.1');
  const sessions = [];
  server.on('session', (session) => sessions.push(session));
  await once(server, 'listening');
  return {
    url: `https://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      for (const session of sessions) session.destroy();
    },
  };
}
