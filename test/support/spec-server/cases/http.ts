import { STATELESS_REVISION } from '../defaults.js';
import { buildError, getMetaRevision, isRequest } from '../dispatch.js';
import { buildErrorReply } from '../endpoint.js';
import type { Behavior, Case, HttpCall } from '../types.js';
import { rewriteHeaders, rewriteReply } from './builders.js';

const revision = STATELESS_REVISION;

function rejectIf(isRejected: (request: HttpCall) => unknown, status = 400): Partial<Behavior> {
  return { onHttp: (request, next) => (isRejected(request) ? buildErrorReply(status) : next()) };
}

export const HTTP_CASES: Case[] = [
  {
    name: 'labels JSON as text/plain',
    behavior: {
      responseType: 'json',
      ...rewriteReply(({ json }) => json && { headers: { 'content-type': 'text/plain' } }),
    },
    expected: { 'http:content-type': 'fail' },
  },
  {
    name: 'labels an event stream as JSON',
    behavior: rewriteReply(
      ({ events, onOpen }) => events && !onOpen && { headers: { 'content-type': 'application/json' } },
    ),
    expected: { 'http:content-type': 'fail' },
  },
  {
    name: 'labels JSON as an event stream',
    behavior: {
      responseType: 'json',
      ...rewriteReply(({ json }) => json?.result && { headers: { 'content-type': 'text/event-stream' } }),
    },
    expected: { 'http:content-type': 'fail' },
  },
  ...Object.entries({
    'gives its events the type "result"': (text: string) => `event: result\n${text}`,
    'omits the blank line after an event': (text: string) => text.slice(0, -1),
  }).map(([name, formatEvent]) => ({
    name,
    behavior: { formatEvent },
    expected: { 'revisions:spoken': 'fail' as const },
  })),
  {
    name: 'wraps a single response in an array',
    behavior: { responseType: 'json', ...rewriteReply(({ json }) => json?.result && { json: [json] }) },
    expected: { 'http:content-type': 'fail' },
  },
  {
    name: 'returns HTTP 200 for an unknown method',
    revision,
    behavior: rewriteReply(({ json }) => json?.error?.code === -32601 && { status: 200 }),
    expected: { 'http:error-response': 'fail' },
  },
  ...[
    { name: 'HTTP 200', reply: { status: 200, json: { jsonrpc: '2.0', result: {} } } },
    { name: 'HTTP 204', reply: { status: 204 } },
    { name: 'HTTP 202 with a body', reply: { body: 'Accepted' } },
  ].flatMap(({ name, reply }) =>
    ['2025-06-18', revision].map((tested) => ({
      name: `returns ${name} for a notification at ${tested}`,
      revision: tested,
      behavior: rewriteReply(({ status }) => status === 202 && reply),
      expected: { 'http:notification-accepted': 'fail' as const },
    })),
  ),
  {
    name: 'returns HTTP 200 only for notifications/cancelled',
    behavior: rewriteReply((_, { message }) => message?.method === 'notifications/cancelled' && { status: 200 }),
    expected: { 'http:notification-accepted': 'fail' },
  },
  {
    name: 'returns HTTP 200 for a response',
    behavior: rewriteReply(({ status }, { message }) => status === 202 && !message.method && { status: 200 }),
    expected: { 'http:response-accepted': 'fail' },
  },
  ...[404, 400].map((status) => ({
    name: `returns HTTP ${status} for GET`,
    behavior: rewriteReply(
      (reply, { method }) =>
        method === 'GET' &&
        reply.status === 200 && { ...buildErrorReply(status), events: undefined, onOpen: undefined },
    ),
    expected: { 'http:get-stream': 'fail' as const },
  })),
  {
    name: 'returns JSON for GET',
    behavior: rewriteReply(
      ({ status }, { method }) =>
        method === 'GET' && status === 200 && { json: {}, events: undefined, onOpen: undefined },
    ),
    expected: { 'http:get-stream': 'fail' },
  },
  {
    name: 'compares header names with case',
    revision,
    behavior: rewriteHeaders(({ rawHeaders }) => !rawHeaders.includes('Mcp-Method') && { 'mcp-method': undefined }),
    expected: { 'http:header-syntax': 'fail' },
  },
  {
    name: 'rejects a charset parameter',
    behavior: rejectIf(({ headers }) => headers['content-type']?.includes(';'), 415),
    expected: { 'http:header-syntax': 'fail' },
  },
  ...(['2025-03-26', '2025-11-25'] as const).map((tested) => ({
    name: `requires MCP-Protocol-Version at ${tested}`,
    revision: tested,
    behavior: rejectIf(({ headers, message }) => message?.method === 'ping' && !headers['mcp-protocol-version']),
    expected: { 'http:version-header-optional': tested === '2025-03-26' ? ('fail' as const) : ('warn' as const) },
  })),
  {
    name: 'requires MCP-Protocol-Version, and does not support 2025-03-26',
    behavior: {
      revisions: ['2025-11-25'],
      ...rejectIf(({ headers, message }) => message?.method === 'ping' && !headers['mcp-protocol-version']),
    },
  },
  {
    name: 'keeps the stream open after the response',
    behavior: rewriteReply(({ events }, { method }) => method === 'POST' && events && { onOpen: () => undefined }),
    expected: { 'http:stream-ends': 'warn' },
  },
  {
    name: 'closes the stream before the response without a retry field',
    behavior: rewriteReply(
      ({ events }, { message }) => message?.method === 'ping' && events && { events: events.slice(0, 1) },
    ),
    expected: { 'http:early-close': 'warn' },
  },
  {
    name: 'has event ids and no priming event',
    behavior: rewriteReply(({ events }) => events && { events: events.filter(({ message }) => message) }),
    expected: { 'http:priming-event': 'warn' },
  },
  {
    name: 'has no event ids, like an SDK without an event store',
    behavior: { hasEventIds: false },
    expected: { 'http:priming-event': 'advisory' },
  },
  {
    name: 'replays the events of every stream',
    revision: '2025-06-18',
    behavior: rewriteReply((_, { headers, server }) => {
      const events = server.sessions.get(headers['mcp-session-id'] as string)?.events ?? [];
      const index = events.findIndex(({ id }) => id === headers['last-event-id']);
      return index >= 0 && { events: events.slice(index + 1) };
    }),
    expected: { 'http:resumption': 'fail' },
  },
  {
    name: 'lets nginx buffer its streams',
    revision,
    behavior: rewriteReply(({ events }) => events && { headers: { 'x-accel-buffering': 'yes' } }),
    expected: { 'http:accel-buffering': 'warn' },
  },
  {
    name: 'ignores Mcp-Method',
    revision,
    behavior: rewriteHeaders(({ message }) => ({ 'mcp-method': message?.method })),
    expected: { 'http:method-header': 'fail' },
  },
  {
    name: 'compares Mcp-Method without case',
    revision,
    behavior: rewriteHeaders(({ headers }) => ({ 'mcp-method': String(headers['mcp-method']).toLowerCase() })),
    expected: { 'http:method-header': 'fail' },
  },
  {
    name: 'returns HTTP 200 for a header mismatch',
    revision,
    behavior: rewriteReply(({ json }) => json?.error?.code === -32020 && { status: 200 }),
    expected: { 'http:method-header': 'fail' },
  },
  {
    name: 'ignores Mcp-Name for resources/read',
    revision,
    behavior: rewriteHeaders(
      ({ message }) => message?.method === 'resources/read' && { 'mcp-name': message.params?.uri },
    ),
    expected: { 'http:name-header': 'fail' },
  },
  {
    name: 'does not decode Mcp-Name',
    revision,
    behavior: rewriteHeaders(({ headers }) => ({ 'mcp-name': String(headers['mcp-name']).replace('base64', 'plain') })),
    expected: { 'http:encoded-name': 'fail' },
  },
  {
    name: 'does not require MCP-Protocol-Version at 2026-07-28',
    revision,
    behavior: rewriteHeaders(({ headers, message }) => ({
      'mcp-protocol-version': headers['mcp-protocol-version'] ?? getMetaRevision(message),
    })),
    expected: { 'http:version-header-match': 'fail' },
  },
  {
    name: 'supports only 2026-07-28, and returns HTTP 404 for GET',
    revision,
    behavior: {
      revisions: [revision],
      ...rewriteReply(({ status }, { method }) => method === 'GET' && status === 405 && { status: 404 }),
    },
    expected: { 'http:legacy-methods': 'warn' },
  },
  {
    name: 'selects the wire format by the header alone, like the Python SDK 2',
    revision,
    behavior: {
      ...rewriteReply(
        (_, { headers, message }) =>
          getMetaRevision(message) &&
          headers['mcp-protocol-version'] === '2025-11-25' &&
          buildErrorReply(400, -32600, null),
      ),
    },
    options: { only: ['probe/http'] },
    expected: { 'http:version-header-match': 'advisory' },
  },
  {
    name: 'selects the wire format by the header alone and has no sessions, like the Python SDK 2',
    revision,
    behavior: rewriteReply(
      (_, { headers, message }) =>
        getMetaRevision(message) &&
        headers['mcp-protocol-version'] === '2025-11-25' &&
        buildErrorReply(200, -32601, message.id),
    ),
    options: { only: ['probe/http'] },
    expected: { 'http:version-header-match': 'advisory' },
  },
  {
    name: 'returns an HTML page for GET at 2026-07-28',
    revision,
    behavior: rewriteReply(
      ({ status }, { method }) =>
        method === 'GET' && status === 405 && { status: 200, body: '<p>', headers: { 'content-type': 'text/html' } },
    ),
    expected: { 'http:legacy-methods': 'warn' },
  },
  {
    name: 'supports only 2026-07-28, and rejects Mcp-Session-Id',
    revision,
    behavior: { revisions: [revision], ...rejectIf(({ headers }) => headers['mcp-session-id'], 404) },
    expected: { 'http:legacy-headers': 'warn' },
  },
  {
    name: 'assigns a session id at 2026-07-28',
    revision,
    behavior: rewriteReply(
      (_, { message }) => message?.method === 'server/discover' && { headers: { 'mcp-session-id': 'a' } },
    ),
    expected: { 'http:legacy-headers': 'warn' },
  },
  {
    name: 'returns HTTP 500 without Accept',
    behavior: {
      onHttp: ({ headers, message }, next) =>
        isRequest(message) && !headers.accept ? { status: 500, json: buildError(null, -32603) } : next(),
    },
    expected: { 'http:unexpected-headers': 'fail' },
  },
  {
    name: 'crashes when a client disconnects in the middle of a POST',
    behavior: { onAbortedRequest: (server) => server.crash() },
    expected: { 'http:client-disconnect': 'fail' },
  },
];
