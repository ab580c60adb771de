import { fixedWindow, tokenBucket } from 'headgate';
import { expect, it, vi } from 'vitest';
import { every, failed, limiter, slowerThan } from '../rules/traffic';
import { advance, fakeBrowser, openTab, per, sent } from './harness';

const MINUTE = 60_000;

fakeBrowser();

it.each([
  ['a sliding window', 'sliding', 'silent', per(40, MINUTE).limits],
  ['a fixed window', 'fixed', 'silent', [fixedWindow({ limit: 40, windowMs: MINUTE })]],
  ['a bucket', 'bucket', 'silent', [tokenBucket({ capacity: 40, refill: 40, intervalMs: MINUTE })]],
  ['a learned quota', 'fixed', 'draft8', []],
])('under %s, four tabs that poll starve no click, and no tab', async (_, kind, dialect, limits) => {
  const backend = limiter(kind, 40, MINUTE, dialect);
  const tabs = [...'abcd'].map(() => openTab({ limits, mode: 'delay', reply: backend }));
  every(2000, 70, () =>
    tabs.map((tab, index) => tab.call(`/poll/${'abcd'[index]}`, { background: true, merge: 'same' })),
  );
  await advance(10_500);
  const clicks = every(11_000, 12, (beat) => tabs[beat % 4].call('/click'));
  await advance(130_000);

  expect(failed(clicks).length).toBe(0);
  expect(slowerThan(1000, clicks).length).toBe(0);
  expect(backend.refusals).toBe(0);
  for (const name of 'abcd')
    expect(sent.filter((entry) => entry.startsWith(`/poll/${name}`)).length).toBeGreaterThan(8);
});

it('equal calls of one tab share an attempt', async () => {
  const made = openTab({ ...per(40, MINUTE), merge: 'same' }).calls(3, '/a');
  await advance(100);
  expect(failed(made).length).toBe(0);
  expect(sent).toEqual(['/a@0']);
});

it("one tab's bulk job leaves room for a tab that has no background calls", async () => {
  const [busy, calm] = [openTab(per(40, MINUTE)), openTab({ ...per(40, MINUTE), mode: 'delay' })];
  busy.calls(150, '/import', { background: true });
  await advance(5000);
  const clicks = every(13_000, 10, () => calm.calls(2, '/save'));
  await advance(130_000);
  expect(failed(clicks).length).toBe(0);
  expect(slowerThan(1000, clicks).length).toBe(0);
});

it('a visible tab beside two hidden ones gets three quarters of the polls, and they get some', async () => {
  const backend = limiter('fixed', 60, MINUTE);
  const tabs = { seen: 'visible', one: 'hidden', two: 'hidden' };
  for (const [name, visibilityState] of Object.entries(tabs)) {
    const tab = openTab({ mode: 'delay', background: 'auto', merge: 'same', reply: backend });
    every(1000, 240, () => {
      vi.stubGlobal('document', { visibilityState });
      return tab.call(`/${name}`);
    });
  }
  await advance(MINUTE);
  sent.length = 0;
  await advance(3 * MINUTE);
  const [seen, ...hidden] = Object.keys(tabs).map(
    (name) => sent.filter((entry) => entry.startsWith(`/${name}`)).length,
  );
  expect(seen / sent.length).toBeGreaterThanOrEqual(0.75);
  expect(Math.min(...hidden)).toBeGreaterThan(2);
  expect(sent.length).toBeGreaterThan(120);
});

it('what a call did not spend is given back to the other tabs', async () => {
  const options = { ...per(100, MINUTE), cost: 80, readResponse: () => ({ cost: 10 }) };
  const [one, other] = [openTab(options), openTab(options)];
  const made = [one.call('/a'), other.call('/b')];
  await advance(1000);
  expect([failed(made), (await one.state()).available]).toEqual([[], 80]);
});
