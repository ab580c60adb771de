/** How a transfer ends. `loadend` follows each. */
export const ENDINGS = ['load', 'error', 'abort', 'timeout'] as const;
export type Ending = (typeof ENDINGS)[number];

export const TRANSFER_EVENTS = ['loadstart', 'progress', ...ENDINGS, 'loadend'];

const isEnding = (type: string): type is Ending => ENDINGS.includes(type as Ending);

/** Fires an event as an XMLHttpRequest does. An ending brings its `loadend`, whatever its listeners do. */
export function fire(target: EventTarget, type: string, progress: ProgressEventInit = {}): void {
  const { lengthComputable, loaded, total } = progress;
  const init = { lengthComputable, loaded, total };
  target.dispatchEvent(type === 'readystatechange' ? new Event(type) : new ProgressEvent(type, init));
  if (isEnding(type)) fire(target, 'loadend', progress);
}
