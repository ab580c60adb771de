import { throttleFetch as fullFetch, watchCooldown } from 'headgate';
import * as core from 'headgate/core';
import { inspect, logCalls, mountDevtools } from 'headgate/devtools';
import { renew } from 'headgate/testing';
import { describe, expect, it, vi } from 'vitest';
import { FEATURES } from '../rig/features';
import {
  advance,
  bucket,
  createServer,
  MINUTE,
  ORIGIN,
  refusal,
  track,
  virtualClock,
} from './support/harness';

const makers = { ...core };
const NAMES = Object.keys(FEATURES);

function lean(names, options) {
  virtualClock();
  const throttle = core.createThrottle({ use: names.map((name) => makers[name]()), ...options });
  const server = createServer();
  const api = core.throttleFetch(throttle, server.fetch);
  return { throttle, server, call: (path, init) => track(api(ORIGIN + path, init)) };
}

describe.each([[[]], ...NAMES.map((name) => [[name]]), [NAMES.toReversed()]])('with %j', (names) => {
  it('keeps to a declared limit, by priority, and turns away what waits too long', async () => {
    const { server, call } = lean(names, { limits: [bucket(1, 4000)] });
    const made = [call('/a'), call('/b'), call('/c', { throttle: { priority: 1 } }), call('/d')];
    await advance(MINUTE);
    expect(server.log()).toEqual(['/a@0', '/c@4000', '/b@8000']);
    expect(made[3].value.status).toBe(429);
  });

  it('waits out Retry-After, and sends the call again', async () => {
    const { server, call } = lean(names);
    server.next(refusal(3));
    const made = call('/a');
    await advance(MINUTE);
    expect([server.times(), made.value.status]).toEqual([[0, 3000], 200]);
  });

  it('takes a long Retry-After for a fact on its own path alone, which a shorter one does not cut', async () => {
    const { server, call } = lean(names);
    server.next(refusal(600, { afterMs: 10 }), refusal(1, { afterMs: 20 }));
    call('/login');
    call('/login');
    await advance(5000);
    const [same, other] = [call('/login'), call('/items')];
    await advance();
    expect([same.value.status, other.value.status, server.paths()]).toEqual([
      429,
      200,
      ['/login', '/login', '/items'],
    ]);
  });

  it('keeps the order of writes to one URL', async () => {
    const { server, call } = lean(names);
    server.next(refusal(2));
    call('/doc', { method: 'PUT', body: 'old' });
    await advance(500);
    call('/doc', { method: 'PUT', body: 'new' });
    await advance(MINUTE);
    expect(server.attempts.map(({ body }) => body)).toEqual(['old', 'old', 'new']);
  });

  it('is made as new by renew, and shown by inspect', async () => {
    const { throttle, server, call } = lean(names, { limits: [bucket(1, 5000)] });
    call('/a');
    const waiting = call('/b');
    expect(inspect(throttle).budgets[0].waiting).toMatchObject([{ url: `${ORIGIN}/b` }]);
    renew(throttle);
    call('/c');
    await advance();
    expect([waiting.error.name, server.paths()]).toEqual(['AbortError', ['/a', '/c']]);
  });
});

describe('an option whose feature is missing', () => {
  const needs = (feature) => `needs ${feature}(). Import it from 'headgate/core'`;
  const others = (feature) => NAMES.filter((name) => name !== feature);

  it.each([
    [{ routes: [] }, 'routes'],
    [{ match: '/api/*' }, 'routes'],
    [{ concurrency: 2 }, 'concurrency'],
    [{ background: 'auto' }, 'background'],
    [{ headroom: 5 }, 'background'],
    [{ merge: 'same' }, 'mergeSame'],
    [{ merge: 'latest' }, 'mergeLatest'],
    [{ maxHoldMs: 'auto' }, 'learning'],
    [{ tag: 'a' }, 'events'],
    [{ onWait() {} }, 'events'],
    [{ onSend() {} }, 'events'],
    [{ beforeAttempt() {} }, 'hooks'],
    [{ readResponse() {} }, 'hooks'],
    [{ readError() {} }, 'hooks'],
    [{ shortCircuitBody() {} }, 'hooks'],
  ])('%o names %s', (options, feature) => {
    expect(() => lean(others(feature), options)).toThrow(needs(feature));
    expect(() => lean([feature], options)).not.toThrow();
  });

  it('is named on a route, on a call and in configure', async () => {
    expect(() => lean(['routes'], { routes: [{ match: '/a', background: true }] })).toThrow(
      needs('background'),
    );
    const { throttle, call, server } = lean(['controls']);
    expect(() => throttle.configure({ concurrency: 1 })).toThrow(needs('concurrency'));
    const made = call('/a', { throttle: { mergeKey: () => 'a' } });
    await advance();
    expect([made.error.message, server.attempts]).toEqual([expect.stringContaining(needs('mergeSame')), []]);
  });

  it('is named when a hook gives quotas that nothing would obey', async () => {
    const made = lean(['hooks'], { readResponse: () => ({ quotas: [{ remaining: 0 }] }) }).call('/a');
    await advance();
    expect(made.error.message).toContain(needs('learning'));
  });

  it.each([
    [(throttle) => watchCooldown(throttle, { show() {}, hide() {} }), 'events'],
    [(throttle) => watchCooldown(throttle, { show() {}, hide() {} }), 'state'],
    [logCalls, 'events'],
    [mountDevtools, 'controls'],
  ])('is named by what takes a throttle: %#', (take, feature) => {
    expect(() => take(lean(others(feature)).throttle)).toThrow(needs(feature));
  });
});

describe('use', () => {
  it('counts a feature once, however often it is listed', async () => {
    const { server, call } = lean(['concurrency', 'learning', 'concurrency'], { concurrency: 4 });
    server.always({ afterMs: 100 });
    for (let index = 0; index < 8; index++) call(`/${index}`);
    await advance(1000);
    expect(server.times()).toEqual([0, 0, 0, 0, 100, 100, 100, 100]);
  });

  it('lets one feature serve two throttles, which share nothing', async () => {
    virtualClock();
    const use = [core.mergeSame()];
    const server = createServer();
    server.always({ afterMs: 100 });
    for (const _ of 'ab') {
      const api = fullFetch(core.createThrottle({ use, merge: 'same' }), server.fetch);
      api(ORIGIN);
      api(ORIGIN);
    }
    await advance(1000);
    expect(server.attempts.length).toBe(2);
  });

  it('takes only features that have been called, and only at the start', () => {
    expect(() => core.createThrottle({ use: [core.learning] })).toThrow(
      'use must be an array, each item made by calling',
    );
    expect(() => lean(['controls']).throttle.configure({ use: [] })).toThrow(
      'use must be given to createThrottle',
    );
  });
});

it('gives no hint in production, and still names a missing feature', async () => {
  vi.stubEnv('NODE_ENV', 'production');
  vi.resetModules();
  const { createThrottle } = await import('headgate/core');
  vi.unstubAllEnvs();
  vi.resetModules();
  virtualClock();
  const warn = vi.spyOn(console, 'warn');
  createThrottle({ maxRetries: 2 });
  expect(warn).not.toHaveBeenCalled();
  expect(() => createThrottle({ concurrency: 2 })).toThrow('concurrency needs concurrency()');
});
