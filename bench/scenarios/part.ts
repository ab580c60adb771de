import { nginxVersion } from '../../rig/nginx';
import { type Findings, pickClients, pickScenarios, type Selection } from '../part';
import { environment } from '../report/environment';
import { median } from '../statistics';
import { chart } from './chart';
import { clientsTold } from './clients';
import { performAll } from './lanes';
import type { Row } from './results';
import { distantScenarios, idealMs, type Scenario, scenarios } from './scenarios';
import { fullTable, summaryTable, tiesAndWins, withDefaultHold } from './tables';

const SEEDS = [1, 2, 3];
const CHART = 'benchmark.svg';
const SERVERS = ['express', 'express-rate-limit'];
const CLIENTS = [
  'axios',
  'axios-rate-limit',
  'axios-retry',
  'ky',
  'p-throttle',
  'p-queue',
  'bottleneck',
  'limiter',
];

function selectRows(scenarios: Scenario[], selection: Selection): Row[] {
  const rows = pickScenarios(scenarios, selection).flatMap((scenario) =>
    pickClients(clientsTold(scenario), selection).map((client): Row => ({ scenario, client, outcomes: [] })),
  );
  if (rows.length === 0) throw new Error(`No client in these scenarios matches "${selection.clients}".`);
  return rows;
}

async function fill(rows: Row[], seeds: number[], lanes: number): Promise<void> {
  const runs = seeds.flatMap((seed) =>
    rows.map(({ scenario, client }) => ({ scenario, client: client.name, seed })),
  );
  let done = 0;
  console.error(`Scenarios: ${runs.length} runs, ${lanes} at once`);
  await performAll(runs, lanes, ({ scenario, client, seed }, outcome) => {
    rows.find((row) => row.scenario === scenario && row.client.name === client)?.outcomes.push(outcome);
    const ratio = (outcome.elapsedMs / idealMs(scenario)).toFixed(3);
    const figures = `${outcome.refusals} refused, ${outcome.lost} lost, ${ratio}x`;
    console.error(`[${++done}/${runs.length}] ${scenario.name}, ${client}, seed ${seed}: ${figures}`);
  });
}

/** Runs each client against real servers, counting 429s, lost calls and time. */
async function report(rows: Row[], { seeds = SEEDS, lanes }: Selection, picture?: string): Promise<string> {
  // Asked first, so that a missing nginx is reported before any run starts.
  const programs = rows.some(({ scenario }) => scenario.policy.kind === 'bucket')
    ? [`nginx ${nginxVersion()}`]
    : [];
  await fill(rows, seeds, lanes);

  const stalls = rows.flatMap(({ outcomes }) => outcomes.map(({ stallMs }) => Math.round(stallMs)));
  console.error(`\n${fullTable(rows)}`);
  const sections = [
    summaryTable(rows),
    withDefaultHold(rows),
    tiesAndWins(rows),
    picture,
    `${environment([...SERVERS, ...CLIENTS], programs)} Seeds: ${seeds.join(', ')}. With up to ${lanes} runs at once, ` +
      `a run's longest event-loop stall was ${median(stalls)} ms at the median and ${Math.max(...stalls)} ms at worst.`,
  ];
  return sections.filter(Boolean).join('\n\n');
}

export async function scenariosPart(selection: Selection): Promise<Findings> {
  const rows = selectRows(scenarios, selection);
  const markdown = await report(
    rows,
    selection,
    `![429s against time to finish, for each scenario](${CHART})`,
  );
  return { markdown, files: { [CHART]: chart(rows) } };
}

/** These runs last twice as long as the others and are no busier, so twice as many go at once. */
export async function distancePart(selection: Selection): Promise<Findings> {
  const rows = selectRows(distantScenarios, selection);
  return { markdown: await report(rows, { ...selection, lanes: selection.lanes * 2 }) };
}
