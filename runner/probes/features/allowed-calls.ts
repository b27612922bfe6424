import { randomUUID } from 'node:crypto';
import { get } from 'es-toolkit/compat';
import type { HttpRequest } from '../../mcp/http-response.js';
import {
  INTERNAL_ERROR,
  isJson,
  type Json,
  type Message,
  MISSING_CLIENT_CAPABILITY,
  URL_ELICITATION_REQUIRED,
} from '../../mcp/json-rpc.js';
import type { McpClient, RequestOverrides, RpcResponse } from '../../mcp/session.js';
import { isStateless } from '../../model/revision.js';
import { quoteValue, Skip } from '../assertions.js';
import { type CheckContext, defineSetup } from '../context.js';
import { sendControlRequest } from '../stream-monitor.js';
import { toJson } from '../traffic/connection.js';
import { listAllowedItems } from './allowed-items.js';
import { getCallSession } from './call-session.js';
import { buildParameterHeaders, generateArguments } from './tool-arguments.js';
import { LOG_LEVEL_META_KEY } from './utilities.js';

/** An allowed tool, with valid arguments. */
export interface ToolInput {
  tool: Json;
  subject: string;
  values: Json;
  /** Whether `values` has generated values, which the tool may rightly reject. */
  isGenerated: boolean;
}

export interface ToolCall extends ToolInput {
  response: RpcResponse;
  /** What each GET stream that stayed open carried during the call. */
  streamMessages: Message[][];
  /** The requests for input that the call made, on any stream or in its result. */
  serverRequests: Json[];
}

export const getInputSchema = ({ inputSchema }: Json): Json => (isJson(inputSchema) ? inputSchema : {});

export const getTaskSupport = (tool: Json): unknown => get(tool, 'execution.taskSupport');

export const listContent = ({ content }: Json): Json[] => (Array.isArray(content) ? content.filter(isJson) : []);

type ToolArguments = Pick<ToolInput, 'tool' | 'values'>;

/** Returns the arguments of `sendRequest` and `buildRequest`. `params` adds or replaces members, such as `_meta`. */
function describeCall(
  client: McpClient,
  { tool, values }: ToolArguments,
  params?: Json,
  overrides: RequestOverrides = {},
): [method: string, params: Json, overrides: RequestOverrides] {
  const headers = isStateless(client.revision) ? buildParameterHeaders(tool.inputSchema, values) : {};
  return [
    'tools/call',
    { name: tool.name, arguments: values, ...params },
    { ...overrides, headers: { ...headers, ...overrides.headers } },
  ];
}

export function callTool(
  client: McpClient,
  input: ToolArguments,
  params?: Json,
  overrides?: RequestOverrides,
): Promise<RpcResponse> {
  return client.sendRequest(...describeCall(client, input, params, overrides));
}

export function buildToolRequest(client: McpClient, input: ToolArguments, params: Json): HttpRequest {
  return client.buildRequest(...describeCall(client, input, params));
}

/** Selects the log level for the next calls of `client`. Returns the `_meta` fields that they need for it. */
export async function selectLogLevel(
  { profile, revision }: CheckContext,
  client: McpClient,
  level: string,
): Promise<Json> {
  // Any request may have a logLevel, which also shows the log messages of a server that does not declare them.
  if (isStateless(revision)) return { [LOG_LEVEL_META_KEY]: level };
  if (!profile.capabilities.includes('logging')) return {};
  // Without a session, the level would also apply to other clients.
  if (client.id) await client.sendRequest('logging/setLevel', { level });
  return {};
}

/** Whether `response` reports a fault of the server, as opposed to a rejection of the request. */
export function isServerFault({ status, result, error }: RpcResponse): boolean {
  return status >= 500 || error?.code === INTERNAL_ERROR || (status < 400 && !result && !error);
}

const isInputRequest = ({ id, method }: Message): boolean =>
  id !== undefined && method !== undefined && method !== 'ping';

/** Whether the call did not complete because it needs input, or a permission, that this client does not have. */
export function needsClientInput({ status, result, error, messages = [] }: RpcResponse, hasAsked = false): boolean {
  const wasAsked = messages.some(isInputRequest);
  const isFailed = !!error || result?.isError === true;
  const isRefused = status === 403 || [MISSING_CLIENT_CAPABILITY, URL_ELICITATION_REQUIRED].includes(error?.code ?? 0);
  return isRefused || result?.resultType === 'input_required' || ((wasAsked || hasAsked) && isFailed);
}

/** Returns the arguments of each allowed tool, and a note for each tool whose arguments cannot be generated. */
export const getToolInputs = defineSetup(async (context) => {
  const { toolArguments } = context.job.access;
  const inputs: ToolInput[] = [];
  const skipped: string[] = [];
  for (const tool of listAllowedItems(context, 'tools')) {
    const configured = Object.hasOwn(toolArguments, String(tool.name)) ? toolArguments[String(tool.name)] : undefined;
    const values = configured ?? (await generateArguments(getInputSchema(tool)));
    const isGenerated = !configured && Object.keys(values ?? {}).length > 0;
    if (values) inputs.push({ tool, subject: `tools/call ${quoteValue(tool.name)}`, values, isGenerated });
    else skipped.push(`${quoteValue(tool.name)} needs toolArguments in testbed.yaml`);
  }
  return { inputs, skipped };
});

/** Calls each allowed tool with valid arguments, a progress token and the log level `debug`. */
export const callAllowedTools = defineSetup(async (context) => {
  const { inputs, skipped: withoutArguments } = await getToolInputs(context);
  const { client, streams } = await getCallSession(context);
  const meta = await selectLogLevel(context, client, 'debug');
  const calls: ToolCall[] = [];
  /** The calls that did not complete without the client's input. */
  const interactiveCalls: ToolCall[] = [];
  const skipped = [...withoutArguments];
  for (const input of inputs) {
    if (getTaskSupport(input.tool) === 'required') {
      skipped.push(`${quoteValue(input.tool.name)} runs only as a task`);
      continue;
    }
    for (const stream of streams) stream.messages.length = 0;
    const response = await callTool(client, input, { _meta: { ...meta, progressToken: randomUUID() } });
    const openStreams = isStateless(context.revision) ? [] : streams.filter(({ isOpen }) => isOpen);
    // The control request gives the messages on the other streams the time to arrive.
    if (openStreams.length > 0) await sendControlRequest(client);
    const streamMessages = openStreams.map(({ messages }) => [...messages]);
    const requests = [...(response.messages ?? []), ...streams.flatMap(({ messages }) => messages)].filter(
      isInputRequest,
    );
    const serverRequests = [...requests, ...Object.values(toJson(response.result?.inputRequests))].map(toJson);
    const isInteractive = needsClientInput(response, requests.length > 0);
    if (isInteractive) skipped.push(`${quoteValue(input.tool.name)} needs client input or another permission`);
    (isInteractive ? interactiveCalls : calls).push({ ...input, response, streamMessages, serverRequests });
  }
  return { client, calls, interactiveCalls, skipped };
});

export async function listSuccessfulCalls(context: CheckContext): Promise<(ToolCall & { result: Json })[]> {
  const { calls } = await callAllowedTools(context);
  const successful = calls.flatMap((call) => {
    const { result } = call.response;
    return result && result.isError !== true ? [{ ...call, result }] : [];
  });
  if (successful.length === 0) throw new Skip('no-successful-call', 'No call succeeded: see tool-succeeds.');
  return successful;
}
