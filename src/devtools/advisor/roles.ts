import { isWrite } from '../../core/call';
import type { Endpoint, Sample } from './endpoints';
import { beatOf } from './instants';

/**
 * What an endpoint's calls are for. A `'shared poll'` is also asked for by the user. An `'autosave'` follows typing,
 * and a `'self-save'` is one that the app makes in its own time, as of a layout.
 */
export type Role = 'poll' | 'shared poll' | 'keystrokes' | 'autosave' | 'self-save' | 'bulk' | 'user';

export interface Spender extends Endpoint {
  role: Role;
  /** The calls that someone waits for. */
  asked: Sample[];
  /** Whether the user seems ever to have asked for it. */
  isEverAsked: boolean;
  /** Whether a newer call may take the place of one that waits, as far as the calls show. */
  mayReplace: boolean;
  /** The most calls in one job, if it has had any. */
  jobCalls: number;
}

/** Fewer calls of a kind may be chance. */
const MIN_POLLS = 2;
const MIN_CALLS = 3;

/** With a smaller share of polls, they are more likely an action's late calls. */
const POLLED_SHARE = 0.25;

/** Up to this share of a poll's calls fall just after a click by chance. */
const CHANCE_SHARE = 0.15;

/** So many calls in a run are a job. It takes more reads, as one screen may need dozens. */
const JOB_CALLS = { write: 20, read: 50 };

/** An endpoint with a smaller share of its calls in jobs serves the user too, and can't go in the background. */
const JOB_SHARE = 0.9;

/** Calls this close were made together. */
const TOGETHER_MS = 30;

/** A job that paces itself still makes a call this often. */
const JOB_GAP_MS = 1000;

/** With no input to go by, saves that follow each other this closely are an autosave. */
const SAVE_GAP_MS = 5000;

const addressOf = ({ path, query }: Sample): string => `${path} ${query}`;

function isMostly(samples: Sample[], isOne: (sample: Sample, last?: Sample) => boolean): boolean {
  const count = samples.filter((sample, index) => isOne(sample, samples[index - 1])).length;
  return count >= MIN_CALLS - 1 && samples.length >= MIN_CALLS && count >= samples.length / 2;
}

/**
 * The calls to a polled endpoint that are the user's. A poll's first calls are not yet known for what they are, and
 * a later one may run late or fall just after a click. So it takes a cue, and a call that is off the beat.
 */
function askedOf(samples: Sample[]): Sample[] {
  const polled = new Set(samples.filter(({ isPoll }) => isPoll).map(({ path }) => path));
  const found = new Set<number>();
  const isOnBeat = beatOf(polled.size ? samples.map(({ at }) => at) : []);
  return samples.filter(({ at, isPoll, path, cue, isRetyped }) => {
    if (isPoll) found.add(path);
    const isCued = isRetyped || ((cue === 'command' || cue === 'answer') && !isOnBeat(at));
    return !isPoll && (!polled.has(path) || (found.has(path) && isCued));
  });
}

/** The lengths of the runs of calls that are made together, in a loop, or with nobody doing anything. */
function runsOf(samples: Sample[]): number[] {
  const runs: number[] = [];
  samples.forEach(({ at, cue, isInLoop }, index) => {
    const gapMs = at - (samples[index - 1]?.at ?? -Infinity);
    const isUnasked = cue !== 'typing' && cue !== 'command';
    const goesOn = gapMs <= TOGETHER_MS || isInLoop || (isUnasked && gapMs <= JOB_GAP_MS);
    runs.push(1 + ((goesOn && runs.pop()) || 0));
  });
  return runs;
}

/** `'latest'` goes by the path. So queries that name different things must not meet there. */
function mayReplace({ shape, samples }: Endpoint): boolean {
  if (isWrite(shape) && shape.method !== 'PUT') return false;
  const lastByPath = new Map<number, Sample>();
  return samples.every((sample) => {
    const last = lastByPath.get(sample.path);
    lastByPath.set(sample.path, sample);
    if (!last || last.query === sample.query) return true;
    return !isWrite(shape) && (sample.isRetyped || !isWithLast(sample, last));
  });
}

function roleOfSaves({ shape, samples }: Endpoint, isInputHeard: boolean): Role | undefined {
  const repeats = samples.length - new Set(samples.map(({ path }) => path)).size;
  if (repeats < samples.length / 2 || shape.method === 'DELETE') return;
  if (isMostly(samples, ({ cue }) => cue === 'typing')) return 'autosave';
  if (shape.method !== 'PUT') return;
  if (!isInputHeard) {
    const isRapid = isMostly(samples, ({ at }, last) => !!last && at - last.at <= SAVE_GAP_MS);
    return isRapid ? 'autosave' : undefined;
  }
  const prompted = samples.filter(({ cue }) => cue === 'command' || cue === 'answer');
  if (samples.length > MIN_CALLS && prompted.length < samples.length / 2) return 'self-save';
}

function roleOf(endpoint: Endpoint, jobs: number[], isInputHeard: boolean): Role {
  const { shape, samples } = endpoint;
  const isRead = !isWrite(shape);
  // Steady typing has a poll's rhythm.
  if (isRead && isMostly(samples, ({ isRetyped }) => isRetyped)) return 'keystrokes';

  const polls = samples.filter(({ isPoll }) => isPoll);
  const isJob = jobs.reduce((sum, calls) => sum + calls, 0) >= JOB_SHARE * samples.length;
  // A loop over the pages of a list is a job, and one that asks the same again is a poll.
  const isPaging =
    isJob && isMostly(samples, ({ isInLoop }, last) => isInLoop && !!last) && isVaried(samples);
  if (!isPaging && polls.length >= Math.max(MIN_POLLS, POLLED_SHARE * samples.length)) {
    const byChance = isRead ? CHANCE_SHARE * samples.length : 0;
    return askedOf(samples).length > Math.max(1, byChance) ? 'shared poll' : 'poll';
  }

  const saves = isRead ? undefined : roleOfSaves(endpoint, isInputHeard);
  if (saves === 'autosave' && !isMostly(samples, isWithLast)) return saves;
  if (isJob) return 'bulk';
  const isTyped = (sample: Sample, last?: Sample) =>
    sample.cue === 'typing' && sample.path === last?.path && sample.query !== last.query;
  return isRead && isMostly(samples, isTyped) ? 'keystrokes' : (saves ?? 'user');
}

const isWithLast = ({ at }: Sample, last?: Sample): boolean => !!last && at - last.at <= TOGETHER_MS;

const isVaried = (samples: Sample[]): boolean => new Set(samples.map(addressOf)).size > samples.length / 2;

/** Leaves out the reads that `merge: 'same'` would join to an equal one. */
export function withoutDoubles({ shape }: Endpoint, samples: Sample[]): Sample[] {
  if (isWrite(shape)) return samples;
  return samples.filter((sample, index) => {
    const last = samples[index - 1];
    return !last || !isWithLast(sample, last) || addressOf(sample) !== addressOf(last);
  });
}

export function spenderOf(endpoint: Endpoint, { isHeard }: { isHeard: boolean }): Spender {
  const { shape, samples } = endpoint;
  const jobs = runsOf(samples).filter((calls) => calls >= JOB_CALLS[isWrite(shape) ? 'write' : 'read']);
  const role = roleOf(endpoint, jobs, isHeard);
  const isUnwatched = role === 'poll' || role === 'self-save' || role === 'bulk';
  return {
    ...endpoint,
    role,
    asked: isUnwatched ? [] : role === 'shared poll' ? askedOf(samples) : samples,
    isEverAsked: askedOf(samples).length > 0,
    mayReplace: mayReplace(endpoint),
    jobCalls: role === 'bulk' || role === 'user' ? Math.max(0, ...jobs) : 0,
  };
}
