import type { Story } from './stories';

/** Of foreground and of background calls each. It is enough for a page's load. */
const MAX_ENDED = 50;

/** The stories of the calls that have not ended, and of some that have. */
export class History {
  readonly #open = new Map<number, Story>();
  readonly #foreground: Story[] = [];
  readonly #background: Story[] = [];

  add(story: Story): void {
    if (!story.end) {
      this.#open.set(story.id, story);
      return;
    }
    this.#open.delete(story.id);
    const ended = story.background ? this.#background : this.#foreground;
    if (ended.push(story) > MAX_ENDED) ended.splice(spareOf(ended), 1);
  }

  /** Copies that later events leave alone, newest first. */
  stories(): Story[] {
    return [...this.#open.values(), ...this.#foreground, ...this.#background]
      .map((story) => ({ ...story, spans: story.spans.map((span) => ({ ...span })) }))
      .sort((a, b) => b.id - a.id);
  }
}

/** The oldest of the call that is made most, so that a poll that nobody has marked can't push out a click. */
function spareOf(stories: Story[]): number {
  const counts = new Map<string, number>();
  for (const { name } of stories) counts.set(name, (counts.get(name) ?? 0) + 1);
  const most = Math.max(...counts.values());
  return stories.findIndex(({ name }) => counts.get(name) === most);
}
