import { LIMITS } from './limits.js';

/** Truncates `text` at a word boundary, because part of a secret would escape redaction. */
export function truncateAtWord(text: string, limit: number = LIMITS.excerptBytes): string {
  if (text.length <= limit) return text;
  const start = text.slice(0, limit);
  return `${start.slice(0, start.search(/[\s"',][^\s"',]*$/) + 1)}…`;
}
