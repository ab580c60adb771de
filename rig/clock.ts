import { setImmediate as settleMicrotasks } from 'node:timers/promises';
import { install } from '@sinonjs/fake-timers';
import { between, seededRandom } from './random';

/** Far beyond any run. A throttle that keeps a timer going for ever would otherwise hide a lost caller. */
const GIVE_UP_MS = 6 * 3_600_000;

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/**
 * Runs `story` on a virtual clock that jumps from timer to timer. The time of day and `Math.random` come from the
 * seed, so a run repeats exactly. It replaces globals: run one at a time.
 */
export async function onVirtualClock<T>(seed: number, story: () => Promise<T>): Promise<T> {
  const random = seededRandom(`clock ${seed}`);
  const startAt = Date.UTC(2030, 0, 1) + between(random, 0, 3_600_000);
  const clock = install({
    now: startAt,
    toFake: ['Date', 'performance', 'setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'],
  });
  const realRandom = Math.random;
  Math.random = random;
  try {
    let isOver = false;
    const end = () => {
      isOver = true;
    };
    const ending = story();
    ending.then(end, end);
    for (await settleMicrotasks(); !isOver; await settleMicrotasks()) {
      if (clock.countTimers() === 0 || clock.now - startAt > GIVE_UP_MS)
        throw new Error(`A caller was never answered, on seed ${seed}.`);
      clock.next();
    }
    return await ending;
  } finally {
    Math.random = realRandom;
    clock.uninstall();
  }
}
