import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { LIMITS } from '../model/limits.js';

/**
 * Calls `onLine` for each line of `stream`, and `onLimitExceeded` for a line above `LIMITS.bodyBytes`. readline has no
 * limit, and split2 rescans the partial line at every chunk, which is quadratic for a message of many megabytes.
 */
export function readLines(
  stream: Readable,
  onLine: (line: string) => void,
  onLimitExceeded: () => void = () => {},
): void {
  let partial = '';
  // Unlike setEncoding, this leaves the bytes to the stream's other listeners.
  const decoder = new StringDecoder();
  stream.on('data', (chunk: Buffer) => {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    for (const line of lines) onLine(line.replace(/\r$/, ''));
    if (partial.length <= LIMITS.bodyBytes) return;
    partial = '';
    onLimitExceeded();
  });
  stream.on('end', () => partial && onLine(partial));
}
