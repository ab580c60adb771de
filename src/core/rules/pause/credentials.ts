import { setRecent } from '../../../support/recent';
import type { Attempt } from '../../attempt';
import type { Gate } from '../../budget/budget';
import type { PendingCall } from '../../pending-call';

/** Once this many credentials have been stopped alike, they seem to change with each call and not to matter. */
const FEW_CREDENTIALS = 3;

/** From then on, new ones are tried this seldom. Longer would keep a real sign-in waiting. */
const FIRST_SPACING_MS = 5000;
const MAX_SPACING_MS = 60_000;

const MAX_CREDENTIALS = 16;
const MAX_RECORDS = 1000;

/** Which credentials a gate has been seen to stop, and until when. */
interface Stopped {
  until: number;
  credentials: Map<string, number>;
  /** When others may next be tried. */
  probeAt?: number;
  /** Whether others have got through. */
  isPersonal?: boolean;
}

/** By key and gate. Credentials are compared in memory, and never stored. */
export type Ledger = Map<string, Stopped>;

export const recordId = ({ queue }: PendingCall, gateId: string): string => `${queue.key} ${gateId}`;

function recordOf(call: PendingCall, gateId: string, now: number): Stopped | undefined {
  const record = call.scheduler.ledger.get(recordId(call, gateId));
  if (record && record.until > now) return record;
}

const open = (call: PendingCall, gateId: string, until: number): Stopped =>
  setRecent(call.scheduler.ledger, recordId(call, gateId), { until, credentials: new Map() }, MAX_RECORDS);

/** Notes whose call a gate is stopped for. All that other tabs learn of it is whether that was a guest. */
export function noteStopped(attempt: Attempt, gateId: string, gate: Gate, now: number, until: number): void {
  const { call, credentials = '' } = attempt;
  const record = recordOf(call, gateId, now) ?? open(call, gateId, until);
  const known = record.credentials.get(credentials);
  gate.isGuest = !credentials;
  record.until = Math.max(record.until, until);
  setRecent(record.credentials, credentials, Math.max(until, known ?? 0), MAX_CREDENTIALS);
  if (known) return;
  record.isPersonal = false;
  const excess = record.credentials.size - FEW_CREDENTIALS;
  if (excess >= 0) record.probeAt = now + Math.min(FIRST_SPACING_MS * 2 ** excess, MAX_SPACING_MS);
}

/** Notes that a call got through a stopped gate. Says whether that was for its new credentials. */
export function noteServed({ call, credentials = '' }: Attempt, gateId: string, now: number): boolean {
  const record = recordOf(call, gateId, now);
  if (!record || record.credentials.has(credentials)) return false;
  record.isPersonal = true;
  return true;
}

/** How long a gate that is stopped until then is known to be so for a caller. `undefined` if that is untried. */
export function stoppedUntil(
  call: PendingCall,
  gateId: string,
  { isGuest }: Gate,
  now: number,
  until: number,
): number | undefined {
  const { credentials } = call;
  let record = recordOf(call, gateId, now);
  if (credentials === undefined) return record?.isPersonal ? 0 : until;
  if (!record) {
    // Another tab drew it, or this one before a reload. It is taken for the same user's, unless one was a guest.
    record = open(call, gateId, until);
    if (isGuest || credentials || isGuest === undefined)
      record.credentials.set(isGuest ? '' : credentials, until);
  }

  const ownUntil = record.credentials.get(credentials);
  // Whoever was stopped longest also follows what other tabs have heard since.
  if (ownUntil) return ownUntil < record.until ? ownUntil : until;
  if (record.isPersonal) return 0;
  if (now < (record.probeAt ?? 0)) return until;
}
