import { createThrottle, type ThrottleOptions, throttleFetch } from 'headgate';
import * as core from 'headgate/core';
import { type Advice, type Advisor, createAdvisor } from 'headgate/devtools';
import { playBusyPage, type Wrap } from '../../rig/busy/page';
import { scenarios } from '../../rig/busy/scenarios';
import { type EditorOutcome, editors, playEditor } from '../../rig/editor';

export type Outcome = EditorOutcome & { bulkServed?: number };

export interface Page {
  name: string;
  bulkCalls?: number;
  play(wrap: Wrap, seed: number): Promise<Outcome>;
}

/** Those with a limit told or with other routes are `dashboard` again, once they have no options. */
const distinct = scenarios.filter(
  ({ name }) => !['one-line', 'dashboard-auto', 'dashboard-told'].includes(name),
);

export const pages: Page[] = [
  ...distinct.map(
    (scenario): Page => ({ ...scenario, play: (wrap, seed) => playBusyPage(scenario, wrap, seed) }),
  ),
  ...editors.map((editor): Page => ({ ...editor, play: (wrap, seed) => playEditor(editor, wrap, seed) })),
];

/** Plays a page with no options, under the advisor. */
export async function watch({ play }: Page, seed: number): Promise<[Outcome, Advice]> {
  let advisor: Advisor | undefined;
  const outcome = await play((network) => {
    const throttle = createThrottle();
    advisor = createAdvisor(throttle);
    return throttleFetch(throttle, network);
  }, seed);
  return [outcome, (advisor as Advisor).advise()];
}

export const withOptions =
  (options: ThrottleOptions): Wrap =>
  (network) =>
    throttleFetch(createThrottle(options), network);

/** Runs the advisor's code, with only the names that it imports in scope. */
export function throttleFrom(code: string): core.CoreThrottle {
  const body = code
    .replace(/^import (\{[^}]*\}) from 'headgate\/core';/, 'const $1 = core;')
    .replace('export const throttle =', 'return');
  return new Function('core', body)(core);
}

export const withCode =
  (code: string): Wrap =>
  (network) =>
    core.throttleFetch(throttleFrom(code), network);

/** The names of the targets that a page's runs missed. */
export function missedTargets({ bulkCalls = 0 }: Page, outcomes: Outcome[]): string[] {
  const isMet = {
    actions: outcomes.every(({ actions }) => actions.every(({ isOk }) => isOk)),
    text: outcomes.every(({ isSaved }) => isSaved),
    POSTs: outcomes.every(({ bulkServed = 0 }) => bulkServed === bulkCalls),
  };
  return Object.entries(isMet).flatMap(([name, met]) => (met ? [] : [name]));
}
