import { copyBody } from '../adapters/body';
import { Passage } from '../adapters/passage';
import { pinUrl } from '../adapters/url';
import { describeCall } from '../calls/call';
import type { Throttle } from '../scheduler/throttle';
import { defineHandlers, fire, TRANSFER_EVENTS } from './events';
import type { XhrRequest } from './exchange';
import { type Content, STATES } from './reply';
import { type Route, Transfer } from './transfer';

type Opening = Pick<XhrRequest, 'method' | 'url' | 'isAsync' | 'credentials' | 'headers'> & { route?: Route };

function assertState(isRight: unknown, member: string): asserts isRight {
  if (!isRight)
    throw new DOMException(`The XMLHttpRequest's state does not allow ${member}`, 'InvalidStateError');
}

/**
 * A class to take the place of `Native`. It stands in front of the real requests and does not extend them, so that
 * mocks and monitors which have patched `Native` see each attempt as an ordinary call.
 */
export function throttledXhr(
  Native: typeof XMLHttpRequest,
  installedThrottle: () => Throttle | undefined,
): typeof XMLHttpRequest {
  class Upload extends EventTarget {
    static readonly followed = new WeakSet<EventTarget>();

    override addEventListener(...args: Parameters<EventTarget['addEventListener']>): void {
      if (args[1]) Upload.followed.add(this);
      super.addEventListener(...args);
    }
  }

  class ThrottledXhr extends EventTarget {
    /** Is told all that the app says, but never sent. So the platform checks the input, and reads as unanswered. */
    readonly #blank = new Native();
    readonly #upload = new Upload();
    #opening?: Opening;
    #transfer?: Transfer;
    #mimeType?: string;

    open(method: string, url: string | URL, ...rest: [boolean?, (string | null)?, (string | null)?]): void {
      const [isAsync, ...credentials] = rest.length ? rest : [true];
      this.#blank.open(method, url, Boolean(isAsync), ...credentials);
      const call = describeCall(`${url}`, method);
      const throttle = installedThrottle();
      // Here and not in `send`, before which axios may await a cookie.
      const route = throttle && { throttle, call, passage: new Passage(throttle, call) };
      const wasOpened = this.readyState === STATES.OPENED;
      this.#transfer?.drop();
      this.#transfer = undefined;
      this.#opening = {
        method,
        url: pinUrl(`${url}`, call),
        isAsync: Boolean(isAsync),
        credentials,
        headers: [],
        route,
      };
      if (!wasOpened) fire(this, 'readystatechange');
    }

    setRequestHeader(name: string, value: string): void {
      assertState(this.#opening && !this.#transfer, 'setRequestHeader');
      this.#blank.setRequestHeader(name, value);
      this.#opening.headers.push([name, `${value}`]);
      this.#opening.route?.call.headers.append(name, value);
    }

    overrideMimeType(mimeType: string): void {
      assertState(this.readyState < STATES.LOADING, 'overrideMimeType');
      this.#mimeType = mimeType;
      if (this.#transfer) this.#transfer.request.mimeType = mimeType;
      this.#unreadAttempt?.overrideMimeType(mimeType);
    }

    send(given: XhrRequest['body'] = null): void {
      assertState(this.#opening && !this.#transfer, 'send');
      const { route, ...opening } = this.#opening;
      const { timeout, withCredentials, responseType } = this.#blank;
      const body = /^(GET|HEAD)$/i.test(opening.method) ? null : copyBody(given);
      const settings = { timeout, withCredentials, responseType };
      const isFollowed = body !== null && opening.isAsync && Upload.followed.has(this.#upload);
      const request = { ...opening, body, settings, mimeType: this.#mimeType };
      if (route && typeof body === 'string') route.call.body = body;
      this.#transfer = new Transfer(Native, request, this, isFollowed ? this.#upload : undefined);
      if (opening.isAsync) this.#transfer.send(route);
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

    get [Symbol.toStringTag](): string {
      return 'XMLHttpRequest';
    }

    get readyState(): number {
      return this.#transfer?.readyState ?? (this.#opening ? STATES.OPENED : STATES.UNSENT);
    }

    get upload(): EventTarget {
      return this.#upload;
    }

    get timeout(): number {
      return this.#blank.timeout;
    }

    set timeout(timeout: number) {
      this.#change({ timeout });
    }

    get withCredentials(): boolean {
      return this.#blank.withCredentials;
    }

    set withCredentials(withCredentials: boolean) {
      assertState(!this.#transfer, 'withCredentials');
      this.#blank.withCredentials = withCredentials;
    }

    get responseType(): XMLHttpRequestResponseType {
      return this.#blank.responseType;
    }

    set responseType(responseType: XMLHttpRequestResponseType) {
      assertState(this.readyState < STATES.LOADING, 'responseType');
      this.#change({ responseType });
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
      const attempt = this.#transfer?.attempt;
      return attempt && attempt.readyState < STATES.LOADING ? attempt : undefined;
    }

    /** Changes settings that an app may still change after `send`. */
    #change(settings: Partial<XhrRequest['settings']>): void {
      const attempt = 'timeout' in settings ? this.#transfer?.attempt : this.#unreadAttempt;
      for (const each of [this.#blank, this.#transfer?.request.settings, attempt])
        Object.assign(each ?? {}, settings);
    }
  }

  defineHandlers(Upload, TRANSFER_EVENTS);
  defineHandlers(ThrottledXhr, [...TRANSFER_EVENTS, 'readystatechange']);
  Object.assign(ThrottledXhr.prototype, STATES);
  return Object.assign(ThrottledXhr, STATES) as unknown as typeof XMLHttpRequest;
}
