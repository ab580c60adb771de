import { createThrottle, throttleFetch, tokenBucket } from 'headgate';
import { logCalls, mountDevtools } from 'headgate/devtools';

const problems = [];
addEventListener('error', ({ message }) => problems.push(message));
addEventListener('securitypolicyviolation', ({ violatedDirective }) => problems.push(violatedDirective));

/** The timers that are set and not cleared, whether or not they have fired. */
const timers = new Set();
for (const kind of ['Timeout', 'Interval']) {
  const { [`set${kind}`]: set, [`clear${kind}`]: clear } = globalThis;
  globalThis[`set${kind}`] = (...given) => {
    const id = set(...given);
    timers.add(id);
    return id;
  };
  globalThis[`clear${kind}`] = (id) => {
    timers.delete(id);
    clear(id);
  };
}

/** Counts from the start of one script, as WebKit's driver has a timer of its own for each. */
function timersAfterEach(...steps) {
  const before = timers.size;
  return steps.map((step) => {
    step();
    return timers.size - before;
  });
}

// No token comes back during a test, so what is shown does not depend on the machine's speed.
const limits = [tokenBucket({ capacity: 3, refill: 1, intervalMs: 3_600_000 })];
const throttle = createThrottle({ limits, mode: 'queue' });
const root = () => document.querySelector('headgate-devtools').shadowRoot;
const all = (selector) => [...root().querySelectorAll(selector)];
const wordsIn = (node) => node.data ?? [...node.childNodes].flatMap(wordsIn);

Object.assign(globalThis, {
  problems,
  timersAfterEach,
  throttle,
  api: throttleFetch(throttle),
  logCalls,
  mountDevtools,
  root,
  all,
  press: (label) =>
    all('button')
      .find(({ textContent }) => textContent.startsWith(label))
      .click(),
  filter: (value) => Object.assign(all('input')[0], { value }).dispatchEvent(new Event('input')),
  texts: (selector) => all(selector).map((node) => wordsIn(node).join(' | ')),
  isShown: (selector) => all(selector)[0].getClientRects().length > 0,
});
