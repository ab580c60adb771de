import { expect, it } from 'vitest';
import { readSnippet } from '../recipes/snippet';
import { appWith } from './manual-tests';
import { runTool } from './run';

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
