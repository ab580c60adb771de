import { setRecent } from '../../support/recent';
import type { Flow } from './flow';

/** Past this many, the rest of the URLs share one turn. Each stands in a line of its own, which costs time. */
export const MAX_FLOWS = 64;

/** Has background calls of one priority take turns: polls with all other work, and each URL with the others. */
export class Turns {
  /** The flows that were served of late, the latest last. */
  readonly #servedAt = new Map<string, number>();
  #count = 0;
  #wasPoll = false;

  noteSend({ id, isPoll }: Flow): void {
    this.#wasPoll = isPoll;
    setRecent(this.#servedAt, id, ++this.#count, 2 * MAX_FLOWS);
  }

  /** `undefined` if it is neither's turn more than the other's. */
  goesBefore(a: Flow, b: Flow): boolean | undefined {
    if (a.isPoll !== b.isPoll) return a.isPoll !== this.#wasPoll;
    const lead = (this.#servedAt.get(b.id) ?? 0) - (this.#servedAt.get(a.id) ?? 0);
    return lead ? lead > 0 : undefined;
  }
}
