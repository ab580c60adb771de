import { createHash } from 'node:crypto';

/** A repeatable stream of uniform numbers in [0, 1). Hashing keeps neighbouring seeds unrelated. */
export function seededRandom(seed: number | string): () => number {
  let drawn = 0;
  return () => createHash('sha256').update(`${seed}:${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

/** A whole number, both ends included. */
export function between(random: () => number, least: number, most: number): number {
  return least + Math.floor(random() * (most - least + 1));
}

export function oneOf<T>(random: () => number, values: readonly T[]): T {
  return values[between(random, 0, values.length - 1)] as T;
}
