import { buildSync, transformSync } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import { findBrowser } from '../../../rig/browser';
import { listen } from '../../../rig/listen';
import { appWith, FILES } from '../manual-tests';
import { run } from '../run';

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
