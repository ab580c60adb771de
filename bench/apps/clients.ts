import type { Outcome, Setup } from './session';

export interface Client {
  name: string;
  /**
   * `play` runs a whole session. A client may play more than once, and gives the outcome that counts: it can take the
   * `options` of a second session from what an `observer` reported in the first.
   */
  run(play: (setup?: Partial<Pick<Setup, 'limit' | 'usage'>>) => Promise<Outcome>): Promise<Outcome>;
}

const NEVER_REACHED = 1_000_000;

export const CLIENTS: Client[] = [
  // An action that fails here is a fault of the script, or of a machine that is too busy.
  { name: 'control, with no limit', run: (play) => play({ limit: NEVER_REACHED }) },
  { name: 'no library', run: (play) => play() },
  {
    name: 'headgate, the one line',
    run: (play) => play({ usage: { options: "{ background: 'auto', merge: 'same' }" } }),
  },
];
