import type { Call } from '../calls/call';

/** The members of a Request that shape its answer. */
const SETTINGS = [
  'credentials',
  'mode',
  'cache',
  'redirect',
  'integrity',
  'referrer',
  'referrerPolicy',
] as const;

/** By shape, for those of frames and polyfills. The URLs of some libraries have a `clone` too. */
export const isRequest = (input: RequestInfo | URL): input is Request =>
  'clone' in Object(input) && 'method' in Object(input);

/** Where Node 20 and 22 keep a Request's `dispatcher`. Their `clone()` drops it. */
const dispatcherKey = (request: Request) =>
  Object.getOwnPropertySymbols(request).find(({ description }) => description === 'dispatcher');

export const settingsOf = (request: Request): unknown[] => [
  ...SETTINGS.map((name) => request[name]),
  Reflect.get(request, dispatcherKey(request) ?? 'dispatcher'),
];

export function cloneRequest(request: Request): Request {
  const key = dispatcherKey(request);
  return Object.assign(request.clone(), key && { [key]: Reflect.get(request, key) });
}

/** The app may have reused the Request for its next call, with other headers. */
export const hasNewHeaders = (request: Request, call: Call): boolean =>
  JSON.stringify([...request.headers]) !== JSON.stringify([...call.headers]);
