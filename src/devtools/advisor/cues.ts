/** What a call seems to follow from. `'late'` is a click of a moment ago, and `'none'` is an idle page. */
export type Cue = 'typing' | 'command' | 'answer' | 'late' | 'none';

const EVENTS = ['pointerdown', 'pointerup', 'click', 'drop', 'wheel', 'keydown', 'input'];

const MODIFIERS = ['Control', 'Meta', 'Alt', 'Shift'];

/** A handler makes its call this soon after a click. With more, a debounced save would pass for the user's own. */
const HANDLER_MS = 300;

/** An action's next call comes this soon after an answer. With more, a busy page's calls would all seem to. */
const CHAIN_MS = 50;

/** The longest debounce that is still put down to the input before it. */
const DEBOUNCE_MS = 3000;

/** Hears the user's input, and the answers that an action may go on from. */
export class Cues {
  /** Whether there has been any input. In Node or a worker there never is. */
  isHeard = false;
  #commandAt = -Infinity;
  #typedAt = -Infinity;
  #answeredAt = -Infinity;

  constructor() {
    for (const type of EVENTS) globalThis.addEventListener?.(type, this, { capture: true, passive: true });
  }

  handleEvent({ type, key, ctrlKey, metaKey }: KeyboardEvent): void {
    const now = performance.now();
    this.isHeard = true;
    if (type === 'input') {
      // A click on a checkbox fires one too.
      if (now - this.#commandAt > CHAIN_MS) this.#typedAt = now;
    } else if (type !== 'keydown' || key === 'Enter' || ctrlKey || metaKey) this.#commandAt = now;
    else if (!MODIFIERS.includes(key)) this.#typedAt = now;
  }

  noteAnswer(now: number): void {
    this.#answeredAt = now;
  }

  cueAt(now: number): Cue {
    const isTypingLast = this.#typedAt > this.#commandAt;
    if (!isTypingLast && now - this.#commandAt <= HANDLER_MS) return 'command';
    if (isTypingLast && now - this.#typedAt <= DEBOUNCE_MS) return 'typing';
    if (now - this.#answeredAt <= CHAIN_MS) return 'answer';
    return now - this.#commandAt <= DEBOUNCE_MS ? 'late' : 'none';
  }

  stop(): void {
    for (const type of EVENTS) globalThis.removeEventListener?.(type, this, { capture: true });
  }
}
