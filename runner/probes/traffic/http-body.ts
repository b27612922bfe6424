import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { constants, createUnzip } from 'node:zlib';
import { createParser } from 'eventsource-parser';
import { isJson } from '../../mcp/json-rpc.js';
import { LIMITS } from '../../model/limits.js';
import { type ClientInput, parseJson, toJson } from './connection.js';
import { createUtf8Verifier, inspectText, NOT_UTF_8 } from './encoding-rules.js';
import { Inspection, type ServerStream } from './inspection.js';
import { inspectPayload } from './message-rules.js';
import { inspectSubscriptionEnd } from './subscription-rules.js';

/** Returns the decompressed body without consuming `response`, or undefined for an unknown content coding. */
function decompressBody(response: IncomingMessage): Readable | undefined {
  const coding = response.headers['content-encoding'] ?? 'identity';
  if (coding === 'identity') return response;
  if (!['gzip', 'deflate'].includes(coding)) return undefined;
  const unzip = createUnzip({ finishFlush: constants.Z_SYNC_FLUSH }).on('error', () => {});
  response.on('data', (chunk) => unzip.write(chunk)).on('end', () => unzip.end());
  let byteCount = 0;
  return unzip.on('data', (chunk: Buffer) => {
    byteCount += chunk.length;
    if (byteCount > LIMITS.bodyBytes) unzip.destroy();
  });
}

function inspectEventId(stream: ServerStream, id: string): void {
  const inspection = new Inspection(stream, 'An event');
  const { eventIds } = stream.connection;
  if (inspection.isStateless || stream.kind === 'resumed') return;
  const violation = { expected: 'an id that is new in the session', actual: 'a used id', value: id };
  inspection.verify('event-id', !eventIds.has(id), violation);
  eventIds.add(id);
}

function observeEvents(stream: ServerStream, body: Readable): void {
  const decoder = new TextDecoder();
  const verifyUtf8 = createUtf8Verifier(stream);
  let tail = '';
  let isIncomplete = false;
  const parser = createParser({
    onEvent({ event = 'message', data, id }) {
      if (isIncomplete) {
        const violation = { expected: 'a blank line after its data', actual: 'the end of the stream' };
        new Inspection(stream, 'An event').verify('event-complete', !data.trim(), violation);
        return;
      }
      stream.lane.results.record(stream.revision, 'event-complete');
      if (id) inspectEventId(stream, id);
      const payload = event === 'message' && data.trim() ? inspectText(stream, data) : undefined;
      if (payload !== undefined) inspectPayload(stream, payload);
    },
  });
  body.on('data', (chunk: Buffer) => {
    verifyUtf8(chunk);
    const text = decoder.decode(chunk, { stream: true });
    tail = (tail + text.slice(-4)).slice(-4);
    parser.feed(text);
  });
  body.on('end', () => {
    // The parser holds an event without its blank line, and also a complete one that ends with CR.
    isIncomplete = !tail.replace(/\r\n?/g, '\n').endsWith('\n\n');
    parser.feed('\n\n');
    inspectSubscriptionEnd(stream);
  });
}

function inspectJsonBody(stream: ServerStream, bytes: Buffer, isBatch: boolean): void {
  const text = new TextDecoder().decode(bytes);
  if (!text.trim()) return;
  if (stream.kind === 'rejection' || stream.hasInvalidInput) {
    // HTTP middleware may reject a request in any format.
    const payload = parseJson(text);
    if ('jsonrpc' in toJson(payload)) inspectPayload(stream, payload);
    return;
  }
  const inspection = new Inspection(stream, 'An application/json body');
  if (!isUtf8(bytes)) inspection.report('encoding', NOT_UTF_8);
  const payload = inspectText(stream, text);
  if (payload === undefined) return;
  if (Array.isArray(payload) && !isBatch) {
    inspection.report('envelope', { path: [], expected: 'an object', actual: 'an array' });
  } else if (isJson(payload) && 'method' in payload && !('result' in payload || 'error' in payload)) {
    inspection.report('envelope', { expected: 'a response', actual: 'a request or a notification' });
  } else {
    inspectPayload(stream, payload);
  }
}

/** The methods whose Content-Type `probe/http` does not check. */
const UNPROBED_METHODS = ['initialize', 'tools/call', 'prompts/get', 'resources/read', 'completion/complete'];

function inspectMediaType(stream: ServerStream, mediaType: string | undefined): void {
  const request = stream.requests.find(({ method }) => UNPROBED_METHODS.includes(method));
  // A cancelled request need not get a response.
  if (stream.kind !== 'post' || stream.hasInvalidInput || !request || request.cancellationIndex !== undefined) return;
  if (stream.status !== 200) return;
  new Inspection(stream, `The response to ${request.method}`, request).verify(
    'http-response',
    mediaType === 'application/json' || mediaType === 'text/event-stream',
    {
      expected: 'Content-Type application/json or text/event-stream',
      actual: 'another type or none',
      value: mediaType,
    },
  );
}

/** Inspects the status with which the server accepted `input`, if that answers one of its requests. */
export function inspectAcceptance(stream: ServerStream, { messages: [message] }: ClientInput): void {
  if (message?.method !== undefined || !stream.connection.serverRequestIds.has(message?.id)) return;
  new Inspection(stream, "The client's response to a request").verify('http-response', stream.status === 202, {
    expected: 'HTTP 202',
    actual: `HTTP ${stream.status}`,
  });
}

/** Inspects the messages of `response` as its reader receives them. `isBatch` describes the request. */
export function observeBody(stream: ServerStream, response: IncomingMessage, isBatch: boolean): void {
  const mediaType = response.headers['content-type']?.split(';')[0]?.trim().toLowerCase();
  inspectMediaType(stream, mediaType);
  const isEventStream = mediaType === 'text/event-stream';
  const isJsonBody = mediaType === 'application/json' && ['post', 'rejection'].includes(stream.kind);
  const body = (isEventStream ? stream.kind !== 'rejection' : isJsonBody) && decompressBody(response);
  if (!body) return;
  if (isEventStream) {
    observeEvents(stream, body);
    return;
  }
  const chunks: Buffer[] = [];
  body
    .on('data', (chunk) => chunks.push(chunk))
    .on('end', () => inspectJsonBody(stream, Buffer.concat(chunks), isBatch));
}
