import { isWrite } from '../../core/call';
import { MAX_WAIT_BY_MODE } from '../../core/checks';
import type { Draft, RouteDraft } from './draft';
import type { LimitDraft } from './limits';
import { type Role, type Spender, withoutDoubles } from './roles';
import { covers, matchFor, nameOf } from './shapes';
import type { Shares } from './shares';
import type { Site } from './survey';

/** A route that still has its endpoints. */
type Group = Omit<RouteDraft, 'match'> & { spenders: Spender[] };

/** An app may ask again only once its poll is answered, so a click waits as long as that poll does. */
const SHARED_POLL_WAIT_MS = 3000;

/** Headroom may double the gap between polls, which from this one would outlast the default wait. */
const SLOW_GAP_MS = 5000;

/** With a longer wait, the polls that pile up meanwhile could fill the queue. */
const MOST_POLL_WAIT_MS = 60_000;

const DEFAULT_MAX_QUEUE = 1000;

/** Fewer reads that double another are not worth a feature. */
const MIN_DOUBLES = 3;

const LATEST_SAVE =
  "'latest' drops a save that waits when a newer one is made. That is safe only if each save holds " +
  'the whole document, and the path alone says which document it is.';

const SHARED_POLL = "Polled, and also asked for by the user. 'auto' tells the two apart.";

const isRead = ({ shape }: Spender): boolean => !isWrite(shape);

/**
 * A poll that can't go within its wait is turned away at once, and loses its turn. So under a slow cap, polls must be
 * able to wait out a round, or the same one may take every token.
 */
function patienceOf(polls: Spender[], cap: LimitDraft | undefined): { maxWaitMs: number } | undefined {
  if (cap?.maker !== 'tokenBucket') return;
  const gapMs = cap.options.intervalMs / cap.options.refill;
  const paths = new Set(polls.flatMap(({ samples }) => samples.map(({ path }) => path)));
  const maxWaitMs = Math.min(MOST_POLL_WAIT_MS, 1000 * Math.ceil((paths.size * gapMs) / 1000));
  return gapMs > SLOW_GAP_MS && maxWaitMs > MAX_WAIT_BY_MODE.delay ? { maxWaitMs } : undefined;
}

function groupsOf(spenders: Spender[], shares: Shares | undefined): Group[] {
  const { caps = {}, isTight, headroom } = shares ?? {};
  const of = (role: Role) => spenders.filter((each) => each.role === role);
  const replaceable = (role: Role) => of(role).filter(({ mayReplace }) => mayReplace);
  const groups: Group[] = [
    {
      spenders: replaceable('keystrokes'),
      comment:
        "Sent at each keystroke. 'latest' aborts a call that waits when a newer one is made. That is safe " +
        'only if the page needs just the newest answer from this path, and ignores an AbortError.',
      settings: { merge: 'latest' },
    },
    {
      spenders: replaceable('autosave'),
      comment: `An autosave. ${LATEST_SAVE}`,
      settings: { merge: 'latest', mode: 'queue' },
      cap: caps.autosave,
    },
    {
      spenders: replaceable('self-save'),
      comment: `The app seems to save this in its own time. Remove this route if the user waits for it. ${LATEST_SAVE}`,
      settings: { background: true, merge: 'latest', mode: 'queue' },
      cap: caps['self-save'],
    },
    {
      spenders: of('autosave').filter(({ mayReplace }) => !mayReplace),
      comment: 'Sent as the user types. None may be dropped, so each waits its turn.',
      settings: { mode: 'queue' },
    },
    {
      spenders: of('bulk'),
      comment: 'A bulk job. It takes as long as it must, behind what the user does.',
      settings: { background: true, mode: 'queue' },
    },
    {
      spenders: of('poll'),
      comment: 'Polls. One that finds no room gets a local 429, so keep showing the last answer.',
      settings: {
        // So much headroom would hold a poll's first call, which a page may need to load.
        background: headroom || of('poll').some(({ isEverAsked }) => isEverAsked) ? 'auto' : true,
        ...(of('poll').some(isRead) && { merge: 'same' }),
        ...(isTight ? { mode: 'delay' } : patienceOf(of('poll'), caps.poll)),
      },
      cap: caps.poll,
    },
    {
      spenders: of('shared poll').filter(isRead),
      comment: isTight
        ? `${SHARED_POLL} The wait is short, as an app may hold a click until its poll is answered.`
        : SHARED_POLL,
      settings: { background: 'auto', merge: 'same', ...(isTight && { maxWaitMs: SHARED_POLL_WAIT_MS }) },
    },
    {
      spenders: of('shared poll').filter((each) => !isRead(each)),
      comment: SHARED_POLL,
      settings: { background: 'auto', ...(isTight && { mode: 'delay' }) },
    },
  ];
  return groups.filter((group) => group.spenders.length);
}

/** A limit that only the refusals hint at has no shares, and its routes no caps. */
function groupsAt({ spenders, shares, server }: Site): Group[] {
  if (!shares.length) return server.refusals ? groupsOf(spenders, undefined) : [];
  const taken = new Set<Spender>();
  return shares
    .filter(({ isOver }) => isOver)
    .flatMap((each) => {
      const free = each.pool.spenders.filter((spender) => !taken.has(spender));
      for (const spender of free) taken.add(spender);
      return groupsOf(free, each);
    });
}

/** The endpoints whose answers report no quota, beside others that do. A declared limit would count them. */
export const uncountedAt = ({ spenders, server }: Site): Spender[] =>
  server.quotas.size ? spenders.filter(({ quotas, calls }) => quotas?.length === 0 && calls > 1) : [];

/** The first route that matches applies. So an endpoint that another's wildcard would take is put ahead of it. */
function inOrder(groups: Group[], spenders: Spender[]): Group[] {
  const routed = groups.flatMap((group) => group.spenders);
  const shadows = (wide: Spender[], narrow: Spender[]) =>
    wide.some((a) => narrow.some((b) => covers(a.shape, b.shape)));
  const plain = spenders.filter((each) => !routed.includes(each) && shadows(routed, [each]));
  const shadowedBy = (group: Group) =>
    groups.filter((other) => shadows(other.spenders, group.spenders)).length;
  const sorted = groups.toSorted((a, b) => shadowedBy(b) - shadowedBy(a));
  const comment = "The user's own calls, which a route below would otherwise take.";
  return plain.length ? [{ spenders: plain, comment, settings: {} }, ...sorted] : sorted;
}

const doublesOf = (spender: Spender): number =>
  spender.asked.length - withoutDoubles(spender, spender.asked).length;

/** The options that keep the user's calls inside the limits that were seen. */
export function planFor(sites: Site[], ignoreParams: string[]): Draft {
  const limited = sites.filter(({ isLimited }) => isLimited);
  const allShares = limited.flatMap(({ shares }) => shares);
  const spenders = limited.flatMap((site) => site.spenders);
  // A throttle's limits apply to each origin, so they can say only one origin's.
  const only = limited.length === 1 ? limited[0] : undefined;
  const declared = (only?.shares ?? []).filter(({ pool }) => pool.isWhole && pool.source !== 'assumed');
  const isKnown = (each: Shares) => declared.includes(each) && each.pool.source !== 'measured';
  const over = allShares.filter(({ isOver }) => isOver);

  const groups = limited.flatMap(groupsAt);
  const uncounted = only && declared.length && declared.length === allShares.length ? uncountedAt(only) : [];
  if (uncounted.length) {
    const comment = 'The server reports no count for these. Remove this route if it does limit them.';
    groups.push({ spenders: uncounted, comment, settings: { bypass: true } });
  }

  const headroom = allShares.length === 1 ? over[0]?.headroom : undefined;
  const doubles = spenders.reduce((sum, each) => sum + doublesOf(each), 0);
  const jobCalls = Math.max(0, ...spenders.map((each) => each.jobCalls));
  const isPressed = over.length > 0 || groups.length > 0;
  return {
    isLearning: !allShares.length || !allShares.every(isKnown),
    limits: declared.map(({ pool }) => pool.limit),
    settings: {
      ...(only && declared.length > 0 && sites.length > 1 && { match: `${only.origin}/*` }),
      ...(over.some(({ isTight }) => isTight) && { mode: 'queue' }),
      ...(over.length > 0 && doubles >= MIN_DOUBLES && { merge: 'same' }),
      ...(isPressed && ignoreParams.length > 0 && { ignoreParams }),
      ...(headroom && { headroom }),
      ...(isPressed && jobCalls > DEFAULT_MAX_QUEUE / 2 && { maxQueue: 2 * jobCalls }),
    },
    routes: inOrder(groups, spenders).map(({ spenders: own, ...route }) => ({
      ...route,
      match: own
        .toSorted((a, b) => nameOf(a.shape).localeCompare(nameOf(b.shape), 'en'))
        .map(({ shape }) => matchFor(shape, { hasOrigin: sites.length > 1 && !declared.length })),
    })),
  };
}
