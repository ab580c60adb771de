import { fixedWindow } from 'headgate';
import { describe, expect, it, vi } from 'vitest';
import { every, failed, limiter, slowerThan } from '../rules/traffic';
import { advance, DAY, MINUTE, ROOMY, setUp, sleep } from '../support/harness';

/** A page with the one line. Each send is noted as b for background, or F for foreground. */
function page(options = { limits: [ROOMY] }) {
  const harness = setUp({ background: 'auto', merge: 'same', ...options });
  const window = new EventTarget();
  vi.stubGlobal('document', { visibilityState: 'visible' });
  const listen = vi.fn(window.addEventListener.bind(window));
  const unlisten = vi.fn(window.removeEventListener.bind(window));
  vi.stubGlobal('addEventListener', listen);
  vi.stubGlobal('removeEventListener', unlisten);
  const sends = [];
  harness.throttle.on('send', ({ call, background }) => sends.push([call.url, background ? 'b' : 'F']));
  return {
    ...harness,
    listen,
    unlisten,
    fire: (type, key?) => window.dispatchEvent(Object.assign(new Event(type), { key })),
    marks: (part) => sends.flatMap(([url, mark]) => (url.href.includes(part) ? mark : [])).join(''),
  };
}

describe('on a page, a poll', () => {
  it.each([
    ['one URL', () => '/feed'],
    ["jQuery's cache-buster", () => `/feed?_=${Date.now()}`],
    ['a bare timestamp', () => `/feed?${Date.now()}`],
    ['a cursor', (beat) => `/feed?after=${beat}`],
  ])('with %s is found at its second call', async (_, urlOf) => {
    const { call, marks } = page();
    every(2000, 4, (beat) => call(urlOf(beat)));
    await advance(MINUTE);
    expect(marks('/feed')).toBe('Fbbb');
  });

  it('by POST must have one body', async () => {
    const { call, marks } = page();
    every(2000, 3, (beat) => [
      call('/same', { method: 'POST', body: 'a' }),
      call('/new', { method: 'POST', body: `${beat}` }),
    ]);
    await advance(MINUTE);
    expect(marks('/new')).toBe('FFF');
    expect(marks('/same')).toMatch(/b$/);
  });

  it('is found by its beat while the user never stops typing', async () => {
    const { call, marks, fire } = page();
    every(170, 100, () => [fire('keydown', 'a')].slice(1));
    every(2000, 8, () => call('/feed'));
    await advance(MINUTE);
    expect(marks('/feed')).toMatch(/^F{2,4}b+$/);
  });

  it("that may be the end of a click's slow chain is never failed", async () => {
    const { server, call, calls, fire } = page({});
    server.always(limiter('fixed', 60, MINUTE));
    every(1200, 2, () => call('/sessions'));
    await advance(2400);
    calls(46);
    await advance(500);
    fire('click');
    await advance(200);
    const chained = call('/sessions');
    await advance(MINUTE);
    expect(chained.status).toBe(200);
  });

  it('is never failed while half the quota is left', async () => {
    const { server, call } = page({});
    server.always(limiter('fixed', 1000, DAY));
    const polls = every(2000, 90, () => call('/job'));
    await advance(4 * MINUTE);
    expect([failed(polls), slowerThan(10_100, polls)]).toEqual([[], []]);
  });
});

describe("the user's own call stays in the foreground", () => {
  it('though the clicks keep perfect time', async () => {
    const { call, marks, fire } = page();
    every(2000, 6, () => fire('click') && call('/feed'));
    await advance(MINUTE);
    expect(marks('/feed')).toBe('FFFFFF');
  });

  it.each([
    ['a click', ({ fire }) => fire('click')],
    ['a click whose handler takes a while', ({ fire }) => fire('click') && sleep(300)],
    ['Enter', ({ fire }) => fire('keydown', 'Enter')],
    ['the answer to a save', ({ call }) => call('/doc', { method: 'PUT', body: 'a' }).done],
  ])('when it loads a polled URL after %s', async (_, act) => {
    const harness = page();
    every(2000, 5, () => harness.call('/feed'));
    setTimeout(async () => {
      await act(harness);
      harness.call('/feed');
    }, 6700);
    await advance(MINUTE);
    expect(harness.marks('/feed')).toBe('FbbbFb');
  });

  it('when it searches a polled list, after a debounce', async () => {
    const { call, marks, fire } = page();
    every(2000, 5, () => call('/list?page=1'));
    await advance(2500);
    fire('input');
    await advance(400);
    call('/list?q=ann');
    await advance(MINUTE);
    expect([marks('page=1'), marks('q=ann')]).toEqual(['Fbbbb', 'F']);
  });
});

it('listens for input only once a call may be a poll, and until it is disposed', () => {
  const { throttle, call, listen, unlisten } = page();
  call('/a', { background: false });
  expect(listen).not.toHaveBeenCalled();
  call('/a');
  throttle.dispose();
  expect(listen.mock.calls.length).toBeGreaterThan(4);
  expect(unlisten.mock.calls.map(([type]) => type)).toEqual(listen.mock.calls.map(([type]) => type));
});

describe('headroom', () => {
  const limits = [fixedWindow({ limit: 60, windowMs: MINUTE })];

  /** The least that was left at any time in the last of five minutes of polling. */
  async function leastLeft(options, act = () => []) {
    const { throttle, call, calls } = setUp({ limits, ...options });
    every(250, 1200, () => call('/feed', { background: true, mode: 'reject' }));
    const actions = every(50_000, 6, () => act(calls));
    await advance(4 * MINUTE);
    let least = Infinity;
    throttle.subscribe(({ available }) => {
      least = Math.min(least, available);
    });
    await advance(MINUTE);
    return { least, actions };
  }

  it.each([0, 30, 50])('of %i is what background calls leave unspent', async (headroom) => {
    const { least } = await leastLeft({ headroom });
    expect(least).toBeGreaterThanOrEqual(headroom);
    expect(least).toBeLessThan(headroom + 8);
  });

  it('grows until an action of 20 calls goes at once', async () => {
    const { actions } = await leastLeft({}, (calls) => calls(20));
    expect(slowerThan(0, actions.slice(40))).toEqual([]);
  });
});
