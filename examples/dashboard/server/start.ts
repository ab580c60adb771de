import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { createServer, type ServerOptions } from 'vite';
import { createApi } from './api';

const pathTo = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

/** Serves the API and the page on two loopback ports, and so from two origins. */
export async function startDashboard(server: ServerOptions = {}) {
  const { app, state } = createApi();
  const api = app.listen(0, '127.0.0.1');
  await once(api, 'listening');
  const apiOrigin = `http://127.0.0.1:${(api.address() as AddressInfo).port}`;

  const vite = await createServer({
    // It points `headgate` at this repository's source.
    configFile: pathTo('../../../vite.config.ts'),
    root: pathTo('../page'),
    cacheDir: pathTo('../../../node_modules/.vite/dashboard'),
    define: { 'import.meta.env.VITE_API_ORIGIN': JSON.stringify(apiOrigin) },
    logLevel: 'warn',
    server: { host: '127.0.0.1', ...server },
  });
  await vite.listen();

  return {
    url: vite.resolvedUrls?.local[0] as string,
    state,
    async close() {
      api.close().closeAllConnections();
      await vite.close();
    },
  };
}
