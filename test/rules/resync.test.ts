import { expect, it } from 'vitest';
import { advance, bucket, MINUTE, refusal, repeat, setUp, statuses } from '../support/harness';

/** A bucket of 10 that is nearly full, and a server that has just refused a call all the same. */
async function afterRefusal(reply = refusal(1)) {
  const harness = setUp({ limits: [bucket(10)] });
  harness.server.next(reply);
  harness.call('/first', { retries: 0 });
  await advance(1000);
  return { ...harness, times: () => harness.server.times().slice(1) };
}

it("sends calls as the server's bucket refills, if that seems to be empty", async () => {
  const { calls, times } = await afterRefusal();
  calls(4);
  await advance(MINUTE);
  expect(times()).toEqual([1000, 2000, 3000, 4000]);
});

it.each([0, 1500])(
  'fails no call that the declared bucket allows, if it can wait only %i ms',
  async (maxWaitMs) => {
    const { calls } = await afterRefusal();
    const made = calls(10, { maxWaitMs });
    await advance(maxWaitMs);
    expect(statuses(made)).toEqual(repeat(10, 200));
  },
);

it('still never exceeds the declared bucket', async () => {
  const { calls } = await afterRefusal();
  const made = calls(12, { maxWaitMs: 500 });
  await advance(500);
  expect(statuses(made)).toEqual([...repeat(10, 200), 429, 429]);
});

it('takes a 503 for an outage, which empties no bucket', async () => {
  const { calls, times } = await afterRefusal(refusal(1, { status: 503 }));
  calls(4);
  await advance(MINUTE);
  expect(times()).toEqual(repeat(4, 1000));
});

it('has the whole burst back within 30 s', async () => {
  const { calls, times } = await afterRefusal();
  await advance(29_000);
  calls(10);
  await advance();
  expect(times()).toEqual(repeat(10, 30_000));
});
