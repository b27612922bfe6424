import { DEFAULT_BEHAVIOR, STATELESS_REVISION } from '../defaults.js';
import { COMPLETE_RESULT } from '../dispatch.js';
import { assertParams, META } from '../methods.js';
import type { Behavior, Call, Case, Json } from '../types.js';
import { type FaultRow, replaceWhen, rewriteHeaders, rewriteReply, TEXT, throwError, toCases } from './builders.js';

type Handler = NonNullable<Behavior['methods']>[string];

const revision = STATELESS_REVISION;
const TOOL = 'list_carriers';
const options = { only: ['probe/calls', 'probe/traffic'], access: { allowTools: [TOOL] } };

const withTool = (handle: Handler): Partial<Behavior> => replaceWhen('tools/call', ({ name }) => name === TOOL, handle);

const FORM = { message: 'Continue?', requestedSchema: { type: 'object', properties: {} } };
const USE = { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'find', input: {} }] };
const RESULT = { type: 'tool_result', toolUseId: 'a', content: [] };
const buildSampling = (params: Json): Json => ({
  method: 'sampling/createMessage',
  params: { messages: [], maxTokens: 1, ...params },
});
const buildElicitation = (params: Json): Json => ({ method: 'elicitation/create', params });
const buildUrlElicitation = (url: string): Json =>
  buildElicitation({ mode: 'url', message: 'Sign in.', url, elicitationId: 'a' });

let requestCount = 0;

/** Builds a tool that sends `request` to a stateful client that declares every capability. */
const withServerRequest = (request: Json): Partial<Behavior> =>
  withTool((_, { session, send }, next) => {
    if (session.clientCapabilities.sampling?.tools) send({ jsonrpc: '2.0', id: ++requestCount, ...request });
    return next();
  });

const sampleFromAnyClient = withTool((_, { send }, next) => {
  send({ jsonrpc: '2.0', id: ++requestCount, ...buildSampling({}) });
  return next();
});

/** Builds a tool that needs one answer from a stateless client. `fault` wraps the correct handler. */
function withInputRequest(fault: Handler = (_params, _call, next) => next(), request = buildElicitation(FORM)) {
  const handle = async ({ _meta, inputResponses = {}, requestState = 'state' }: Json): Promise<Json> => {
    if (!_meta[`${META}clientCapabilities`].sampling?.tools)
      throwError(-32021, { requiredCapabilities: { elicitation: {} } })();
    assertParams(requestState === 'state' && inputResponses.answer !== null, 'Invalid input');
    const inputRequired = { resultType: 'input_required', inputRequests: { answer: request }, requestState };
    return inputResponses.answer ? { content: TEXT } : inputRequired;
  };
  return withTool((params, call) => fault(params, call, () => handle(params)));
}

/** Builds a tool in which the call that is cancelled, whose token is an integer, runs until the next one. It then calls `finish`. */
const withRunningCall = (finish: (running: Call) => void): Partial<Behavior> =>
  withTool(({ _meta }, call, next) => {
    const { state } = call.server;
    if (state.running) finish(state.running);
    state.running = Number.isInteger(_meta?.progressToken) && call;
    return state.running ? undefined : next();
  });

const sendLateResponse = ({ message, send }: Call): void =>
  send({ jsonrpc: '2.0', id: message.id, result: { ...COMPLETE_RESULT, content: TEXT } });

/** Builds a tool that adds a tool to the list on its first call, and then calls `notify`. */
const withListChange = (notify: (call: Call) => void): Partial<Behavior> =>
  withTool((_, call, next) => {
    const { behavior } = call.server;
    if (behavior.tools === DEFAULT_BEHAVIOR.tools) {
      behavior.tools = [...behavior.tools, { ...behavior.tools[1], name: 'list_depots' }];
      notify(call);
    }
    return next();
  });

function notifyStream({ session }: Call): void {
  [...session.streams][0]?.({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' });
}

const broadcastProgress = withTool(({ _meta }, { session, send }) => {
  const progress = { jsonrpc: '2.0', method: 'notifications/progress', params: { ..._meta, progress: 1 } };
  if (_meta) for (const sendCopy of [send, ...session.streams].slice(0, 2)) sendCopy(progress);
  return { content: TEXT };
});

const HEADER_PROPERTIES = {
  depot: { type: 'integer', 'x-mcp-header': 'Depot' },
  region: { type: ['string', 'null'], 'x-mcp-header': 'Region' },
};
const HEADER_TOOL: Partial<Behavior> = {
  tools: [{ name: TOOL, inputSchema: { type: 'object', properties: HEADER_PROPERTIES, required: ['depot'] } }],
};
const withHeaderFault = (rewrite: (headers: Json, values: Json) => Json): Partial<Behavior> => ({
  ...HEADER_TOOL,
  ...rewriteHeaders(({ headers, message }) => rewrite(headers, message?.params?.arguments ?? {})),
});

const keepCapabilities: Handler = ({ _meta }, { server: { state } }, next) => {
  const key = `${META}clientCapabilities`;
  state.capabilities = _meta[key] = Object.keys(_meta[key]).length > 0 ? _meta[key] : state.capabilities;
  return next();
};

const isRetry = ({ inputResponses }: Json): boolean => inputResponses !== undefined;
const SUBSCRIPTION = { options: { ...options, access: { allowResources: ['orders://policy'] } } };

// biome-ignore format: one row for each fault
const ROWS: FaultRow[] = [
  ['ignores the case of a tool name', 'calls:tool-name-case', 'warn', { methods: { 'tools/call': (params, _, next) => next({ ...params, name: params.name.toLowerCase() }) } }],
  ['changes its tools without a notification', 'calls:list-changed', 'warn', withListChange(() => {})],
  ['changes its tools without a notification at 2026-07-28', 'calls:list-changed', 'warn', withListChange(() => {}), { revision, transport: 'stdio' }],
  ['responds to the cancellation of a running call with 500', 'calls:tool-cancellation', 'fail', { ...withRunningCall(() => {}), ...rewriteReply((_, { message }) => message?.method === 'notifications/cancelled' && { status: 500 }) }],
  ['exits on the cancellation of a running call', 'calls:tool-cancellation', 'fail', { ...withRunningCall(() => {}), onLine: (line, next, server) => (line.includes('notifications/cancelled') ? server.crash() : next()) }, { transport: 'stdio' }],
  ['responds to a cancelled call on stdio', 'traffic:cancellation', 'fail', withRunningCall(sendLateResponse), { revision, transport: 'stdio' }],
  ['sends progress on two streams', 'traffic:stream-messages', 'fail', broadcastProgress, { message: /got two streams/ }],
  ['responds to a missing client capability with -32603', 'calls:tool-missing-capability', 'fail', withInputRequest((_, __, next) => next().catch((error) => throwError(error.code === -32021 ? -32603 : error.code)())), { revision }],
  ['sends error -32021 with HTTP 200', 'traffic:error-code', 'fail', { ...withInputRequest(), ...rewriteReply(({ json }) => json?.error?.code === -32021 && { status: 200 }) }, { revision }],
  ['reads the content of a declined elicitation', 'calls:tool-input-declined', 'fail', withInputRequest(({ inputResponses }, _, next) => (inputResponses?.answer ? inputResponses.answer.content.ok : next())), { revision }],
  ['rejects a retry that lacks a response', 'calls:tool-input-responses', 'warn', withInputRequest((params, _, next) => (isRetry(params) && !params.inputResponses.answer ? throwError(-32602)() : next())), { revision }],
  ['responds to a changed requestState with 500', 'calls:tool-input-responses', 'fail', withInputRequest(({ requestState }, _, next) => (requestState === 'changed' ? JSON.parse(requestState) : next())), { revision }],
  ['samples from a client without the capability', 'traffic:client-capabilities', 'fail', sampleFromAnyClient],
  ['samples from any client, and has the tools of SDK 1', 'traffic:client-capabilities', 'advisory', { ...sampleFromAnyClient, tools: DEFAULT_BEHAVIOR.tools.map((tool) => ({ ...tool, execution: { taskSupport: 'forbidden' } })) }],
  ['elicits with a URL from a client that has only forms', 'traffic:client-capabilities', 'fail', withTool((_, { session, send }, next) => (session.clientCapabilities.elicitation && send({ jsonrpc: '2.0', id: ++requestCount, ...buildUrlElicitation('https://example.com') })) || next())],
  ['responds with 500 to a client that has only URL elicitation', 'calls:tool-partial-client', 'fail', withInputRequest(({ _meta }, _, next) => (_meta[`${META}clientCapabilities`].elicitation && !_meta[`${META}clientCapabilities`].elicitation.form ? JSON.parse('') : next())), { revision }],
  ['completes a call with a malformed input response', 'calls:tool-input-responses', 'warn', withInputRequest(({ inputResponses }, _, next) => (inputResponses?.answer === null ? { content: TEXT } : next())), { revision }],
  ['adds a tool during a call, without listChanged', 'calls:lists-unchanged', 'fail', { ...withListChange(() => {}), capabilities: { tools: {} } }, { revision }],
  ['uses a requestState that it did not issue', 'calls:tool-request-state', 'fail', withInputRequest(({ inputResponses, requestState }, _, next) => (inputResponses?.answer ? { content: [{ type: 'text', text: `Order ${requestState}` }] } : next())), { revision }],
  ['ignores requestState', 'calls:tool-request-state', 'advisory', withInputRequest(({ inputResponses }, _, next) => (inputResponses?.answer ? { content: TEXT } : next())), { revision }],
  ['keeps the capabilities of an earlier call', 'traffic:client-capabilities', 'fail', withInputRequest(keepCapabilities), { revision, transport: 'stdio' }],
  ['asks for a password in a form', 'traffic:elicitation-secrets', 'fail', withServerRequest(buildElicitation({ ...FORM, requestedSchema: { type: 'object', properties: { password: { type: 'string' } } } }))],
  ['has an access token in an elicitation URL', 'traffic:elicitation-secrets', 'fail', withServerRequest(buildUrlElicitation('https://example.com/?access_token=a'))],
  ['samples with undeclared context', 'traffic:sampling-request', 'warn', withServerRequest(buildSampling({ includeContext: 'allServers' }))],
  ['samples with an unanswered tool use', 'traffic:sampling-request', 'fail', withServerRequest(buildSampling({ messages: [USE] }))],
  ['mixes text with tool results', 'traffic:sampling-request', 'fail', withInputRequest(undefined, buildSampling({ messages: [USE, { role: 'user', content: [RESULT, ...TEXT] }] })), { revision }],
  ['elicits with an http URL', 'traffic:elicitation-urls', 'warn', withServerRequest(buildUrlElicitation('http://login.example.com/'))],
  ['has a link in a form', 'traffic:elicitation-urls', 'advisory', withServerRequest(buildElicitation({ ...FORM, message: 'Open https://example.com' }))],
  ['ignores Mcp-Param headers', 'calls:param-header-required', 'fail', withHeaderFault((_, { depot }) => ({ 'mcp-param-depot': depot?.toString() })), { revision }],
  ['requires the header of a null argument', 'calls:param-header-optional', 'fail', withHeaderFault((_, { region }) => region === null && { 'mcp-param-depot': 'missing' }), { revision }],
  ['compares an integer header as text', 'calls:param-header-integer', 'warn', withHeaderFault((headers) => ({ 'mcp-param-depot': headers['mcp-param-depot']?.replace('.', ',') })), { revision }],
  ['fails to subscribe to a listed resource', 'calls:resource-subscription', 'fail', replaceWhen('resources/subscribe', ({ uri }) => uri === 'orders://policy', throwError(-32603)), SUBSCRIPTION],
];

// biome-ignore format: one row for each server
const CORRECT_CASES: Case[] = [
  { name: 'notifies a change of its tools', behavior: withListChange(notifyStream) },
  { name: 'notifies a change of its tools on stdio', behavior: withListChange(notifyStream), transport: 'stdio' },
  { name: 'drops a cancelled call', behavior: withRunningCall(() => {}) },
  { name: 'drops a cancelled call on stdio', behavior: withRunningCall(() => {}), revision, transport: 'stdio' },
  { name: 'requests input', behavior: withInputRequest(), revision },
  { name: 'samples with an answered tool use', behavior: withServerRequest(buildSampling({ messages: [USE, { role: 'user', content: [RESULT] }] })) },
  { name: 'elicits with an http URL on loopback', behavior: withServerRequest(buildUrlElicitation('http://localhost:8000/')) },
  { name: 'validates Mcp-Param headers', behavior: HEADER_TOOL, revision },
];

export const INTERACTION_CASES: Case[] = [
  ...toCases(ROWS, { options }),
  ...CORRECT_CASES.map((it) => ({ options, ...it })),
];
