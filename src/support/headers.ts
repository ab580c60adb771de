/** Visits headers as fetch, axios or Node hold them. axios keeps `false` and `null` for those that it must not send. */
export function forEachHeader(given: unknown, visit: (name: string, value: string) => void): void {
  const source = Object(given);
  // axios's iterator makes a copy first.
  const isList = Symbol.iterator in source && source[Symbol.toStringTag] !== 'AxiosHeaders';
  for (const [name, value] of isList ? source : Object.entries(source)) {
    if (value !== false && value != null) visit(name, `${value}`);
  }
}

export function toHeaders(given: unknown): Headers {
  const headers = new Headers();
  forEachHeader(given, (name, value) => {
    try {
      headers.append(name, value);
    } catch {
      // axios lets through some headers that fetch forbids, HTTP/2's `:status` among them.
    }
  });
  return headers;
}

/** A text that is equal for equal headers. */
export const textOf = (headers: Headers | undefined): string => JSON.stringify([...(headers ?? [])]);
