import { expect, it } from 'vitest';
import { missedTargets, pages, watch, withCode, withOptions } from '../../../bench/advisor/pages';

// The benchmark's `advisor` part runs every page on more seeds.
const QUICK = ['one-line-cursors', 'editor-autosave', 'editor-by-hand'];

it.each(pages.filter(({ name }) => QUICK.includes(name)))('cures $name', async (page) => {
  const [before, { options, code }] = await watch(page, 7);
  expect(missedTargets(page, [before])).toContain('actions');
  const after = [await page.play(withOptions(options), 7), await page.play(withCode(code), 8)];
  expect(missedTargets(page, after)).toEqual([]);
});
