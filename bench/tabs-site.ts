import type { Browser, Page } from 'puppeteer-core';
import { bundle } from '../rig/bundle';
import { type ExpressOptions, startExpress } from '../rig/express';
import type { Backend } from '../rig/listen';
import { startProxy } from '../rig/proxy';
import type { App, Setup } from './tabs-page';

/** The app's methods, called from outside the browser. */
export type Remote = {
  [Name in keyof App]: (...inputs: Parameters<App[Name]>) => Promise<Awaited<ReturnType<App[Name]>>>;
};

export interface Tab {
  page: Page;
  app: Remote;
}

const HEAD = '<!doctype html><title>Tabs</title><link rel="icon" href="data:,">';

let script: Promise<string> | undefined;

async function bundleApp(): Promise<string> {
  // The package says that it has no side effects, and the app is nothing else.
  const options = { format: 'iife', write: false, ignoreAnnotations: true } as const;
  const { outputFiles } = await bundle("import './bench/tabs-page';", options);
  return outputFiles?.[0]?.text ?? '';
}

/** Serves the app beside a rate-limited API, through the jitter proxy. Each site is a new origin with empty storage. */
export async function startSite({ before, ...options }: ExpressOptions, seed = 1): Promise<Backend> {
  script ??= bundleApp();
  const source = await script;
  const server = await startExpress({
    ...options,
    before(app) {
      app.get('/', (_request, response) => response.send(`${HEAD}<script src="/app.js"></script>`));
      app.get('/blank', (_request, response) => response.send(HEAD));
      app.get('/app.js', (_request, response) => response.type('js').send(source));
      app.get('/favicon.ico', (_request, response) => response.status(204).end());
      before?.(app);
    },
  });
  const proxy = await startProxy({ target: server.url, seed });
  return {
    url: proxy.url,
    refusals: server.refusals,
    async close() {
      await proxy.close();
      await server.close();
    },
  };
}

/** Stands in for the app. `invoke` is handed the method's name and its inputs. */
export const remote = (invoke: (...message: unknown[]) => Promise<unknown>): Remote =>
  new Proxy({} as Remote, {
    // With a `then`, it would pass for a promise.
    get: (_target, method) => (method === 'then' ? undefined : invoke.bind(null, method)),
  });

export async function openTab(browser: Browser, url: string, setup: Setup): Promise<Tab> {
  const page = await browser.newPage();
  await page.goto(url);
  const app = remote((method, ...inputs) => page.evaluate(`app.${method}(...${JSON.stringify(inputs)})`));
  await app.setUp(setup);
  return { page, app };
}
