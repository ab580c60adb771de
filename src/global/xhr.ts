import type { ThrottleWith } from '../core/use';
import { baseFor } from './base';
import { Front } from './front';

/** The members that only some browsers have. */
const OPTIONAL = ['setAttributionReporting', 'setPrivateToken'];

const { getOwnPropertyDescriptors, defineProperty, entries } = Object;

/**
 * A class to take the place of `Inner`. Its instances are never opened or sent themselves: a `Front` answers for each,
 * and makes the attempts on instances of `Inner`. So mocks and monitors that came earlier see ordinary calls.
 */
export function throttledXhr(
  Inner: typeof XMLHttpRequest,
  installedThrottle: () => ThrottleWith | undefined,
): typeof XMLHttpRequest {
  const Base = baseFor(Inner);
  const fronts = new WeakMap<object, Front>();

  class ThrottledXhr extends Base {
    constructor() {
      super();
      const front = new Front(this, Inner, installedThrottle);
      fronts.set(this, front);
      // Only the platform's own `open` leads to a trusted event. We can't know its URL, so the request is left to it.
      super.addEventListener('readystatechange', ({ isTrusted }) => {
        if (isTrusted && fronts.delete(this)) Front.retire(front);
      });
    }
  }

  /** Hands a member to the request's front. A request that has none, such as an older one, is left to `Inner`. */
  function forward(name: string, { value, set }: PropertyDescriptor): PropertyDescriptor {
    function read(this: object): unknown {
      const front = fronts.get(this);
      return Reflect.get(front ?? Inner.prototype, name, front ?? this);
    }
    function write(this: object, given: unknown): void {
      const front = fronts.get(this);
      Reflect.set(front ?? Inner.prototype, name, given, front ?? this);
    }
    function call(this: object, ...args: unknown[]): unknown {
      const front = fronts.get(this);
      return Reflect.get(front ?? Inner.prototype, name).apply(front ?? this, args);
    }
    return value ? { value: call, writable: true } : { get: read, set: set && write };
  }

  // As on the platform, each member is the prototype's own and enumerable. Libraries find what to wrap by that.
  const members = getOwnPropertyDescriptors<object>(Base.prototype);
  for (const [name, member] of entries(getOwnPropertyDescriptors(Front.prototype)))
    if (name in Inner.prototype || !OPTIONAL.includes(name)) members[name] = forward(name, member);
  for (const [name, member] of entries(members))
    if (name !== 'constructor')
      defineProperty(ThrottledXhr.prototype, name, { ...member, enumerable: true, configurable: true });
  return defineProperty(ThrottledXhr, 'name', { value: 'XMLHttpRequest' });
}
