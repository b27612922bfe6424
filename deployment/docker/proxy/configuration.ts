import { basename } from 'node:path';
import { sum } from 'es-toolkit';
import { readTextFile } from '../../../runner/io/text-file.js';
import { TestbedError } from '../../../runner/model/errors.js';
import { LIMITS } from '../../../runner/model/limits.js';

/** A proxy configuration file, with `${UPSTREAM}` substituted. */
export interface Configuration {
  fileName: string;
  text: string;
  /** `text` without comments and with collapsed whitespace, for pattern matching. */
  code: string;
}

const SECONDS_PER_UNIT: Record<string, number> = { ms: 0.001, '': 1, s: 1, m: 60, h: 3600 };

export function removeComments(text: string): string {
  return text.replace(/(^|[ \t;])#.*/gm, '$1').replace(/\s+/g, (space) => (space.includes('\n') ? '\n' : ' '));
}

/** Reads `file`, and replaces `${UPSTREAM}` with `upstream`. */
export function readConfiguration(file: string, upstream: string): Configuration {
  const source = readTextFile(file, 'the proxy configuration', LIMITS.proxyConfigBytes);
  const text = source.text.replace(/\$\{UPSTREAM\}/g, upstream);
  const code = removeComments(text);
  if (!code.trim()) throw new TestbedError(`The proxy configuration ${file} is empty or contains only comments.`);
  return { fileName: basename(file), text, code };
}

/** Returns the first capture group of every match of `pattern`. */
export function listCaptures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap((match) => match[1] ?? []);
}

/** Parses an nginx or Go duration such as `5`, `1m 30s` or `1.5s` into seconds. Days and longer units give Infinity. */
export function parseDuration(duration: string): number {
  const parts = [...duration.matchAll(/([\d.]+)([a-z]*)/gi)];
  return sum(parts.map(([, value, unit = '']) => Number(value) * (SECONDS_PER_UNIT[unit] ?? Number.POSITIVE_INFINITY)));
}
