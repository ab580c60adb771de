import { describeCall } from '../calls/call';
import { shortCircuitAnswer } from '../calls/short-circuit';
import type { Throttle } from '../scheduler/throttle';
import { check, FUNCTION } from '../support/check';
import { copyForm, isStream } from './body';
import { dispatchOf } from './dispatch';

type Fetch = typeof fetch;

const isRequest = (input: RequestInfo | URL): input is Request => 'clone' in Object(input);

/** The throttle whose call is being handed to the global fetch at this instant. */
let sender: Throttle | undefined;

/** Every function that has been seen as the global fetch. */
const installed = new WeakSet<Fetch>();
const noteGlobal = () => installed.add(Object(globalThis.fetch));

/** With inherited members too, as fetch reads them: an init may itself be a Request. */
function copyOf<T>(source: T | undefined): Partial<T> {
  const copy: Partial<T> = {};
  for (const name in source as T) copy[name] = (source as T)[name];
  return copy;
}

/**
 * Wraps fetch. The result has fetch's type, and also takes `throttle` in its init. A call that can't wait
 * resolves to a local 429 `Response`.
 * @param inner The fetch to wrap. Default: the global one.
 * @example const api = throttleFetch(throttle);
 */
export function throttleFetch(throttle: Throttle, inner?: Fetch): Fetch {
  const dispatch = dispatchOf(throttle);
  if (inner !== undefined) check('fetch', inner, FUNCTION);

  // The global fetch is looked up at each call, so that mocks such as msw work. But if it leads back to this
  // throttle, by being its wrapper or by calling one, the one from before is used.
  const original = globalThis.fetch;
  noteGlobal();
  // Something else may wrap the global fetch again before the first call.
  Promise.resolve().then(noteGlobal);

  const send: Fetch = (input, init) => {
    try {
      if (!inner) sender = throttle;
      return (inner ?? (noteGlobal().has(wrapper) ? original : globalThis.fetch))(input, init);
    } finally {
      sender = undefined;
    }
  };

  const wrapper: Fetch = async (input, givenInit) => {
    if (sender === throttle) return (inner ?? original)(input, givenInit);
    const request = isRequest(input) ? input : undefined;
    // openapi-fetch puts options that it doesn't know on the Request.
    const { throttle: options = (request as RequestInit | undefined)?.throttle, ...init } = copyOf(givenInit);
    const call = describeCall(
      request?.url ?? (input as string),
      init.method ?? request?.method,
      new Headers(init.headers ?? request?.headers),
      init.body,
    );

    // The caller may change its URL, headers or form, and the page its address, while the call waits.
    const url = globalThis.document && !/^(\/|\w+:)/.test(`${input}`) ? call.url.href : `${input}`;
    init.headers &&= Symbol.iterator in init.headers ? new Headers(init.headers) : { ...init.headers };
    init.body &&= copyForm(init.body);

    return dispatch<Response>({
      call,
      options,
      signal: init.signal === undefined ? request?.signal : init.signal,
      isSingleUse: isStream(init.body),
      send: (extra) =>
        send(
          // A Request's body can be read once, so each attempt gets a copy.
          request ? (request.body === null || init.body != null ? request : request.clone()) : url,
          extra ? { ...init, headers: Object.fromEntries([...call.headers, ...extra]) } : givenInit && init,
        ),
      responseOf: (response) => response,
      answerOf: (response) => ({
        status: response.status,
        headers: response.headers,
        json: () => response.clone().json(),
      }),
      // Not awaited: cancelling one branch of a cloned body only settles when the other is done.
      discard: (response) => void response.body?.cancel?.().catch(() => {}),
      shortCircuit(info) {
        const answer = shortCircuitAnswer(info);
        return new Response(answer.body, answer);
      },
    });
  };
  return wrapper;
}
