import { defineConfig } from 'tsup';

export default defineConfig({
  entry: ['src/*.ts', '!src/preset.ts'],
  format: ['esm', 'cjs'],
  target: 'es2022',
  dts: true,
  clean: true,
  plugins: [
    {
      // For React Server Components. A banner would mark every entry, and the others must run on servers.
      name: 'use-client',
      renderChunk: (code, { entryPoint }) =>
        entryPoint === 'src/react.ts' ? { code: `'use client';\n${code}` } : undefined,
    },
  ],
});
