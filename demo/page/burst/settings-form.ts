import { MAX_WAIT_MS, type Settings } from '../../protocol';
import { showCode } from '../code';
import { find, setText } from '../dom';
import { codeFor } from './snippet';

export const form = find<HTMLFormElement>('#settings');

export function readSettings(): Settings {
  const values = Object.fromEntries(new FormData(form));
  return { ...values, networkMs: Number(values.networkMs), answerMs: Number(values.answerMs) } as Settings;
}

function modeHint({ mode, knowledge }: Settings): string {
  const patience = `${MAX_WAIT_MS / 1000} s`;
  if (mode === 'queue') return 'A call waits for as long as it takes.';
  if (mode === 'reject') return 'A call that would wait gets a local 429 at once.';
  // Only a known limit shows ahead of time how long a call would wait.
  return knowledge === 'told'
    ? `A call that can't go within ${patience} gets a local 429, mostly at once.`
    : `A call waits up to ${patience}, then gets a local 429 or is sent anyway.`;
}

function knowledgeHint({ knowledge, mode, algorithm }: Settings): string {
  if (knowledge === 'told') return 'It imports the same limit as the server.';
  if (mode === 'reject') return 'Expect 429s: reject sends all until it knows.';
  if (mode === 'delay') return 'Expect some 429s: it can only guess when there is room.';
  if (algorithm === 'leakyBucket') return 'Expect a few 429s: six go first, and one fits.';
  return 'It learns the limit from the headers.';
}

/** Brings the hints and the code in line with the form. */
export function explainSettings(): void {
  const settings = readSettings();
  const enforcer = settings.algorithm === 'fixedWindow' ? 'express-rate-limit' : 'headgate/server';
  setText(find('#mode-hint'), modeHint(settings));
  setText(find('#knowledge-hint'), knowledgeHint(settings));
  setText(find('#algorithm-hint'), `10 calls in 3 s, by ${enforcer}.`);
  setText(find('#network-value'), `${settings.networkMs} ms`);
  setText(find('#answer-value'), `${settings.answerMs} ms`);
  showCode(codeFor(settings));
}

export function writeSettings(settings: Settings): void {
  for (const [name, value] of Object.entries(settings)) {
    (form.elements.namedItem(name) as RadioNodeList | HTMLInputElement).value = `${value}`;
  }
  explainSettings();
}
