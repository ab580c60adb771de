import { beforeAll, describe, it } from 'vitest';
import { install } from './consumer';
import { expectMainJob, PAIRS, testInstalled } from './installed';
import { run } from './run';

describe('installed from npm pack', () => testInstalled());

describe.each(['axios', 'axios-oldest'])('installed beside %s', (axios) => {
  let app: string;
  beforeAll(async () => {
    app = await install({ beside: [`axios:${axios}`] });
  });

  it.each(PAIRS)('throttles it, with the throttle by %s and the adapter by %s', (one, other) =>
    expectMainJob((url) => run(app, 'node', 'job.js', url, one, 'axios', other)),
  );
});
