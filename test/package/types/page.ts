import { createThrottle, watchCooldown } from 'headgate';
import { TokenBucket } from 'headgate/bucket';
import { controls, createThrottle as createCore, events, state } from 'headgate/core';
import { inspect, logCalls, mountDevtools } from 'headgate/devtools';
import { throttleGlobals } from 'headgate/global';
import { useThrottle } from 'headgate/react';
import { shareAcrossTabs } from 'headgate/tabs';
import { renew } from 'headgate/testing';

const throttle = createThrottle({ share: shareAcrossTabs('api') });

export const useReady = (): boolean => useThrottle(throttle, { url: '/' }).ready;
export const isAllowed: boolean = new TokenBucket(3, 1000).redeem();

const bare = createCore({ share: shareAcrossTabs('api') });
const withState = createCore({ use: [state()] });
const withEvents = createCore({ use: [events()] });
const withControls = createCore({ use: [controls()] });
declare const view: Parameters<typeof watchCooldown>[1];

for (const either of [throttle, bare, withControls]) {
  throttleGlobals(either);
  inspect(either);
  renew(either);
}
renew(throttle, bare, withState);

export const useQueued = (): number => useThrottle(withState).queued;
// @ts-expect-error: needs state
export const useNothing = () => useThrottle(withEvents);

watchCooldown(throttle, view);
watchCooldown(createCore({ use: [events(), state()] }), view);
// @ts-expect-error: needs events too
watchCooldown(withState, view);
// @ts-expect-error: needs state too
watchCooldown(withEvents, view);

logCalls(throttle);
logCalls(withEvents);
// @ts-expect-error: needs events
logCalls(bare);

mountDevtools(throttle);
mountDevtools(createCore({ use: [events(), controls()] }));
// @ts-expect-error: needs controls too
mountDevtools(withEvents);
// @ts-expect-error: needs events too
mountDevtools(withControls);

// @ts-expect-error: not a throttle
throttleGlobals({});
