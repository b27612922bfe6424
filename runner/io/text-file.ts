import { readFileSync, statSync } from 'node:fs';
import { getErrorMessage, TestbedError } from '../model/errors.js';

export interface TextFile {
  /** Without a byte order mark, and with `\n` line endings. */
  text: string;
  /** Applies the file's byte order mark and line ending to `text`, so that a rewrite changes only edited lines. */
  restyle(text: string): string;
}

const REASONS: Record<string, string> = {
  ENOENT: 'it does not exist',
  EISDIR: 'it is a directory',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8. Save it as UTF-8',
};

/** Reads a UTF-8 file of at most `maxBytes`. `description` names it in errors, as in "the baseline". */
export function readTextFile(file: string, description: string, maxBytes: number): TextFile {
  let raw: string;
  try {
    if (statSync(file).size > maxBytes) throw new Error(`it is larger than the limit of ${maxBytes} bytes`);
    raw = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
  } catch (error) {
    const reason = REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? getErrorMessage(error);
    throw new TestbedError(`Cannot read ${description} ${file}: ${reason}.`);
  }
  const byteOrderMark = raw.startsWith('\uFEFF') ? '\uFEFF' : '';
  const lineEnding = /\r\n?|\n/.exec(raw)?.[0] ?? '\n';
  return {
    text: raw.slice(byteOrderMark.length).replace(/\r\n?/g, '\n'),
    restyle: (text) => byteOrderMark + text.replaceAll('\n', lineEnding),
  };
}
