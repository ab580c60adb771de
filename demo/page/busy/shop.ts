import { getThrottleInfo } from 'headgate';
import { FEEDS } from '../../protocol';
import type { Fate } from '../canvas';

export type Kind = 'order' | 'search' | 'note';

/** Something that the visitor did. A run of keystrokes is one action, judged by its last call. */
export interface Action {
  kind: Kind;
  /** When its last call was made, on the clock of `performance.now()`. */
  calledAt: number;
  /** What its last call was about, such as the text typed. */
  subject?: string;
  /** What came of that call, and of no earlier one. */
  end?: { at: number; fate: Fate; answer?: string };
}

export interface Widget {
  feed: string;
  figure: string;
  value?: number;
  refreshedAt?: number;
  /** That of its last poll. */
  fate?: Fate;
}

export type Shop = ReturnType<typeof createShop>;

/** The strip shows no more than these. */
const MAX_POLLS = 600;

/** In every URL, so that each load of the page has a quota of its own. */
const VISIT = Math.random().toString(36).slice(2);

function fateOf(response: Response): Fate {
  if (response.ok) return 'served';
  const info = getThrottleInfo(response);
  if (!info) return 'failed';
  return info.source === 'local' ? 'shortCircuited' : 'refused';
}

/** One lane's app. The lanes run the same code, and differ only in what `wrap` puts around fetch. */
export function createShop(findOrigin: () => Promise<string>, wrap: (network: typeof fetch) => typeof fetch) {
  const widgets: Widget[] = Object.entries(FEEDS).flatMap(([feed, figures]) =>
    figures.map((figure) => ({ feed, figure })),
  );
  const actions: Action[] = [];
  /** The polls that reached the server. */
  const polls: { at: number; isServed: boolean }[] = [];
  const counts = { sent: 0, refusals: 0 };

  const api = wrap(async (url, init) => {
    const response = await fetch(url, init);
    counts.sent++;
    if (response.status === 429) counts.refusals++;
    if (`${url}`.includes('/widgets/')) polls.push({ at: performance.now(), isServed: response.ok });
    if (polls.length > MAX_POLLS) polls.shift();
    return response;
  });

  async function call<Body>(path: string, init?: RequestInit): Promise<{ fate: Fate; body?: Body }> {
    try {
      const url = new URL(path, await findOrigin());
      url.searchParams.set('visit', VISIT);
      const response = await api(url.href, init);
      const text = await response.text();
      return { fate: fateOf(response), body: response.ok ? JSON.parse(text) : undefined };
    } catch {
      return { fate: 'failed' };
    }
  }

  async function perform(action: Action, subject: string, path: string, init?: RequestInit): Promise<void> {
    const calledAt = performance.now();
    Object.assign(action, { calledAt, subject, end: undefined });
    const { fate, body } = await call<string>(path, init);
    if (action.calledAt === calledAt) action.end = { at: performance.now(), fate, answer: body };
  }

  return {
    widgets,
    actions,
    polls,
    counts,
    isCutOff: () => widgets.every(({ fate }) => fate === 'failed'),

    async poll(widget: Widget): Promise<void> {
      const { fate, body } = await call<Record<string, number>>(`/widgets/${widget.feed}`);
      widget.fate = fate;
      if (fate === 'served')
        Object.assign(widget, { value: body?.[widget.figure], refreshedAt: performance.now() });
    },

    /** Starts an action, and gives the function that makes each of its calls. */
    begin(kind: Kind) {
      const action: Action = { kind, calledAt: performance.now() };
      actions.push(action);
      return (subject: string, path: string, init?: RequestInit) => perform(action, subject, path, init);
    },
  };
}
