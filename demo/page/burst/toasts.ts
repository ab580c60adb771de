import { dedupeToasts, type Throttle, watchCooldown } from 'headgate';
import { create, find, setText } from '../dom';

/** Also the window in which repeats are swallowed, so that a repeat always has its toast to count on. */
const TOAST_MS = 6000;

/** A toast library at its smallest. It starts by clearing its column. */
function createToaster(column: HTMLElement) {
  const list = find('ul', column);
  const tally = () => setText(find('[data-field="count"]', column), list.children.length);
  list.replaceChildren();
  tally();

  function open() {
    const [toast, text, left, times] = [create('li', 'toast'), create('span'), create('em'), create('b')];
    toast.append(text, left, times);
    list.prepend(toast);
    tally();
    return {
      write(message: string, count = 1, timeLeft = ''): void {
        setText(text, message);
        setText(left, timeLeft);
        setText(times, count > 1 ? `×${count}` : '');
      },
      close(): void {
        toast.remove();
        tally();
      },
    };
  }

  function flash(message: string) {
    const toast = open();
    toast.write(message);
    setTimeout(toast.close, TOAST_MS);
    return toast;
  }

  return { open, flash };
}

/** Shows every error, as an app does when it has given toasts no thought. */
export function createRawToasts(): (error: unknown) => void {
  const { flash } = createToaster(find('#raw'));
  return (error) => flash((error as Error).message);
}

/** One toast that counts a cooldown down, after the server's own notice if it gave one, and one for each other error. */
export function createTidyToasts(throttle: Throttle, notice: { text?: string }) {
  const { open, flash } = createToaster(find('#deduped'));
  let countdown: ReturnType<typeof open> | undefined;

  return {
    show: dedupeToasts(flash, {
      windowMs: TOAST_MS,
      onRepeat: ({ count, result, message }) => result.write(message, count),
    }),
    stop: watchCooldown(throttle, {
      show({ message, seconds, count }) {
        countdown ??= open();
        countdown.write(notice.text ?? message, count, notice.text && `${seconds} s to go`);
      },
      hide() {
        countdown?.close();
        countdown = notice.text = undefined;
      },
    }),
  };
}
