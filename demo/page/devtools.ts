import type { Throttle } from 'headgate';
import { mountDevtools } from 'headgate/devtools';

/** Mounts the devtools. Gives the unmount. */
export const offerDevtools = (throttle: Throttle): (() => void) => mountDevtools(throttle);
