import { STATEFUL_REVISIONS } from './defaults.js';
import type { Call, Json, MethodHandler } from './types.js';

export const META = 'io.modelcontextprotocol/';
export const SERVER_INFO = { name: 'orders', version: '1.0.0' };
export const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: Json,
  ) {
    super(message);
  }
}

export const isObject = (value: Json): boolean => typeof value === 'object' && value !== null && !Array.isArray(value);

export function assertParams(condition: unknown, message: string): void {
  if (!condition) throw new RpcError(-32602, message);
}

const getCacheHints = ({ isStateless }: Call): Json => (isStateless ? { ttlMs: 0, cacheScope: 'public' } : {});

function findByName(items: Json[], name: unknown): Json {
  const item = items.find((candidate) => candidate.name === name);
  assertParams(item, `Unknown name: ${JSON.stringify(name)}`);
  return item;
}

function createListHandler(key: 'tools' | 'prompts' | 'resources' | 'resourceTemplates'): MethodHandler {
  return ({ cursor }, call) => {
    const { [key]: items, pageSize } = call.server.behavior;
    const offset = cursor === undefined ? 0 : Number(/^offset-(\d+)$/.exec(cursor)?.[1]);
    assertParams(offset === 0 || offset < items.length, 'Invalid cursor');
    const end = offset + pageSize;
    const nextCursor = end < items.length ? `offset-${end}` : undefined;
    return { [key]: items.slice(offset, end), nextCursor, ...getCacheHints(call) };
  };
}

const getJsonType = (value: Json): string =>
  value === null ? 'null' : Number.isInteger(value) ? 'integer' : Array.isArray(value) ? 'array' : typeof value;

function callTool({ name, arguments: values = {}, _meta = {} }: Json, call: Call): Json {
  const { tools, capabilities } = call.server.behavior;
  const { inputSchema, outputSchema } = findByName(tools, name);
  assertParams(isObject(values), 'arguments must be an object');
  const invalidKey = Object.keys(inputSchema.properties ?? {}).find((key) =>
    key in values
      ? ![inputSchema.properties[key].type].flat().includes(getJsonType(values[key]))
      : inputSchema.required?.includes(key),
  );
  if (invalidKey) return { content: [{ type: 'text', text: `Invalid argument: ${invalidKey}` }], isError: true };

  const { progressToken } = _meta;
  for (const progress of progressToken === undefined ? [] : [1, 2]) {
    call.send({ jsonrpc: '2.0', method: 'notifications/progress', params: { progressToken, progress, total: 2 } });
  }
  const minimumLevel = call.isStateless ? _meta[`${META}logLevel`] : (call.session.logLevel ?? 'info');
  if (capabilities.logging && ['debug', 'info'].includes(minimumLevel)) {
    call.send({ jsonrpc: '2.0', method: 'notifications/message', params: { level: 'info', data: `Called ${name}` } });
  }
  const order = { state: 'shipped' };
  return { content: [{ type: 'text', text: JSON.stringify(order) }], structuredContent: outputSchema && order };
}

function getPrompt({ name, arguments: values = {} }: Json, { server }: Call): Json {
  for (const argument of findByName(server.behavior.prompts, name).arguments ?? []) {
    assertParams(!argument.required || typeof values?.[argument.name] === 'string', `Missing ${argument.name}`);
  }
  return { messages: [{ role: 'user', content: { type: 'text', text: `Run ${name}.` } }] };
}

function findResource({ uri }: Json, { server, isStateless }: Call): Json {
  assertParams(typeof uri === 'string' && URL.canParse(uri), 'uri must be a URI');
  const resource = server.behavior.resources.find((candidate) => candidate.uri === uri);
  if (!resource) throw new RpcError(isStateless ? -32602 : -32002, 'Resource not found', { uri });
  return resource;
}

function readResource(params: Json, call: Call): Json {
  const { uri, mimeType } = findResource(params, call);
  const content = mimeType === 'text/plain' ? { text: 'Returns are free.' } : { blob: 'AAEC' };
  return { contents: [{ uri, mimeType, ...content }], ...getCacheHints(call) };
}

function completeArgument({ ref, argument }: Json, { server: { behavior } }: Call): Json {
  assertParams(typeof argument?.name === 'string' && typeof argument.value === 'string', 'Invalid argument');
  if (ref?.type === 'ref/prompt') findByName(behavior.prompts, ref.name);
  else
    assertParams(
      behavior.resourceTemplates.some(({ uriTemplate }) => uriTemplate === ref?.uri),
      'Unknown ref',
    );
  const values = ['1001', '1002'].filter((value) => value.startsWith(argument.value));
  return { completion: { values, total: values.length, hasMore: false } };
}

function initializeSession({ protocolVersion, capabilities, clientInfo }: Json, { server, session }: Call): Json {
  assertParams(typeof protocolVersion === 'string' && isObject(capabilities) && isObject(clientInfo), 'Invalid params');
  const supported = STATEFUL_REVISIONS.filter((revision) => server.behavior.revisions.includes(revision));
  session.revision = supported.includes(protocolVersion) ? protocolVersion : supported.at(-1);
  session.clientCapabilities = capabilities;
  return { protocolVersion: session.revision, capabilities: server.behavior.capabilities, serverInfo: SERVER_INFO };
}

function setLogLevel({ level }: Json, { session }: Call): Json {
  assertParams(LOG_LEVELS.includes(level), 'Invalid level');
  session.logLevel = level;
  return {};
}

function discoverServer(_: Json, call: Call): Json {
  const { revisions, capabilities } = call.server.behavior;
  return { supportedVersions: revisions, capabilities, ...getCacheHints(call) };
}

/** Returns no result, so the request stays open. */
function acknowledgeSubscription({ notifications: requested }: Json, { server, message, send }: Call): undefined {
  assertParams(isObject(requested), 'notifications must be an object');
  const { tools, prompts, resources } = server.behavior.capabilities;
  const supported = {
    toolsListChanged: tools?.listChanged,
    promptsListChanged: prompts?.listChanged,
    resourcesListChanged: resources?.listChanged,
    resourceSubscriptions: resources?.subscribe,
  };
  const notifications = Object.fromEntries(Object.entries(requested).filter(([key]) => supported[key]));
  const params = { notifications, _meta: { [`${META}subscriptionId`]: message.id } };
  send({ jsonrpc: '2.0', method: 'notifications/subscriptions/acknowledged', params });
}

/** `isStateless` limits a method to one wire format. `capability` must be declared for the method to exist. */
export const METHODS: Record<string, { handle: MethodHandler; isStateless?: boolean; capability?: string }> = {
  initialize: { handle: initializeSession, isStateless: false },
  ping: { handle: () => ({}), isStateless: false },
  'server/discover': { handle: discoverServer, isStateless: true },
  'subscriptions/listen': { handle: acknowledgeSubscription, isStateless: true },
  'tools/list': { handle: createListHandler('tools'), capability: 'tools' },
  'tools/call': { handle: callTool, capability: 'tools' },
  'prompts/list': { handle: createListHandler('prompts'), capability: 'prompts' },
  'prompts/get': { handle: getPrompt, capability: 'prompts' },
  'resources/list': { handle: createListHandler('resources'), capability: 'resources' },
  'resources/templates/list': { handle: createListHandler('resourceTemplates'), capability: 'resources' },
  'resources/read': { handle: readResource, capability: 'resources' },
  'resources/subscribe': {
    handle: (...args) => findResource(...args) && {},
    isStateless: false,
    capability: 'resources',
  },
  'resources/unsubscribe': { handle: () => ({}), isStateless: false, capability: 'resources' },
  'logging/setLevel': { handle: setLogLevel, isStateless: false, capability: 'logging' },
  'completion/complete': { handle: completeArgument, capability: 'completions' },
};
