import { build } from 'esbuild';
import { beforeAll, expect, it } from 'vitest';
import { install } from './consumer';

const CORE = "export { createThrottle, throttleFetch, tokenBucket } from 'headgate';";

let app: string;
beforeAll(async () => {
  app = await install();
});

async function bundle(contents: string): Promise<string> {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: app },
    bundle: true,
    minify: true,
    format: 'esm',
    external: ['axios', 'react', 'crypto', 'net', 'node:*'],
    write: false,
  });
  return outputFiles[0].text;
}

// Each trace is a name or text that outlives minifying.
it.each([
  ['shareAcrossTabs', 'headgate/tabs', ['indexedDB', 'BroadcastChannel', 'newer-format']],
  ['circuitBreaker', 'headgate', ['cooldownMs', 'probedAt']],
  ['throttleAxios', 'headgate/axios', ['"axios"', 'interceptors', 'validateStatus']],
  ['throttleGlobals', 'headgate/global', ['XMLHttpRequest', 'readystatechange']],
  ['inspect', 'headgate/devtools', ['hidden key', 'expectedAt']],
  ['logCalls', 'headgate/devtools', ['performance.measure', 'a declared limit']],
  ['createAdvisor', 'headgate/devtools', ['Nothing needs changing']],
  ['mountDevtools', 'headgate/devtools', ['attachShadow', 'prefers-color-scheme']],
  ['renew', 'headgate/testing', ['what dedupeToasts returns', '.retire()']],
  ['rateLimit', 'headgate/server', ['ipv6Subnet', 'createHash', 'setHeader']],
  ['useThrottle', 'headgate/react', ['"react"', 'useSyncExternalStore']],
  ['dedupeToasts', 'headgate', ['onRepeat']],
])('bundles nothing of %s unless it is imported', async (name, entry, traces) => {
  const tracesIn = (code) => traces.filter((trace) => code.includes(trace));
  expect(tracesIn(await bundle(CORE))).toEqual([]);
  expect(tracesIn(await bundle(`${CORE} export { ${name} } from '${entry}';`))).toEqual(traces);
});
