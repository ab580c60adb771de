// A shared store tells of a refusal a moment after its caller has it.
import { createThrottle, dedupeToasts, throttleFetch, watchCooldown } from 'headgate';
import { shareAcrossTabs } from 'headgate/tabs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { advance, fakeBrowser, ORIGIN, step } from '../tabs/harness';

fakeBrowser();

const countdown = (...seconds) => seconds.map((each) => `Too many requests. Try again in ${each} s.`);

function setUp(options, retryAfters = ['4'], roundTripMs = 0) {
  const throttle = createThrottle({ share: shareAcrossTabs('api'), mode: 'reject', ...options });
  const [toasts, messages] = [[], []];
  const stop = watchCooldown(throttle, {
    show: ({ message }) => message === messages.at(-1) || messages.push(message),
    hide: () => messages.push('hide'),
  });
  onTestFinished(stop);
  let sent = 0;
  const api = throttleFetch(throttle, async () => {
    const headers = { 'Retry-After': retryAfters[sent++] ?? retryAfters.at(-1) };
    if (roundTripMs) await new Promise((resolve) => setTimeout(resolve, roundTripMs));
    return new Response(null, { status: 429, headers });
  });
  const showError = dedupeToasts((message) => toasts.push(message));
  let answered = 0;
  const call = () =>
    api(ORIGIN).then((response) => {
      answered++;
      showError(response);
    });
  /** Lets storage work only until the caller has its answer. */
  async function callAndStall() {
    call();
    while (!answered) await step();
  }
  return { toasts, messages, call, callAndStall, showError, stop };
}

test.each([
  ['one call', {}, 1],
  ['calls in flight together', {}, 3],
  ['calls that share an answer', { merge: 'same' }, 3],
  ['a call whose retry is refused too', { mode: 'queue', retries: 1 }, 1],
])('the refusal of %s shows the countdown and no toast', async (_, options, calls) => {
  const { toasts, messages, call } = setUp(options);
  for (let made = 0; made < calls; made++) call();
  await advance(10_000);
  expect(toasts).toEqual([]);
  expect(messages.slice(-5)).toEqual([...countdown(4, 3, 2, 1), 'hide']);
});

test.each([0.01, 0.5, 0.99])('the countdown never goes up, with a jitter of %d', async (chance) => {
  Math.random.mockReturnValue(chance);
  // The calls that are in flight at the first refusal each lengthen the pause a little.
  const { messages, call } = setUp({}, ['4'], 500);
  for (let made = 0; made < 15; made++) {
    call();
    await advance(200);
  }
  await advance(3000);
  const seconds = messages.slice(0, -1).map((message) => Number(message.match(/\d+/)));
  expect(seconds.slice(-4)).toEqual([4, 3, 2, 1]);
  expect(seconds).toEqual(seconds.toSorted().reverse());
});

test('a longer wait does raise it', async () => {
  const { messages, call } = setUp({}, ['2', '9']);
  call();
  call();
  await advance();
  expect(messages.at(-1)).toBe(countdown(9)[0]);
});

test('the user is told though storage hangs', async () => {
  const { toasts, messages, callAndStall } = setUp({ share: shareAcrossTabs('api', { deadlineMs: 60_000 }) });
  await callAndStall();
  await vi.advanceTimersByTimeAsync(1000);
  expect([toasts, messages]).toEqual([[], countdown(1)]);
});

test('a watcher that is stopped meanwhile silences nothing', async () => {
  const { toasts, messages, callAndStall, showError, stop } = setUp({});
  await callAndStall();
  stop();
  showError(new Response(null, { status: 429 }));
  await advance(2000);
  expect([toasts, messages]).toEqual([['Too many requests. Try again later.'], []]);
});
