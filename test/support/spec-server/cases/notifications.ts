import { DEFAULT_BEHAVIOR, STATELESS_REVISION } from '../defaults.js';
import { META } from '../methods.js';
import type { Behavior, Call, Case, Json } from '../types.js';
import { type FaultRow, replaceWhen, rewriteReply, throwError, toCases } from './builders.js';
import { buildLog, buildNotification, buildRequest } from './traffic-builders.js';

const revision = STATELESS_REVISION;
const TOOL = 'list_carriers';
const URI = 'orders://policy';
const options = { only: ['probe/calls', 'probe/traffic'], access: { allowTools: [TOOL], allowResources: [URI] } };
const UPDATE = buildNotification('resources/updated', { uri: URI });
const LIST_CHANGE = buildNotification('tools/list_changed');

/** Builds a tool that runs `effect` on each call. */
const withEffect = (effect: (call: Call, params: Json) => unknown): Partial<Behavior> =>
  replaceWhen(
    'tools/call',
    ({ name }) => name === TOOL,
    (params, call, next) => {
      effect(call, params);
      return next();
    },
  );

const withCapabilities = (changes: Json): Partial<Behavior> => ({
  capabilities: { ...DEFAULT_BEHAVIOR.capabilities, ...changes },
});

/** Builds a stateful server whose tool updates a resource for each session that has subscribed. */
function withUpdates(endsSubscription = true): Partial<Behavior> {
  const sessions = new Set<Call['session']>();
  const notifySessions = (): void => {
    for (const { streams } of sessions) [...streams][0]?.(UPDATE);
  };
  return {
    methods: {
      ...withEffect(notifySessions).methods,
      'resources/subscribe': ({ uri }, { session }, next) => (uri === URI ? sessions.add(session) && {} : next()),
      'resources/unsubscribe': (_, { session }, next) => (endsSubscription && sessions.delete(session) ? {} : next()),
    },
  };
}

/** Builds a stateless stdio server whose tool sends `message` on each subscription that `isRecipient` selects. */
function withSubscribers(
  message: Json,
  isRecipient: (filter: Json, isCancelled: boolean) => unknown,
): Partial<Behavior> {
  const notifySubscribers = ({ server: { state } }: Call): void => {
    for (const {
      message: { id, params },
      send,
    } of state.subscriptions ?? []) {
      if (!isRecipient(params.notifications, state[`cancelled ${id}`])) continue;
      send({ ...message, params: { ...message.params, _meta: { [`${META}subscriptionId`]: id } } });
    }
  };
  return {
    ...withEffect(notifySubscribers),
    onMessage(call, next) {
      const { method, params } = call.message;
      const { state } = call.server;
      if (method === 'subscriptions/listen') state.subscriptions = [...(state.subscriptions ?? []), call];
      if (method === 'notifications/cancelled') state[`cancelled ${params.requestId}`] = true;
      return next();
    },
  };
}

function acknowledgeEverything(_: Json, { message, send }: Call): undefined {
  const _meta = { [`${META}subscriptionId`]: message.id };
  send(buildNotification('subscriptions/acknowledged', { notifications: { toolsListChanged: true }, _meta }));
}

function notifyInTurn({ session, server: { state } }: Call): void {
  const streams = [...session.streams];
  for (const _ of ['added', 'removed']) {
    state.count = (state.count ?? 0) + 1;
    streams[state.count % streams.length]?.(LIST_CHANGE);
  }
}

const requestRootsEarly: Partial<Behavior> = replaceWhen(
  'initialize',
  ({ capabilities }) => capabilities.roots,
  (_, { send }, next) => {
    send(buildRequest('roots/list'));
    return next();
  },
);

const STDIO = { revision, transport: 'stdio' } as const;
const TOOL_ONLY = { options: { ...options, access: { allowTools: [TOOL] } } };
const LIFECYCLE = { options: { only: ['probe/lifecycle', 'probe/traffic'] } };
const logAlways = withEffect(({ send }) => send(buildLog('debug')));

// biome-ignore format: one row for each fault
const ROWS: FaultRow[] = [
  ['sends a notification on every GET stream', 'calls:no-broadcast', 'fail', withEffect(({ session }) => [...session.streams].map((send) => send(LIST_CHANGE)))],
  ['logs on the stream of a call and on a GET stream', 'calls:no-broadcast', 'fail', withEffect(({ session, send }) => [send, ...session.streams].slice(0, 2).map((sendCopy) => sendCopy(buildLog())))],
  ['sends updates after resources/unsubscribe', 'traffic:resource-updates', 'warn', withUpdates(false)],
  ['sends updates after resources/unsubscribe on stdio', 'traffic:resource-updates', 'warn', withUpdates(false), { transport: 'stdio' }],
  ['sends updates without a subscription', 'traffic:resource-updates', 'warn', withEffect(({ session }) => [...session.streams][0]?.(UPDATE))],
  ['sends updates without declaring resources.subscribe', 'traffic:server-capabilities', 'fail', { ...withUpdates(), ...withCapabilities({ resources: {} }) }],
  ['fails to unsubscribe from a listed resource', 'calls:resource-unsubscription', 'fail', replaceWhen('resources/unsubscribe', ({ uri }) => uri === URI, throwError(-32603))],
  ['sends a list change on every subscription', 'traffic:subscription', 'fail', withSubscribers(LIST_CHANGE, (_, isCancelled) => !isCancelled), STDIO],
  ['sends an update on a subscription to another resource', 'traffic:subscription', 'fail', withSubscribers(UPDATE, (filter, isCancelled) => filter.resourceSubscriptions && !isCancelled), STDIO],
  ['notifies a cancelled subscription', 'traffic:cancellation', 'fail', withSubscribers(LIST_CHANGE, (filter) => filter.toolsListChanged), STDIO],
  ['acknowledges a notification that was not requested', 'traffic:subscription', 'warn', { methods: { 'subscriptions/listen': acknowledgeEverything } }, { revision }],
  ['logs below the level of a session during a call', 'traffic:log-level', 'warn', logAlways, { transport: 'stdio' }],
  ['logs below the level of a session, and has the tools of SDK 1', 'traffic:log-level', 'advisory', { ...logAlways, tools: DEFAULT_BEHAVIOR.tools.map((tool) => ({ ...tool, execution: { taskSupport: 'forbidden' } })) }],
  ['logs below the logLevel of a call', 'traffic:log-level', 'fail', withEffect(({ send }, { _meta }) => _meta[`${META}logLevel`] && send(buildLog('debug'))), { revision }],
  ['logs for a logLevel without declaring logging', 'traffic:server-capabilities', 'fail', { ...withEffect(({ send }, { _meta }) => _meta[`${META}logLevel`] && send(buildLog())), ...withCapabilities({ logging: undefined }) }, { revision }],
  ['logs without declaring logging', 'traffic:server-capabilities', 'fail', { ...logAlways, capabilities: { tools: { listChanged: false } } }, TOOL_ONLY],
  ['logs without declaring logging, and has the capabilities of the Python SDK', 'traffic:server-capabilities', 'advisory', { ...logAlways, capabilities: { tools: { listChanged: false }, resources: { subscribe: false }, experimental: {} } }, TOOL_ONLY],
  ['logs without declaring logging, and has the capabilities of the Python SDK 2', 'traffic:server-capabilities', 'advisory', { ...logAlways, capabilities: { prompts: { listChanged: false }, resources: { listChanged: false, subscribe: false }, tools: { listChanged: false } } }, TOOL_ONLY],
  ['requests roots before the handshake has ended', 'traffic:request-after-initialized', 'warn', requestRootsEarly, LIFECYCLE],
  ['requests roots before the handshake has ended on stdio', 'traffic:request-after-initialized', 'warn', requestRootsEarly, { ...LIFECYCLE, transport: 'stdio' }],
  ['labels the result of a call as plain text', 'traffic:http-response', 'fail', { responseType: 'json', ...rewriteReply((_, { message }) => message?.method === 'tools/call' && { headers: { 'content-type': 'text/plain' } }) }],
  ['accepts the response to its own request with 200', 'traffic:http-response', 'fail', { ...withEffect(({ send }) => send(buildRequest('ping'))), ...rewriteReply((_, { message }) => message?.result && { status: 200 }) }],
  ['omits X-Accel-Buffering from the stream of a call', 'calls:tool-accel-buffering', 'warn', rewriteReply((_, { message }) => message?.method === 'tools/call' && { headers: { 'x-accel-buffering': 'yes' } }), { revision }],
  ['closes the stream of a call without a retry field', 'calls:tool-early-close', 'warn', rewriteReply(({ events }, { message }) => message?.method === 'tools/call' && { events: events?.slice(0, 1) })],
  ['streams every response, and never ends the stream of a call', 'calls:tool-stream-ends', 'warn', rewriteReply((_, { message }) => message?.method === 'tools/call' && { onOpen: () => undefined })],
];

// biome-ignore format: one row for each server
const CORRECT_CASES: Case[] = [
  { name: 'sends updates only during a subscription', behavior: withUpdates() },
  { name: 'logs only from the exception handler of the Python SDK, without declaring logging', behavior: { ...withCapabilities({ logging: undefined }), ...withEffect(({ send }) => send(buildNotification('message', { level: 'error', logger: 'mcp.server.exception_handler', data: 'Internal Server Error' }))) } },
  { name: 'uses its GET streams in turn', behavior: withEffect(notifyInTurn) },
  { name: 'notifies only the subscriptions that match', behavior: withSubscribers(UPDATE, (filter, isCancelled) => filter.resourceSubscriptions?.includes(URI) && !isCancelled), ...STDIO },
];

export const NOTIFICATION_CASES: Case[] = [
  ...toCases(ROWS, { options }),
  ...CORRECT_CASES.map((it) => ({ options, ...it })),
];
