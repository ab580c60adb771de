import type { Advisor } from './advisor';
import { button, element, update } from './dom';
import type { View } from './live-view';

/** Advice takes a while to read, and some ms to work out. */
const REFRESH_MS = 3000;

/** The advisor's findings, beside its code and a button that copies it. */
export function adviceView(advisor: Advisor, notify: (text: string) => void): View {
  let advisedAt = -Infinity;
  const findings = element('ul', {});
  const code = element('pre', {});
  const node = element(
    'div',
    { class: 'advice' },
    element('section', {}, element('h3', {}, 'Since the panel was mounted'), findings),
    element('section', {}, element('h3', {}, 'Options for this page', button('Copy', copy)), code),
  );

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(code.textContent ?? '');
      notify('Copied. Check what its comments ask before you ship it.');
    } catch {
      // A page that is not served securely has no clipboard.
      getSelection()?.selectAllChildren(code);
      notify('This page may not use the clipboard. The code is selected, for you to copy.');
    }
  }

  return {
    node,
    refresh() {
      if (performance.now() - advisedAt < REFRESH_MS) return;
      advisedAt = performance.now();
      const advice = advisor.advise();
      update(
        findings,
        advice.findings.map((text) => element('li', {}, text)),
      );
      update(code, [document.createTextNode(advice.code)]);
    },
  };
}
