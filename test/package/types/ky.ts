import { createThrottle, throttleFetch } from 'headgate';
import * as core from 'headgate/core';

export async function save() {
  // ky has no CommonJS build.
  const { default: ky } = await import('ky');
  const api = ky.create({ fetch: throttleFetch(createThrottle()), throttle: { mode: 'queue' } });

  ky.create({ fetch: core.throttleFetch(core.createThrottle()) });
  ky.create({ fetch: core.throttleFetch(core.createThrottle({ use: [core.mergeSame()] })) });

  api.post('/', { json: {}, throttle: { priority: 1 } });
  api.get('/', { throttle: false });
  // @ts-expect-error: no such mode
  api.get('/', { throttle: { mode: 'later' } });
}
