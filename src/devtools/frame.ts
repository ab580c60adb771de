import { button } from './dom';

type Box = Pick<DOMRect, 'left' | 'top' | 'width' | 'height'>;

/** What the panel keeps from the window's edges, as in its styles. */
const MARGIN = 12;

/** Any smaller, and the header would not fit. */
const MIN_WIDTH = 296;
const MIN_HEIGHT = 140;

const STEP = 24;

const ARROWS: Record<string, [x: number, y: number]> = {
  ArrowLeft: [-STEP, 0],
  ArrowRight: [STEP, 0],
  ArrowUp: [0, -STEP],
  ArrowDown: [0, STEP],
};

const overlap = (a: Box, b: Box): boolean =>
  a.left < b.left + b.width &&
  b.left < a.left + a.width &&
  a.top < b.top + b.height &&
  b.top < a.top + a.height;

const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(value, most));

/** A page in quirks mode gives its own height as the root's. */
const windowSize = () => ({
  width: document.documentElement.clientWidth,
  height: Math.min(document.documentElement.clientHeight, innerHeight),
});

/** Moves and resizes the panel, by pointer or by arrow keys, and keeps it in the window. */
export function frameOf(panel: HTMLElement) {
  /** Until then its styles place it. */
  let isPlaced = false;

  function place({ left, top, width, height }: Box): void {
    const room = windowSize();
    const [mostLeft, mostTop] = [room.width - MARGIN - width, room.height - MARGIN - height];
    isPlaced = true;
    Object.assign(panel.style, {
      inset: `${clamp(top, MARGIN, mostTop)}px auto auto ${clamp(left, MARGIN, mostLeft)}px`,
      width: `${width}px`,
      height: `${height}px`,
    });
  }

  const move = ({ left, top, width, height }: Box, x: number, y: number) =>
    place({ left: left + x, top: top + y, width, height });

  /** The grip is at the top left. Once that is at the window's edge, the panel grows the other way. */
  function resize(box: Box, x: number, y: number): void {
    const room = windowSize();
    const width = clamp(box.width - x, MIN_WIDTH, room.width - 2 * MARGIN);
    const height = clamp(box.height - y, MIN_HEIGHT, room.height - 2 * MARGIN);
    place({ left: box.left + box.width - width, top: box.top + box.height - height, width, height });
  }

  function handle(label: string, change: typeof move, attributes: Record<string, string>): HTMLElement {
    const node = button(label, () => {}, attributes);
    let drag: { box: Box; x: number; y: number } | undefined;
    node.addEventListener('pointerdown', ({ pointerId, clientX, clientY }) => {
      drag = { box: panel.getBoundingClientRect(), x: clientX, y: clientY };
      node.setPointerCapture(pointerId);
    });
    node.addEventListener('pointermove', ({ clientX, clientY }) => {
      if (drag) change(drag.box, clientX - drag.x, clientY - drag.y);
    });
    node.addEventListener('lostpointercapture', () => {
      drag = undefined;
    });
    node.addEventListener('keydown', (event) => {
      const step = ARROWS[event.key];
      if (!step) return;
      event.preventDefault();
      change(panel.getBoundingClientRect(), ...step);
    });
    return node;
  }

  return {
    mover: handle('⠿ headgate', move, {
      class: 'mover',
      'aria-label': 'Move the headgate panel',
      title: 'Drag to move, or use the arrow keys',
    }),
    grip: handle('', resize, {
      class: 'grip',
      'aria-label': 'Resize the panel',
      title: 'Drag to resize, or use the arrow keys',
    }),

    keepInWindow(): void {
      if (isPlaced) place(panel.getBoundingClientRect());
    },

    /** Goes to the top or the bottom of the window, if that uncovers a control of the page's. */
    uncover(control: Element): void {
      const { left, top, width, height } = panel.getBoundingClientRect();
      const covers = (at: number) =>
        overlap({ left, top: at, width, height }, control.getBoundingClientRect());
      const free = [windowSize().height - MARGIN - height, MARGIN].find((at) => !covers(at));
      if (covers(top) && free !== undefined) place({ left, top: free, width, height });
    },
  };
}
