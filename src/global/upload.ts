import { type Ending, fire, TRANSFER_EVENTS } from './events';

/** Gives a function that says whether the app listens to `upload`, which the platform does not tell. */
export function watchListeners(upload: EventTarget): () => boolean {
  let hasListener = false;
  Object.defineProperty(upload, 'addEventListener', {
    configurable: true,
    writable: true,
    value(...args: Parameters<EventTarget['addEventListener']>) {
      hasListener ||= !!args[1];
      Object.getPrototypeOf(upload).addEventListener.apply(upload, args);
    },
  });
  return () => hasListener || TRANSFER_EVENTS.some((type) => Object(upload)[`on${type}`]);
}

/** Shows the uploads of all a call's attempts as one, which starts once, never goes back, and ends once. */
export class UploadProgress {
  readonly #target: EventTarget;
  #latest?: ProgressEvent;
  #hasEnded = false;

  constructor(target: EventTarget) {
    this.#target = target;
  }

  /** Takes an event of any attempt's upload. */
  hear(event: ProgressEvent): void {
    const { type, loaded } = event;
    const isNews = !this.#latest || (type === 'progress' && loaded > this.#latest.loaded);
    if (type === 'load') {
      this.end('load', event);
    } else if (isNews && !this.#hasEnded) {
      this.#latest = event;
      fire(this.#target, type, event);
    }
  }

  /** Ends the upload, if the call has ended or been answered before it did. */
  end(ending: Ending, progress = ending === 'load' ? this.#latest : undefined): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    if (!this.#latest) fire(this.#target, 'loadstart');
    fire(this.#target, ending, progress);
  }
}
