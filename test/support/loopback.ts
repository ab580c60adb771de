import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { listen } from '../../rig/listen';

/**
 * A real server for one test. It reads each request to its end, and gives it to the next of `handlers`, or
 * answers 200 when none is left.
 */
export async function serve(...handlers) {
  const received = [];
  const { url, close } = await listen(async (request, response) => {
    const { method, url: path, headers } = request;
    received.push({ method, path, headers, body: `${await buffer(request)}` });
    (handlers.shift() ?? answer(200))(response);
  });
  onTestFinished(close);
  return { url, received, bodies: () => received.map(({ body }) => body) };
}

export const answer = (status, headers) => (response) =>
  response
    .writeHead(status, { 'content-type': 'application/json', ...headers })
    .end(JSON.stringify({ status }));

export const refuse = answer(429);

export function hang() {}

/** A refusal whose body never ends, and a promise that the client has hung up on it. */
export function endlessRefusal() {
  let onClose = () => {};
  const closed = new Promise((resolve) => {
    onClose = () => resolve('closed');
  });
  return { closed, handler: (response) => response.on('close', onClose).writeHead(429).write('slow down') };
}
