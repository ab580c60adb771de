import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { bundle } from '../rig/bundle';

/** A cost that has come to grow with the square of the job would otherwise hold the benchmark for hours. */
const DEADLINE_MS = 180_000;

/**
 * Calls a module's `measure` in a fresh process, bundled. Under tsx every closure is given its name at
 * run time, which would slow our source, and not the peers' published code.
 */
export async function measureApart<T>(module: string, ...inputs: string[]): Promise<T> {
  const subject = [module, ...inputs].join(', ');
  const directory = await mkdtemp(join(tmpdir(), 'headgate-cost-'));
  const outfile = join(directory, 'measure.cjs');
  const source = `
    import { measure } from './bench/${module}';
    measure(...process.argv.slice(2)).then((figures) => console.log(JSON.stringify(figures)));`;
  try {
    await bundle(source, { platform: 'node', outfile });
    const { stdout } = await promisify(execFile)(process.execPath, [outfile, ...inputs], {
      timeout: DEADLINE_MS,
    });
    if (!stdout) throw new Error(`Measuring ${subject} ended with calls unanswered.`);
    return JSON.parse(stdout);
  } catch (error) {
    if (Object(error).killed) throw new Error(`Measuring ${subject} took over ${DEADLINE_MS / 1000} s.`);
    throw error;
  } finally {
    await rm(directory, { recursive: true });
  }
}
