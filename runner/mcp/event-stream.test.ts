import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { normalizeEventStream } from './event-stream.js';

test.each([
  ['several data: lines', 'data: {"a":\ndata:"é"}\n\n', 'data: {"a": "é"}\n\n'],
  ['a line break in a JSON string', 'data: {"a":"b\ndata: c"}\n\n', 'data: {"a":"b\ndata: c"}\n\n'],
  ['a BOM and CRLF', '\uFEFFdata: 1\r\n\r\ndata: 2\r\n\r\n', 'data: 1\n\ndata: 2\n\n'],
  ['CR', 'data: 1\r\r', 'data: 1\n\n'],
  ['a priming event', 'id: 7\nretry: 100\ndata:\n\n', 'retry: 100\nid: 7\ndata: \n\n'],
  ['a comment and another event type', ': hello\n\nevent: ping\ndata: {}\n\n', 'data: \n\n'],
  ['an unterminated event', 'data: 1\n', ''],
])('normalizes %s, whole or byte by byte', async (_name, input, expected) => {
  const bytes = Buffer.from(input);
  for (const chunks of [[bytes], [...bytes].map((byte) => Buffer.of(byte))]) {
    expect(await text(normalizeEventStream(Readable.from(chunks)))).toBe(expected);
  }
});
