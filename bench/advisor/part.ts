import { slowMs } from '../busy/targets';
import { type Findings, pickScenarios, type Selection } from '../part';
import { range, table } from '../report/markdown';
import { missedTargets, type Outcome, type Page, pages, watch, withCode, withOptions } from './pages';

const SEEDS = [1, 2, 3, 4, 5];

/** Added to a seed for a user whom the advisor has not seen. */
const OTHER_USER = 100;

const HEAD = [
  'Page',
  'Throttle',
  'Actions failed',
  '95% take under',
  'Last text saved',
  '429s',
  'Longest unrefreshed',
  'Verdict',
];

function line(page: Page, throttle: string, outcomes: Outcome[]): string[] {
  const actions = outcomes.flatMap((outcome) => outcome.actions);
  const missed = missedTargets(page, outcomes);
  return [
    page.name,
    throttle,
    `${actions.filter(({ isOk }) => !isOk).length} of ${actions.length}`,
    `${(slowMs(actions) / 1000).toFixed(2)} s`,
    `${outcomes.filter(({ isSaved }) => isSaved).length} of ${outcomes.length}`,
    range(outcomes.map(({ refusals }) => refusals)),
    `${range(outcomes.map(({ staleMs }) => staleMs / 1000))} s`,
    missed.length ? `missed: ${missed.join(', ')}` : 'met',
  ];
}

/** Each page with no options under the advisor, then with what that advised. */
export async function advisorPart(selection: Selection): Promise<Findings> {
  const { seeds = SEEDS } = selection;
  const lines: string[][] = [];
  for (const page of pickScenarios(pages, selection)) {
    const [before, after, pasted]: [Outcome[], Outcome[], Outcome[]] = [[], [], []];
    for (const seed of seeds) {
      const [outcome, { findings, options, code }] = await watch(page, seed);
      if (selection.seeds?.length === 1) console.error(`${findings.join('\n')}\n\n${code}`);
      before.push(outcome);
      after.push(await page.play(withOptions(options), seed));
      pasted.push(await page.play(withCode(code), seed + OTHER_USER));
    }
    lines.push(
      line(page, 'no options', before).with(-1, ''),
      line(page, 'its options', after),
      line(page, 'its code, another user', pasted),
    );
  }
  return { markdown: `${table(HEAD, lines)}\n\nSeeds: ${seeds.join(', ')}.` };
}
