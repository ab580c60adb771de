import { measureApart } from './apart';
import { READINGS, soaks } from './cost/heap';
import { type Findings, pickScenarios, type Selection } from './part';
import { megabytes, table } from './report/markdown';

/** Whether memory stays flat, however many keys, paths and messages come by. */
export async function soakPart(selection: Selection): Promise<Findings> {
  const rows: string[][] = [];
  for (const { name, title } of pickScenarios(soaks, selection)) {
    console.error(`Soak: ${title}`);
    const readings = await measureApart<number[]>('cost/heap', name);
    rows.push([title, ...readings.map(megabytes)]);
  }
  const stages = Array.from({ length: READINGS }, (_, index) => `At ${((index + 1) * 100) / READINGS}%`);
  return { markdown: table(['Soak', ...stages], rows) };
}
