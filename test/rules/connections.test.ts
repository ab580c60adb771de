import { describe, expect, it, vi } from 'vitest';
import { advance, HANG, ROOMY, repeat, statuses } from '../support/harness';

/** A throttle in a page at https://app.example.com that was served over this protocol. */
async function inPage(protocol, options) {
  vi.resetModules();
  const { setUp } = await import('../support/harness');
  const harness = setUp({ limits: [ROOMY], ...options });
  vi.stubGlobal('location', new URL('https://app.example.com'));
  vi.spyOn(performance, 'getEntriesByType').mockReturnValue([{ nextHopProtocol: protocol }]);
  harness.server.always(HANG);
  return {
    ...harness,
    calls: (count, url = 'http://api.example.com') => repeat(count).map(() => harness.call(url)),
  };
}

it.each([
  ['http/1.1', 'https://app.example.com', 6],
  ['http/1.1', 'https://api.example.com', 10],
  ['h2', 'https://app.example.com', 10],
  ['h2', 'http://api.example.com', 6],
  ['', 'http://api.example.com', 10],
])('a page served over "%s" has for %s %i calls in flight', async (protocol, url, inFlight) => {
  const { server, calls } = await inPage(protocol);
  calls(10, url);
  await advance(5000);
  expect(server.attempts).toHaveLength(inFlight);
});

describe('with all six connections taken', () => {
  it('sends the next call when one is free', async () => {
    const { server, calls } = await inPage('http/1.1');
    server.always({ afterMs: 2000 });
    calls(8);
    await advance(5000);
    expect(server.times()).toEqual([...repeat(6, 0), 2000, 2000]);
  });

  it('fails no call at its deadline, but lets them out one hold apart', async () => {
    const { server, calls } = await inPage('http/1.1', { maxWaitMs: 3000 });
    const made = calls(9);
    await advance(10_000);
    expect(server.times().slice(6)).toEqual([3000, 3900, 4800]);
    expect(statuses(made)).toEqual(repeat(9, undefined));
  });

  it('does not turn away a call that will not wait', async () => {
    const { server, calls } = await inPage('http/1.1', { mode: 'reject' });
    calls(8);
    expect(server.attempts).toHaveLength(8);
  });

  it('still fails a call that a pause holds past its deadline', async () => {
    const { throttle, calls } = await inPage('http/1.1', { maxWaitMs: 3000 });
    const made = calls(7);
    throttle.pause(5000);
    await advance();
    expect(made[6].info.reason).toBe('paused');
  });
});
