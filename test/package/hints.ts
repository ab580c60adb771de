import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { ROOT } from './run';

/** Shorter texts could be any code's. */
const LEAST_LENGTH = 12;

const readAll = (folder, extension) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith(extension))
    .map((file) => readFileSync(join(folder, file), 'utf8'));

function textsOf(node): string[] {
  // A minifier may change how quotes are written.
  if (ts.isStringLiteral(node) || ts.isTemplateLiteralToken(node)) return node.text.split(/['"`]/);
  return node.getChildren().flatMap(textsOf);
}

/** The wording of every hint, in pieces that outlive minifying. */
export const HINT_TEXTS = readAll(join(ROOT, 'src/hints'), '.ts')
  .flatMap((code) => textsOf(ts.createSourceFile('hint.ts', code, ts.ScriptTarget.Latest, true)))
  .filter((text) => text.length >= LEAST_LENGTH && text.includes(' '));

if (!HINT_TEXTS.length) throw new Error('No hint was found in src/hints');

export const hintsIn = (code: string) => HINT_TEXTS.filter((text) => code.includes(text));

/** All the JavaScript that a build left in a folder. */
export const scriptsIn = (folder: string) => readAll(folder, '.js').join('\n');
