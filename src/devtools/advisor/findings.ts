import { isWrite } from '../../core/call';
import { counted, duration } from '../words';
import type { Draft } from './draft';
import type { LimitDraft } from './limits';
import { uncountedAt } from './plan';
import type { Role, Spender } from './roles';
import { NOTICED_MS, type Session } from './session';
import { nameOf } from './shapes';
import type { Shares } from './shares';
import type { Site } from './survey';

/** A sentence names this many endpoints, and counts the rest. */
const MAX_NAMES = 6;

/** Fewer network errors are no sign of anything. */
const MIN_ERRORS = 2;

const PERIODS: Record<number, string> = {
  1000: 'a second',
  60000: 'a minute',
  3600000: 'an hour',
  86400000: 'a day',
};

const per = (ms: number): string => PERIODS[ms] ?? `in ${duration(ms)}`;

const number = (count: number): string => Math.round(count).toLocaleString('en-US');

function listOf(names: string[]): string {
  const shown =
    names.length > MAX_NAMES + 1 ? [...names.slice(0, MAX_NAMES), `${names.length - MAX_NAMES} more`] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : `${shown[0]}`;
}

const namesOf = (spenders: Spender[]): string => listOf(spenders.map(({ shape }) => nameOf(shape)));

const rateOf = ({ maker, options }: LimitDraft): string =>
  maker === 'fixedWindow'
    ? `${number(options.limit)} ${per(options.windowMs)}`
    : `${number(options.refill)} ${per(options.intervalMs)}, with bursts of ${number(options.capacity)}`;

const SOURCES = {
  stated: 'the server allows',
  declared: 'the declared limit allows',
  measured: 'the server seems to allow',
  assumed: 'the server may allow',
};

function aboutDemand({
  pool,
  periodMs,
  allowed,
  wanted,
  own,
  isForecast,
  isOver,
  isTight,
  ownWaitMs,
}: Shares): string[] {
  const { source, limit, isWhole, spenders } = pool;
  const calls = `${number(wanted)} ${wanted === 1 ? 'call' : 'calls'} ${per(periodMs)}`;
  const wants = isForecast
    ? `At this rate the page wants ${calls}`
    : `At its busiest the page wants ${calls}`;
  const ownPeriodMs = limit.maker === 'fixedWindow' ? limit.options.windowMs : limit.options.intervalMs;
  const inAll = ownPeriodMs === periodMs ? '' : `, which is ${number(allowed)} ${per(periodMs)}`;
  const findings = [
    `${wants}${isWhole ? '' : ` to ${namesOf(spenders)}`}, and ${SOURCES[source]} ${rateOf(limit)}${inAll}.`,
  ];
  if (source === 'measured' || source === 'assumed')
    findings.push(
      "The server does not state all of that limit, so it is an estimate. Check it against the server's settings.",
    );
  if (!isOver) return findings;

  const isMerged = spenders.some(({ role, mayReplace }) => mayReplace && /keystrokes|autosave/.test(role));
  const aside = isMerged ? ' beside those that can be merged' : '';
  const ownCalls = `The user's own calls, up to ${number(own)} ${per(periodMs)}${aside},`;
  if (ownWaitMs > NOTICED_MS) {
    findings.push(
      `${ownCalls} don't fit the limit, and no option can cure that. They can queue, for up to ` +
        `${duration(ownWaitMs)} in this session. Make fewer calls, or raise the limit.`,
    );
  } else if (isTight)
    findings.push(`${ownCalls} nearly fill the limit. So they queue, and little is left for the rest.`);
  else if (own) findings.push(`${ownCalls} fit once the rest give way.`);
  return findings;
}

function aboutSpending(spenders: Spender[]): string {
  const total = spenders.reduce((sum, { calls }) => sum + calls, 0);
  const shares = spenders.map(
    ({ shape, calls }) => `${nameOf(shape)} (${Math.round((100 * calls) / total) || 'under 1'}%)`,
  );
  return `The ${total === 1 ? 'one call' : `${number(total)} calls`} went to ${listOf(shares)}.`;
}

function aboutRoles({ spenders, shares }: Site): string[] {
  const { caps = {} } = shares.find(({ isOver }) => isOver) ?? {};
  const cap = (role: Role) => (caps[role] ? ` The options cap them at ${rateOf(caps[role])}.` : '');
  const findings: string[] = [];
  function tell(
    isOne: (spender: Spender) => boolean,
    sentenceOf: (names: string, some: Spender[]) => string,
  ): void {
    const some = spenders.filter(isOne);
    if (some.length) findings.push(sentenceOf(namesOf(some), some));
  }
  const is = (wanted: Role) => (spender: Spender) => spender.role === wanted;
  const replaceable = (wanted: Role) => (spender: Spender) => spender.role === wanted && spender.mayReplace;
  const mostInJob = (some: Spender[]) => number(Math.max(...some.map(({ jobCalls }) => jobCalls)));

  tell(is('poll'), (names) => `Polls, which repeat with nobody doing anything: ${names}.${cap('poll')}`);
  tell(is('shared poll'), (names) => `Polls that the user's actions ask for too: ${names}.`);
  tell(is('keystrokes'), (names) => `Reads that follow keystrokes: ${names}.`);
  tell(replaceable('autosave'), (names) => `Autosaves, which follow typing: ${names}.${cap('autosave')}`);
  tell(
    replaceable('self-save'),
    (names) => `Autosaves that the app makes in its own time, as of a layout: ${names}.${cap('self-save')}`,
  );
  tell(
    ({ role, mayReplace, shape }) => isWrite(shape) && role.endsWith('save') && !mayReplace,
    (names) =>
      `Autosaves or other writes that repeat, of which none can safely be dropped: ${names}. ` +
      'A newer one may hold only a change, or be for another document. Send them less often.',
  );
  tell(is('bulk'), (names, some) => `A bulk job of up to ${mostInJob(some)} calls: ${names}.`);
  tell(
    ({ role, jobCalls }) => role === 'user' && jobCalls > 0,
    (names, some) =>
      `A bulk job of up to ${mostInJob(some)} calls shares ${names} with the user, so no route can tell them apart. ` +
      "Give the job's calls throttle: { background: true, mode: 'queue' }.",
  );
  return findings;
}

function aboutCors({ origin, server }: Site): string[] {
  if (!globalThis.location || origin === location.origin) return [];
  const { quotas, refusals, bareRefusals, networkErrors, servedAt } = server;
  const findings: string[] = [];
  if (!quotas.size || bareRefusals) {
    const hidden = refusals > bareRefusals ? 'count' : quotas.size ? 'Retry-After' : 'rate-limit header';
    findings.push(
      `No ${hidden} from ${origin} could be read. If the server sends any, CORS hides them: list Retry-After, ` +
        'Date, and its RateLimit or X-RateLimit headers by name in Access-Control-Expose-Headers.',
    );
  }
  if (networkErrors >= MIN_ERRORS && servedAt.length) {
    findings.push(
      `${counted(networkErrors, 'call')} to ${origin} ended in a network error. ` +
        'They may be 429s that lack CORS headers, which the gateway must add.',
    );
  }
  return findings;
}

function aboutLimit({ server: { refusals }, shares }: Site): string[] {
  const refused = `The server refused ${counted(refusals, 'attempt')}`;
  if (!shares.length) {
    return refusals
      ? [`${refused}, too few to tell its limit. Use the page for longer, or declare the limit.`]
      : ['The server has reported no limit, and has refused no call.'];
  }
  const findings = shares.flatMap(aboutDemand);
  if (refusals && !shares.some(({ isOver }) => isOver))
    findings.push(
      `${refused} all the same. Another tab or client may spend from that limit: see shareAcrossTabs.`,
    );
  return findings;
}

function aboutSite(site: Site): string[] {
  const uncounted = uncountedAt(site);
  return [
    ...aboutLimit(site),
    aboutSpending(site.spenders),
    ...aboutRoles(site),
    ...(uncounted.length ? [`The server reports no count for ${namesOf(uncounted)}.`] : []),
    ...aboutCors(site),
  ];
}

function aboutBusters({ busters }: Session): string[] {
  const names = busters.names();
  const findings = names.map(
    (name) => `The query part "${name}" only seems to bust caches, and makes equal calls differ.`,
  );
  if (busters.knownCalls)
    findings.push(
      `A cache-buster that every throttle ignores by itself is in ${counted(busters.knownCalls, 'call')}.`,
    );
  return findings;
}

/** What the session says of the throttle as a whole. */
function verdictOf(sites: Site[], { hurtCalls }: Session, { hasOptions }: Watched): string[] {
  const isOver = sites.some(({ shares }) => shares.some((each) => each.isOver));
  const hasTrouble = hurtCalls > 0 || sites.some(({ server }) => server.refusals > 0);
  if (!isOver && !hasTrouble)
    return ['Nothing needs changing: in this session the page kept within its limits.'];
  if (!hasOptions) return [];
  return hasTrouble
    ? [
        'The options below are made from the calls alone. Keep the hooks, keys and routes that the app needs besides.',
      ]
    : [
        'Nothing needs changing: with the options in use, no call that a user waits for was held long or turned away.',
      ];
}

/** What the advice must allow for in the throttle that was watched. */
export interface Watched {
  hasOptions: boolean;
  readsHeaders: boolean;
}

export function findingsOf(sites: Site[], session: Session, draft: Draft, watched: Watched): string[] {
  if (!sites.length) return ['No call has been answered yet. Use the page as a user would, then ask again.'];
  const limited = sites.filter(({ isLimited }) => isLimited);
  const told = limited.length ? limited : sites.slice(0, 1);
  const others = sites.filter((site) => !told.includes(site)).map(({ origin }) => origin);
  const findings = [
    ...verdictOf(sites, session, watched),
    ...told.flatMap((site) =>
      aboutSite(site).map((text) => (sites.length > 1 ? `${site.origin}: ${text}` : text)),
    ),
    ...aboutBusters(session),
  ];
  if (others.length)
    findings.push(
      `No limit was seen at ${listOf(others)}${draft.settings.match ? ', which the options leave unthrottled' : ''}.`,
    );
  if (limited.length > 1)
    findings.push("A throttle can declare only one origin's limits, so these are left to be learned.");
  if (!watched.readsHeaders)
    findings.push("The server's rate-limit headers were not read, as the throttle lacks learning().");
  return findings;
}
