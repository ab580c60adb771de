import { gate, type Reply } from '../../rig/network';
import { oneOf } from '../../rig/random';
import { type Dialect, type Kind, LIMITERS } from '../../rig/servers';
import { PATHS } from './traffic';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

export interface Attempt {
  path: string;
  isSignedIn: boolean;
  /** Draws the same numbers for the same attempt of the same call, whichever client sends it. */
  random(): number;
}

export interface Backend {
  name: string;
  /** The share of the calls that may fail beyond those that fail with plain fetch. */
  allowance: number;
  /** When the user signs in, if ever. */
  signInAfterMs?: number;
  start(dialect: Dialect): (attempt: Attempt) => Reply;
}

/** Against a real limit, a call that waits takes the place of a later one, so chance moves the count a little. */
const REAL_LIMIT = 0.03;

const counter = (dialect: Dialect, limit: number, windowMs: number, kind: Kind = 'fixed') =>
  gate(LIMITERS[kind](limit, windowMs), dialect(limit, windowMs));

/** In a dialect with counts, a server with no limit reports one that no traffic reaches. */
const unreachable = (dialect: Dialect) => counter(dialect, 1_000_000, MINUTE);

export const unlimited = (): Backend => ({ name: 'no limit', allowance: 0, start: unreachable });

export const limited = (kind: Kind, limit: number, windowMs: number): Backend => ({
  name: `${kind}, ${limit} in ${windowMs / 1000} s`,
  allowance: REAL_LIMIT,
  start: (dialect) => counter(dialect, limit, windowMs, kind),
});

export const limitedByPath = (limit: number): Backend => ({
  name: `${limit} a minute on each path`,
  allowance: REAL_LIMIT,
  start(dialect) {
    const counters = new Map(PATHS.map((path) => [path, counter(dialect, limit, MINUTE)]));
    return ({ path }) => (counters.get(path) as () => Reply)();
  },
});

export const oneTightPath = (limit: number): Backend => ({
  name: `${limit} a minute on one path, 600 on the rest`,
  allowance: REAL_LIMIT,
  start(dialect) {
    const [tight, roomy] = [counter(dialect, limit, MINUTE), counter(dialect, 600, MINUTE)];
    return ({ path }) => (path === PATHS[0] ? tight() : roomy());
  },
});

export const guestThenUser = (guestLimit: number): Backend => ({
  name: `${guestLimit} an hour for a guest, 5000 for a user`,
  allowance: REAL_LIMIT,
  signInAfterMs: MINUTE,
  start(dialect) {
    const [guest, user] = [counter(dialect, guestLimit, HOUR), counter(dialect, 5000, HOUR)];
    return ({ isSignedIn }) => (isSignedIn ? user() : guest());
  },
});

export const replicated = (limit: number): Backend => ({
  name: `three replicas of ${limit} a minute`,
  // One replica's refusal asks for a wait that must be kept, though the others have room.
  allowance: 0.07,
  start(dialect) {
    const replicas = Array.from({ length: 3 }, () => counter(dialect, limit, MINUTE));
    return ({ random }) => oneOf(random, replicas)();
  },
});

/** Strays come from something in front of the API: they have no counts, and ask for a second unless it is silent. */
export const straying = (share: number, status: 429 | 503): Backend => ({
  name: `${Math.round(share * 100)}% stray ${status}s`,
  allowance: 0,
  start(dialect) {
    const serve = unreachable(dialect);
    const asksToWait = 'Retry-After' in dialect(1, 1000)({ allowed: false, remaining: 0, resetAt: 1000 }, 0);
    const stray: Reply = { status, headers: asksToWait ? { 'Retry-After': 1 } : {} };
    return ({ random }) => (random() < share ? stray : serve());
  },
});

/** A row of the table. */
export interface Family {
  name: string;
  title: string;
  backends: Backend[];
}

export const families: Family[] = [
  { name: 'no-limit', title: 'No limit', backends: [unlimited()] },
  {
    name: 'one-limit',
    title: 'Fixed, sliding and bucket: 200 a minute, 60 a minute, 20 in 10 s',
    backends: (Object.keys(LIMITERS) as Kind[]).flatMap((kind) => [
      limited(kind, 200, MINUTE),
      limited(kind, 60, MINUTE),
      limited(kind, 20, 10_000),
    ]),
  },
  { name: 'each-path', title: 'A limiter of one size on each path', backends: [limitedByPath(15)] },
  { name: 'tight-path', title: 'One tight path among roomy ones', backends: [oneTightPath(5)] },
  { name: 'sign-in', title: 'A guest spends an hourly quota, then signs in', backends: [guestThenUser(50)] },
  { name: 'replicas', title: 'Three replicas, each with its own counter', backends: [replicated(20)] },
  {
    name: 'strays',
    title: 'No limit, but 2% or 10% stray 429s or 503s',
    backends: [0.02, 0.1].flatMap((share) => [straying(share, 429), straying(share, 503)]),
  },
];
