import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { DEFAULT_BEHAVIOR, STATEFUL_REVISIONS, STATELESS_REVISION } from '../defaults.js';
import { isRequest } from '../dispatch.js';
import { buildErrorReply } from '../endpoint.js';
import { formatBody } from '../http.js';
import type { Case } from '../types.js';
import { rewriteReply } from './builders.js';

const DEFAULT_CASES = DEFAULT_BEHAVIOR.revisions.flatMap((revision) =>
  (['http', 'stdio'] as const).map((transport) => ({
    name: `has the default behavior at ${revision} on ${transport}`,
    behavior: {},
    revision,
    transport,
  })),
);

export const CORRECT_CASES: Case[] = [
  ...DEFAULT_CASES,
  { name: 'responds with JSON only', behavior: { responseType: 'json', hasGetStream: false } },
  { name: 'responds to a batch with a JSON array', revision: '2025-03-26', behavior: { responseType: 'json' } },
  { name: 'responds with JSON at 2026-07-28', revision: STATELESS_REVISION, behavior: { responseType: 'json' } },
  { name: 'has no sessions', behavior: { createSessionId: undefined, hasGetStream: false } },
  { name: 'has no event ids', revision: '2025-06-18', behavior: { hasEventIds: false } },
  { name: 'has no capabilities', behavior: { capabilities: {} } },
  { name: 'has no capabilities at 2026-07-28', revision: STATELESS_REVISION, behavior: { capabilities: {} } },
  { name: 'has one item on each page', behavior: { pageSize: 1 } },
  { name: 'supports only 2025-03-26', revision: '2025-03-26', behavior: { revisions: ['2025-03-26'] } },
  { name: 'supports only 2026-07-28', revision: STATELESS_REVISION, behavior: { revisions: [STATELESS_REVISION] } },
  {
    name: 'supports only stateful revisions on stdio',
    transport: 'stdio',
    behavior: { revisions: STATEFUL_REVISIONS },
  },
  {
    name: 'has long session ids with punctuation',
    behavior: { createSessionId: () => `!"#$%&'(~${randomBytes(300).toString('base64')}` },
  },
  {
    name: 'rejects DELETE with 405',
    behavior: {
      onHttp: async ({ method }, next) => (method === 'DELETE' ? { ...(await next({ method: 'PUT' })) } : next()),
    },
  },
  { name: 'ends SSE lines with CRLF', behavior: { formatEvent: (text) => text.replaceAll('\n', '\r\n') } },
  { name: 'ends SSE lines with CR', behavior: { formatEvent: (text) => text.replaceAll('\n', '\r') } },
  { name: 'omits the space after "data:"', behavior: { formatEvent: (text) => text.replace('data: ', 'data:') } },
  {
    name: 'sends SSE comments, event types and unknown fields',
    behavior: { formatEvent: (text) => `: keep-alive\n\nevent: message\nx-trace: 1\n${text}` },
  },
  {
    name: 'splits a message over several data lines',
    revision: STATELESS_REVISION,
    behavior: { formatEvent: (text) => text.replace('data: {', 'data: {\ndata: ') },
  },
  {
    name: 'starts an SSE stream with a byte order mark',
    behavior: rewriteReply(
      (reply, { server }) => reply.events && { body: `\uFEFF${formatBody(reply, server.behavior)}` },
    ),
  },
  {
    name: 'splits a response inside a multi-byte character',
    behavior: rewriteReply((reply, { server }) => {
      const bytes = Buffer.from(formatBody(reply, server.behavior));
      const index = bytes.findIndex((byte) => byte > 0x7f) + 1;
      return index > 0 && { body: [bytes.subarray(0, index), bytes.subarray(index)] };
    }),
  },
  {
    name: 'adds parameters and upper case to Content-Type',
    behavior: rewriteReply(
      ({ events }) => events && { headers: { 'content-type': 'Text/Event-Stream; charset=UTF-8' } },
    ),
  },
  {
    name: 'compresses indented JSON',
    behavior: {
      responseType: 'json',
      ...rewriteReply(
        ({ json }) =>
          json && { body: gzipSync(JSON.stringify(json, null, 2)), headers: { 'content-encoding': 'gzip' } },
      ),
    },
  },
  {
    name: 'closes the stream after the priming event, and responds on resumption',
    behavior: rewriteReply(
      ({ events, onOpen }, { message }) =>
        isRequest(message) &&
        message.method !== 'initialize' &&
        !onOpen &&
        events?.[0]?.id !== undefined &&
        !events[0].message && { events: [{ ...events[0], retry: 1 }] },
    ),
  },
  {
    name: 'rejects invalid messages with a plain text body',
    behavior: rewriteReply(
      ({ status }) => status === 400 && { body: 'Bad Request', headers: { 'content-type': 'text/plain' } },
    ),
  },
  {
    name: 'rejects unknown notifications and unsolicited responses with 400',
    behavior: rewriteReply(
      ({ status }, { message }) =>
        status === 202 && !/^notifications\/(initialized|cancelled)$/.test(message.method) && buildErrorReply(400),
    ),
  },
  {
    name: 'rejects a body above 64 kB with 413',
    behavior: { onHttp: ({ text }, next) => (text.length > 65_536 ? { status: 413 } : next()) },
  },
  {
    name: 'logs before each response',
    behavior: {
      onMessage({ message, session, send }, next) {
        const params = { level: 'emergency', data: `Request ${Math.random()}` };
        if (isRequest(message) && session.revision) send({ jsonrpc: '2.0', method: 'notifications/message', params });
        return next();
      },
    },
  },
  {
    name: 'pings the client before each response',
    transport: 'stdio',
    behavior: {
      onMessage({ message, session, send }, next) {
        if (isRequest(message) && session.revision) send({ jsonrpc: '2.0', id: `s${Math.random()}`, method: 'ping' });
        return next();
      },
    },
  },
  {
    name: 'responds out of order on stdio',
    transport: 'stdio',
    behavior: {
      onMessage({ server: { state } }, next) {
        state.count = (state.count ?? 0) + 1;
        return sleep(state.count % 2 ? 4 : 0).then(() => next());
      },
    },
  },
  {
    name: 'ends stdout lines with CRLF, and escapes non-ASCII characters',
    transport: 'stdio',
    behavior: {
      formatLine: (text) =>
        text
          .replace('\n', '\r\n')
          .replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    },
  },
];
