import axios, { type AxiosRequestConfig, type InternalAxiosRequestConfig as Config } from 'axios';
import { type Call, describeCall } from '../core/call';
import { toHeaders } from '../support/headers';
import { pinUrl } from './url';

/** An instance's own `getUri` would merge all its defaults in again, at great cost. */
const uriOf = (config: AxiosRequestConfig) => new axios.Axios({}).getUri(config);

/** The URL as axios will send it. */
export function urlOf(config: Config): string {
  const { url, baseURL, params, paramsSerializer, allowAbsoluteUrls } = config;
  try {
    // axios rejects a missing URL only for its own adapters, and so let it pass for the gated one.
    if (url == null && !baseURL) uriOf({ ...config, params: undefined });
    if (!baseURL && !params) return url ?? '';
    return uriOf({ url: url ?? '', baseURL, params, paramsSerializer, allowAbsoluteUrls });
  } catch (error) {
    throw axios.isAxiosError(error) ? Object.assign(error, { config }) : error;
  }
}

export const callOf = (url: string, config: Config): Call =>
  describeCall(url, config.method, toHeaders(config.headers), config.data);

/** What sends a call to the URL that it was made for, if its params or the page's address have changed since. */
export function pinnedUrl(url: string, call: Call, config: Config): Partial<Config> | undefined {
  const hasMoved = describeCall(urlOf(config)).url.href !== call.url.href;
  return hasMoved ? { url: pinUrl(url, call), baseURL: undefined, params: undefined } : undefined;
}
