import { readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { buildSync, transformSync } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import { findBrowser } from '../../rig/browser';
import { listen } from '../../rig/listen';
import { readSnippet } from '../recipes/snippet';
import { install } from './consumer';
import { ROOT, run, runTool } from './run';

/** The page's snippets that start with a file's name, by that name. */
const FILES = Object.fromEntries(
  [...readFileSync(join(ROOT, 'docs/testing.md'), 'utf8').matchAll(/^```\w+\n\/\/ (\S+)\n(.*?)^```/gms)].map(
    ([, name, code]) => [name, code],
  ),
);

/** An app with some of those files. Only it gets the runners, which bring hundreds of packages. */
async function appWith(names, { beside, packages = [] }) {
  const folder = await install({ beside });
  onTestFinished(() => rm(folder, { recursive: true }));
  const write = (name, text) => writeFileSync(join(folder, name), text);
  for (const name of names) write(name, FILES[name]);
  const flags = ['--prefer-offline', '--ignore-scripts', '--no-audit', '--no-fund'];
  if (packages.length) await run(folder, 'npm', 'install', ...flags, ...packages);
  return { folder, write };
}

const OFF_TEST = `
import { throttleFetch } from 'headgate';
import { expect, it } from 'vitest';
import { throttle } from './off';

it('hands over every 429 as it came', async () => {
  let attempts = 0;
  const api = throttleFetch(throttle, async () => new Response(\`\${++attempts}\`, { status: 429 }));
  for (let call = 1; call <= 61; call++) expect(await (await api('/api/notes')).text()).toBe(\`\${call}\`);
});`;

it("passes the manual's tests in Vitest with msw, and fails them without renew", async () => {
  const names = ['api.ts', 'setup.ts', 'vitest.config.ts', 'notes.test.ts'];
  const { folder, write } = await appWith(names, { beside: ['vitest', 'msw', 'jsdom'] });
  write('off.ts', readSnippet('testing.md', 'Turn the throttle off'));
  write('off.test.ts', OFF_TEST);
  const vitest = (...more) => runTool(folder, 'vitest', 'run', '--reporter=json', ...more);
  expect(JSON.parse(await vitest('--testTimeout=60000'))).toMatchObject({
    numPassedTests: 3,
    numTotalTests: 3,
  });

  write('setup.ts', '');
  await expect(vitest('notes', '--testTimeout=1000')).rejects.toThrow(/"status":"failed","title":"sits out/);
});

it("passes the manual's tests in Jest, whose jsdom lacks what they need", async () => {
  const names = ['environment.js', 'jest.config.js', 'notes.test.js'];
  const packages = ['jest@30.5.2', 'jest-environment-jsdom@30.5.2'];
  const { folder, write } = await appWith(names, { packages });
  write('package.json', '{}');
  write('api.js', transformSync(FILES['api.ts'], { loader: 'ts', format: 'cjs' }).code);
  const jest = (...more) => run(folder, 'node_modules/.bin/jest', '--json', '--testTimeout=60000', ...more);
  expect(JSON.parse(await jest())).toMatchObject({ numPassedTests: 2, numTotalTests: 2 });
  expect(JSON.parse(await jest('--env=node', '-t', 'sits out'))).toMatchObject({ numPassedTests: 1 });
  await expect(jest('--env=jsdom')).rejects.toThrow(/fetch.+does not exist/);
});

it("passes the manual's tests in Playwright", async () => {
  const { folder, write } = await appWith(['api.ts', 'notes.spec.js'], {
    packages: ['@playwright/test@1.66.1'],
  });
  const contents = `import { loadNotes } from './api';
    document.querySelector('button').onclick = async () => document.body.append((await loadNotes()) ?? '');`;
  const [script] = buildSync({
    stdin: { contents, resolveDir: folder },
    bundle: true,
    write: false,
  }).outputFiles;
  const site = await listen(({ url }, response) => {
    if (url === '/app.js') response.end(script.text);
    else
      response
        .setHeader('content-type', 'text/html')
        .end('<button>Load</button><script src="/app.js"></script>');
  });
  onTestFinished(site.close);
  const use = { baseURL: site.url, launchOptions: { executablePath: findBrowser('chromium') } };
  const config = { use, workers: 1, timeout: 90_000, expect: { timeout: 60_000 } };
  write('playwright.config.js', `export default ${JSON.stringify(config)}`);

  const { stats } = JSON.parse(await run(folder, 'node_modules/.bin/playwright', 'test', '--reporter=json'));
  expect(stats).toMatchObject({ expected: 3, unexpected: 0, skipped: 0 });
});
