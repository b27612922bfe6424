import { DEFAULT_BEHAVIOR, STATELESS_REVISION } from '../defaults.js';
import { isRequest } from '../dispatch.js';
import { buildErrorReply } from '../endpoint.js';
import { RpcError } from '../methods.js';
import type { Case, HttpReply, Json } from '../types.js';
import { replaceWhen, rewriteReply, TEXT, throwError } from './builders.js';

const revision = STATELESS_REVISION;
const access = {
  allowTools: ['get_order'],
  allowPrompts: ['summarize_order'],
  allowResources: ['orders://policy'],
};

const isValidCall = ({ name, arguments: values }: Json): boolean =>
  name === 'get_order' && typeof values?.id === 'string';

/** Responds with JSON to every request but tools/call, whose reply `changeStream` may change. */
function streamOnlyTools(changeStream: (reply: HttpReply) => HttpReply = (reply) => reply): Case['behavior'] {
  return {
    onHttp: async ({ message }, next) => {
      const reply = await next();
      if (!reply.events || !isRequest(message)) return reply;
      if (message.method === 'tools/call') return changeStream(reply);
      return reply.onOpen ? reply : { ...reply, events: undefined, json: reply.events.at(-1)?.message };
    },
  };
}

const replayEveryStream: Case['behavior'] = {
  onHttp: (request, next) => {
    const { headers, server } = request;
    const events = server.sessions.get(headers['mcp-session-id'] as string)?.events ?? [];
    const index = events.findIndex(({ id }) => id === headers['last-event-id']);
    return index < 0 ? streamOnlyTools().onHttp(request, next) : { status: 200, events: events.slice(index + 1) };
  },
};

const callCases: Case[] = [
  { name: 'streams only tool calls', behavior: streamOnlyTools() },
  {
    name: 'streams only tool calls, and never ends the stream',
    behavior: streamOnlyTools((reply) => ({
      ...reply,
      onOpen: reply.events?.at(-1)?.message.result && (() => undefined),
    })),
    expected: { 'calls:tool-stream-ends': 'warn' },
  },
  {
    name: 'streams only tool calls, without a priming event',
    behavior: streamOnlyTools((reply) => ({ ...reply, events: reply.events?.slice(1) })),
    expected: { 'calls:tool-priming-event': 'warn' },
  },
  {
    name: 'streams only tool calls, and replays other streams',
    behavior: replayEveryStream,
    expected: { 'calls:tool-resumption': 'fail' },
  },
  {
    name: 'ignores the Mcp-Param header of an optional argument',
    revision,
    behavior: {
      tools: [
        {
          name: 'get_order',
          inputSchema: { type: 'object', properties: { id: { type: 'string', 'x-mcp-header': 'Id' } } },
        },
      ],
      onHttp: ({ headers, message }, next) =>
        next({ headers: { ...headers, 'mcp-param-id': message?.params?.arguments?.id?.toString() } }),
    },
    options: { access, only: ['probe/calls:param-*'] },
    expected: { 'calls:param-header-required': 'fail' },
  },
  ...DEFAULT_BEHAVIOR.revisions.map(
    (it): Case => ({ name: `serves allowed items at ${it}`, revision: it, behavior: {} }),
  ),
  { name: 'serves allowed items on stdio', transport: 'stdio', behavior: {} },
  {
    name: 'has a tool that always returns an internal error',
    behavior: replaceWhen('tools/call', ({ name }) => name === 'get_order', throwError(-32603)),
    expected: { 'calls:tool-succeeds': 'fail' },
  },
  {
    name: 'has a tool that returns isError for generated arguments',
    behavior: replaceWhen('tools/call', isValidCall, () => ({ content: TEXT, isError: true })),
    expected: { 'calls:tool-succeeds': 'warn' },
    message: /generated arguments/,
  },
  {
    name: 'has a tool that returns isError for configured arguments',
    behavior: replaceWhen('tools/call', isValidCall, () => ({ content: TEXT, isError: true })),
    options: { access: { ...access, toolArguments: { get_order: { id: '1001' } } } },
    expected: { 'calls:tool-succeeds': 'fail' },
  },
  {
    name: 'has a tool that needs a client capability',
    revision,
    behavior: replaceWhen('tools/call', isValidCall, () => {
      throw new RpcError(-32021, 'Roots are required', { requiredCapabilities: { roots: {} } });
    }),
  },
  {
    name: 'omits structuredContent',
    behavior: replaceWhen('tools/call', isValidCall, () => ({ content: TEXT })),
    expected: { 'calls:tool-output-schema': 'fail' },
  },
  {
    name: 'returns structuredContent that violates outputSchema',
    behavior: replaceWhen('tools/call', isValidCall, () => ({ content: TEXT, structuredContent: { state: 1 } })),
    expected: { 'calls:tool-output-schema': 'fail' },
    message: /\/state must be string/,
  },
  {
    name: 'rejects invalid arguments with -32603 and a list of validation issues, like SDK 1',
    behavior: replaceWhen(
      'tools/call',
      (params) => params.name === 'get_order' && !isValidCall(params),
      () => {
        throw new RpcError(-32603, JSON.stringify([{ path: ['id'], message: 'Required' }]));
      },
    ),
    expected: { 'calls:tool-invalid-arguments': 'advisory' },
  },
  {
    name: 'returns structuredContent without text',
    behavior: replaceWhen('tools/call', isValidCall, () => ({ content: [], structuredContent: { state: 'new' } })),
    expected: { 'calls:tool-structured-text': 'warn' },
  },
  ...[null, []].map(
    (result): Case => ({
      name: `returns the structured result ${JSON.stringify(result)} without content, like the Python SDK`,
      behavior: {
        tools: DEFAULT_BEHAVIOR.tools.map((tool) => ({ ...tool, outputSchema: undefined })),
        ...replaceWhen('tools/call', isValidCall, () => ({ content: [], structuredContent: { result } })),
      },
      expected: { 'calls:tool-structured-text': 'advisory' },
    }),
  ),
  {
    name: 'embeds a resource without the resources capability',
    behavior: {
      capabilities: { tools: {} },
      ...replaceWhen('tools/call', isValidCall, () => ({
        content: [...TEXT, { type: 'resource', resource: { uri: 'orders://1', text: 'New' } }],
        structuredContent: { state: 'new' },
      })),
    },
    options: { access: { allowTools: ['get_order'] } },
    expected: { 'calls:tool-embedded-resources': 'warn' },
  },
  {
    name: 'responds with 500 to a call without a progress token',
    behavior: rewriteReply(
      (_, { message }) =>
        isValidCall(message?.params ?? {}) && !message.params._meta && buildErrorReply(500, -32603, message.id),
    ),
    expected: { 'calls:tool-minimal-client': 'fail' },
  },
  ...Object.entries({ 'a missing argument': undefined, 'an argument of the wrong type': Object }).map(
    ([defect, type]): Case => ({
      name: `runs a tool with ${defect}`,
      behavior: {
        methods: {
          'tools/call': (params, _, next) =>
            next(
              params.arguments?.id?.constructor === type && params.name === 'get_order'
                ? { ...params, arguments: { id: '1' } }
                : params,
            ),
        },
      },
      expected: { 'calls:tool-invalid-arguments': 'fail' },
    }),
  ),
  {
    name: 'has a prompt that always fails',
    behavior: replaceWhen('prompts/get', ({ name }) => name === 'summarize_order', throwError(-32603)),
    expected: { 'calls:prompt-succeeds': 'fail' },
  },
  {
    name: 'serves a prompt without its required argument',
    behavior: replaceWhen(
      'prompts/get',
      ({ name }) => name === 'summarize_order',
      () => ({ messages: [] }),
    ),
    expected: { 'calls:prompt-missing-argument': 'warn' },
  },
  {
    name: 'fails to complete an argument of a listed prompt',
    behavior: replaceWhen('completion/complete', ({ ref }) => ref?.name === 'summarize_order', throwError(-32603)),
    expected: { 'calls:prompt-completion': 'fail' },
  },
  {
    name: 'cannot read a listed resource',
    behavior: replaceWhen('resources/read', ({ uri }) => uri === 'orders://policy', throwError(-32002)),
    expected: { 'calls:resource-succeeds': 'fail' },
  },
];

export const CALL_CASES: Case[] = callCases.map((it) => ({ options: { access }, ...it }));
