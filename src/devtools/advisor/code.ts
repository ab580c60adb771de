import { FEATURE_NAMES, type FeatureName, NEEDS } from '../../core/use';
import type { Draft, RouteDraft } from './draft';
import type { LimitDraft } from './limits';
import type { MatchDraft } from './shapes';

const LINE_WIDTH = 100;

/** As many words as the panel shows on a line. */
const COMMENT_LINE = /\S.{0,68}(?= |$)/g;

const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

function literalOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literalOf).join(', ')}]`;
  if (typeof value === 'number')
    return `${value}`.replace(/^\d{5,}$/, (digits) => digits.replace(/\B(?=(\d{3})+$)/g, '_'));
  const json = JSON.stringify(value);
  return typeof value === 'string' && !/['\\]/.test(json) ? `'${value}'` : json;
}

const membersOf = (values: object): string[] =>
  Object.entries(values).map(([name, value]) => `${name}: ${literalOf(value)}`);

/** A member whose value is a list, on one line if it fits there. */
function listLines(name: string, items: string[]): string[] {
  const line = `${name}: [${items.join(', ')}],`;
  return line.length < LINE_WIDTH - 6
    ? [line]
    : [`${name}: [`, ...indented(items.map((item) => `${item},`)), '],'];
}

const limitCode = ({ maker, options }: LimitDraft): string =>
  `${maker}({ ${membersOf(options).join(', ')} })`;

function matchCode(match: MatchDraft): string {
  if (typeof match === 'string') return literalOf(match);
  const tested = match.hasOrigin ? 'url.origin + url.pathname' : 'url.pathname';
  return `({ method, url }) => method === ${literalOf(match.method)} && ${match.regExp}.test(${tested})`;
}

function routeLines({ comment, match, settings, cap }: RouteDraft): string[] {
  const matches = match.map(matchCode);
  const members = [
    ...(matches.length === 1 ? [`match: ${matches[0]},`] : listLines('match', matches)),
    ...membersOf(settings).map((member) => `${member},`),
    ...(cap ? listLines('limits', [limitCode(cap)]) : []),
  ];
  const line = `{ ${members.join(' ').slice(0, -1)} },`;
  const lines = line.length < LINE_WIDTH - 4 ? [line] : ['{', ...indented(members), '},'];
  return [...(comment.match(COMMENT_LINE) ?? []).map((text) => `// ${text}`), ...lines];
}

function featuresOf({ isLearning, settings, routes }: Draft): FeatureName[] {
  const needs: Record<string, FeatureName | undefined> = NEEDS;
  const needed = [settings, ...routes.map((route) => route.settings)]
    .flatMap(Object.entries)
    .map(([name, value]) => needs[name] ?? needs[`${name} ${value}`]);
  return FEATURE_NAMES.filter(
    (name) =>
      needed.includes(name) || (name === 'routes' && routes.length) || (name === 'learning' && isLearning),
  );
}

/** A module that makes the throttle, with only the features that its options need. */
export function codeFrom(draft: Draft): string {
  const { limits, settings, routes } = draft;
  const features = featuresOf(draft);
  const makers = [...limits, ...routes.flatMap(({ cap }) => cap ?? [])].map(({ maker }) => maker);
  const names = [...new Set(['createThrottle', ...features, ...makers])].sort();
  const importLine = `import { ${names.join(', ')} } from 'headgate/core';`;
  const members = [
    ...(features.length
      ? listLines(
          'use',
          features.map((name) => `${name}()`),
        )
      : []),
    ...(limits.length ? listLines('limits', limits.map(limitCode)) : []),
    ...membersOf(settings).map((member) => `${member},`),
    ...(routes.length ? ['routes: [', ...indented(routes.flatMap(routeLines)), '],'] : []),
  ];
  return [
    ...(importLine.length <= LINE_WIDTH
      ? [importLine]
      : ['import {', ...indented(names.map((name) => `${name},`)), "} from 'headgate/core';"]),
    '',
    'export const throttle = createThrottle({',
    ...indented(members),
    '});',
    '',
  ].join('\n');
}
