// What the platform does at once with an app's input, though the real request is made later.

import { copyBody } from '../adapters/body';
import type { XhrRequest } from './exchange';

const BODY_KIND = /^(Blob|File|FormData|URLSearchParams|ArrayBuffer|\w*Document)$/;

export function assertHeader(name: string, value: string): void {
  try {
    new Headers([[name, value]]);
  } catch (error) {
    // Only text that is not made of bytes is a TypeError here too.
    throw /[\u0100-\uffff]/.test(name + value)
      ? error
      : new DOMException(Object(error).message, 'SyntaxError');
  }
}

/** The body as `send` takes it: whatever is of no kind that it knows becomes text at once, or throws. */
export function bodyOf(given: XhrRequest['body']): XhrRequest['body'] {
  const kind = Object(given)[Symbol.toStringTag] ?? Object(given).constructor?.name;
  return given === null || ArrayBuffer.isView(given) || BODY_KIND.test(kind) ? copyBody(given) : `${given}`;
}
