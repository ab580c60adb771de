import { sleep } from '../clock';
import type { Hands } from '../input';
import { between, seededRandom } from '../random';

/** Makes a call, and says whether it succeeded. */
export type Send = (path: string, init?: RequestInit) => Promise<boolean>;

export interface Action {
  kind: 'click' | 'search' | 'edit';
  isOk: boolean;
  /** From its last call to its last answer. */
  tookMs: number;
}

/** Makes an action's calls. Resolves when the last has been made, to the answers that decide the action. */
type Habit = (random: () => number) => Promise<Promise<boolean>[]>;

/** Someone who clicks, searches and edits for `durationMs`, at seeded times that no answer changes. */
export async function playUser(send: Send, hands: Hands, seed: number, durationMs: number) {
  const endAt = Date.now() + durationMs;
  const actions: Promise<Action>[] = [];
  let edits = 0;
  let lastText: string | undefined;

  /** Calls once for each keystroke. Only the last one's answer matters to the person typing. */
  async function type(keys: number, apartMs: number, call: (typed: number) => Promise<boolean>) {
    for (let typed = 1; ; typed++) {
      hands.press();
      const answer = call(typed);
      if (typed === keys) return [answer];
      await sleep(apartMs);
    }
  }

  const click: Habit = async (random) => {
    hands.click();
    const item = `/api/items/${between(random, 1, 1000)}`;
    return [item, `${item}/comments`, `${item}/history`]
      .slice(0, between(random, 1, 3))
      .map((path) => send(path));
  };
  const search: Habit = (random) => {
    const word = `${between(random, 1_000_000, 9_999_999)}`;
    return type(7, 160, (typed) => send(`/api/search?q=${word.slice(0, typed)}`));
  };
  const edit: Habit = () => {
    edits++;
    return type(8, 700, (typed) => {
      lastText = `Edit ${edits}, word ${typed}`;
      return send('/api/documents/1', { method: 'PUT', body: lastText });
    });
  };

  async function judge(kind: Action['kind'], answers: Promise<boolean>[]): Promise<Action> {
    const calledAt = Date.now();
    const isOk = (await Promise.all(answers)).every(Boolean);
    return { kind, isOk, tookMs: Date.now() - calledAt };
  }

  async function repeat(kind: Action['kind'], everyMs: number, habit: Habit): Promise<void> {
    const random = seededRandom(`${kind} ${seed}`);
    const gapMs = () => between(random, everyMs / 2, everyMs * 1.5);
    for (let at = Date.now() + gapMs(); at < endAt; at += gapMs()) {
      await sleep(at - Date.now());
      actions.push(judge(kind, await habit(random)));
    }
  }

  await Promise.all([
    repeat('click', 12_000, click),
    repeat('search', 45_000, search),
    repeat('edit', 60_000, edit),
  ]);
  return { actions: await Promise.all(actions), lastText };
}
