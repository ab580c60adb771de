import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const source = fileURLToPath(new URL('./src/', import.meta.url));

/** A project without the aliases: its tests see only what is installed. */
const installed = (name: string, files: string) => ({
  test: {
    name,
    include: [files],
    globalSetup: 'test/package/pack.ts',
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});

export default defineConfig({
  // The demo and the tests import the library by its public names, straight from source.
  resolve: {
    alias: [
      { find: /^headgate$/, replacement: `${source}index.ts` },
      { find: /^headgate\/(\w+)$/, replacement: `${source}$1.ts` },
    ],
  },
  test: {
    // The default leaves a core idle, which on a machine of two is half of it.
    maxWorkers: '100%',
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['test/**/*.test.{ts,tsx}'],
          exclude: ['test/browser/**', 'test/package/**'],
          testTimeout: 60_000,
        },
      },
      {
        extends: true,
        test: {
          name: 'browser',
          include: ['test/browser/**/*.test.ts'],
          fileParallelism: false,
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      installed('package', 'test/package/*.test.ts'),
      installed('release', 'test/package/release/*.test.ts'),
    ],
  },
});
