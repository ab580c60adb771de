import axios, {
  type AxiosAdapter,
  type AxiosInstance,
  type AxiosResponse,
  type InternalAxiosRequestConfig,
} from 'axios';
import type { ThrottleInfo } from '../calls/errors';
import type { CallOptions } from '../calls/options';
import { shortCircuitAnswer } from '../calls/short-circuit';
import type { Dispatch, Job } from '../scheduler/job';
import type { Throttle } from '../scheduler/throttle';
import { onAbort } from '../support/abort';
import { invalid } from '../support/check';
import { toHeaders } from '../support/headers';
import { callOf } from './axios-call';
import { isStream } from './body';
import { dispatchOf } from './dispatch';

declare module 'axios' {
  interface AxiosRequestConfig {
    /** headgate's options for this call, or `false` to send it unthrottled. */
    throttle?: CallOptions | false;
  }
}

type Config = InternalAxiosRequestConfig;

/** An answer, and the error that axios made of it if `validateStatus` turned it down. */
interface Result {
  response: AxiosResponse;
  error?: unknown;
}

interface AxiosJob extends Job<Result> {
  isInFlight: boolean;
}

/** It knows its throttle, so that a config which comes round again is not gated twice. */
type GatedAdapter = AxiosAdapter & { throttle?: Throttle };

const nameOf = (adapter: AxiosAdapter): string => Object(adapter).adapterName ?? '';

async function attempt(adapter: AxiosAdapter, config: Config): Promise<Result> {
  try {
    return { response: await adapter(config) };
  } catch (error) {
    const { response } = Object(error);
    if (response?.status) return { response, error };
    throw error;
  }
}

/** An adapter gives the body raw, in the form that `responseType` asks for. A stream is the caller's alone. */
async function jsonOf({ data }: AxiosResponse): Promise<unknown> {
  if (isStream(data)) throw new TypeError('headgate: a stream response cannot be read as JSON');
  const isRaw = typeof data === 'string' || 'byteLength' in Object(data) || data instanceof Blob;
  return isRaw ? new Response(data).json() : data;
}

/** A body in the form that this adapter gives for `responseType`. */
function encode(body: string, { responseType }: Config, adapter: AxiosAdapter): unknown {
  const adapterName = nameOf(adapter);
  if (adapterName === 'http') {
    if (responseType === 'stream')
      return process.getBuiltinModule('node:stream').Readable.from(Buffer.from(body));
    return responseType === 'arraybuffer' ? Buffer.from(body) : body;
  }
  if (responseType === 'blob') return new Blob([body], { type: 'application/json' });
  if (responseType === 'stream' && adapterName !== 'xhr') return new Response(body).body;
  return responseType === 'arraybuffer' ? new TextEncoder().encode(body).buffer : body;
}

/** What axios yields for a server's 429, under this call's `validateStatus`. */
function shortCircuit(adapter: AxiosAdapter, config: Config, info: ThrottleInfo): Result {
  const { status, statusText, headers, body } = shortCircuitAnswer(info);
  const data = encode(body, config, adapter);
  const response = { status, statusText, headers: new axios.AxiosHeaders(headers), data, config };
  if (!config.validateStatus || config.validateStatus(status)) return { response };
  const code = status < 500 ? 'ERR_BAD_REQUEST' : 'ERR_BAD_RESPONSE';
  const error = new axios.AxiosError(
    `Request failed with status code ${status}`,
    code,
    config,
    undefined,
    response,
  );
  return { response, error };
}

/** One signal for both of axios's ways to cancel, and a function that stops watching them. */
function cancellationOf({ signal, cancelToken }: Config): [AbortSignal | undefined, (() => void)?] {
  if (!cancelToken) return [signal as AbortSignal | undefined];
  const controller = new AbortController();
  const abort = () => controller.abort(cancelToken.reason ?? (signal as AbortSignal | undefined)?.reason);
  const token = cancelToken as unknown as Record<'subscribe' | 'unsubscribe', (listener: () => void) => void>;
  const stopWatching = signal && onAbort(signal as AbortSignal, abort);
  token.subscribe(abort);
  return [
    controller.signal,
    () => {
      stopWatching?.();
      token.unsubscribe(abort);
    },
  ];
}

function jobFor(adapter: AxiosAdapter, config: Config, signal: AbortSignal | undefined): AxiosJob {
  const { headers } = config;
  const job: AxiosJob = {
    call: callOf(config),
    options: config.throttle,
    signal,
    isSingleUse: isStream(config.data),
    isInFlight: false,
    send(extra) {
      job.isInFlight = true;
      if (extra) config.headers = new axios.AxiosHeaders(headers).set(Object.fromEntries(extra), true);
      return attempt(adapter, config);
    },
    responseOf({ response }) {
      job.isInFlight = false;
      return response;
    },
    answerOf: ({ response }) => ({
      status: response.status,
      headers: toHeaders(response.headers),
      json: () => jsonOf(response),
    }),
    discard({ response: { data } }) {
      if (isStream(data)) data.destroy ? data.destroy() : data.cancel().catch(() => {});
    },
    shortCircuit: (info) => shortCircuit(adapter, config, info),
  };
  return job;
}

async function sendGated(
  dispatch: Dispatch,
  given: Config['adapter'],
  config: Config,
): Promise<AxiosResponse> {
  // Newer versions also take the config, for the fetch that it may name.
  const getAdapter = axios.getAdapter as (adapters: unknown, config: Config) => AxiosAdapter;
  const adapter = getAdapter(given ?? axios.defaults.adapter, config);
  const [signal, stopWatching] = cancellationOf(config);
  let job: AxiosJob | undefined;
  try {
    job = jobFor(adapter, config, signal);
    const { response, error } = await dispatch(job);
    if (error) throw error;
    return response;
  } catch (error) {
    const isAbort = signal?.aborted ? error === signal.reason : Object(error).name === 'AbortError';
    if (!isAbort || axios.isCancel(error)) throw error;
    // axios passes on an abort's message only from its fetch adapter, and only for a call in flight.
    const hasMessage = job?.isInFlight && !/xhr|http/.test(nameOf(adapter));
    const message = hasMessage ? (Object(error).message ?? error) : undefined;
    throw Object.assign(new axios.CanceledError(message), { config });
  } finally {
    stopWatching?.();
  }
}

/**
 * Throttles an axios instance, whose config then also takes `throttle`. Returns a function that detaches it.
 * Instances made with `axios.create()` inherit no interceptors, so attach each.
 * @example const detach = throttleAxios(throttle, axios);
 */
export function throttleAxios(throttle: Throttle, instance: AxiosInstance): () => void {
  const dispatch = dispatchOf(throttle);
  if (!instance?.interceptors) invalid('instance', typeof instance, 'an axios instance');

  // Swapping the adapter puts the wait after every interceptor and transform. So a retry repeats none of them,
  // `timeout` starts when the call is sent, and routes see the final URL.
  function gate(config: Config): Config {
    const given = config.adapter;
    if ((given as GatedAdapter | undefined)?.throttle === throttle) return config;
    const gated: GatedAdapter = (final) => {
      // The config goes on to `error.config`, which apps submit again.
      if (final.adapter === gated) final.adapter = given;
      return sendGated(dispatch, given, final);
    };
    gated.throttle = throttle;
    config.adapter = gated;
    return config;
  }

  const id = instance.interceptors.request.use(gate, null, { synchronous: true });
  return () => instance.interceptors.request.eject(id);
}
