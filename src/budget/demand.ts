import type { Feedback } from '../feedback/reading';
import type { Algorithm, Limit } from '../limits/limit';
import { limitId, uniqueId } from './ids';

/** A limit, and the id of the gate that keeps its state. */
export interface Meter {
  id: string;
  limit: Algorithm;
}

/** The whole budget, or one route's part of it. */
export interface Scope {
  id: string;
  meters: Meter[];
  concurrency: number;
  headroom?: number;
}

/** Who makes a call. Credentials are compared in memory, and never stored. */
export interface Caller {
  key: string;
  /** Its `Authorization` header, or '' for a guest. `undefined` while that is not known. */
  credentials: string | undefined;
  /** Which credentials the throttle has seen stopped and until when, by key and gate. */
  ledger: Map<string, { until: number; stopped: Map<string, number>; probeAt: number; isPersonal: boolean }>;
}

/** What a call asks of its budget, as things stand. */
export interface Demand {
  /** The whole budget's scope, then the route's if it has limits or a concurrency. */
  scopes: Scope[];
  /** The ids of those scopes, and its path. */
  gateIds: string[];
  caller: Caller;
  /** '' for a task. */
  path: string;
  cost: number;
  /** The ids of the quotas that the path is taken to belong to. */
  quotas: string[];
  /** How many calls the browser can have in flight, where that is known to be few. */
  connections: number;
  deadline: number;
  isBackground: boolean;
  /** Whether it is in the background only as it seems to be a poll. */
  isGuessed?: boolean;
  /** Whether it is a poll of a hidden tab that shares its budget. */
  isUnseen?: boolean;
  /** Until then, a newer call is likely to replace it. */
  replaceableUntil: number;
  /** Whether it has outlasted its deadline. */
  isOverdue: boolean;
  /** Set once it has been refused twice or more, the last time with no word on how long to wait. */
  resend?: { refusedAt: number; retriesLeft: number };
}

/** An attempt's claim on its budget, from when it is let go until it is settled. */
export interface Ticket
  extends Pick<
    Demand,
    'scopes' | 'gateIds' | 'caller' | 'path' | 'cost' | 'quotas' | 'isBackground' | 'isUnseen' | 'resend'
  > {
  sentAt: number;
  /** The longest that it is taken to need to reach the server. */
  holdMs: number;
  /** When its tokens are counted at the latest. */
  chargedBy: number;
  /** Whether the app would rather risk a refusal when latency changes than wait for round trips. */
  isBold: boolean;
  /** The budget's turn when it was sent. */
  turn: number;
  /** Whether it left before the pace would have it go. */
  isEarly: boolean;
  /** What each limit had left once it was sent. */
  left: Record<string, number>;
  /** What it holds of each quota. */
  taken: [quotaId: string, amount: number][];
}

/** How an attempt ended. */
export interface Outcome {
  /** `'aborted'` and `'timed-out'` calls may still reach the server. A finished task counts as answered. */
  fate: 'unsent' | 'answered' | 'failed' | 'aborted' | 'timed-out';
  feedback?: Feedback;
}

export function scopeOf(
  scopeId: string,
  {
    limits = [],
    concurrency = Infinity,
    headroom,
  }: { limits?: readonly Limit[]; concurrency?: number; headroom?: number },
): Scope {
  const meters: Meter[] = [];
  for (const limit of [...limits].sort((a, b) => a.capacity - b.capacity)) {
    meters.push({ id: uniqueId(limitId(scopeId, limit), meters), limit: limit as Algorithm });
  }
  return { id: scopeId, meters, concurrency, headroom };
}

/** The scope that a refusal speaks of: the route if it has limits of its own, else the whole budget. */
export const blamedScope = (scopes: Scope[]): Scope =>
  (scopes[1]?.meters.length ? scopes[1] : scopes[0]) as Scope;
