import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { bundle, ROOT } from '../../rig/bundle';
import { sum } from '../statistics';

interface Import {
  name: string;
  source: string;
  targetBytes?: number;
}

function named(module: string, names: string[], targetBytes: number): Import {
  const name = names.map((each) => `\`${each}\``).join(' + ');
  return { name, source: `export { ${names} } from '${module}';`, targetBytes };
}

const CORE = named('headgate', ['createThrottle', 'throttleFetch', 'tokenBucket'], 19_000);

/** The package is built from each file at the top of src. */
function entryPoints(): Import[] {
  return readdirSync(join(ROOT, 'src'))
    .filter((file) => file.endsWith('.ts'))
    .map((file) => (file === 'index.ts' ? 'headgate' : `headgate/${basename(file, '.ts')}`))
    .sort()
    .map((module) => ({ name: `all of \`${module}\``, source: `export * from '${module}';` }));
}

function defaults(...modules: string[]): Import {
  const source = modules
    .map((module, index) => `export { default as peer${index} } from '${module}';`)
    .join('');
  return { name: modules.join(' + '), source };
}

async function weigh(source: string) {
  const { outputFiles = [], metafile } = await bundle(source, {
    format: 'esm',
    minify: true,
    write: false,
    metafile: true,
    absWorkingDir: ROOT,
    // The app has these with or without a throttle.
    external: ['axios', 'react', 'node:*'],
  });
  return {
    gzippedBytes: gzipSync(Buffer.concat(outputFiles.map((file) => file.contents)), { level: 9 }).length,
    inputs: Object.values(metafile?.outputs ?? {}).flatMap(({ inputs }) => Object.entries(inputs)),
  };
}

/** What each import adds to a browser bundle, minified and gzipped. */
export function measureSizes(): Promise<(Import & { bytes: number })[]> {
  const imports: Import[] = [
    CORE,
    named('headgate/bucket', ['TokenBucket'], 600),
    named('headgate', ['dedupeToasts'], 3000),
    ...entryPoints(),
    defaults('p-throttle', 'ky'),
    defaults('p-queue', 'ky'),
    defaults('axios-rate-limit', 'axios-retry'),
    defaults('bottleneck'),
    { name: 'limiter', source: "export * from 'limiter';" },
  ];
  return Promise.all(
    imports.map(async (each) => ({ ...each, bytes: (await weigh(each.source)).gzippedBytes })),
  );
}

/** Each file of the core import, heaviest first. Gzip has no figure for a part, so its total is shared out by minified size. */
export async function weighCore() {
  const { gzippedBytes, inputs } = await weigh(CORE.source);
  const totalBytes = sum(inputs.map(([, { bytesInOutput }]) => bytesInOutput));
  return inputs
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .map(([path, { bytesInOutput }]) => ({
      path,
      minifiedBytes: bytesInOutput,
      gzippedBytes: (gzippedBytes * bytesInOutput) / totalBytes,
    }))
    .toSorted((a, b) => b.minifiedBytes - a.minifiedBytes);
}
