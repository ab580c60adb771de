export { type Advice, type Advisor, createAdvisor } from './devtools/advisor';
export { inspect } from './devtools/inspect';
export type { BudgetInspection, Inspection, WaitingCall } from './devtools/inspection';
export { logCalls } from './devtools/log-calls';
export { type DevtoolsOptions, mountDevtools } from './devtools/mount';
