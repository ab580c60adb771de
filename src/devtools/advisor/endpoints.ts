import type { Cue } from './cues';
import { idOf, type Shape, widerShapesOf } from './shapes';

/** One call. Its texts are kept as hashes, which tell only whether two are equal. */
export interface Sample {
  at: number;
  cue: Cue;
  isPoll: boolean;
  path: number;
  /** Without its cache-busters. */
  query: number;
  /** Whether its query is the last call's with some characters typed or deleted. */
  isRetyped: boolean;
  /** Whether it was made as the last call of its endpoint was answered. */
  isInLoop: boolean;
}

/** The calls of one shape. */
export interface Endpoint {
  shape: Shape;
  /** Over the whole session. */
  calls: number;
  /** The latest of them, oldest first. */
  samples: Sample[];
  answeredAt: number;
  lastQuery: string;
  /** The ids of the quotas that its answers report, once one has come. */
  quotas?: string[];
}

/** Past this many, one is forgotten: of the older half, the one with the fewest calls. */
const MAX_ENDPOINTS = 300;

/** Past this many, the endpoint with the most forgets its older half. So a poll can't push out the user's calls. */
const MAX_SAMPLES = 20_000;

/** So many paths that differ in one segment differ in a name, such as a file's. With fewer they may be resources. */
const CROWD = 12;

/** It takes fewer if each ends as a file's name does, and not as a format or a server's script. */
const FILE_CROWD = 2;
const FILE_NAME = /\.(?!(json|xml|php|aspx?|ashx|jsp|do|cgi)$)[a-z]{1,5}$/;

const isPolled = ({ samples }: Endpoint): boolean => samples.some(({ isPoll }) => isPoll);

/** A session's calls by endpoint, in bounded memory. */
export class Endpoints {
  readonly #byId = new Map<string, Endpoint>();
  #samples = 0;

  all(): Endpoint[] {
    return [...this.#byId.values()];
  }

  find(shape: Shape): Endpoint | undefined {
    const exact = this.#byId.get(idOf(shape));
    if (exact) return exact;
    const wider = widerShapesOf(shape).map((each) => this.#byId.get(`crowd ${idOf(each)}`));
    return wider.find(Boolean);
  }

  open(shape: Shape): Endpoint {
    return this.find(shape) ?? this.#foldCrowd(shape) ?? this.#create(idOf(shape), shape);
  }

  add(endpoint: Endpoint, sample: Sample): void {
    endpoint.calls++;
    endpoint.samples.push(sample);
    if (++this.#samples <= MAX_SAMPLES) return;
    const { samples } = this.all().reduce((a, b) => (a.samples.length > b.samples.length ? a : b));
    this.#samples -= samples.splice(0, samples.length / 2).length;
  }

  #create(id: string, shape: Shape): Endpoint {
    if (this.#byId.size >= MAX_ENDPOINTS) {
      const [spareId, spare] = [...this.#byId]
        .slice(0, MAX_ENDPOINTS / 2)
        .reduce((a, b) => (a[1].calls <= b[1].calls ? a : b));
      this.#byId.delete(spareId);
      this.#samples -= spare.samples.length;
    }
    const endpoint: Endpoint = { shape, calls: 0, samples: [], answeredAt: -Infinity, lastQuery: '' };
    this.#byId.set(id, endpoint);
    return endpoint;
  }

  /** Makes one endpoint of a new shape's siblings, if they are a crowd. A poll keeps its own, for its route's sake. */
  #foldCrowd(shape: Shape): Endpoint | undefined {
    for (const wide of widerShapesOf(shape)) {
      const place = wide.segments.findIndex((segment, index) => segment !== shape.segments[index]);
      const siblings = [...this.#byId].filter(
        ([, other]) => isSibling(shape, other.shape, place) && !isPolled(other),
      );
      const isFile = ({ segments }: Shape) => FILE_NAME.test(segments[place] ?? '');
      const files = isFile(shape) ? siblings.filter(([, other]) => isFile(other.shape)) : [];
      if (siblings.length < CROWD && files.length < FILE_CROWD) continue;
      for (const [id] of siblings) this.#byId.delete(id);
      const crowd = this.#create(`crowd ${idOf(wide)}`, wide);
      for (const [, { calls }] of siblings) crowd.calls += calls;
      crowd.samples = siblings.flatMap(([, { samples }]) => samples).sort((a, b) => a.at - b.at);
      return crowd;
    }
  }
}

const isSibling = (a: Shape, b: Shape, place: number): boolean =>
  a.origin === b.origin &&
  a.method === b.method &&
  a.segments.length === b.segments.length &&
  a.segments.every((segment, index) => index === place || segment === b.segments[index]);
