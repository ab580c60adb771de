import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build } from 'esbuild';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** Bundles a snippet that imports as a file in the project's root would, at the published build's target. */
export function bundle(source: string, options: BuildOptions) {
  return build({
    stdin: { contents: source, resolveDir: ROOT },
    tsconfig: join(ROOT, 'tsconfig.json'),
    bundle: true,
    target: 'es2022',
    ...options,
  });
}
