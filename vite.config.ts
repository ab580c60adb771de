import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

const source = fileURLToPath(new URL('./src/', import.meta.url));

export default defineConfig({
  // The demo and the tests import the library by its public names, straight from source.
  resolve: {
    alias: [
      { find: /^headgate$/, replacement: `${source}index.ts` },
      { find: /^headgate\/(\w+)$/, replacement: `${source}$1.ts` },
    ],
  },
});
