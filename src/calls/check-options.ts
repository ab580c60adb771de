import { AMOUNT, check, FUNCTION, isAmount, OBJECT, type Rule } from '../support/check';
import { warnOfUnknown } from '../support/names';
import { warnOnce } from '../support/warn';

export const MAX_WAIT_BY_MODE = { delay: 10_000, queue: Infinity, reject: 0 };

const isCount = (value: unknown) => value === Infinity || (isAmount(value) && value % 1 === 0);
const ofType = (type: string): Rule => [(value) => typeof value === type, `a ${type}`];
const orFunction = ([isValid, expected]: Rule): Rule => [
  (value) => typeof value === 'function' || isValid(value),
  `${expected}, or a function`,
];
const orAuto = ([isValid, expected]: Rule): Rule => [
  (value) => value === 'auto' || isValid(value),
  `${expected}, or 'auto'`,
];
const madeBy = (maker: string, member: string): Rule => [
  (value) => member in Object(value),
  `made by ${maker}`,
];
const listOf = ([isValid, expected]: Rule): Rule => [
  (value) => Array.isArray(value) && value.every(isValid),
  `an array, each item ${expected}`,
];

const COUNT: Rule = [isCount, 'a whole number, 0 or more'];
const ANYTHING: Rule = [() => true, 'anything'];

type Rules = Record<string, Rule>;

const CALL: Rules = {
  mode: [(value) => Object.hasOwn(MAX_WAIT_BY_MODE, value as string), "'delay', 'queue' or 'reject'"],
  maxWaitMs: [(value) => value === Infinity || isAmount(value), 'a number, 0 or more'],
  retries: COUNT,
  cost: orFunction(AMOUNT),
  priority: [Number.isFinite, 'a finite number'],
  key: orFunction(ofType('string')),
  background: orAuto(ofType('boolean')),
  merge: [(value) => value === 'same' || value === 'latest' || value === false, "'same', 'latest' or false"],
  tag: orFunction(ofType('string')),
  onWait: FUNCTION,
  onSend: FUNCTION,
};

const SCOPE: Rules = {
  ...CALL,
  // Checked where it is compiled.
  match: ANYTHING,
  limits: listOf(madeBy('tokenBucket or the like', 'readyAt')),
  concurrency: [(value) => isCount(value) && value !== 0, 'a whole number above 0'],
};

const ROUTE: Rules = { ...SCOPE, name: ofType('string'), bypass: ofType('boolean') };

const THROTTLE: Rules = {
  ...SCOPE,
  routes: listOf(OBJECT),
  ignoreParams: listOf(ofType('string')),
  headroom: AMOUNT,
  maxQueue: COUNT,
  maxHoldMs: orAuto(AMOUNT),
  enabled: ofType('boolean'),
  corsWarning: ofType('boolean'),
  beforeAttempt: FUNCTION,
  readResponse: FUNCTION,
  readError: FUNCTION,
  shortCircuitBody: FUNCTION,
  breaker: madeBy('circuitBreaker', 'onSend'),
  share: madeBy('shareAcrossTabs', 'connect'),
};

/** The options that work in each place. The middleware mixes those of a throttle and a route. */
const RULES_BY_PLACE = {
  call: CALL,
  task: { ...CALL, signal: ANYTHING },
  route: ROUTE,
  throttle: THROTTLE,
  middleware: { ...THROTTLE, ...ROUTE },
};

type Place = keyof typeof RULES_BY_PLACE;

/** What to do with an option that is real, but works only somewhere else. */
function fixForMisplaced(name: string): string | undefined {
  if (name === 'signal') return 'Give it to fetch, axios or run.';
  if (name === 'bypass') return 'Set it on a route, or give the call throttle: false.';
  const homes = (['route', 'throttle'] as const).filter((home) => Object.hasOwn(RULES_BY_PLACE[home], name));
  return homes.length ? `Set it on a ${homes.join(' or a ')}.` : undefined;
}

/** Throws for a bad value, and warns of an option that does nothing in this place. */
export function checkOptions(options: object, place: Place = 'middleware'): void {
  check('options', options, OBJECT);
  const rules: Rules = RULES_BY_PLACE[place];
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (Object.hasOwn(rules, name)) {
      check(name, value, rules[name] as Rule);
      continue;
    }
    const fix = fixForMisplaced(name);
    if (fix) warnOnce(`a ${place} has no option ${name}. ${fix}`);
    else warnOfUnknown(name, `a ${place}`, Object.keys(rules));
  }
}

/** What a `key` function gave, as text. A promise or a plain object reads the same for every user. */
export function keyText(key: unknown): string {
  const text = String(key);
  if (typeof key === 'object' && text.startsWith('[object ')) {
    warnOnce(`key gave ${text}, so calls share one budget. Return a string, and don't make it async.`);
  }
  return text;
}
