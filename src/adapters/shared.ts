import type { Call } from '../core/call';
import type { ThrottleWith } from '../core/use';

/** A throttle that a call has been through, and the step before it. */
export interface Step {
  throttle: ThrottleWith;
  call: Call;
  before: Step | undefined;
}

/** What the adapters of every copy of the library know together, as hot reload leaves several in one page. */
interface Shared {
  /** The latest step of the call that is being handed to its transport at this instant. */
  sending?: Step;
  /** The latest install of `throttleGlobals`. */
  globals?: { throttle: ThrottleWith; undo(): void };
  /** Counts up, for the numbers in the two maps. */
  serial: number;
  /** When each answer left a throttle. */
  handedOver: WeakMap<object, number>;
  ids: WeakMap<object, number>;
}

const SHARED = Symbol.for('headgate.adapters');

export function shared(): Shared {
  const host = globalThis as { [SHARED]?: Shared };
  host[SHARED] ??= { serial: 0, handedOver: new WeakMap(), ids: new WeakMap() };
  return host[SHARED];
}
