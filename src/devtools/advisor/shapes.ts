import type { Call } from '../../core/call';

/** A method and a path with its ids folded. A segment that is `null` stands for any. */
export interface Shape {
  origin: string;
  method: string;
  segments: (string | null)[];
}

/** A longer segment is a token or a title, and no name of a resource. */
const MAX_SEGMENT_LENGTH = 60;

/** Segments past this many are folded, and a path with twice as many is not followed. */
const MAX_DEPTH = 12;

const VERSION = /^(v\d+((alpha|beta)\d*)?(\.\d+)*|oauth2|s3|i18n)$/i;

/** What stands before the names of an API's resources. */
const PREFIX = /^(api|rest)$/i;

/** A number, a hash or an address of someone's. The digits of an escape are none of those. */
function isId(segment: string): boolean {
  const text = segment.replace(/%40/g, '@').replace(/%[\dA-F]{2}/gi, '_');
  return text.length > MAX_SEGMENT_LENGTH || (/\d|.@/.test(text) && !VERSION.test(text));
}

export function shapeOf({ method, url }: Call): Shape | undefined {
  const segments = url.pathname.replace(/\/$/, '').split('/').slice(1);
  if (segments.length > 2 * MAX_DEPTH) return;
  return {
    origin: url.origin,
    method,
    segments: segments.map((segment, index) => (index >= MAX_DEPTH || isId(segment) ? null : segment)),
  };
}

export const idOf = ({ origin, method, segments }: Shape): string =>
  JSON.stringify([origin, method, segments]);

const pathOf = ({ segments }: Shape): string => `/${segments.map((segment) => segment ?? ':id').join('/')}`;

export const nameOf = (shape: Shape): string => `${shape.method} ${pathOf(shape)}`;

/** The shapes that have one more segment folded, the last first. The first resource's name is never an id. */
export function widerShapesOf(shape: Shape): Shape[] {
  const { segments } = shape;
  const first = segments.findIndex((each) => each !== null && !PREFIX.test(each) && !VERSION.test(each));
  return segments
    .flatMap((segment, index) =>
      index > first && first >= 0 && segment !== null
        ? { ...shape, segments: segments.with(index, null) }
        : [],
    )
    .reverse();
}

/** Whether a route for one shape would take the calls of another. */
export const covers = (wide: Shape, narrow: Shape): boolean =>
  wide.origin === narrow.origin &&
  wide.method === narrow.method &&
  wide.segments.length === narrow.segments.length &&
  wide.segments.every((segment, index) => segment === null || segment === narrow.segments[index]);

/** A pattern, or where a pattern can't say it, a method and a RegExp for the URL. */
export type MatchDraft = string | { method: string; regExp: RegExp; hasOrigin: boolean };

/** A pattern reads these as wildcards or as a host, or warns of them, and has no way to escape them. */
const UNSPELLABLE = /^$|^:|[*[{<]|%2A/i;

const USUAL_METHOD = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|QUERY)$/;

const escapeRegExp = (text: string): string => text.replace(/[.*+?^$()[\]{}|\\]/g, '\\$&');

export function matchFor(shape: Shape, { hasOrigin }: { hasOrigin: boolean }): MatchDraft {
  const { method, segments } = shape;
  const origin = hasOrigin ? shape.origin : '';
  if (USUAL_METHOD.test(method) && !segments.some((segment) => segment !== null && UNSPELLABLE.test(segment)))
    return `${method} ${origin}${pathOf(shape)}`;
  const path = segments.map((segment) => `/${segment === null ? '[^/]+' : escapeRegExp(segment)}`).join('');
  return { method, regExp: new RegExp(`^${escapeRegExp(origin)}${path}/?$`), hasOrigin };
}
