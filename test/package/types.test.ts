import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { beforeAll, describe, expect, it } from 'vitest';
import { install } from './consumer';

const NODE16 = { module: 'node16' };
const BUNDLER = { module: 'esnext', moduleResolution: 'bundler' };

const optionsFor = (app, given) =>
  ts.convertCompilerOptionsFromJson(
    { strict: true, target: 'es2022', lib: ['es2022', 'dom', 'dom.iterable'], types: [], ...given },
    app,
  ).options;

const parsed = new Map();

/** Parses each file once for each way of reading it. TypeScript's own libraries are most of a small program. */
function hostFor(app, options) {
  const host = ts.createCompilerHost(options);
  function getSourceFile(name, how) {
    const key = [name, how.impliedNodeFormat, options.module].join();
    if (!parsed.has(key)) parsed.set(key, host.getSourceFile(name, how));
    return parsed.get(key);
  }
  return { ...host, getSourceFile, getCurrentDirectory: () => app };
}

/** The errors in these files of types/, and in headgate's own declarations, which `skipLibCheck` would hide. */
function errorsIn(app: string, files: string[], given: object): string[] {
  for (const file of files) {
    copyFileSync(join(import.meta.dirname, 'types', file.replace(/\.\w+$/, '.ts')), join(app, file));
  }
  const options = optionsFor(app, given);
  const host = hostFor(app, options);
  const program = ts.createProgram(
    files.map((file) => join(app, file)),
    options,
    host,
  );
  const ours = program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(app));
  expect(ours.length).toBeGreaterThan(files.length);
  return ours
    .flatMap((file) => ts.getPreEmitDiagnostics(program, file))
    .map((each) => ts.formatDiagnostic(each, host));
}

/** What an editor offers at the `|` of each line, after the `opening` code. */
function completions(app: string, file: string, given: object, opening: string, lines: string[]): string[][] {
  const path = join(app, file);
  const marked = [opening, ...lines].join('\n');
  writeFileSync(path, marked.replaceAll('|', ' '));
  const service = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => ts.sys.useCaseSensitiveFileNames,
    getCurrentDirectory: () => app,
    getCompilationSettings: () => optionsFor(app, given),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
    getScriptFileNames: () => [path],
    getScriptVersion: () => '1',
    getScriptSnapshot: (name) => ts.ScriptSnapshot.fromString(ts.sys.readFile(name)),
  });
  return [...marked.matchAll(/\|/g)].map(({ index }) =>
    service
      .getCompletionsAtPosition(path, index, {})
      .entries.map(({ name }) => name)
      .sort(),
  );
}

const apps = {};
beforeAll(async () => {
  apps.bare = await install();
  apps.node = await install({ beside: ['@types/node'] });
  apps.full = await install({ beside: ['@types/node', 'axios', 'ky', 'svelte'] });
  apps.oldest = await install({ beside: ['axios:axios-oldest'] });
});

describe.each([
  ['ESM under node16', 'mts', NODE16],
  ['CommonJS under node16', 'cts', NODE16],
  ['a bundler', 'ts', BUNDLER],
])('%s', (_, extension, resolution) => {
  const check = (app, names, options) =>
    errorsIn(
      app,
      names.map((name) => `${name}.${extension}`),
      { ...resolution, ...options },
    );

  it('takes the throttle option in fetch, ky and axios, and refuses wrong values', () => {
    expect(check(apps.full, ['fetch', 'core', 'ky', 'axios', 'server'], { types: ['node'] })).toEqual([]);
  });

  it('takes it in the oldest axios', () => {
    expect(check(apps.oldest, ['axios'])).toEqual([]);
  });

  it('needs no types of Node, axios or React in a page', () => {
    expect(check(apps.bare, ['fetch', 'core', 'page'])).toEqual([]);
  });

  it('needs no DOM types in Node', () => {
    expect(check(apps.node, ['fetch', 'core', 'server'], { lib: ['es2022'], types: ['node'] })).toEqual([]);
  });

  it('completes the option, its fields and its modes in an editor', () => {
    const opening = `
      import axios from 'axios';
      import { createThrottle, throttleFetch } from 'headgate';
      import { throttleAxios } from 'headgate/axios';
      import * as core from 'headgate/core';
      const api = throttleFetch(createThrottle());
      const use = [core.background(), core.events(), core.mergeSame()];
      const lean = core.throttleFetch(core.createThrottle({ use }));`;
    const callers = ['api', 'lean', 'axios.get', "(await import('ky')).default.get"];
    const lines = callers.flatMap((caller) =>
      ['|', 'throttle: { | }', "throttle: { mode: '|' }"].map(
        (init) => `async () => ${caller}('/', { ${init} });`,
      ),
    );
    expect(completions(apps.full, `editor.${extension}`, resolution, opening, lines)).toEqual(
      callers.flatMap(() => [
        expect.arrayContaining(['throttle', 'signal']),
        [
          'background',
          'cost',
          'key',
          'maxWaitMs',
          'merge',
          'mergeKey',
          'mode',
          'onSend',
          'onWait',
          'priority',
          'retries',
          'tag',
        ],
        ['delay', 'queue', 'reject'],
      ]),
    );
  });
});

it('takes the option in a program that holds both formats', () => {
  const files = ['fetch', 'core', 'axios'].flatMap((name) => [`${name}.mts`, `${name}.cts`]);
  expect(errorsIn(apps.full, files, NODE16)).toEqual([]);
});

it('takes a throttle for a Svelte store', () => {
  expect(errorsIn(apps.full, ['svelte.ts'], BUNDLER)).toEqual([]);
});
