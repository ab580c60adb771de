import type { Action, Send } from './busy/user';
import { onVirtualClock, sleep } from './clock';
import { type Hands, onPage } from './input';
import { gate, ORIGIN, roundTrip } from './network';
import { between, seededRandom } from './random';
import { dialects, windowServer } from './servers';

const LIMIT = 60;
const WINDOW_MS = 60_000;
const DURATION_MS = 10 * WINDOW_MS;

const POLLED = ['presence', 'notifications', 'comments'];
const POLL_MS = 5000;
const LAYOUT = '/api/layouts/default';
const LAYOUT_DEBOUNCE_MS = 600;
const DOCUMENT = '/api/documents/7';

interface Desk {
  send: Send;
  hands: Hands;
  random(): number;
  /** Saves a new text. */
  save(): Promise<boolean>;
  /** Notes an action, whose last call has just been made. */
  act(kind: Action['kind'], answer: Promise<boolean>): void;
}

/** An editor whose own saves nearly fill a limit of 60 a minute. It also polls, and saves its layout after each click. */
export interface Editor {
  name: string;
  /** Writes for a while. */
  write(desk: Desk): Promise<void>;
}

async function type({ hands, random }: Desk, keys: number): Promise<void> {
  for (let key = 0; key < keys; key++) {
    await sleep(between(random, 100, 180));
    hands.press();
  }
}

export const editors: Editor[] = [
  {
    // A save after each word comes to some 52 a minute. Only a paragraph's last matters to the person typing.
    name: 'editor-autosave',
    async write(desk) {
      for (let words = between(desk.random, 15, 40); words > 0; words--) {
        await type(desk, between(desk.random, 3, 8));
        await sleep(300);
        const answer = desk.save();
        if (words === 1) desk.act('edit', answer);
      }
      await sleep(between(desk.random, 1000, 3000));
    },
  },
  {
    // Each save is asked for and takes three calls in turn, which come to some 45 a minute. None may be dropped.
    name: 'editor-by-hand',
    async write(desk) {
      await type(desk, between(desk.random, 20, 30));
      await sleep(500);
      desk.hands.click();
      const { send, save } = desk;
      const saveInSteps = async () =>
        (await send(DOCUMENT)) && (await save()) && send(`${DOCUMENT}/versions`, { method: 'POST' });
      desk.act('edit', saveInSteps());
    },
  },
];

export interface EditorOutcome {
  actions: Action[];
  isSaved: boolean;
  refusals: number;
  /** The longest that any poll went without a successful answer. */
  staleMs: number;
}

async function play(
  { write }: Editor,
  wrap: (network: typeof fetch) => typeof fetch,
  seed: number,
  hands: Hands,
) {
  const admit = gate(windowServer(LIMIT, WINDOW_MS), dialects.draft8(LIMIT, WINDOW_MS));
  const [delays, random] = [seededRandom(`network ${seed}`), seededRandom(`user ${seed}`)];
  const seen = { refusals: 0, text: undefined as unknown, staleMs: 0 };
  const api = wrap((url, init) =>
    roundTrip(delays, () => {
      const reply = admit();
      if (reply.status !== 200) seen.refusals++;
      else if (init?.method === 'PUT' && url === ORIGIN + DOCUMENT) seen.text = init.body;
      return reply;
    }),
  );
  const send: Send = (path, init) =>
    api(ORIGIN + path, init).then(
      ({ ok }) => ok,
      (error: Error) => (error.name === 'AbortError' ? false : Promise.reject(error)),
    );

  const refreshedAt = POLLED.map(() => Date.now());
  POLLED.forEach((name, index) => {
    setInterval(
      async () => {
        seen.staleMs = Math.max(seen.staleMs, Date.now() - (refreshedAt[index] as number));
        if (await send(`/api/${name}?t=${Date.now()}`)) refreshedAt[index] = Date.now();
      },
      POLL_MS + 100 * index,
    );
  });

  const actions: Promise<Action>[] = [];
  let [edits, clicks] = [0, 0];
  const desk: Desk = {
    send,
    random,
    hands: {
      ...hands,
      click() {
        hands.click();
        setTimeout(() => send(LAYOUT, { method: 'PUT', body: `Layout ${++clicks}` }), LAYOUT_DEBOUNCE_MS);
      },
    },
    save: () => send(DOCUMENT, { method: 'PUT', body: `Edit ${++edits}` }),
    act(kind, answer) {
      const calledAt = Date.now();
      actions.push(answer.then((isOk) => ({ kind, isOk, tookMs: Date.now() - calledAt })));
    },
  };

  const endAt = Date.now() + DURATION_MS;
  for (let clickAt = 0; Date.now() < endAt; ) {
    await write(desk);
    if (Date.now() < clickAt) continue;
    await sleep(1000);
    desk.hands.click();
    desk.act('click', send(`/api/documents/${between(random, 100, 999)}/preview`));
    await sleep(1000);
    clickAt = Date.now() + between(random, 10_000, 30_000);
  }
  const done = await Promise.all(actions);
  const isSaved =
    done.findLast(({ kind }) => kind === 'edit')?.isOk === true && seen.text === `Edit ${edits}`;
  return { actions: done, isSaved, refusals: seen.refusals, staleMs: seen.staleMs };
}

/** Plays an editor through the fetch that `wrap` makes, against a fixed window on a virtual clock. */
export function playEditor(
  editor: Editor,
  wrap: (network: typeof fetch) => typeof fetch,
  seed: number,
): Promise<EditorOutcome> {
  return onVirtualClock(seed, () => onPage((hands) => play(editor, wrap, seed, hands)));
}
