import axios from 'axios';
import { createThrottle } from 'headgate';
import { throttleAxios } from 'headgate/axios';
import * as core from 'headgate/core';

const throttle = createThrottle();
const api = axios.create({ throttle: { mode: 'queue' } });

export const detach: () => void = throttleAxios(throttle, api);
throttleAxios(throttle, axios);
throttleAxios(core.createThrottle(), api);
throttleAxios(core.createThrottle({ use: [core.controls(), core.learning()] }), api);

api.get('/', { throttle: { priority: 1, cost: ({ url }) => url.search.length } });
api.post('/', {}, { throttle: false });
axios({ url: '/', throttle: { retries: 0 } });
api.interceptors.request.use((config) => {
  config.throttle ??= { key: 'ann' };
  return config;
});

// @ts-expect-error: no such mode
api.get('/', { throttle: { mode: 'later' } });
// @ts-expect-error: not a number
api.post('/', {}, { throttle: { priority: 'high' } });
// @ts-expect-error: not an instance
throttleAxios(throttle, fetch);
