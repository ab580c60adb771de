import type { ThrottleOptions } from '../../core/options';
import type { Algorithm } from '../../limits/limit';
import { poolsOf } from './pools';
import { type Spender, spenderOf } from './roles';
import type { Server } from './server';
import type { Session } from './session';
import { type Shares, sharesOf } from './shares';

/** One origin's part in a session. */
export interface Site {
  origin: string;
  server: Server;
  /** The costliest first. */
  spenders: Spender[];
  /** One for each of its limits, the most pressed first. */
  shares: Shares[];
  isLimited: boolean;
}

/** Works out who spends what of each origin's limits. The origins with most calls come first. */
export function survey(session: Session, { limits = [] }: ThrottleOptions): Site[] {
  const { endpoints, servers, cues, firstAt, lastAt } = session;
  const all = endpoints.all().map((endpoint) => spenderOf(endpoint, cues));
  all.sort((a, b) => b.calls - a.calls);
  const origins = new Set(all.map(({ shape }) => shape.origin));
  return [...origins].flatMap((origin) => {
    const server = servers.get(origin);
    if (!server) return [];
    const spenders = all.filter(({ shape }) => shape.origin === origin);
    const shares = poolsOf(origin, server, spenders, limits as Algorithm[])
      .map((pool) => sharesOf(pool, lastAt - firstAt))
      .sort((a, b) => b.wanted / b.allowed - a.wanted / a.allowed);
    return { origin, server, spenders, shares, isLimited: shares.length > 0 || server.refusals > 0 };
  });
}
