import { addressOf, type Call } from '../../core/call';
import { setRecent } from '../../support/recent';

const MAX_NAMES = 200;

/** A longer name, or one with other characters, may be a value. */
const PLAIN_NAME = /^[\w.$-]{1,30}$/;

/** A time under such a name says which data is wanted, even if it is always the present. */
const MEANINGFUL = /since|after|before|from|until|start|end|cursor|last|date|max|min|^(to|at|as_?of)$/i;

const BUSTING = /cache|bust|nonce|^_*(cb|rnd|rand|random)$/i;

/** A time in a URL is the present if it is this close. A poll's cursor is the time of the poll before, and further. */
const PRESENT_MS = 500;

/** Fewer different values may be chance. */
const MIN_CHANGES = 2;

function seemsToBust(name: string, value: string): boolean {
  if (!PLAIN_NAME.test(name) || MEANINGFUL.test(name)) return false;
  const [time, now] = [Number(value), Date.now()];
  const isPresent = Math.abs(time - now) <= PRESENT_MS || Math.abs(time * 1000 - now) <= 1000 + PRESENT_MS;
  const isRandom = /^0\.\d{8,}$/.test(value);
  return isPresent || isRandom || (BUSTING.test(name) && value.length > 5);
}

/** Finds the query parts that only bust caches. */
export class Busters {
  /** How many calls had one that every throttle knows. */
  knownCalls = 0;
  readonly #byName = new Map<string, { changes: number; last: string; hasMeant: boolean }>();

  /** Gives a call's query without them. */
  note(call: Call): string {
    const address = addressOf(call);
    const parts = [...new URLSearchParams(address.slice(address.indexOf('?')))];
    if (parts.length < [...call.url.searchParams].length) this.knownCalls++;
    return `${new URLSearchParams(parts.filter(([name, value]) => !this.#busts(name, value)))}`;
  }

  /** `ignoreParams` holds for every path, so a name that has once meant something is left out. */
  names(): string[] {
    return [...this.#byName]
      .filter(([, { changes, hasMeant }]) => changes >= MIN_CHANGES && !hasMeant)
      .map(([name]) => name)
      .sort();
  }

  #busts(name: string, value: string): boolean {
    if (!PLAIN_NAME.test(name)) return false;
    const last = value.slice(0, 40);
    const seen = this.#byName.get(name) ?? { changes: 0, last, hasMeant: false };
    setRecent(this.#byName, name, seen, MAX_NAMES);
    seen.hasMeant ||= !seemsToBust(name, value);
    if (last !== seen.last) seen.changes++;
    seen.last = last;
    return !seen.hasMeant;
  }
}

/** Whether two queries differ in one value only, which has grown or shrunk at its end. */
export function isRetyped(before: string, after: string): boolean {
  const [a, b] = [new URLSearchParams(before), new URLSearchParams(after)];
  const changed = [...b].filter(([name, value]) => a.get(name) !== value);
  const [name = '', value = ''] = changed[0] ?? [];
  const old = a.get(name);
  return changed.length === 1 && old !== null && (value.startsWith(old) || old.startsWith(value));
}
