import { createThrottle } from 'headgate';
import { mountDevtools } from 'headgate/devtools';
import { JSDOM } from 'jsdom';
import { expect, it, onTestFinished, vi } from 'vitest';

it.each([
  [[], 'throttle must be made by createThrottle'],
  [[createThrottle(), 'top-left'], 'the options of mountDevtools must be an object'],
  [[createThrottle(), { corner: 'top' }], /corner must be one of bottom-right, .+, received "top"/],
  [[createThrottle()], 'mountDevtools needs a page'],
])('names what is wrong: %#', (given, message) => {
  expect(() => mountDevtools(...given)).toThrow(message);
});

it("does not break an app's tests in jsdom", () => {
  const { document, CSSStyleSheet } = new JSDOM().window;
  vi.stubGlobal('document', document).stubGlobal('CSSStyleSheet', CSSStyleSheet);
  onTestFinished(() => void vi.unstubAllGlobals());
  const unmount = mountDevtools(createThrottle());
  expect(document.body.children).toHaveLength(1);
  unmount();
  expect(document.body.children).toHaveLength(0);
});
