import { element } from './dom';
import type { Folds } from './folds';
import { accountOf, hasJoined, type Story, sentenceOf } from './stories';
import { duration } from './words';

/** Each list shows this many rows, until it is opened. */
const MAX_ROWS = 8;

/** The axis spans at least the first, so that quick calls look quick, and at most the second, so that they show. */
const MIN_AXIS_MS = 2000;
const MAX_AXIS_MS = 30_000;

const LEGEND = { wait: 'waiting', attempt: 'in flight', refusal: 'refused' };

const startOf = ({ spans, end }: Story): number => spans[0]?.startAt ?? end?.at ?? 0;

function statusOf(story: Story): string {
  const { spans, end } = story;
  if (!end) return spans.at(-1)?.kind === 'attempt' ? LEGEND.attempt : LEGEND.wait;
  if (hasJoined(story)) return 'joined';
  return end.outcome === 'answered' ? duration(end.at - startOf(story)) : end.outcome;
}

/** Whether someone may be asking what became of it. */
const needsAccount = ({ background, spans, end, shortCircuit }: Story): boolean =>
  !background && Boolean(shortCircuit || (end ? end.waitedMs : spans.at(-1)?.kind === 'wait'));

function rowOf(story: Story, percent: (at: number) => number, now: number): HTMLElement {
  const spans = story.spans.length
    ? story.spans
    : [{ kind: 'none', startAt: startOf(story), endAt: startOf(story) }];
  const bars = spans.map(({ kind, startAt, endAt = now }) =>
    element('i', {
      class: kind,
      style: `left: ${percent(startAt)}%; width: ${percent(endAt) - percent(startAt)}%`,
    }),
  );
  return element(
    'li',
    { title: sentenceOf(story), 'data-outcome': story.end?.outcome ?? '' },
    element('span', { class: 'name' }, story.name),
    element('span', { class: 'track' }, ...bars),
    element('span', { class: 'figure' }, statusOf(story)),
    needsAccount(story) && element('span', { class: 'note' }, `It ${accountOf(story)}`),
  );
}

/** The axis stands still once every call has ended, so that there is time to read it. */
function listOf(title: string, stories: Story[], now: number, folds: Folds): HTMLElement {
  const lastAt = stories.reduce((at, { end }) => Math.max(at, end?.at ?? now), 0);
  const firstAt = stories.reduce((at, story) => Math.min(at, startOf(story)), lastAt);
  const axisMs = Math.min(Math.max(lastAt - firstAt, MIN_AXIS_MS), MAX_AXIS_MS);
  const percent = (at: number) => (100 * Math.max(0, at - Math.max(firstAt, lastAt - axisMs))) / axisMs;
  const rows = stories.map((story) => () => rowOf(story, percent, now));
  return element(
    'div',
    { class: 'list' },
    element(
      'h4',
      {},
      title,
      rows.length > 0 && element('span', { class: 'note' }, `bars span ${duration(axisMs)}`),
    ),
    ...(rows.length ? folds.view(title, 'ol', rows, MAX_ROWS) : [element('p', { class: 'note' }, 'None.')]),
  );
}

/** Calls as rows of waits and attempts, newest first. A foreground call stays on top until it ends. */
export function timelineView(stories: Story[], now: number, folds: Folds): HTMLElement[] {
  const foreground = stories
    .filter(({ background }) => !background)
    .sort((a, b) => Number(!!a.end) - Number(!!b.end));
  const legend = Object.entries(LEGEND).flatMap(([kind, text]) => [element('i', { class: kind }), text]);
  return [
    listOf("The user's calls", foreground, now, folds),
    listOf(
      'Background calls',
      stories.filter(({ background }) => background),
      now,
      folds,
    ),
    element('p', { class: 'note legend' }, ...legend),
  ];
}
