import type { ThrottleState } from 'headgate';
import { ALGORITHMS } from '../../limits';
import type { BackendReport, RunReport } from '../../protocol';
import { find, setText, showPips } from '../dom';
import { keyOf } from './clients';
import type { Lane } from './lane';
import { type Axis, drawTimeline } from './timeline';

/** As many as fit a phone's width. */
const MAX_QUEUE_PIPS = 24;

/** From this round trip on, six calls at a time can stay under the limit by themselves. */
const SLOW_ROUND_TRIP_MS = 900;

function plainStatus({ counts }: Lane, { settings }: RunReport, capacity: number): string {
  if (counts.refused) return `${counts.refused} lost to a 429`;
  return counts.served > capacity && settings.answerMs + settings.networkMs >= SLOW_ROUND_TRIP_MS
    ? 'No 429: the browser sends six at a time, and answers are slow'
    : 'Sends each call at once';
}

function throttledStatus(
  { counts: { refused } }: Lane,
  { paused, nextAt, queued, available }: ThrottleState,
  { settings }: RunReport,
): string {
  const seconds = nextAt && Math.max(0, (nextAt - Date.now()) / 1000).toFixed(1);
  if (paused && seconds) return `Paused for ${seconds} s, as the server asked`;
  if (queued) return seconds ? `Next call in ${seconds} s` : 'Waiting for an answer';
  if (refused) return `${refused} lost to a 429`;
  if (settings.knowledge === 'told') return `${available} may go at once`;
  // Between answers, a learned count is only an estimate.
  return `${available === Infinity ? 'Will learn' : 'Has learned'} the limit from the server`;
}

/** Fills a lane's card from the template, and gives the function that brings it up to date. */
export function createLaneView(card: HTMLElement) {
  card.append(find<HTMLTemplateElement>('#lane').content.cloneNode(true));
  const field = (name: string) => find(`[data-field="${name}"]`, card);
  const canvas = find<HTMLCanvasElement>('canvas', card);

  return (lane: Lane, run: RunReport, backend: BackendReport, axis: Axis): void => {
    const { sent, served, shortCircuited, failed } = lane.counts;
    const { capacity } = ALGORITHMS[run.settings.algorithm].limit;
    const { remaining, own } = backend;
    const { refusals, forced } = own;
    const elsewhere = backend.refusals - refusals;
    const state = lane.throttle?.getState(keyOf(run));
    const waiting = state?.queued ?? 0;
    const status = state ? throttledStatus(lane, state, run) : plainStatus(lane, run, capacity);
    const texts = {
      refusals,
      forced: forced ? `${forced} of them forced` : '',
      elsewhere: elsewhere ? `${elsewhere} more to other or earlier tabs` : '',
      sent,
      served,
      waiting,
      shortCircuited,
      remaining: `${remaining} of ${capacity}`,
      status: failed && !lane.open.size ? `${failed} could not reach the server` : status,
    };
    for (const [name, text] of Object.entries(texts)) setText(field(name), text);

    showPips(field('queue'), Math.min(waiting, MAX_QUEUE_PIPS));
    field('bucket').style.setProperty('--level', `${remaining / capacity}`);
    card.classList.toggle('spared', served > 0 && !refusals);
    card.classList.toggle('refused', refusals > forced);
    card.ariaBusy = `${lane.open.size > 0}`;
    drawTimeline(canvas, lane.traces, axis);
  };
}
