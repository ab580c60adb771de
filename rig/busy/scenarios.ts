import type { Delay } from '../network';
import type { dialects } from '../servers';

export interface Scenario {
  name: string;
  /** A bucket holds `limit`, and fills in `windowMs`. */
  server: { kind: 'fixed' | 'bucket'; limit: number; windowMs: number; dialect: keyof typeof dialects };
  /** Whether headgate is told the limit. p-queue always is. */
  isTold?: boolean;
  /** By default the widgets, the search and the document have routes. With `'auto'` the widgets have none. */
  routes?: 'auto' | 'none';
  /** What each poll adds to its URL: the time, or where its widget has got to. */
  query?: 'busters' | 'cursors';
  delay?: Delay;
  /** The share of the user's actions that may fail, over all seeds. Where one is given, freshness has only an aim. */
  mayFail?: number;
  durationMs: number;
  /** So many POSTs are made at once, 30 s in. */
  bulkCalls?: number;
  /** The longest that a widget may go unrefreshed. */
  stale: { targetMs?: number; aimMs?: number };
}

const MINUTE = 60_000;

const dashboard = {
  server: { kind: 'fixed', limit: 60, windowMs: MINUTE, dialect: 'draft8' },
  durationMs: 10 * MINUTE,
  stale: { targetMs: 45_000, aimMs: 20_000 },
} as const;

const oneLine = { ...dashboard, routes: 'none', mayFail: 0.01, stale: { aimMs: 30_000 } } as const;

export const scenarios: Scenario[] = [
  { ...oneLine, name: 'one-line' },
  { ...oneLine, name: 'one-line-busters', query: 'busters' },
  { ...oneLine, name: 'one-line-cursors', query: 'cursors', mayFail: 0.02 },
  { ...dashboard, name: 'dashboard' },
  { ...dashboard, name: 'dashboard-auto', routes: 'auto' },
  { ...dashboard, name: 'dashboard-far', delay: [60, 200] },
  { ...dashboard, name: 'dashboard-told', isTold: true },
  {
    ...dashboard,
    name: 'dashboard-bucket',
    server: { kind: 'bucket', limit: 20, windowMs: 20_000, dialect: 'silent' },
    isTold: true,
    stale: { targetMs: 30_000, aimMs: 15_000 },
  },
  {
    name: 'quarter-hour',
    server: { kind: 'fixed', limit: 600, windowMs: 15 * MINUTE, dialect: 'epoch' },
    durationMs: 30 * MINUTE,
    stale: { targetMs: 90_000, aimMs: 30_000 },
  },
  {
    ...dashboard,
    name: 'bulk',
    server: { ...dashboard.server, limit: 120 },
    bulkCalls: 300,
    stale: { targetMs: 30_000, aimMs: 15_000 },
  },
  { ...dashboard, name: 'roomy', server: { ...dashboard.server, limit: 1200 }, stale: { targetMs: 2500 } },
];

/** The most calls that the server would admit during the scenario. */
export function allowedCalls({ server: { kind, limit, windowMs }, durationMs }: Scenario): number {
  const windows = durationMs / windowMs;
  return limit * (kind === 'bucket' ? 1 + windows : Math.ceil(windows));
}
