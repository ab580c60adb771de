import type { Algorithm, Limit } from '../../limits/limit';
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
}

export function scopeOf(
  scopeId: string,
  { limits = [], concurrency = Infinity }: { limits?: readonly Limit[]; concurrency?: number },
): Scope {
  const meters: Meter[] = [];
  for (const limit of [...limits].sort((a, b) => a.capacity - b.capacity)) {
    meters.push({ id: uniqueId(limitId(scopeId, limit), meters), limit: limit as Algorithm });
  }
  return { id: scopeId, meters, concurrency };
}

/** The gates that every call like this one passes: those of its scopes, and its path's. */
export function gateIdsOf({ scopes, path }: { scopes: Scope[]; path: string }): string[] {
  const ids = scopes.map(({ id }) => id);
  if (path) ids.push(path);
  return ids;
}
