import { slidingWindow, watchCooldown } from 'headgate';
import { describe, expect, it, vi } from 'vitest';
import { as, every } from '../rules/traffic';
import { advance, bucket, MINUTE, quota, ROOMY, setUp, sleep } from '../support/harness';

const BULK = { background: true, mode: 'queue', method: 'POST' };

describe('background calls', () => {
  const countOf = (server, prefix) => server.paths().filter((path) => path.startsWith(prefix)).length;

  it('go after a foreground call, whatever their priority', async () => {
    const { server, call } = setUp({ concurrency: 1 });
    server.always({ afterMs: 100 });
    call('/first');
    call('/unwatched', { background: true, priority: 5 });
    call('/click', { priority: -5 });
    await advance(1000);
    expect(server.paths()).toEqual(['/first', '/click', '/unwatched']);
  });

  it('take turns by URL, however often each is polled', async () => {
    const { server, call } = setUp({ limits: [bucket(4)], background: true });
    every(250, 240, () => call('/w?name=eager'));
    every(1500, 40, () => call('/w?name=calm'));
    await advance(MINUTE);
    expect(countOf(server, '/w?name=calm')).toBeGreaterThanOrEqual(27);
  });

  it('take turns between polls and a bulk job', async () => {
    const { server, call, calls } = setUp({ limits: [bucket(4)] });
    calls(200, BULK);
    every(1000, 60, () => [...'abc'].map((name) => call(`/poll/${name}`, { background: true })));
    await advance(MINUTE);
    expect(countOf(server, '/item')).toBeGreaterThanOrEqual(25);
    for (const name of 'abc') expect(countOf(server, `/poll/${name}`)).toBeGreaterThanOrEqual(8);
  });

  it('keep their order within a bulk job', async () => {
    const { server, calls } = setUp({ limits: [bucket(4)] });
    calls(20, BULK);
    await advance(MINUTE);
    expect(server.paths()).toEqual([...Array(20).keys()].map((index) => `/item/${index}`));
  });

  it.each([1, 2, 3])('are still sent under a limit of only %i', async (limit) => {
    const { server, calls } = setUp({ limits: [slidingWindow({ limit, windowMs: 1000 })] });
    calls(10, BULK);
    await advance(20_000);
    expect(server.attempts).toHaveLength(10);
  });

  it('are still sent if one costs more than the headroom leaves', async () => {
    const { server, calls } = setUp({ limits: [slidingWindow({ limit: 20, windowMs: 1000 })] });
    calls(3, { ...BULK, cost: 20 });
    await advance(10_000);
    expect(server.attempts).toHaveLength(3);
  });

  it("do not make a user's save wait for the headroom, by being an older write to its URL", async () => {
    const { server, call, calls } = setUp({ limits: [slidingWindow({ limit: 20, windowMs: MINUTE })] });
    calls(10, BULK);
    call('/doc', { ...BULK, method: 'PUT', body: 'draft', priority: -1 });
    await advance(100);
    const save = call('/doc', { method: 'PUT', body: 'final' });
    await advance(1000);
    expect(save.status).toBe(200);
    await advance(5 * MINUTE);
    expect(server.attempts.findLast(({ path }) => path === '/doc').body).toBe('final');
  });

  it.each([
    ['came from the cache', { 'cache-control': 'max-age=3600' }, '/feed', {}],
    ["is a guest's", {}, '/feed', as('ann')],
    ["is another path's", {}, '/status', {}],
  ])('are not failed by a count of 0 that %s', async (_, headers, path, own) => {
    const { server, call } = setUp();
    server.next(quota({ limit: 60, remaining: 0, reset: 900 }, { headers }));
    server.always(quota({ limit: 60, remaining: 50, reset: 900 }));
    await call('/feed').done;
    const poll = call(path, { ...own, background: true });
    await advance(10_000);
    expect(poll.status).toBe(200);
  });

  it('give up their place in a full queue to a click', async () => {
    const { throttle, call, calls } = setUp({ limits: [ROOMY], maxQueue: 3 });
    throttle.pause(1000);
    const bulk = calls(3, BULK);
    const click = call('/click');
    await advance(1000);
    expect(click.status).toBe(200);
    expect(bulk[2].info).toMatchObject({ reason: 'queue-full' });
  });

  it('are short-circuited when their time is up, with no cooldown shown', async () => {
    const { throttle, calls, call } = setUp({ limits: [slidingWindow({ limit: 20, windowMs: MINUTE })] });
    const view = { show: vi.fn(), hide: vi.fn() };
    const stop = watchCooldown(throttle, view);
    const made = calls(20, { background: true });
    await advance(10_000);
    expect(made.at(-1)).toMatchObject({ status: 429, info: { source: 'local', heldBy: 'headroom' } });
    expect(view.show).not.toHaveBeenCalled();
    call('/click', { cost: 20 });
    await advance();
    expect(view.show).toHaveBeenCalled();
    stop();
  });
});

describe("background: 'auto'", () => {
  /** Each call is noted as b for background, or F for foreground. */
  function page() {
    const harness = setUp({ limits: [ROOMY], background: 'auto' });
    const sends = [];
    harness.throttle.on('send', ({ call, background }) => sends.push([call, background ? 'b' : 'F']));
    const marks = (path) => sends.flatMap(([{ url }, mark]) => (url.pathname === path ? mark : [])).join('');
    return { ...harness, marks };
  }

  it.each([
    ['every 2 s', [0, 2000, 4000, 6000, 8000], 'FFbbb'],
    ['on a timer that drifts', [0, 1030, 1990, 3050, 4000], 'FFbbb'],
    ['every 30 s', [0, 30_000, 60_000, 90_000, 120_000], 'FFFbb'],
    ['by two widgets out of step', [0, 700, 2000, 2700, 4000, 4700, 6000], 'FFFFbbb'],
    ['by a user, now and then', [0, 1300, 5200, 6100, 14_000, 31_000], 'FFFFFF'],
    ['in one burst', [0, 20, 40, 60, 80], 'FFFFF'],
    ['again, long after its polling stopped', [0, 1000, 2000, 3000, 90_000], 'FFbbF'],
  ])('tells a URL that is asked for %s', async (_, times, expected) => {
    const { call, marks } = page();
    for (const at of times) setTimeout(() => call('/feed'), at);
    await advance(3 * MINUTE);
    expect(marks('/feed')).toBe(expected);
  });

  it('tells a poll that starts its interval at each answer', async () => {
    const { server, call, marks } = page();
    server.next(...[100, 900, 300, 1200, 50].map((afterMs) => ({ afterMs })));
    (async () => {
      for (let beat = 0; beat < 5; beat++) await call('/feed').done.then(() => sleep(2000));
    })();
    await advance(MINUTE);
    expect(marks('/feed')).toBe('FFbbb');
  });

  it.each([
    ['POSTs with one body', (call) => call('/feed', { method: 'POST', body: '{}' }), 'FFbbbb'],
    ['POSTs with new bodies', (call, beat) => call('/feed', { method: 'POST', body: `${beat}` }), 'FFFFFF'],
    ['reads with a cursor', (call, beat) => call(`/feed?after=${beat}`), 'FFbbbb'],
  ])('tells evenly spaced %s', async (_, make, expected) => {
    const { call, marks } = page();
    every(1000, 6, (beat) => make(call, beat));
    await advance(MINUTE);
    expect(marks('/feed')).toBe(expected);
  });

  it.each(['/todos/7', '/graph/add'])(
    'leaves the refetch after a write to %s in the foreground',
    async (path) => {
      const { call, marks } = page();
      every(2000, 6, () => call('/todos'));
      await advance(6700);
      await call(path, { method: 'PUT' }).done;
      await advance(5);
      call('/todos');
      await advance(MINUTE);
      expect(marks('/todos')).toBe('FFbbFbb');
    },
  );

  it('gives way to the setting of a call', async () => {
    const { call, marks } = page();
    every(1000, 5, (beat) => call('/feed', beat === 3 ? { background: false } : {}));
    await advance(MINUTE);
    expect(marks('/feed')).toBe('FFbFb');
  });
});
