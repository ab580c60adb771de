import { TRANSFER_EVENTS } from './events';
import { STATES } from './reply';

type Handler = (event: Event) => void;

/** A class whose instances have `onload` and the like, for these events, and pass for those of `platform`. */
function targetLike(platform: { prototype: EventTarget } | undefined, types: string[]): typeof EventTarget {
  class Target extends EventTarget {}
  if (platform?.prototype instanceof EventTarget) Object.setPrototypeOf(Target.prototype, platform.prototype);
  for (const type of types) {
    const handlers = new WeakMap<EventTarget, Handler>();
    function listener(this: EventTarget, event: Event): void {
      handlers.get(this)?.call(this, event);
    }
    Object.defineProperty(Target.prototype, `on${type}`, {
      configurable: true,
      enumerable: true,
      get() {
        return handlers.get(this) ?? null;
      },
      set(handler: unknown) {
        if (typeof handler === 'function') {
          handlers.set(this, handler as Handler);
          this.addEventListener(type, listener);
        } else {
          handlers.delete(this);
          this.removeEventListener(type, listener);
        }
      },
    });
  }
  return Target;
}

/**
 * The class that ours extends: the platform's own, unless a mock or a wrapper has taken its place. Those put members
 * on each instance, which would hide ours, so a bare event target stands in.
 */
export function baseFor(Inner: typeof XMLHttpRequest): typeof XMLHttpRequest {
  const isPlatform =
    Object.getPrototypeOf(Inner) === globalThis.XMLHttpRequestEventTarget &&
    Inner.prototype.constructor === Inner;
  if (isPlatform) return Inner;

  const Upload = targetLike(globalThis.XMLHttpRequestUpload, TRANSFER_EVENTS);
  class Base extends targetLike(globalThis.XMLHttpRequestEventTarget, [
    ...TRANSFER_EVENTS,
    'readystatechange',
  ]) {
    upload = new Upload();
  }
  Object.defineProperty(Object.assign(Base.prototype, STATES), Symbol.toStringTag, {
    value: 'XMLHttpRequest',
  });
  return Object.assign(Base, STATES) as unknown as typeof XMLHttpRequest;
}
