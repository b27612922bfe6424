import { TIMEOUTS } from '../../../../runner/model/timeouts.js';
import { STATELESS_REVISION } from '../defaults.js';
import { META } from '../methods.js';
import type { Behavior, Case, Json } from '../types.js';
import { type FaultRow, replaceWhen, rewriteHeaders, rewriteReply, throwError, toCases } from './builders.js';

const revision = STATELESS_REVISION;

const selectChecks = (pattern: string, access = {}): Partial<Case> => ({
  options: { only: [`probe/${pattern}`], access },
});
const TOOL_CALLS = selectChecks('calls', { allowTools: ['list_carriers'] });
const PROMPT_CALLS = selectChecks('calls', { allowPrompts: ['plan_delivery'] });

/** Builds a tool with `properties`. The base server validates only their types. */
const withProperties = (properties: Json, required: string[] = []): Partial<Behavior> => ({
  tools: [{ name: 'list_carriers', inputSchema: { type: 'object', properties, required } }],
});

const ignoreOptionalArguments: Partial<Behavior> = {
  ...withProperties({ id: { type: 'string' }, note: { type: 'string' } }, ['id']),
  methods: {
    'tools/call': ({ arguments: { note: _, ...values }, ...params }, _call, next) =>
      next({ ...params, arguments: values }),
  },
};

const requireArguments = (method: string): Partial<Behavior> =>
  replaceWhen(method, (params) => !params.arguments, throwError(-32603));

const TWO_ARGUMENTS = ['day', 'depot'].map((name) => ({ name, required: true }));
const validateFirstArgument: Partial<Behavior> = {
  prompts: [{ name: 'plan_delivery', arguments: TWO_ARGUMENTS }],
  methods: { 'prompts/get': (params, _, next) => next({ ...params, arguments: { depot: '1', ...params.arguments } }) },
};

/** Builds a server that gives each list request the valid members of `_meta` that `members` has. */
const repairListMeta = (members: Json): Partial<Behavior> => ({
  onMessage({ message }, next) {
    if (message?.method?.endsWith('/list') && message.params?._meta) Object.assign(message.params._meta, members);
    return next();
  },
});

const REGION = withProperties({ region: { type: 'string', 'x-mcp-header': 'Region' } }, ['region']);
const rewriteRegionHeader = (rewrite: (value: string) => string): Partial<Behavior> => ({
  ...REGION,
  ...rewriteHeaders(
    ({ headers: { 'mcp-param-region': value } }) => value && { 'mcp-param-region': rewrite(value as string) },
  ),
});

const serveStreamWithoutId = (body: string): Partial<Behavior> =>
  rewriteReply(
    ({ status }, { method }) =>
      status === 400 && method === 'GET' && { status: 200, events: [], body, onOpen: () => undefined },
  );

const PARAMS = { ...TOOL_CALLS, revision };
const TEMPLATE = selectChecks('calls:template-completion', { allowResources: ['orders://order/7'] });
const VERSION_HEADER = selectChecks('revisions');
const SESSIONS = selectChecks('sessions');
const EMBEDDED = {
  messages: [{ role: 'user', content: { type: 'resource', resource: { uri: 'orders://1', text: 'New' } } }],
};
const completeAnyPrompt = replaceWhen(
  'completion/complete',
  ({ argument }) => argument,
  () => ({ completion: { values: [] } }),
);

// biome-ignore format: one row for each fault
const ROWS: FaultRow[] = [
  ['does not validate an optional argument', 'calls:tool-invalid-arguments', 'fail', ignoreOptionalArguments, { ...TOOL_CALLS, message: /optional argument/ }],
  ['does not validate an enum', 'calls:tool-invalid-arguments', 'fail', withProperties({ mode: { type: 'string', enum: ['air'] } }), { ...TOOL_CALLS, message: /its enum/ }],
  ['does not validate a minimum', 'calls:tool-invalid-arguments', 'fail', withProperties({ count: { type: 'integer', minimum: 1 } }), { ...TOOL_CALLS, message: /its limits/ }],
  ['fails on a call without arguments', 'calls:tool-arguments-optional', 'fail', requireArguments('tools/call'), TOOL_CALLS],
  ['fails on a prompt without arguments', 'calls:prompt-arguments-optional', 'fail', requireArguments('prompts/get'), PROMPT_CALLS],
  ['validates only the first argument of a prompt', 'calls:prompt-missing-argument', 'warn', validateFirstArgument, PROMPT_CALLS],
  ['embeds a resource without a MIME type in a prompt', 'calls:prompt-succeeds', 'fail', { methods: { 'prompts/get': () => EMBEDDED } }, PROMPT_CALLS],
  ['fails to complete a variable of a template', 'calls:template-completion', 'fail', replaceWhen('completion/complete', ({ ref }) => ref.uri, throwError(-32603)), TEMPLATE],
  ['completes listed prompts without declaring the capability', 'features:completion-undeclared', 'warn', { capabilities: { prompts: {} }, methods: { 'completion/complete': throwError(-32602) } }, selectChecks('features')],
  ['has no values for an unknown prompt', 'features:completion-unknown-prompt', 'advisory', completeAnyPrompt, selectChecks('features')],
  ['mirrors a password in a header', 'features:header-secrets', 'warn', withProperties({ dbPassword: { type: 'string', 'x-mcp-header': 'Password' } }), { ...selectChecks('features'), revision }],
  ['ignores the case of an Mcp-Param value', 'calls:param-header-required', 'fail', rewriteRegionHeader((value) => value.toLowerCase()), PARAMS],
  ['does not decode an Mcp-Param value', 'calls:param-header-encoding', 'fail', rewriteRegionHeader((value) => value.replace('=?', '')), PARAMS],
  ['accepts a non-ASCII Mcp-Param value', 'calls:param-header-encoding', 'advisory', rewriteRegionHeader((value) => (value.includes('é') ? `=?base64?${Buffer.from(value).toString('base64')}?=` : value)), PARAMS],
  ['validates Mcp-Method only for server/discover', 'http:method-header', 'fail', rewriteHeaders(({ message }) => message?.method === 'tools/call' && { 'mcp-method': 'tools/call' }), { ...selectChecks('http:method-header'), revision }],
  ['requires clientCapabilities only for server/discover', 'json-rpc:required-meta', 'fail', repairListMeta({ [`${META}clientCapabilities`]: {} }), { ...selectChecks('json-rpc:*-meta'), revision }],
  ['validates the version only for server/discover', 'json-rpc:unsupported-version', 'fail', repairListMeta({ [`${META}protocolVersion`]: revision }), { ...selectChecks('json-rpc:*-version'), revision }],
  ['validates the version only for server/discover, like SDK 2 on stdio', 'json-rpc:unsupported-version', 'advisory', repairListMeta({ [`${META}protocolVersion`]: revision }), { ...selectChecks('json-rpc:*-version'), revision, transport: 'stdio' }],
  ['drops the errors of a batch', 'json-rpc:batch', 'fail', { responseType: 'json', ...rewriteReply(({ json }) => Array.isArray(json) && { json: json.filter(({ error }) => !error) }) }, { ...selectChecks('json-rpc:batch'), revision: '2025-03-26' }],
  ['accepts a future MCP-Protocol-Version', 'revisions:version-header', 'fail', rewriteHeaders(({ headers }) => String(headers['mcp-protocol-version']).startsWith('209') && { 'mcp-protocol-version': undefined }), VERSION_HEADER],
  ['validates MCP-Protocol-Version only for POST', 'revisions:version-header', 'fail', rewriteHeaders(({ method }) => method !== 'POST' && { 'mcp-protocol-version': undefined }), VERSION_HEADER],
  ['accepts a notification without a session id', 'sessions:missing-id', 'warn', rewriteReply(({ status }, { message }) => status === 400 && message?.method.startsWith('notifications/') && { status: 202, json: undefined }), SESSIONS],
  ['opens a GET stream without a session id', 'sessions:missing-id', 'warn', serveStreamWithoutId(''), SESSIONS],
  ['requires clientInfo in a list request', 'json-rpc:optional-params', 'fail', replaceWhen('tools/list', ({ _meta }) => !_meta[`${META}clientInfo`], throwError(-32602)), { ...selectChecks('json-rpc:optional-params'), revision }],
  ['never ends a stream after an error', 'http:stream-ends', 'warn', rewriteReply(({ events }) => events?.at(-1)?.message?.error && { onOpen: () => undefined }), selectChecks('http')],
  ['has an internal error for an unknown URI in its own scheme', 'features:unknown-resource', 'warn', replaceWhen('resources/read', ({ uri }) => /^orders:/.test(uri), throwError(-32603)), selectChecks('features')],
  ['has an internal error for an invalid log level', 'features:invalid-log-level', 'warn', replaceWhen('logging/setLevel', ({ level }) => level === 'invalid', throwError(-32603)), selectChecks('features')],
  ['accepts an invalid log level, and has the tools of the Go SDK', 'features:invalid-log-level', 'advisory', { ...replaceWhen('logging/setLevel', ({ level }) => level === 'invalid', () => ({})), tools: [{ description: 'Finds.', inputSchema: { type: 'object', additionalProperties: false }, name: 'find' }] }, { options: { only: ['probe/features:invalid-log-level'] } }],
  ['accepts any Origin on a subscription', 'origin:foreign-origin-post', 'fail', rewriteHeaders(({ message }) => message?.method === 'subscriptions/listen' && { origin: undefined }), { ...selectChecks('origin'), revision }],
  ['accepts any Origin on a notification', 'origin:foreign-origin-session', 'fail', rewriteHeaders(({ message }) => message?.method.startsWith('notifications/') && { origin: undefined }), selectChecks('origin')],
  ['waits for its subscription after stdin closes', 'stdio:exits-on-eof', 'warn', { methods: { 'subscriptions/listen': (_, { server }, next) => Object.assign(server.behavior, { exitsOnEof: false }) && next() } }, { revision, transport: 'stdio', options: { only: ['probe/stdio'], timeouts: { ...TIMEOUTS, stdioExitMs: 50 } } }],
  ['accepts a DELETE of a terminated session', 'sessions:terminated', 'fail', rewriteReply(({ status }, { method }) => status === 404 && method === 'DELETE' && { status: 200 }), SESSIONS],
  ['exits on a cancellation without params', 'lifecycle:cancellation-ignored', 'fail', { onMessage: ({ message }, next) => (message.method === 'notifications/cancelled' ? void message.params.requestId : next()) }, { ...selectChecks('lifecycle'), transport: 'stdio' }],
];

/** Faults that only one method, one argument or one form of a request shows. */
export const REQUEST_VARIANT_CASES: Case[] = [
  ...toCases(ROWS),
  { name: 'validates the Mcp-Param header of a string', behavior: REGION, ...PARAMS },
  {
    name: 'also offers HTTP+SSE at its URL',
    behavior: serveStreamWithoutId('event: endpoint\ndata: /messages\n\n'),
    ...SESSIONS,
  },
  { name: 'completes a variable of a template', behavior: {}, ...TEMPLATE },
  { name: 'serves a prompt that has no arguments', behavior: {}, ...PROMPT_CALLS },
];
