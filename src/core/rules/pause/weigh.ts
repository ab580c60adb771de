import { type Gate, isAwaited } from '../../budget/budget';
import type { PendingCall } from '../../pending-call';
import { PATIENCE_MS } from '../rule';
import type { Wait, Waits } from '../waits';
import { stoppedUntil } from './credentials';

/** The server's word that a gate is shut, and how far that is known to bear on the call at hand. */
interface Shutting extends Pick<Wait, 'by' | 'reason' | 'until'> {
  gateId: string;
  /** Until then it is a fact for this call's path, and from then on a guess. */
  factUntil: number;
  /** The longest that a call waits on the guess. The likelier it is, the longer. */
  patienceMs?: number;
}

/**
 * Holds a call at a gate that is shut. A fact may turn it away. A guess only delays it, and if that would be for long,
 * the call goes as a probe instead: one at a time, with the rest waiting for its answer.
 */
export function weigh(gate: Gate, call: PendingCall, waits: Waits, shut: Shutting): void {
  const { now } = waits;
  const { gateId, by, reason, patienceMs = PATIENCE_MS } = shut;
  const lastUntil = Math.max(shut.until, shut.factUntil);
  if (lastUntil <= now) return;
  const ownUntil = stoppedUntil(call, gateId, gate, now, lastUntil);
  const isStopped = ownUntil !== undefined;
  if (isStopped && ownUntil <= now) return;

  const wait = { by, reason, isPersonal: true };
  const until = Math.min(shut.until, ownUntil ?? Infinity);
  // A task can't probe, as its result is not read.
  const barredUntil = call.path ? Math.min(shut.factUntil, ownUntil ?? 0) : until;
  const waitsUntil = Math.min(call.deadline, now + Math.min(patienceMs, isStopped ? Infinity : PATIENCE_MS));
  if (isStopped && barredUntil > now)
    waits.add({ ...wait, isFact: true, until: barredUntil, group: `barred ${gateId} ${barredUntil}` });
  else if (until > now && until <= waitsUntil) waits.add({ ...wait, until, group: `waiting ${gateId}` });
  else if (isAwaited(gate, now)) waits.add({ ...wait, until: Infinity, group: `probing ${gateId}` });
  else {
    waits.allow(1);
    return;
  }
  waits.leave(0);
}
