import { Passage } from '../adapters/passage';
import { pinUrl } from '../adapters/url';
import { describeCall } from '../core/call';
import type { ThrottleWith } from '../core/use';
import { fire } from './events';
import { applySettings, openAttempt, type Settings, type XhrRequest } from './exchange';
import { assertHeader, bodyOf } from './input';
import { type Content, STATES } from './reply';
import { type Route, Transfer } from './transfer';
import { watchListeners } from './upload';

/** A call from its `open` on. A merged one may outlive its place here, so it has its own settings. */
interface Opening {
  request: XhrRequest;
  route: Route | undefined;
  /** The real XMLHttpRequest of the latest attempt. */
  attempt?: XMLHttpRequest;
}

const ALLOWED_METHOD = /^(?!(CONNECT|TRACE|TRACK)$)[\w!#$%&'*+.^`|~-]+$/i;

function assertState(isRight: unknown, member: string): asserts isRight {
  if (!isRight)
    throw new DOMException(`The XMLHttpRequest's state does not allow ${member}`, 'InvalidStateError');
}

/** None for a call that reaches no server, such as for a blob URL, or that `open` would not accept. */
function routeFor(throttle: ThrottleWith | undefined, method: string, url: string): Route | undefined {
  try {
    const call = describeCall(url, method);
    if (throttle && ALLOWED_METHOD.test(method) && /^https?:/.test(call.url.protocol))
      return { throttle, call, passage: new Passage(throttle, call) };
  } catch {
    // The platform has its own error for a bad URL.
  }
}

/** Answers for the app's XMLHttpRequest. Each public member takes the place of the one with its name. */
export class Front {
  readonly #xhr: XMLHttpRequest;
  readonly #Inner: typeof XMLHttpRequest;
  readonly #installedThrottle: () => ThrottleWith | undefined;
  readonly #isUploadFollowed: () => boolean;
  /** Is never opened, as a monitor would take that for a call. It converts settings, and reads as unanswered. */
  readonly #blank: XMLHttpRequest;
  readonly #settings: Settings = { timeout: 0, withCredentials: false, responseType: '' };
  #opening?: Opening;
  #transfer?: Transfer;

  constructor(
    xhr: XMLHttpRequest,
    Inner: typeof XMLHttpRequest,
    installedThrottle: () => ThrottleWith | undefined,
  ) {
    this.#xhr = xhr;
    this.#Inner = Inner;
    this.#installedThrottle = installedThrottle;
    this.#isUploadFollowed = watchListeners(xhr.upload);
    this.#blank = new Inner();
  }

  /** Ends a front's call, and gives its settings to the request that now answers for itself. */
  static retire(front: Front): void {
    front.#transfer?.drop();
    applySettings(front.#xhr, front.#settings);
  }

  open(
    method: string,
    givenUrl: string | URL,
    ...rest: [boolean?, (string | null)?, (string | null)?]
  ): void {
    const [isAsync, ...credentials] = rest.length ? rest : [true];
    const url = `${givenUrl}`;
    // Here and not in `send`, before which axios may await a cookie.
    const route = isAsync ? routeFor(this.#installedThrottle(), `${method}`, url) : undefined;
    const request: XhrRequest = {
      method,
      url: route ? pinUrl(url, route.call) : url,
      isAsync: !!isAsync,
      credentials,
      headers: [],
      extensions: [],
      body: null,
      settings: { ...this.#settings },
    };
    // A call that won't wait is opened now, so the platform throws its own errors and holds on to a blob.
    const attempt = route ? undefined : openAttempt(this.#Inner, request);
    const wasOpened = this.readyState === STATES.OPENED;
    this.#transfer?.drop();
    this.#transfer = undefined;
    this.#opening = { request, route, attempt };
    if (!wasOpened) fire(this.#xhr, 'readystatechange');
  }

  setRequestHeader(name: string, value: string): void {
    const { request, route } = this.#unsent('setRequestHeader');
    const header: [string, string] = [`${name}`, `${value}`];
    assertHeader(...header);
    request.headers.push(header);
    route?.call.headers.append(...header);
  }

  setAttributionReporting(...args: unknown[]): void {
    this.#extend('setAttributionReporting', args);
  }

  setPrivateToken(...args: unknown[]): void {
    this.#extend('setPrivateToken', args);
  }

  overrideMimeType(mimeType: string): void {
    assertState(this.readyState < STATES.LOADING, 'overrideMimeType');
    this.#keep({ mimeType: `${mimeType}` });
    this.#unreadAttempt?.overrideMimeType(mimeType);
  }

  send(given: XhrRequest['body'] = null): void {
    const copy = bodyOf(given);
    const opening = this.#unsent('send');
    const { request, route, attempt } = opening;
    const body = /^(GET|HEAD)$/i.test(request.method) ? null : copy;
    if (route && typeof body === 'string') route.call.body = body;
    const upload =
      body !== null && request.isAsync && this.#isUploadFollowed() ? this.#xhr.upload : undefined;
    const openXhr = () => (opening.attempt = attempt ?? openAttempt(this.#Inner, request));
    this.#transfer = new Transfer(openXhr, { ...request, body }, this.#xhr, upload);
    if (request.isAsync) this.#transfer.send(route);
    else this.#transfer.sendNow();
  }

  abort(): void {
    const transfer = this.#transfer;
    if (!transfer) return;
    if (transfer.readyState < STATES.DONE) transfer.fail('abort');
    else transfer.drop();
    // A listener may have opened it again.
    if (this.#transfer !== transfer) return;
    this.#transfer = undefined;
    this.#opening = undefined;
  }

  get readyState(): number {
    return this.#transfer?.readyState ?? (this.#opening ? STATES.OPENED : STATES.UNSENT);
  }

  get timeout(): number {
    return this.#settings.timeout;
  }

  set timeout(timeout: number) {
    this.#change('timeout', timeout, this.#opening?.attempt);
  }

  get withCredentials(): boolean {
    return this.#settings.withCredentials;
  }

  set withCredentials(withCredentials: boolean) {
    assertState(!this.#transfer, 'withCredentials');
    this.#change('withCredentials', withCredentials, this.#opening?.attempt);
  }

  get responseType(): XMLHttpRequestResponseType {
    return this.#settings.responseType;
  }

  set responseType(responseType: XMLHttpRequestResponseType) {
    assertState(this.readyState < STATES.LOADING, 'responseType');
    this.#change('responseType', responseType, this.#unreadAttempt);
  }

  get status(): number {
    return this.#content.status;
  }

  get statusText(): string {
    return this.#content.statusText;
  }

  get responseURL(): string {
    return this.#content.responseURL;
  }

  get response(): unknown {
    return this.#contentFrom(this.#isText ? STATES.LOADING : STATES.DONE).response;
  }

  get responseText(): string {
    return (this.#isText ? this.#contentFrom(STATES.LOADING) : this.#blank).responseText;
  }

  get responseXML(): Document | null {
    return (/^(document)?$/.test(this.responseType) ? this.#contentFrom(STATES.DONE) : this.#blank)
      .responseXML;
  }

  getResponseHeader(name: string): string | null {
    return this.#content.getResponseHeader(name);
  }

  getAllResponseHeaders(): string {
    return this.#content.getAllResponseHeaders();
  }

  get #content(): Content {
    return this.#transfer?.content ?? this.#blank;
  }

  /** The real request may be ahead of the events that the app has had. */
  #contentFrom(readyState: number): Content {
    return this.readyState < readyState ? this.#blank : this.#content;
  }

  get #isText(): boolean {
    return /^(text)?$/.test(this.responseType);
  }

  /** The attempt under way, while it can still be told how to read its body. */
  get #unreadAttempt(): XMLHttpRequest | undefined {
    const attempt = this.#opening?.attempt;
    return attempt && attempt.readyState < STATES.LOADING ? attempt : undefined;
  }

  #change<Name extends keyof Settings & keyof XMLHttpRequest>(
    name: Name,
    value: XMLHttpRequest[Name],
    attempt: XMLHttpRequest | undefined,
  ): void {
    if (attempt) attempt[name] = value;
    this.#blank[name] = value;
    this.#keep({ [name]: this.#blank[name] });
  }

  #keep(settings: Partial<Settings>): void {
    Object.assign(this.#settings, settings);
    Object.assign(this.#opening?.request.settings ?? {}, settings);
  }

  #unsent(member: string): Opening {
    assertState(this.#opening && !this.#transfer, member);
    return this.#opening;
  }

  #extend(name: string, args: unknown[]): void {
    this.#unsent(name).request.extensions.push([name, args]);
  }
}
