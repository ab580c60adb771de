/** One member of a list header: its parameters by name, and its bare item under `item`. */
export type Member = Record<string, string | undefined>;

/** The comma after a date's weekday separates nothing. */
export const WEEKDAY = /\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*,(?= *\d)/gi;

function unquote(text: string): string {
  if (text[0] !== '"') return text;
  const inner = text.slice(1, text.lastIndexOf('"'));
  return inner.includes('\\') ? inner.replace(/\\(.)/g, '$1') : inner;
}

/**
 * Splits a header such as `"day";r=3;t=50, 10;w=1, limit=5` into members, in one pass. It is more lenient than
 * a structured-field parser, as servers are less strict than one.
 */
export function parseList(header: string | undefined): Member[] {
  if (!header) return [];
  const text = header.includes(',') ? header.replace(WEEKDAY, '') : header;
  const members: Member[] = [];
  let member: Member = {};
  let name = '';
  let start = 0;
  let isQuoted = false;
  for (let index = 0; index <= text.length; index++) {
    const char = index < text.length ? text[index] : ',';
    if (char === '"') isQuoted = !isQuoted;
    else if (isQuoted) {
      if (char === '\\') index++;
    } else if (char === '=' && !name) {
      name = text.slice(start, index).trim().toLowerCase();
      start = index + 1;
    } else if (char === ';' || char === ',') {
      member[name || 'item'] ??= unquote(text.slice(start, index).trim());
      name = '';
      start = index + 1;
      if (char === ';') continue;
      members.push(member);
      member = {};
    }
  }
  return members;
}
