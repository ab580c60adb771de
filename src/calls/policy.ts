import { type Caller, type Demand, type Scope, scopeOf } from '../budget/demand';
import { pathId, routeId, uniqueId, WHOLE_ID } from '../budget/ids';
import type { Rule } from '../budget/rule';
import { checkCost } from '../limits/limit';
import { RULES } from '../rules';
import type { Breaker } from '../rules/breaker';
import { AMOUNT, check } from '../support/check';
import { connectionsFor } from './browser';
import { addressOf, type Call } from './call';
import { checkOptions, keyText, MAX_WAIT_BY_MODE } from './check-options';
import { compileMatch } from './match';
import type { CallOptions, ThrottleOptions } from './options';

/** Everything that the options say about one call. */
export interface Plan {
  readonly policy: Policy;
  readonly call: Call | undefined;
  readonly key: string;
  readonly scopes: Scope[];
  readonly cost: number;
  readonly priority: number;
  readonly maxWaitMs: number;
  readonly retries: number;
  readonly background: CallOptions['background'];
  readonly merge: CallOptions['merge'];
  readonly tag: string | undefined;
  readonly onWait: CallOptions['onWait'];
  readonly onSend: CallOptions['onSend'];
}

/** A throttle's options, checked and compiled. */
export interface Policy {
  options: ThrottleOptions;
  rules: readonly Rule[];
  /** The whole budget's scope, then those of the routes. */
  scopes: Scope[];
  addressOf(call: Call): string;
  /** The scopes that a call spends in. */
  scopesFor(call: Call | undefined): Scope[];
  /** The plan for a call, or for a task if there is none. `undefined` if the call is not throttled. */
  plan(call: Call | undefined, own?: CallOptions | false): Plan | undefined;
}

const NONE: CallOptions = {};

const maxWaitOf = ({ maxWaitMs, mode }: CallOptions) => maxWaitMs ?? (mode && MAX_WAIT_BY_MODE[mode]);

/** A task has no call to give to a function, and so skips it. */
const resolve = <T>(value: T | ((call: Call) => T), call: Call | undefined) =>
  typeof value === 'function' ? call && (value as (call: Call) => T)(call) : value;

function rulesOf({ enabled, breaker }: ThrottleOptions): readonly Rule[] {
  if (enabled === false) return [];
  return breaker ? [...RULES, breaker as Breaker & Rule] : RULES;
}

export function compilePolicy(options: ThrottleOptions): Policy {
  checkOptions(options, 'throttle');
  const isThrottled = compileMatch(options.match ?? (() => true));
  const whole = scopeOf(WHOLE_ID, options);
  const scopes = [whole];

  const routes = (options.routes ?? []).map((route) => {
    checkOptions(route, 'route');
    const matches = compileMatch(route.match);
    const id = routeId(`${route.name ?? route.match}`);
    // Two functions can read the same and mean different calls.
    const scope = scopeOf(route.name ? id : uniqueId(id, scopes), route);
    scopes.push(scope);
    return { route, matches, scopes: scope.meters.length || route.concurrency ? [whole, scope] : [whole] };
  });
  const routeFor = (call: Call | undefined) => call && routes.find(({ matches }) => matches(call));

  const policy: Policy = {
    options,
    rules: rulesOf(options),
    scopes,
    addressOf: (call) => addressOf(call, options.ignoreParams),
    scopesFor: (call) => routeFor(call)?.scopes ?? [whole],
    plan(call, own = NONE) {
      if (own === false) return;
      if (own !== NONE) checkOptions(own, call ? 'call' : 'task');
      if (call && !(/^https?:/.test(call.url.protocol) && isThrottled(call))) return;
      const matched = routeFor(call);
      if (matched?.route.bypass) return;

      const route = matched?.route ?? NONE;
      const mode = own.mode ?? route.mode ?? options.mode ?? 'delay';
      const cost = resolve(own.cost ?? route.cost ?? options.cost, call) ?? 1;
      const key = resolve(own.key ?? route.key ?? options.key, call) ?? '';
      check('cost', cost, AMOUNT);
      return {
        policy,
        call,
        key: keyText(key) || (call?.url.origin ?? 'default'),
        cost,
        priority: own.priority ?? route.priority ?? options.priority ?? 0,
        maxWaitMs: maxWaitOf(own) ?? maxWaitOf(route) ?? maxWaitOf(options) ?? MAX_WAIT_BY_MODE.delay,
        retries: own.retries ?? route.retries ?? options.retries ?? (mode === 'reject' ? 0 : 3),
        background: own.background ?? route.background ?? options.background,
        merge: own.merge ?? route.merge ?? options.merge,
        tag: resolve(own.tag ?? route.tag ?? options.tag, call),
        onWait: own.onWait ?? route.onWait ?? options.onWait,
        onSend: own.onSend ?? route.onSend ?? options.onSend,
        scopes: matched?.scopes ?? [whole],
      };
    },
  };
  return policy;
}

/** What a call asks of its budget when it is made. */
export function demandOf({ call, scopes, cost }: Plan, caller: Caller): Demand {
  const path = call ? pathId(call.url, call.method) : '';
  const gateIds = scopes.map(({ id }) => id);
  if (path) gateIds.push(path);
  const connections = call ? connectionsFor(call.url) : Infinity;
  return {
    scopes,
    gateIds,
    caller,
    path,
    cost,
    connections,
    quotas: [],
    deadline: Infinity,
    isOverdue: false,
    isBackground: false,
    replaceableUntil: 0,
  };
}

export function checkFits({ policy, scopes, cost }: Plan): void {
  if (policy.options.enabled === false) return;
  for (const { meters } of scopes) for (const { limit } of meters) checkCost(cost, limit);
}
