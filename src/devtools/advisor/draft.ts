import type { Call } from '../../core/call';
import type { Match } from '../../core/match';
import type { Route, ThrottleOptions } from '../../core/options';
import { type LimitDraft, limitFrom } from './limits';
import type { MatchDraft } from './shapes';

// Advised options as plain data, from which both the options and their code are made, so that the two agree.

export interface RouteDraft {
  /** It holds nothing that came from a call. */
  comment: string;
  match: MatchDraft[];
  settings: Pick<Route, 'background' | 'merge' | 'mode' | 'maxWaitMs' | 'bypass'>;
  cap?: LimitDraft;
}

export interface Draft {
  /** Whether a limit is left to be learned, or may differ from the one declared. */
  isLearning: boolean;
  limits: LimitDraft[];
  settings: Pick<ThrottleOptions, 'mode' | 'merge' | 'ignoreParams' | 'headroom' | 'maxQueue'> & {
    match?: string;
  };
  routes: RouteDraft[];
}

function matchFrom(draft: MatchDraft): Match {
  if (typeof draft === 'string') return draft;
  return ({ method, url }: Call) =>
    method === draft.method && draft.regExp.test((draft.hasOrigin ? url.origin : '') + url.pathname);
}

function routeFrom({ match, settings, cap }: RouteDraft): Route {
  const matches = match.map(matchFrom);
  return {
    match: matches.length === 1 ? (matches[0] as Match) : matches,
    ...settings,
    ...(cap && { limits: [limitFrom(cap)] }),
  };
}

export const optionsFrom = ({ limits, settings, routes }: Draft): ThrottleOptions => ({
  ...(limits.length > 0 && { limits: limits.map(limitFrom) }),
  ...settings,
  ...(routes.length > 0 && { routes: routes.map(routeFrom) }),
});
