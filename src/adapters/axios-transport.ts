import axios, {
  type AxiosAdapter,
  type AxiosResponse,
  type InternalAxiosRequestConfig as Config,
} from 'axios';
import type { Call } from '../core/call';
import { hasEndedElsewhere } from './url';

type Fetch = typeof fetch;

/** The Response to each Request that axios's fetch adapter has made. axios itself passes on only the Request. */
const fetched = new WeakMap<object, Response>();

function observe(inner?: Fetch): Fetch {
  return async (input, init) => {
    const response = await (inner ?? fetch)(input, init);
    if (typeof input === 'object') fetched.set(input, response);
    return response;
  };
}

/** axios keeps an adapter for each fetch that it is given, for good, so each needs one observer only. */
const observers = new WeakMap<object, Fetch>();

function observerOf(inner?: Fetch): Fetch {
  const observer = observers.get(inner ?? globalThis) ?? observe(inner);
  observers.set(inner ?? globalThis, observer);
  return observer;
}

/** The adapter that axios would use. */
export function adapterFor(given: Config['adapter'], { env }: Config): AxiosAdapter {
  if (typeof given === 'function') return given;
  // Newer versions also take a config, for the fetch that it may name.
  const getAdapter = axios.getAdapter as (adapters: unknown, config: Partial<Config>) => AxiosAdapter;
  return getAdapter(given ?? axios.defaults.adapter, {
    env: { ...env, fetch: observerOf(env?.fetch as Fetch | undefined) },
  });
}

export const nameOf = (adapter: AxiosAdapter): string => Object(adapter).adapterName ?? '';

export const fetchedFor = ({ request }: AxiosResponse): Response | undefined => fetched.get(request);

export function isRedirected(response: AxiosResponse, call: Call): boolean {
  // The http adapter leaves redirects to follow-redirects, which keeps the count.
  const { _redirectable, responseURL } = Object(response.request);
  return (
    fetchedFor(response)?.redirected ||
    _redirectable?._redirectCount > 0 ||
    hasEndedElsewhere(responseURL, call)
  );
}
