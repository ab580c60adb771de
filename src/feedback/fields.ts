/** More members than any server sends. The bound keeps their merging in constant time. */
export const MAX_MEMBERS = 32;

/** One member of a list header: its parameters by name, and its bare item under ''. */
export type Member = Record<string, string | undefined>;

/**
 * Splits a header such as `"day";r=3;t=50, 10;w=1, limit=5` into members, in one pass. It is more lenient than
 * a structured-field parser, as servers are less strict than one.
 */
export function parseList(text: string | undefined): Member[] {
  if (!text) return [];
  // The comma after a weekday separates nothing.
  const source = text.replace(/(^|,) ?(mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},(?= *\d\d?[ -][a-z])/gi, '$1');
  const members: Member[] = [];
  let member: Member = {};
  let name = '';
  let value = '';
  for (const token of `${source},`.match(/"(\\.|[^"\\])*"?|[,;]|[^",;=]+=?/g) ?? []) {
    if (token === ',' || token === ';') {
      member[name] ??= value;
      name = value = '';
      if (token === ';') continue;
      if (members.push(member) === MAX_MEMBERS) break;
      member = {};
    } else if (token[0] === '"') value = token.slice(1, -1).replace(/\\(.)/g, '$1');
    else if (token.endsWith('=')) name ||= token.slice(0, -1).trim().toLowerCase();
    else value ||= token.trim();
  }
  return members;
}
