import { checkFeatures, insideOf } from '../core/inside';
import type { ThrottleWith } from '../core/use';
import { checkNames } from '../hints/options';
import { check, invalid, OBJECT } from '../support/check';
import { budgetView } from './budget-view';
import { element, update } from './dom';
import { inspect } from './inspect';
import { followCalls } from './stories';
import { STYLES } from './styles';
import { Timeline } from './timeline';
import { counted, duration } from './words';

export interface DevtoolsOptions {
  /**
   * Where the button sits, for a page that has other things in its corners.
   * @default 'bottom-right'
   */
  corner?: 'bottom-right' | 'bottom-left' | 'top-right' | 'top-left';
}

const CORNERS = ['bottom-right', 'bottom-left', 'top-right', 'top-left'];

const HOST = 'headgate-devtools';

/** Tells a panel that another takes its corner. It goes by the page, as a hot reload makes this module anew. */
const REPLACED = 'headgate-replaced';

/** Often enough for a countdown to look live, and seldom enough to cost the page nothing. */
const REFRESH_MS = 200;

/** Long enough to look at a waiting screen, and within the patience of a call in the default mode. */
const PAUSE_MS = 3000;

/** The budgets that are drawn. Those with waiting calls come first. */
const MAX_BUDGETS = 10;

const NOTICES = {
  disabled: 'The throttle is not enabled, so nothing waits.',
  disposed: 'The throttle is disposed.',
};

function budgetsView(throttle: ThrottleWith<'events' | 'controls'>): HTMLElement {
  const { at, status, budgets } = inspect(throttle);
  const hidden = budgets.length - MAX_BUDGETS;
  return element(
    'div',
    {},
    status !== 'enabled' && element('section', {}, element('p', { class: 'pause' }, NOTICES[status])),
    ...budgets.slice(0, MAX_BUDGETS).map((budget) => budgetView(budget, at)),
    hidden > 0 && element('section', { class: 'note' }, `and ${counted(hidden, 'more budget')}`),
  );
}

function button(label: string, onClick: () => void, attributes: Record<string, string> = {}): HTMLElement {
  const node = element('button', { type: 'button', ...attributes }, label);
  node.addEventListener('click', onClick);
  return node;
}

/**
 * Puts a button in a corner of the page, which opens a live view of the throttle. It replaces one that is there
 * already, as hot reload needs. Returns a function that removes it.
 * @example if (import.meta.env.DEV) import('headgate/devtools').then((tools) => tools.mountDevtools(throttle));
 */
export function mountDevtools(
  throttle: ThrottleWith<'events' | 'controls'>,
  options: DevtoolsOptions = {},
): () => void {
  const { current } = insideOf(throttle);
  checkFeatures('mountDevtools', throttle, 'events', 'controls');
  check('the options of mountDevtools', options, OBJECT);
  checkNames(options, 'mountDevtools', ['corner']);
  const { corner = 'bottom-right' } = options;
  if (!CORNERS.includes(corner)) invalid('corner', corner, `one of ${CORNERS.join(', ')}`);
  if (!globalThis.document)
    throw new Error('headgate: mountDevtools needs a page. On a server, use logCalls');

  const timeline = new Timeline();
  let timer: ReturnType<typeof setInterval> | undefined;

  const badge = element('span', { class: 'badge', hidden: '' });
  const toggle = button('headgate', open, {
    class: 'toggle',
    'data-corner': corner,
    'aria-haspopup': 'dialog',
  });
  const body = element('div', {
    class: 'body',
    tabindex: '0',
    role: 'group',
    'aria-label': 'Budgets and timeline',
  });
  const closer = button('Close', close);
  const header = element(
    'header',
    {},
    element('h2', {}, 'headgate'),
    button(`Pause ${duration(PAUSE_MS)}`, () => act(() => throttle.pause(PAUSE_MS)), {
      title: 'Holds every call',
    }),
    button('Reset', () => act(throttle.reset), { title: 'Forgets spending, pauses and quotas' }),
    closer,
  );
  const panel = element(
    'div',
    { class: 'panel', 'data-corner': corner, role: 'dialog', 'aria-label': 'headgate devtools', hidden: '' },
    header,
    body,
  );

  function draw(): void {
    update(body, [budgetsView(throttle), timeline.view(performance.now())]);
  }

  function drawBadge(): void {
    let count = 0;
    for (const { lines } of current().queues.values()) count += lines.all.length;
    badge.hidden = !count;
    badge.textContent = `${count} waiting`;
  }

  function act(action: () => void): void {
    action();
    draw();
  }

  function open(): void {
    draw();
    timer ??= setInterval(draw, REFRESH_MS);
    panel.hidden = false;
    toggle.hidden = true;
    closer.focus();
  }

  function close(): void {
    clearInterval(timer);
    timer = undefined;
    panel.hidden = true;
    toggle.hidden = false;
    toggle.focus();
  }

  function unmount(): void {
    clearInterval(timer);
    stopFollowing();
    host.remove();
  }

  panel.addEventListener('keydown', (event) => {
    if (event.key !== 'Escape') return;
    // It must not close one of the app's own dialogs as well.
    event.stopPropagation();
    close();
  });
  const stopFollowing = followCalls(throttle, (story) => {
    timeline.add(story);
    drawBadge();
  });
  toggle.append(badge);
  drawBadge();

  // Unlike a style element, a constructed sheet needs no nonce.
  const sheet = new CSSStyleSheet();
  // An app's tests may run this in jsdom, which can't fill one.
  sheet.replaceSync?.(STYLES);
  const host = element(HOST, { 'data-corner': corner });
  const root = host.attachShadow({ mode: 'open' });
  root.adoptedStyleSheets = [sheet];
  root.append(toggle, panel);
  document.querySelector(`${HOST}[data-corner=${corner}]`)?.dispatchEvent(new Event(REPLACED));
  host.addEventListener(REPLACED, unmount);
  (document.body ?? document.documentElement).append(host);
  return unmount;
}
