import { abortError, onAbort } from '../support/abort';
import { ENDINGS, type Ending } from './events';
import { type Listener, type Reply, STATES } from './reply';

/** What an XMLHttpRequest keeps from one call to the next. An app may change most of it after `send`. */
export interface Settings extends Pick<XMLHttpRequest, 'timeout' | 'withCredentials' | 'responseType'> {
  mimeType?: string;
}

/** All that an app has told its XMLHttpRequest for one call. */
export interface XhrRequest {
  method: string;
  url: string;
  isAsync: boolean;
  credentials: [user?: string | null, password?: string | null];
  headers: [name: string, value: string][];
  /** Calls of the methods that only some browsers have, such as `setPrivateToken`. */
  extensions: [name: string, args: unknown[]][];
  body: Document | XMLHttpRequestBodyInit | null;
  settings: Settings;
  /** Set only if the app follows the upload, as a listener for it makes the browser send a preflight. */
  onUpload?: (event: ProgressEvent) => void;
}

/** A TypeError, as fetch gives, so that one hook reads both. */
export class NetworkError extends TypeError {}

function errorFor(ending: Ending): Error {
  if (ending === 'abort') return abortError();
  if (ending === 'timeout') return new DOMException('The XMLHttpRequest timed out', 'TimeoutError');
  return new NetworkError('The XMLHttpRequest failed');
}

function headersOf(xhr: XMLHttpRequest): Headers {
  const headers = new Headers();
  for (const [, name, value] of xhr
    .getAllResponseHeaders()
    .matchAll(/^([\w!#$%&'*+.^`|~-]+):([\t -\xff]*)$/gm))
    headers.append(name as string, value as string);
  return headers;
}

/** Leaves the defaults alone, as a synchronous call forbids even those to be set. */
export function applySettings(xhr: XMLHttpRequest, { mimeType, ...members }: Settings): void {
  for (const [name, value] of Object.entries(members)) if (value) Reflect.set(xhr, name, value);
  if (mimeType) xhr.overrideMimeType(mimeType);
}

/** Opens a real XMLHttpRequest as the app opened its own. */
export function openAttempt(Inner: typeof XMLHttpRequest, request: XhrRequest): XMLHttpRequest {
  const xhr = new Inner();
  applySettings(xhr, request.settings);
  xhr.open(request.method, request.url, request.isAsync, ...request.credentials);
  return xhr;
}

/** Tells an opened XMLHttpRequest the rest of the request, with `extra` on top of its headers. */
function prepare(xhr: XMLHttpRequest, request: XhrRequest, extra = new Headers()): void {
  const { headers, extensions, onUpload } = request;
  for (const [name, args] of extensions) Object(xhr)[name](...args);
  for (const [name, value] of [...headers.filter(([name]) => !extra.has(name)), ...extra])
    xhr.setRequestHeader(name, value);
  if (onUpload)
    for (const type of ['loadstart', 'progress', 'load'] as const)
      xhr.upload.addEventListener(type, onUpload);
}

/** Keeps a real XMLHttpRequest's events until it is known that its answer is the one for the app. */
function record(xhr: XMLHttpRequest): Reply['play'] {
  const backlog: Parameters<Listener>[] = [];
  let hear: Listener = (...event) => backlog.push(event);
  for (const type of ['readystatechange', 'progress', ...ENDINGS]) {
    xhr.addEventListener(type, (event) => {
      if (xhr.readyState > STATES.OPENED) hear(type, xhr.readyState, event as ProgressEvent);
    });
  }
  return (listener) => {
    for (const event of backlog.splice(0)) listener(...event);
    hear = listener;
  };
}

/** Makes one attempt on an opened XMLHttpRequest. It resolves when the headers have come. */
export function exchange(
  xhr: XMLHttpRequest,
  request: XhrRequest,
  signal: AbortSignal,
  extra?: Headers,
): Promise<Reply> {
  return new Promise((resolve, reject) => {
    prepare(xhr, request, extra);
    const close = () => xhr.abort();
    const endListeners = [onAbort(signal, close)];
    const onEnd = (listener: () => void) =>
      xhr.readyState === STATES.DONE ? listener() : endListeners.push(listener);
    const answer = () => resolve({ content: xhr, headers: headersOf(xhr), onEnd, play, close });

    xhr.addEventListener('readystatechange', () => {
      if (xhr.readyState === STATES.HEADERS_RECEIVED) answer();
      if (xhr.readyState === STATES.DONE) for (const listener of endListeners.splice(0)) listener();
    });
    // A mock may skip the states before the last.
    for (const type of ENDINGS)
      xhr.addEventListener(type, () => (type === 'load' ? answer() : reject(errorFor(type))));
    const play = record(xhr);
    xhr.send(request.body);
  });
}

/** Sends a synchronous call, and gives a function that tells its events. It throws if the call fails. */
export function exchangeNow(xhr: XMLHttpRequest, request: XhrRequest): Reply['play'] {
  prepare(xhr, request);
  const play = record(xhr);
  xhr.send(request.body);
  return play;
}
