import { seededRandom } from '../../rig/random';

/**
 * Another device on the same quota: it calls on a steady beat, from a seeded phase, and never retries.
 * Returns a function that stops it and gives the number of refusals that it drew.
 */
export function startRival(url: string, everyMs: number, seed: number): () => Promise<number> {
  const statuses: Promise<number>[] = [];

  async function call(): Promise<number> {
    const response = await fetch(`${url}/rival`);
    await response.text();
    return response.status;
  }

  function beat(): void {
    timer = setTimeout(beat, everyMs);
    statuses.push(call());
  }
  let timer = setTimeout(beat, seededRandom(`rival ${seed}`)() * everyMs);

  return async () => {
    clearTimeout(timer);
    return (await Promise.all(statuses)).filter((status) => status === 429).length;
  };
}
