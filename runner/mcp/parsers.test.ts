import { once } from 'node:events';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readLines } from '../io/lines.js';
import { LIMITS } from '../model/limits.js';
import { truncateAtWord } from '../model/truncate.js';
import { HttpResponse } from './http-response.js';
import { parseMessages } from './json-rpc.js';

const SEEDED = { seed: 20270105, numRuns: 200 };
const splitOffsets = fc.array(fc.nat(), { maxLength: 10 });
const messages = fc.array(
  fc.record({ method: fc.string({ unit: 'grapheme' }), id: fc.nat() }, { noNullPrototype: true }),
);

function splitIntoChunks(text: string, offsets: number[]) {
  const bytes = Buffer.from(text);
  const boundaries = [0, ...offsets.map((offset) => offset % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return Readable.from(
    boundaries.slice(1).map((end, index) => bytes.subarray(boundaries[index], end)),
    { objectMode: false },
  );
}

const createSseResponse = (body: Readable) =>
  new HttpResponse({ status: 200, headers: { 'content-type': 'text/event-stream' }, body });

test('readLines yields the same lines for any chunk boundaries, with LF or CRLF', () =>
  fc.assert(
    fc.asyncProperty(messages, splitOffsets, fc.constantFrom('\n', '\r\n'), async (sent, offsets, ending) => {
      const lines = sent.map((it) => JSON.stringify(it));
      const stream = splitIntoChunks(lines.join(ending), offsets);
      const read: string[] = [];
      readLines(stream, (line) => read.push(line));
      await once(stream, 'end');
      expect(read).toEqual(lines);
    }),
    SEEDED,
  ));

test('readMessages yields the same messages for any chunk boundaries, and skips comments and empty events', () =>
  fc.assert(
    fc.asyncProperty(messages, splitOffsets, fc.constantFrom('\n', '\r', '\r\n'), async (sent, offsets, ending) => {
      const text = sent
        .map((it) => `: ping\n\nid: 1\ndata:\n\nevent: message\ndata: {\ndata: ${JSON.stringify(it).slice(1)}\n\n`)
        .join('')
        .replaceAll('\n', ending);
      const read = [];
      for await (const message of createSseResponse(splitIntoChunks(text, offsets)).readMessages()) read.push(message);
      expect(read).toEqual(sent);
    }),
    SEEDED,
  ));

test('parseMessages returns objects or throws a descriptive error for any text', () =>
  fc.assert(
    fc.property(fc.oneof(fc.json(), fc.string()), (text) => {
      let isValid: unknown;
      try {
        isValid = parseMessages(text).every((it) => typeof it === 'object' && it !== null && !Array.isArray(it));
      } catch (error) {
        isValid = /^not (valid JSON|a JSON-RPC message): /.test(error.message);
      }
      expect(isValid).toBe(true);
    }),
    SEEDED,
  ));

test('parseMessages accepts LIMITS.nesting levels and rejects one more', () => {
  const buildNestedJson = (levels: number) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;
  expect(parseMessages(buildNestedJson(LIMITS.nesting))).toHaveLength(1);
  expect(() => parseMessages(buildNestedJson(LIMITS.nesting + 1))).toThrow('exceeds the nesting limit');
});

test('readRpcResponse rejects a stream with more than LIMITS.events events', async () => {
  const response = createSseResponse(splitIntoChunks('data: {}\n\n'.repeat(LIMITS.events + 1), []));
  await expect(response.readRpcResponse()).rejects.toThrow(`limit of ${LIMITS.events} events`);
});

test('truncateAtWord never splits a word, which could be part of a secret', () =>
  fc.assert(
    fc.property(fc.array(fc.stringMatching(/^\w{1,30}$/)), fc.integer({ min: 1, max: 100 }), (words, limit) => {
      const kept = truncateAtWord(words.join(' '), limit).replace('…', '').split(' ').filter(Boolean);
      expect(kept).toEqual(words.slice(0, kept.length));
      expect(kept.join(' ').length).toBeLessThanOrEqual(limit);
    }),
    SEEDED,
  ));
