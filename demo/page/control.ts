import type { RunReport, Settings } from '../protocol';
import { find } from './dom';

let last: Promise<unknown> = Promise.resolve();
let pendingChanges = 0;

/** One at a time, so that a burst follows the change of settings before it, and no report overtakes another. */
function request(method: string, path: string, body?: object): Promise<RunReport | undefined> {
  const init = { method, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const answered = last.then(async () => {
    const response = await fetch(`/control${path}`, init).catch(() => undefined);
    find('#offline').hidden = !!response?.ok;
    return response?.ok && method === 'GET' ? response.json().catch(() => undefined) : undefined;
  });
  last = answered;
  return answered;
}

/** The run that is under way. Nothing if the server is gone, or if the run is about to be replaced. */
export async function fetchRun(): Promise<RunReport | undefined> {
  const report = await request('GET', '/run');
  return pendingChanges ? undefined : report;
}

export async function startRun(settings: Settings): Promise<void> {
  pendingChanges++;
  await request('PUT', '/run', settings);
  pendingChanges--;
}

export const forceRetryAfter = (message: string) => request('POST', '/retry-after', { message });
