import axios, { type InternalAxiosRequestConfig as Config } from 'axios';
import { type Call, resolveUrl, textIn } from '../calls/call';
import { toHeaders } from '../support/headers';

/** An instance's own `getUri` would merge all its defaults in again, at great cost. */
const bare = new axios.Axios({});

/** The URL as axios will send it. */
function urlOf(config: Config): string {
  const { url, baseURL, params, paramsSerializer, allowAbsoluteUrls } = config;
  try {
    // axios rejects a missing URL only for its own adapters, and so let it pass for the gated one.
    if (url == null && !baseURL) bare.getUri({ ...config, params: undefined });
    if (!baseURL && !params) return url ?? '';
    return bare.getUri({ url: url ?? '', baseURL, params, paramsSerializer, allowAbsoluteUrls });
  } catch (error) {
    throw axios.isAxiosError(error) ? Object.assign(error, { config }) : error;
  }
}

/** The call that a config describes. Few routes and hooks look at its headers, so they are converted on demand. */
export class AxiosCall implements Call {
  /** Not a getter of the class, which `{ ...call }` would lose. */
  static readonly #onDemand = {
    enumerable: true,
    get(this: AxiosCall) {
      this.#converted ??= toHeaders(this.#given);
      return this.#converted;
    },
  };

  readonly url: URL;
  readonly method: string;
  readonly body: string | undefined;
  declare readonly headers: Headers;
  readonly #given: unknown;
  #converted?: Headers;

  constructor(config: Config) {
    this.url = resolveUrl(urlOf(config));
    this.method = (config.method ?? 'GET').toUpperCase();
    this.body = textIn(config.data);
    this.#given = config.headers;
    Object.defineProperty(this, 'headers', AxiosCall.#onDemand);
  }
}
