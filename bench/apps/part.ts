import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Findings, pickClients, pickScenarios, type Selection } from '../part';
import { environment } from '../report/environment';
import { table } from '../report/markdown';
import type { App } from './app';
import { CLIENTS } from './clients';
import { COLUMNS } from './columns';
import { jupyterLab } from './jupyterlab';
import { logOf } from './log';
import { findProgram } from './program';
import { type Outcome, playSession, type Setup } from './session';

const APPS: App[] = [jupyterLab];
const CALLS_A_MINUTE = 60;

async function playAndLog(app: App, setup: Setup): Promise<Outcome> {
  const outcome = await playSession(app, setup);
  const path = join(mkdtempSync(join(tmpdir(), 'headgate-log-')), `${app.name}.log`);
  writeFileSync(path, logOf(outcome));
  console.error(`  Every call is in ${path}`);
  return outcome;
}

/** A scripted user in third-party apps behind a limit. Sessions run one at a time, as each is a browser and a server. */
export async function appsPart(selection: Selection): Promise<Findings> {
  const { seeds = [1, 2] } = selection;
  const apps = pickScenarios(APPS, selection);
  // So that a missing app is told of now, and not after the sessions of the others.
  for (const { program } of apps) findProgram(program);

  const rows: string[][] = [];
  const versions = new Set<string>();
  for (const app of apps) {
    for (const { name, run } of pickClients(CLIENTS, selection)) {
      const outcomes: Outcome[] = [];
      for (const seed of seeds) {
        console.error(`Apps: ${app.name}, ${name}, seed ${seed}`);
        outcomes.push(await run((own) => playAndLog(app, { limit: CALLS_A_MINUTE, seed, ...own })));
      }
      for (const version of outcomes.flatMap(({ versions }) => versions)) versions.add(version);
      rows.push([app.name, name, ...Object.values(COLUMNS).map((cell) => cell(outcomes))]);
    }
  }
  const footnote = `${environment(['express-rate-limit'], [...versions])} Seeds: ${seeds.join(', ')}.`;
  return { markdown: `${table(['App', 'Client', ...Object.keys(COLUMNS)], rows)}\n\n${footnote}` };
}
