import { copyData } from '../adapters/body';
import { isJson, isLive, MAX_COPY_MS, streamError } from '../adapters/endless';
import type { shortCircuitAnswer } from '../core/short-circuit';

export const STATES = { UNSENT: 0, OPENED: 1, HEADERS_RECEIVED: 2, LOADING: 3, DONE: 4 } as const;

/** What an app reads from an XMLHttpRequest that has been answered. */
export type Content = Pick<
  XMLHttpRequest,
  | 'status'
  | 'statusText'
  | 'responseURL'
  | 'responseType'
  | 'response'
  | 'responseText'
  | 'responseXML'
  | 'getResponseHeader'
  | 'getAllResponseHeaders'
>;

/** Hears of an answer's event, with the `readyState` at which it came. */
export type Listener = (type: string, readyState: number, progress?: ProgressEventInit) => void;

/** An answer, from its headers on. */
export interface Reply {
  content: Content;
  headers: Headers;
  /** Calls `listener` when the body has ended or broken off, and before the app hears of that. */
  onEnd(listener: () => void): void;
  /** Tells the events so far, and then the rest as they come. */
  play(listener: Listener): void;
  /** Hangs up. */
  close(): void;
}

/** A reply that is whole from the start. */
function replyOf(content: Content, headers: Headers, size: number): Reply {
  const progress = { lengthComputable: size > 0, loaded: size, total: size };
  return {
    content,
    headers,
    onEnd: (listener) => listener(),
    play(listener) {
      // In a later task, as from a server: an app that calls again at each answer would otherwise freeze its page.
      setTimeout(() => {
        listener('readystatechange', STATES.HEADERS_RECEIVED);
        listener('readystatechange', STATES.LOADING);
        listener('progress', STATES.LOADING, progress);
        listener('readystatechange', STATES.DONE);
        listener('load', STATES.DONE, progress);
      });
    },
    close() {},
  };
}

const headerMembers = (headers: Headers) => ({
  getResponseHeader: (name: string) => headers.get(name),
  getAllResponseHeaders: () => [...headers].map(([name, value]) => `${name}: ${value}\r\n`).join(''),
});

function decode(text: string, responseType: XMLHttpRequestResponseType): unknown {
  if (responseType === 'json') return JSON.parse(text);
  if (responseType === 'blob') return new Blob([text], { type: 'application/json' });
  if (responseType === 'arraybuffer') return new TextEncoder().encode(text).buffer;
  return responseType === 'document' ? null : text;
}

/** What an XMLHttpRequest would show if the server had given this answer. */
export function standIn(
  { url, status, statusText, headers: given, body }: ReturnType<typeof shortCircuitAnswer>,
  responseType: XMLHttpRequestResponseType,
): Reply {
  const headers = new Headers(given);
  const bodies = {
    responseType,
    response: decode(body, responseType),
    responseText: body,
    responseXML: null,
  };
  const content = { status, statusText, responseURL: url, ...bodies, ...headerMembers(headers) };
  return replyOf(content, headers, new Blob([body]).size);
}

/** A copy of the content, made before its owner can change it. Nothing if the body breaks off or takes too long. */
function wholeContent({ content, headers, onEnd }: Reply, maxMs?: number): Promise<Content | undefined> {
  return new Promise((resolve) => {
    if (isLive(headers)) return resolve(undefined);
    const timer = maxMs && setTimeout(resolve, maxMs);
    onEnd(() => {
      clearTimeout(timer);
      const { status, statusText, responseURL, responseType } = content;
      const response = copyData(content.response);
      const responseXML = (responseType ? response : copyData(content.responseXML)) as Document | null;
      const bodies = { responseType, response, responseText: response as string, responseXML };
      resolve(status ? { status, statusText, responseURL, ...bodies, ...headerMembers(headers) } : undefined);
    });
  });
}

/** A reply for another caller, if there is a whole one soon. */
export async function copyReply(reply: Reply): Promise<Reply | undefined> {
  const content = await wholeContent(reply, MAX_COPY_MS);
  return content && replyOf(content, reply.headers, Number(reply.headers.get('content-length')));
}

/** The body as JSON. It waits for a body's end only where there is reason to expect one. */
export async function jsonOf(reply: Reply): Promise<unknown> {
  const content = await wholeContent(reply, isJson(reply.headers) ? undefined : MAX_COPY_MS);
  if (!content) throw streamError();
  const { response, responseType } = content;
  if (responseType === 'json' && response !== null) return response;
  return typeof response === 'string' ? JSON.parse(response) : new Response(response).json();
}
