import { TIMEOUTS } from '../../../../runner/model/timeouts.js';
import { DEFAULT_BEHAVIOR, STATELESS_REVISION } from '../defaults.js';
import { buildErrorReply } from '../endpoint.js';
import type { Behavior, Case, HttpCall } from '../types.js';
import { type FaultRow, rewriteReply, throwError, toCases } from './builders.js';

/** Builds a behavior that does not validate `header` on the requests that match `isAffected`. */
const ignoreHeader = (
  header: 'origin' | 'host',
  isAffected: (value: string, request: HttpCall) => unknown,
): Partial<Behavior> => ({
  onHttp: (request, next) =>
    next(
      isAffected(request.headers[header] ?? '', request)
        ? { headers: { ...request.headers, [header]: 'localhost' } }
        : {},
    ),
});

const redirectTo = (status: number, location: string): Partial<Behavior> => ({
  onHttp: ({ path, headers }, next) =>
    path === '/mcp/' ? { status, headers: { location: location.replace('HOST', headers.host) } } : next(),
});

const CORS_HEADERS = {
  'access-control-allow-origin': '*',
  'access-control-allow-headers': '*',
  'access-control-allow-methods': '*',
  'access-control-expose-headers': '*',
};
const withCors = (preflightChanges: object, responseChanges = {}): Partial<Behavior> =>
  rewriteReply((_, { method }) =>
    method === 'OPTIONS'
      ? { status: 204, json: undefined, headers: { ...CORS_HEADERS, ...preflightChanges } }
      : { headers: { ...CORS_HEADERS, ...responseChanges } },
  );

const withSchema = (inputSchema: object): Partial<Behavior> => ({
  tools: [
    { name: 'ship', description: 'Ships an order.', inputSchema: { type: 'object', properties: {}, ...inputSchema } },
  ],
});

const MISSING_METHODS = {
  'prompts/list': 'prompts-list',
  'prompts/get': 'prompts-get',
  'tools/list': 'tools-list',
  'resources/list': 'resources-list',
  'resources/subscribe': 'resources-subscribe',
  'resources/unsubscribe': 'resources-unsubscribe',
  'completion/complete': 'completion-complete',
  'logging/setLevel': 'logging-set-level',
  'tasks/list': 'tasks-list',
  'tasks/cancel': 'tasks-cancel',
};
const TASK_METHODS: Behavior['methods'] = {
  'tasks/get': throwError(-32602),
  'tasks/result': throwError(-32602),
  'tasks/cancel': throwError(-32602),
  'tasks/list': ({ cursor }) => (cursor ? throwError(-32602)() : { tasks: [] }),
};

// biome-ignore format: one row for each fault
const ROWS: FaultRow[] = [
  ['accepts any Origin on initialize', 'origin:foreign-origin-post', 'fail', ignoreHeader('origin', (_, { message }) => message?.method === 'initialize')],
  ['accepts any Origin on a POST in a session', 'origin:foreign-origin-session', 'fail', ignoreHeader('origin', (_, { method, headers }) => method === 'POST' && headers['mcp-session-id'])],
  ['accepts any Origin on GET', 'origin:foreign-origin-get', 'fail', ignoreHeader('origin', (_, { method }) => method === 'GET')],
  ['accepts any Origin on DELETE', 'origin:foreign-origin-delete', 'fail', ignoreHeader('origin', (_, { method }) => method === 'DELETE')],
  ['accepts the Origin null', 'origin:null-origin', 'fail', ignoreHeader('origin', (origin) => origin === 'null')],
  ['compares Origin by prefix', 'origin:lookalike-origin', 'fail', ignoreHeader('origin', (origin) => origin.startsWith('http://localhost'))],
  ['rejects a foreign Origin with 400', 'origin:refusal-status', 'fail', rewriteReply(({ status }) => status === 403 && { status: 400 })],
  ['rejects an allowed Origin', 'origin:allowed-origin', 'fail', {}, { options: { allowedOrigins: ['https://app.example.com'] } }],
  ['accepts any Host', 'host:allowlist', 'advisory', ignoreHeader('host', () => true)],
  ['compares Host by prefix', 'host:lookalike-host', 'fail', ignoreHeader('host', (host) => host.startsWith('localhost'))],
  ['rejects one of its own names', 'host:own-names', 'fail', {}, { aliases: ['orders.internal'] }],
  // This address leads to loopback without naming it, so it stands for a container's name on its network.
  ['accepts only a loopback Host', 'host:beyond-loopback', 'advisory', {}, { hostname: '0.0.0.0', aliases: [] }],
  ['redirects from https to http', 'redirects:keeps-scheme', 'fail', redirectTo(307, 'http://HOST/mcp'), { hasTls: true, options: { only: ['probe/redirects', 'probe/host'] } }],
  ['redirects to another path prefix', 'redirects:keeps-path', 'fail', redirectTo(307, '/internal/mcp')],
  ['redirects with 301', 'redirects:keeps-method', 'fail', redirectTo(301, '/mcp')],
  ['redirects to an internal host', 'redirects:keeps-host', 'fail', redirectTo(307, '//orders.internal/mcp')],
  ['ignores X-Forwarded-Proto in a redirect', 'redirects:forwarded-scheme', 'advisory', redirectTo(307, 'http://HOST/mcp')],
  ['allows no Origin in a preflight', 'cors:preflight', 'fail', withCors({ 'access-control-allow-origin': 'null' })],
  ['allows the Origin only in a preflight', 'cors:allows-origin', 'fail', withCors({}, { 'access-control-allow-origin': 'null' })],
  ['allows only Content-Type in a preflight', 'cors:allows-headers', 'fail', withCors({ 'access-control-allow-headers': 'content-type' })],
  ['allows only POST in a preflight', 'cors:allows-delete', 'advisory', withCors({ 'access-control-allow-methods': 'POST' })],
  ['does not expose the session id', 'cors:exposes-session', 'fail', withCors({}, { 'access-control-expose-headers': 'etag' })],
  ...Object.entries(MISSING_METHODS).map(([method, id]): FaultRow => [`has no ${method}`, `capabilities:${id}`, 'fail', {
    capabilities: { ...DEFAULT_BEHAVIOR.capabilities, tasks: { list: {}, cancel: {} } },
    methods: { ...TASK_METHODS, [method]: throwError(-32601) },
  }]),
  ['has no resources/templates/list', 'capabilities:resources-templates-list', 'advisory', { methods: { 'resources/templates/list': throwError(-32601) } }],
  ['has no subscriptions/listen', 'capabilities:subscriptions-listen', 'fail', { methods: { 'subscriptions/listen': throwError(-32601) } }, { revision: STATELESS_REVISION }],
  ['lists no tools', 'capabilities:tools-not-empty', 'advisory', { tools: [] }],
  ['rejects its own cursors', 'catalogue:pagination-ends', 'fail', { methods: { 'tools/list': ({ cursor }, _, next) => (cursor ? throwError(-32602)() : next()) } }],
  ['lists a tool on two pages', 'catalogue:unique-names', 'warn', { tools: [...DEFAULT_BEHAVIOR.tools, DEFAULT_BEHAVIOR.tools[0]] }],
  ['has a schema with the type int', 'catalogue:schemas-compile', 'fail', withSchema({ properties: { count: { type: 'int' } } }), { expected: { 'catalogue:schemas-compile': 'fail', 'compatibility:draft-07': 'consequent' } }],
  ['has a schema in an unknown dialect', 'catalogue:schemas-portable', 'advisory', withSchema({ $schema: 'https://example.com/dialect' })],
  ['offers a revision that no suite covers', 'revisions:covered', 'advisory', { revisions: [STATELESS_REVISION, '2099-01-01'] }, { revision: STATELESS_REVISION, options: { only: ['probe/revisions', 'probe/lifecycle'] } }],
  ['responds to server/discover with 500', 'revisions:handshake', 'fail', rewriteReply((_, { message }) => message?.method === 'server/discover' && buildErrorReply(500)), { options: { revisions: [], only: ['probe/revisions'] } }],
  ['lacks the requested revision', 'revisions:spoken', 'fail', { revisions: ['2025-06-18'] }],
  ['ignores an unknown MCP-Protocol-Version', 'revisions:version-header', 'fail', { onHttp: ({ headers }, next) => next(headers['mcp-protocol-version'] === '1999-01-01' ? { headers: { ...headers, 'mcp-protocol-version': '2025-11-25' } } : {}) }],
  ['accepts any revision', 'revisions:negotiation', 'fail', { methods: { initialize: async ({ protocolVersion }, _, next) => ({ ...(await next()), protocolVersion }) } }],
  ['fails its only list after the handshake', 'revisions:listing', 'fail', { capabilities: { prompts: {} }, methods: { 'prompts/list': throwError(-32603) } }, { options: { only: ['probe/revisions'] } }],
  ['outlives its stdin', 'stdio:exits-on-eof', 'warn', { exitsOnEof: false }, { transport: 'stdio', revision: STATELESS_REVISION, options: { timeouts: { ...TIMEOUTS, stdioExitMs: 20 } } }],
  ['logs to stdout', 'stdio:clean-stdout', 'fail', { formatLine: (text) => `Sending a message\n${text}` }, { transport: 'stdio' }],
];

/** One fault for each check of the guards, redirects, CORS, capabilities, lists and version negotiation. */
export const DEPLOYMENT_CASES: Case[] = toCases(ROWS);
