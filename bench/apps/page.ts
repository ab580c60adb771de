import * as headgate from 'headgate';
import * as devtools from 'headgate/devtools';
import { throttleGlobals } from 'headgate/global';

/** How a page uses headgate, as source code. The exports of `headgate` and `headgate/devtools` are in scope. */
export interface Usage {
  /** What `createThrottle` is given. */
  options: string;
  /** Runs before the app, with `throttle` in scope too. It gives a function that reports, in JSON, at the end. */
  observer?: string;
}

/** A call that has ended, as the throttle tells of it. */
export interface Settled
  extends Pick<headgate.ThrottleEvents['settle'], 'outcome' | 'waitedMs' | 'attempts'> {
  endedAt: number;
  method: string;
  path: string;
  isPoll: boolean;
}

export interface Seen {
  settled: Settled[];
  report?: unknown;
}

function evaluate<T>(source: string, more?: object): T {
  const scope = { ...headgate, ...devtools, ...more };
  return new Function(...Object.keys(scope), `return (${source});`)(...Object.values(scope));
}

/** Runs in the page, before the app. Gives a function that tells what has been seen since. */
export function install({ options, observer }: Usage): () => Seen {
  const throttle = headgate.createThrottle(evaluate<headgate.ThrottleOptions>(options));
  const report = observer === undefined ? undefined : evaluate<() => unknown>(observer, { throttle });
  const settled: Settled[] = [];
  throttle.on('settle', ({ call, background, outcome, waitedMs, attempts }) => {
    if (!call) return;
    const about = { method: call.method, path: call.url.pathname, isPoll: !!background };
    settled.push({ ...about, endedAt: Date.now(), outcome, waitedMs, attempts });
  });
  throttleGlobals(throttle);
  return () => ({ settled, report: report?.() });
}
