import { parseJson } from './connection.js';
import { Inspection, type ServerStream } from './inspection.js';
import type { Violation } from './results.js';

export const NOT_UTF_8: Violation = { expected: 'UTF-8', actual: 'an invalid byte sequence' };

/** Returns a function to call with each chunk of `stream`. A character may span chunks. */
export function createUtf8Verifier(stream: ServerStream): (chunk: Buffer) => void {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  return (chunk) => {
    try {
      decoder.decode(chunk, { stream: true });
    } catch {
      if (!stream.hasInvalidInput) new Inspection(stream, "The server's output").report('encoding', NOT_UTF_8);
    }
  };
}

/** Parses a body or the data of an event. Returns undefined if it is not JSON. */
export function inspectText(stream: ServerStream, text: string): unknown {
  const payload = parseJson(text);
  const violation = { expected: 'JSON', actual: 'other text', value: text };
  new Inspection(stream, 'A message').verify('encoding', payload !== undefined, violation);
  return payload;
}
