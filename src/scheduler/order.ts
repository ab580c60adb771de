import { type Call, isWrite } from '../calls/call';
import { nextId, type Waiter, type Writes } from './waiter';

/** Two POSTs to one URL make two things. Any other write there replaces or builds on the one before. */
const isEdit = (call: Call | undefined) => call?.method !== 'POST';

/** Keeps a throttle's writes to each URL from overwriting newer ones. */
export class WriteOrder {
  readonly #byAddress = new Map<string, Writes>();

  add(waiter: Waiter): void {
    const { call, policy } = waiter.plan;
    if (!call || !isWrite(call)) return;
    const address = policy.addressOf(call);
    const writes = this.#byAddress.get(address) ?? {
      address,
      all: new Set(),
      edits: new Set(),
      hasWaited: false,
      lastSentId: 0,
      lastEditId: 0,
    };
    this.#byAddress.set(address, writes);
    writes.all.add(waiter);
    if (isEdit(call)) writes.edits.add(waiter);
    waiter.writes = writes;
  }

  /** Gives the writes whose turn it may now be. */
  remove(waiter: Waiter): Waiter[] {
    const { writes } = waiter;
    const next: Waiter[] = [];
    if (!writes) return next;
    waiter.writes = undefined;
    writes.all.delete(waiter);
    if (!writes.all.size) this.#byAddress.delete(writes.address);
    const wasEdit = writes.edits.delete(waiter);
    for (const other of writes.all) {
      next.push(other);
      if (!wasEdit || writes.edits.has(other)) break;
    }
    return next;
  }

  /** A call that is not throttled has no id, and is the newest. */
  noteSend(call: Call, address: string, id = nextId()): void {
    const writes = this.#byAddress.get(address);
    if (!writes) return;
    writes.lastSentId = Math.max(writes.lastSentId, id);
    if (isEdit(call)) writes.lastEditId = Math.max(writes.lastEditId, id);
  }
}

/** The writes that a call must keep its order against, oldest first. */
export const rivalsOf = ({ writes, plan }: Waiter): Iterable<Waiter> =>
  (isEdit(plan.call) ? writes?.all : writes?.edits) ?? [];

/** Whether a write has to wait for the answer to an older one. */
export function isBehindEdit(waiter: Waiter): boolean {
  if (!waiter.writes) return false;
  const [first] = rivalsOf(waiter);
  return !!first && first.id < waiter.id && (waiter.writes.hasWaited || !(first.ticket || first.isInFlight));
}

/** Whether a newer write has been sent, which this one would undo. */
export const isOvertaken = ({ id, writes, plan }: Waiter): boolean =>
  !!writes && id < (isEdit(plan.call) ? writes.lastSentId : writes.lastEditId);

/** The scope in which no call may pass this one: with one call at a time, a refused write keeps its turn. */
export const scopeClosedBy = ({ writes, attempts, demand }: Waiter): string | undefined =>
  writes && attempts ? demand.scopes.find((scope) => scope.concurrency === 1)?.id : undefined;
