import { createThrottle, type ThrottleState } from 'headgate';
import * as core from 'headgate/core';
import { derived, get, type Readable } from 'svelte/store';

const throttle = createThrottle();

export const store: Readable<ThrottleState> = throttle;
export const lean: Readable<ThrottleState> = core.createThrottle({ use: [core.state()] });
export const queued: Readable<number> = derived(throttle, (state) => state.queued);
export const ready: boolean = get(throttle).ready;

// @ts-expect-error: the state is inferred
get(throttle).nothing;
