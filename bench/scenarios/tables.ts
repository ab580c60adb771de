import { range, table, verdict } from '../report/markdown';
import {
  byMerit,
  byScenario,
  isOurs,
  losses,
  meetsTarget,
  type Row,
  ratios,
  refusals,
  standing,
} from './results';
import { type Bounds, idealMs, type Scenario } from './scenarios';

/** "0-2, 1.03-1.05x" over all of these rows' seeds. */
function figures(rows: Row[]): string {
  if (rows.length === 0) return '';
  const lost = rows.flatMap(losses);
  const drawn = `${range(rows.flatMap(refusals))}, ${range(rows.flatMap(ratios), 2)}x`;
  return Math.max(...lost) > 0 ? `${drawn}, ${range(lost)} lost` : drawn;
}

const bounds = ({ refusals, ratio }: Bounds) => `${refusals}, ${ratio}x`;
const setUp = (rows: Row[], setup: Row['client']['setup']) =>
  rows.filter((row) => row.client.setup === setup);

function ourCell(rows: Row[], client: string): string {
  const row = rows.find((each) => each.client.name === client);
  if (!row) return '';
  const { aim } = row.scenario;
  return `${figures([row])} (${verdict(meetsTarget(row))}${aim && meetsTarget(row, aim) ? ', and the aim' : ''})`;
}

function summaryLine([{ name, target, aim }, rows]: [Scenario, Row[]]): string[] {
  const retryOnly = figures(setUp(rows, 'retry only'));
  return [
    name,
    bounds(target) + (aim ? `; aim ${bounds(aim)}` : ''),
    ourCell(rows, 'headgate fetch'),
    ourCell(rows, 'headgate axios'),
    figures(setUp(rows, 'core')),
    retryOnly ? `retry only: ${retryOnly}` : figures(setUp(rows, 'at the limit')),
    figures(setUp(rows, '10% margin').toSorted(byMerit).slice(0, 1)),
  ];
}

export function summaryTable(rows: Row[]): string {
  return table(
    [
      'Scenario',
      'Target',
      'headgate fetch',
      'headgate axios',
      'The core alone',
      'Peers at the limit',
      'Best peer with a margin',
    ],
    byScenario(rows).map(summaryLine),
  );
}

/** What headgate does without the option that a scenario gives it. */
export function withDefaultHold(rows: Row[]): string {
  return setUp(rows, 'default hold')
    .map((row) => `With the default \`maxHoldMs\`, \`${row.scenario.name}\` gives ${figures([row])}.`)
    .join(' ');
}

/** Empty for headgate itself, and when headgate did not run. */
function standingAmong(rows: Row[], row: Row): string {
  const ours = rows.filter((other) => other.scenario === row.scenario && isOurs(other));
  return row.client.name.startsWith('headgate') || ours.length === 0 ? '' : standing(row, ours);
}

/** Names every peer that ties or wins, or gives nothing when there was no contest. */
export function tiesAndWins(rows: Row[]): string | undefined {
  if (rows.every((row) => standingAmong(rows, row) === '')) return undefined;
  const lines = byScenario(rows).flatMap(([{ name }, own]) => {
    const peers = own.flatMap((row) => {
      const result = standingAmong(rows, row);
      return result === 'ties' || result === 'wins'
        ? `${row.client.name.replace(', 10%', ' with a')} ${result}`
        : [];
    });
    return peers.length ? `- \`${name}\`: ${peers.join(', ')}.` : [];
  });
  return lines.length > 0 ? `Where a peer ties or wins:\n\n${lines.join('\n')}` : 'No peer ties or wins.';
}

export function fullTable(rows: Row[]): string {
  return table(
    ['Scenario', 'Ideal', 'Client', '429s', 'Lost', 'Time', 'Target', 'Against headgate'],
    rows.map((row) => [
      row.scenario.name,
      `${(idealMs(row.scenario) / 1000).toFixed(2)} s`,
      row.client.name,
      range(refusals(row)),
      range(losses(row)),
      `${range(ratios(row), 3)}x`,
      verdict(meetsTarget(row)),
      standingAmong(rows, row),
    ]),
  );
}
