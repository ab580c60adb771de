import { dialects, LIMITERS } from '../../rig/servers';
import { advance, elapsed } from '../support/harness';

/** A reply function for a model server that answers in 20 ms. It keeps one count for each value of `by`. */
export function limiter(
  kind,
  limit,
  windowMs,
  dialect = 'draft8',
  { by = () => '', now = () => Date.now() } = {},
) {
  const counts = new Map();
  const spell = (dialects[dialect] ?? dialect)(limit, windowMs);
  const reply = (attempt) => {
    const key = by(attempt);
    if (!counts.has(key)) counts.set(key, LIMITERS[kind](limit, windowMs));
    const decision = counts.get(key)(now());
    if (!decision.allowed) reply.refusals++;
    return { status: decision.allowed ? 200 : 429, headers: spell(decision, now()), afterMs: 20 };
  };
  return Object.assign(reply, { refusals: 0 });
}

/** Makes calls on a beat, as the clock is advanced, and gives the list that their records are added to. */
export function every(periodMs, times, make) {
  const made = [];
  for (let beat = 0; beat < times; beat++) {
    setTimeout(() => {
      for (const record of [make(beat)].flat()) made.push(Object.assign(record, { madeAt: elapsed() }));
    }, beat * periodMs);
  }
  return made;
}

/** Makes calls 100 ms apart, and waits for as long. */
export async function inTurn(times, make) {
  const made = every(100, times, make);
  await advance(times * 100);
  return made;
}

export const as = (user) => ({ headers: { authorization: `Bearer ${user}` } });
export const failed = (made) => made.filter(({ status }) => status !== 200);
export const slowerThan = (ms, made) => made.filter(({ at, madeAt }) => !(at - madeAt <= ms));
export const madeAfter = (ms, made) => made.filter(({ madeAt }) => madeAt >= ms);
