import { element } from './dom';

/** A row, or for a long list a function that makes it if it is shown. */
export type Row = HTMLElement | (() => HTMLElement);

/** An open list is drawn several times a second, so it grows by no more than this at each click. */
const STEP = 100;

/** Lists that show their first rows, and a button for more. It remembers which have been opened. */
export class Folds {
  readonly #extraRows = new Map<string, number>();

  /** A redraw keeps a node and changes its attributes, so the buttons have no listeners of their own. */
  constructor(parent: HTMLElement, onChange: () => void) {
    parent.addEventListener('click', ({ target }) => {
      const { list, extra } = (target as HTMLElement).dataset;
      if (list === undefined) return;
      this.#extraRows.set(list, Number(extra));
      onChange();
    });
  }

  view(id: string, tag: string, rows: Row[], firstRows: number): HTMLElement[] {
    const extra = this.#extraRows.get(id) ?? 0;
    const shown = rows.slice(0, firstRows + extra).map((row) => (typeof row === 'function' ? row() : row));
    const hidden = rows.length - shown.length;
    const list = element(tag, {}, ...shown);
    if (rows.length <= firstRows) return [list];
    const label = hidden
      ? `Show ${Math.min(hidden, STEP)} more${hidden > STEP ? ` of ${hidden}` : ''}`
      : 'Show fewer';
    const attributes = {
      type: 'button',
      class: 'more',
      'data-list': id,
      'data-extra': `${hidden && extra + STEP}`,
    };
    return [list, element('button', attributes, label)];
  }
}
