import axios from 'axios';
import * as headgate from 'headgate';
import { circuitBreaker, createThrottle, throttleFetch } from 'headgate';
import { throttleAxios } from 'headgate/axios';
import { describe, expect, it } from 'vitest';
import { bucket, setUp } from '../support/harness';

const each = (name, ...values) => values.map((value) => [name, value]);

const CALL_OPTIONS = [
  ...each('mode', 'drop', 'toString', 1),
  ...each('maxWaitMs', Number.NaN, -1, '500', null),
  ...each('retries', Number.NaN, -1, 1.5, '3'),
  ...each('cost', Number.NaN, -1, Infinity, '2'),
  ...each('priority', Number.NaN, Infinity, 'high'),
  ...each('key', 7, true),
  ...each('background', 'yes', 1),
  ...each('merge', true, 'last'),
  ...each('tag', 7),
  ...each('onWait', true),
  ...each('onSend', 'spin'),
];

const SCOPE_OPTIONS = [
  ...each('concurrency', 0, -1, 1.5, Number.NaN, '6'),
  ...each('limits', 10, 'many'),
  ...each('match', 'api/*', 'GET', 'ftp://host/*', 'https://', 42),
];

const THROTTLE_OPTIONS = [
  ...each('maxQueue', -1, 0.5, Number.NaN, '10'),
  ...each('maxHoldMs', -1, Number.NaN, Infinity, '900'),
  ...each('routes', '/api', 3),
  ...each('beforeAttempt', 'token'),
  ...each('readResponse', true),
  ...each('readError', true),
  ...each('shortCircuitBody', 'busy'),
  ...each('enabled', 'false', 0),
  ...each('breaker', true),
  ...each('share', 'api'),
  ...each('corsWarning', 'no'),
];

/** A TypeError that names the option, and after it the value. */
function naming(name, value) {
  const shown = `${value}`.replace(/[*.]/g, '\\$&');
  return expect.objectContaining({
    name: 'TypeError',
    message: expect.stringMatching(`\\b${name}\\b.*${shown}"?$`),
  });
}

describe('bad options', () => {
  it.each([...CALL_OPTIONS, ...SCOPE_OPTIONS, ...THROTTLE_OPTIONS])(
    'createThrottle and configure refuse %s: %o',
    (name, value) => {
      expect(() => createThrottle({ [name]: value })).toThrow(naming(name, value));
      expect(() => createThrottle().configure({ [name]: value })).toThrow(naming(name, value));
    },
  );

  it.each([...CALL_OPTIONS, ...SCOPE_OPTIONS, ['name', 7], ['bypass', 'yes'], ['match', undefined]])(
    'a route refuses %s: %o',
    (name, value) => {
      expect(() => createThrottle({ routes: [{ match: '/*', [name]: value }] })).toThrow(naming(name, value));
    },
  );

  it.each(CALL_OPTIONS)('a call or task with %s: %o is rejected unsent', async (name, value) => {
    for (const adapter of ['fetch', 'axios']) {
      const { throttle, server, call } = setUp(undefined, adapter);
      expect((await call('/', { [name]: value }).done).error).toEqual(naming(name, value));
      await expect(throttle.run(server.fetch, { [name]: value })).rejects.toEqual(naming(name, value));
      expect(server.attempts).toEqual([]);
    }
  });

  it.each([
    ['one limit with no array', bucket(1)],
    ['the options of a limit', [{ capacity: 1, refill: 1, intervalMs: 1000 }]],
    ['a hole', [undefined]],
  ])('limits refuses %s', (_, limits) => {
    expect(() => createThrottle({ limits })).toThrow(/limits must be/);
  });

  it('names the option even when its value cannot be turned into JSON', () => {
    const circular = {};
    circular.self = circular;
    expect(() => createThrottle({ limits: circular })).toThrow(/limits must be/);
  });

  it.each([null, 10, []])('createThrottle refuses %o for its options', (options) => {
    expect(() => createThrottle(options)).toThrow(/options must be/);
  });

  it.each([...each('failures', 0, -1, 1.5, Number.NaN, '5'), ...each('cooldownMs', 0, -1, Number.NaN, '5')])(
    'circuitBreaker refuses %s: %o',
    (name, value) => {
      expect(() => circuitBreaker({ [name]: value })).toThrow(naming(name, value));
    },
  );

  it.each([
    ['tokenBucket', '{ capacity, refill, intervalMs }'],
    ['leakyBucket', '{ rate, intervalMs }'],
    ['fixedWindow', '{ limit, windowMs }'],
    ['slidingWindow', '{ limit, windowMs }'],
    ['slidingCounter', '{ limit, windowMs }'],
  ])('%s says what it takes when it is given no object', (kind, shape) => {
    const { [kind]: makeLimit } = headgate;
    for (const given of [undefined, null, 10]) {
      expect(() => makeLimit(given)).toThrow(`the options of ${kind} must be ${shape}, received ${given}`);
    }
  });

  it.each([Number.NaN, -1, '500', undefined])('pause refuses %o', (ms) => {
    expect(() => createThrottle().pause(ms)).toThrow(naming('ms', ms));
  });

  it.each(['pause', 'reset', 'cancel'])('%s refuses a key that is not a string', (method) => {
    const args = method === 'pause' ? [1000, 7] : [7];
    expect(() => createThrottle()[method](...args)).toThrow(naming('key', 7));
  });

  it('refuses an unknown event, and a listener or task that is no function', async () => {
    const throttle = createThrottle();
    expect(() => throttle.on('paused', () => {})).toThrow(naming('event', 'paused'));
    expect(() => throttle.on('pause', 7)).toThrow(naming('listener', 7));
    expect(() => throttle.subscribe(7)).toThrow(naming('listener', 7));
    await expect(throttle.run(7)).rejects.toEqual(naming('task', 7));
  });

  it('says what it would have taken', () => {
    const throttle = createThrottle();
    expect(() => throttle.reset(7)).toThrow('key must be a string');
    expect(() => throttle.on('paused', () => {})).toThrow(/one of .*\bpause\b/);
  });

  it('has the adapters refuse what is not a throttle, a fetch or an instance', () => {
    expect(() => throttleFetch(fetch)).toThrow(/throttle must be/);
    expect(() => throttleFetch(createThrottle(), {})).toThrow(/fetch must be/);
    expect(() => throttleAxios(axios, createThrottle())).toThrow(/throttle must be/);
    expect(() => throttleAxios(createThrottle())).toThrow(/instance must be/);
  });

  it.each([
    ...each('maxWaitMs', 0, Infinity, undefined),
    ...each('retries', 0, Infinity),
    ...each('maxQueue', 0, Infinity),
    ...each('concurrency', 1, Infinity),
    ...each('priority', -0.5),
    ...each('maxHoldMs', 0),
    ...each('background', false, 'auto'),
    ...each('merge', false, 'same', 'latest'),
    ...each('limits', []),
  ])('takes %s: %o', async (name, value) => {
    expect(await createThrottle({ [name]: value }).run(async () => 'ran')).toBe('ran');
  });
});
