import { createThrottle } from 'headgate';
import * as core from 'headgate/core';
import { createAdvisor } from 'headgate/devtools';
import { expect, it } from 'vitest';
import { sleep } from '../../../rig/clock';
import { Endpoints } from '../../../src/devtools/advisor/endpoints';
import { advance, bucket, setUp } from '../../support/harness';
import { adviceOn } from './page';

it('names what is not a throttle, and the feature that one lacks', () => {
  expect(() => createAdvisor({})).toThrow('throttle must be made by createThrottle');
  expect(() => createAdvisor(core.createThrottle())).toThrow('createAdvisor needs events()');
});

it('says that a throttle with no learning reads no headers', async () => {
  const make = () => core.createThrottle({ use: [core.events()] });
  expect((await adviceOn(({ send }) => send('/a'), { make })).text).toContain('lacks learning()');
});

it('has nothing to say before the first answer', () => {
  expect(createAdvisor(createThrottle()).advise()).toMatchObject({
    findings: [expect.stringMatching(/^No call has been answered/)],
    options: {},
  });
});

it("shows no header's value, body, query value or key", async () => {
  const make = () => createThrottle({ key: ({ headers }) => headers.get('authorization'), tag: 'SECRET' });
  const init = { headers: { authorization: 'SECRET' } };
  const advice = await adviceOn(
    ({ poll }) => {
      poll(
        () => `https://SECRET:SECRET@api.example.com/a?SECRET&token=SECRET&t=${Date.now()}#SECRET`,
        500,
        init,
      );
      poll('/b', 500, { ...init, method: 'POST', body: 'SECRET' });
    },
    { make },
  );
  expect(advice.options.routes).not.toHaveLength(0);
  expect(JSON.stringify(advice)).not.toMatch(/SECRET/i);
});

it('keeps what it has seen once stopped, and sees no more', async () => {
  const { text } = await adviceOn(async ({ send, advisor }) => {
    await send('/before');
    advisor.stop();
    await sleep(10);
    await send('/after');
  });
  expect(text).toContain('The one call went to GET /before (100%).');
});

it('tells polls and keystrokes with no page, and leaves tasks out', async () => {
  const { throttle, call } = setUp({ limits: [bucket(5)] });
  const advisor = createAdvisor(throttle);
  for (let beat = 1; beat < 40; beat++) {
    call('/status');
    if (beat < 8) call(`/search?q=${'a'.repeat(beat)}`);
    throttle.run(async () => {}).catch(() => {});
    await advance(500);
  }
  expect(advisor.advise().options.routes).toMatchObject([
    { match: 'GET /search', merge: 'latest' },
    { match: 'GET /status', merge: 'same' },
  ]);
});

it("keeps a bounded number of calls, and the user's rare ones among them", () => {
  const endpoints = new Endpoints();
  const add = (name) =>
    endpoints.add(endpoints.open({ origin: '', method: 'GET', segments: [name] }), { at: 0, isPoll: false });
  for (const name of ['click', 'click']) add(name);
  for (let index = 0; index < 100_000; index++) add(index % 100 ? 'poll' : `other-${index}`);
  const all = endpoints.all();
  expect(all.length).toBeLessThanOrEqual(300);
  expect(all.flatMap(({ samples }) => samples).length).toBeLessThanOrEqual(20_000);
  expect(all.slice(0, 2).map(({ calls }) => calls)).toEqual([2, 99_000]);
});
