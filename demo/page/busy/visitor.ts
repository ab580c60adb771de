import { find } from '../dom';
import type { Kind, Shop } from './shop';

/** Keystrokes in one field that are closer than this belong to one action. */
const TYPING_GAP_MS = 1000;

/** Passes each click and keystroke on to every lane. */
export function followVisitor(shops: Shop[]): void {
  let orders = 0;
  find('#order').addEventListener('click', () => {
    orders++;
    for (const shop of shops)
      shop.begin('order')(`Order ${orders}`, '/orders', { method: 'POST', body: `${orders}` });
  });

  function onTyping(kind: Kind, callFor: (text: string) => [path: string, init?: RequestInit]): void {
    const input = find<HTMLInputElement>(`#${kind}`);
    let senders: ReturnType<Shop['begin']>[] = [];
    let typedAt = -Infinity;
    input.addEventListener('input', ({ timeStamp }) => {
      // An action that still waits goes on, as the new text replaces its call.
      const isWaiting = shops.some(({ actions }) => actions.some((each) => each.kind === kind && !each.end));
      if (timeStamp - typedAt > TYPING_GAP_MS && !isWaiting) senders = shops.map((shop) => shop.begin(kind));
      typedAt = timeStamp;
      for (const send of senders) send(input.value, ...callFor(input.value));
    });
  }
  onTyping('search', (text) => [`/search?${new URLSearchParams({ q: text })}`]);
  onTyping('note', (text) => ['/note', { method: 'PUT', body: text }]);
}
