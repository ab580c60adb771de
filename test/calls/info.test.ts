import { getThrottleInfo, ThrottledError } from 'headgate';
import { describe, expect, test } from 'vitest';
import { describeCall } from '../../src/core/call';
import { throttleInfo } from '../../src/core/errors';
import { shortCircuitAnswer } from '../../src/core/short-circuit';

describe.each([
  ['an error', (info) => new ThrottledError(info)],
  ['a response', (info) => new Response(null, shortCircuitAnswer(info, describeCall('/')))],
])('%s', (_, carrying) => {
  test('tells which rule held the call', () => {
    expect(getThrottleInfo(carrying(throttleInfo('limit', 2000, 'pace'))).heldBy).toBe('pace');
  });

  test('has no heldBy where none is known', () => {
    expect(getThrottleInfo(carrying(throttleInfo('disposed')))).not.toHaveProperty('heldBy');
  });
});

test('reads a refusal or a short-circuit that is the cause of another error', () => {
  const response = new Response(null, { status: 429, headers: { 'Retry-After': '3' } });
  for (const cause of [response, { response }, new ThrottledError(throttleInfo('limit', 3000))]) {
    expect(getThrottleInfo(new Error('Could not save', { cause })).retryAfterMs).toBe(3000);
  }
});

test.each([
  undefined,
  null,
  429,
  'Too many requests',
  {},
  { status: '429' },
  { response: null },
  { error: 'no' },
])('finds nothing in %o', (value) => expect(getThrottleInfo(value)).toBeUndefined());
