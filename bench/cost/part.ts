import type { Findings } from '../part';
import { environment } from '../report/environment';
import { table, verdict } from '../report/markdown';
import { measureApart } from './bundle';
import { type Growth, LONG_QUEUE, SHORT_QUEUE, workloads } from './growth';
import { type Overhead, YARDSTICK } from './overhead';
import { measureSizes } from './size';

const MOST_SHARE = 0.2;
const MOST_GROWTH = 2;
const PACKAGES = [
  'esbuild',
  'axios',
  'axios-rate-limit',
  'axios-retry',
  'ky',
  'p-throttle',
  'p-queue',
  'bottleneck',
  'limiter',
];

const isOurs = (name: string) => name.startsWith('headgate');
const micros = (value: number) => `${value.toFixed(value < 100 ? 1 : 0)} µs`;

/** What each client adds, alone and as a share of the yardstick, the least first. */
async function measureOverhead(answers: string) {
  console.error(`Cost: time added to a call (${answers} answers)`);
  const clients = await measureApart<Overhead[]>('overhead', answers);
  const yardstickMicros = clients.find(({ name }) => name === YARDSTICK)?.addedMicros ?? Number.NaN;
  return clients
    .toSorted((a, b) => a.addedMicros - b.addedMicros)
    .map(({ name, addedMicros }) => {
      const share = addedMicros / yardstickMicros;
      return { name, share, cell: `${micros(addedMicros)}, ${share.toFixed(2)}x` };
    });
}

async function overheadTable(): Promise<string> {
  const bare = await measureOverhead('bare');
  const withQuota = await measureOverhead('quota');
  const rows = bare.map(({ name, share, cell }) => [
    name,
    cell,
    isOurs(name) ? `${MOST_SHARE}x (${verdict(share <= MOST_SHARE)})` : '',
    withQuota.find((client) => client.name === name)?.cell ?? '',
  ]);
  return table(['Client', 'Added to a call', 'Target', 'Where answers report a quota'], rows);
}

async function growthTable(): Promise<string> {
  const rows: string[][] = [];
  for (const name of Object.keys(workloads)) {
    console.error(`Cost: a long queue (${name})`);
    const { shortMicros, longMicros } = await measureApart<Growth>('growth', name);
    const growth = longMicros / shortMicros;
    const target = isOurs(name) ? `${MOST_GROWTH}x (${verdict(growth <= MOST_GROWTH)})` : '';
    rows.push([name, micros(shortMicros), micros(longMicros), `${growth.toFixed(2)}x`, target]);
  }
  const lengths = [SHORT_QUEUE, LONG_QUEUE].map((count) => `A call, ${count.toLocaleString('en')} queued`);
  return table(['Queue', ...lengths, 'Growth', 'Target'], rows);
}

async function sizeTable(): Promise<string> {
  console.error('Cost: size');
  const rows = (await measureSizes()).map(({ name, bytes, targetBytes }) => [
    name,
    `${(bytes / 1000).toFixed(2)} kB`,
    targetBytes ? `${targetBytes / 1000} kB (${verdict(bytes <= targetBytes)})` : '',
  ]);
  return table(['Import', 'Minified and gzipped', 'Target'], rows);
}

/** What the library costs an app in time and bytes. */
export async function costPart(): Promise<Findings> {
  const sections = [await overheadTable(), await growthTable(), await sizeTable(), environment(PACKAGES)];
  return { markdown: sections.join('\n\n') };
}
