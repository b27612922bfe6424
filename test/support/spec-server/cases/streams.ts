import { randomUUID } from 'node:crypto';
import { DEFAULT_BEHAVIOR, STATELESS_REVISION } from '../defaults.js';
import { assertParams } from '../methods.js';
import type { Behavior, Case, HttpReply } from '../types.js';
import { type FaultRow, replaceWhen, rewriteReply, throwError, toCases } from './builders.js';

const revision = STATELESS_REVISION;

/** Builds a behavior that changes the long-lived stream of a client whose `Accept-Encoding` matches `encoding`. */
const rewriteStream = (encoding: RegExp, changes: Partial<HttpReply>): Partial<Behavior> =>
  rewriteReply(({ onOpen }, { headers }) => onOpen && encoding.test(headers['accept-encoding'] ?? '') && changes);

const GATEWAY_TIMEOUT = { status: 504, events: undefined, onOpen: undefined };
const STREAMING = { options: { only: ['probe/streaming'], skip: [], idle: 0.05 } };

// biome-ignore format: one row for each fault
const STREAMING_ROWS: FaultRow[] = [
  ['times out on every stream', 'streaming:stream-opens', 'fail', rewriteStream(/./, GATEWAY_TIMEOUT), {
    expected: { 'streaming:stream-opens': 'fail', 'streaming:stream-opens-gzip': 'consequent', 'streaming:quiet-stream': 'consequent' },
  }],
  ['times out on a compressed stream', 'streaming:stream-opens-gzip', 'fail', rewriteStream(/gzip/, GATEWAY_TIMEOUT)],
  ['buffers every event', 'streaming:events-arrive', 'fail', rewriteStream(/./, { events: [] }), {
    revision,
    expected: { 'streaming:events-arrive': 'fail', 'streaming:events-arrive-gzip': 'consequent' },
  }],
  ['buffers compressed events', 'streaming:events-arrive-gzip', 'fail', rewriteStream(/gzip/, { events: [] }), { revision }],
  ['resets an idle stream', 'streaming:quiet-stream', 'fail', rewriteStream(/./, { resetAfterMs: 20 }), { options: { ...STREAMING.options, idle: 30 } }],
];

export const STREAMING_CASES: Case[] = [
  { name: 'keeps its GET stream open', behavior: {}, ...STREAMING },
  { name: 'keeps a subscription open', behavior: {}, revision, ...STREAMING },
  ...toCases(STREAMING_ROWS, STREAMING),
];

const STATE_TOOL = 'test_input_required_result_request_state';

/** Builds a behavior whose `requestState` is valid on the replicas that have the same `key`. */
const withRequestState = (key: string): Partial<Behavior> => ({
  tools: [{ name: STATE_TOOL, description: 'Asks.', inputSchema: { type: 'object', properties: {} } }],
  ...replaceWhen(
    'tools/call',
    ({ name }) => name === STATE_TOOL,
    ({ requestState }, _, next) => {
      assertParams(requestState === undefined || requestState === key, 'Invalid requestState');
      return requestState ? next() : { resultType: 'input_required', requestState: key };
    },
  ),
});

const limitBursts = replaceWhen('tools/list', Boolean, (_, { server: { state } }, next) => {
  state.count = (state.count ?? 0) + 1;
  return state.count === DEFAULT_BEHAVIOR.tools.length + 5 ? throwError(-32603)() : next();
});

const REPLICAS = { revision, replica: {}, options: { only: ['probe/replicas'], skip: [] } };

// biome-ignore format: one row for each fault
const REPLICA_ROWS: FaultRow[] = [
  ['keeps each session in one replica', 'replicas:sessions-survive', 'fail', {}, { revision: '2025-11-25', isBalanced: true }],
  ['fails one request of a burst', 'replicas:burst-answered', 'fail', limitBursts],
  ['has a replica that cannot list tools', 'replicas:any-replica-answers', 'fail', { pageSize: 10 }, { replica: { methods: { 'tools/list': throwError(-32603) } } }],
  ['has cursors that only one replica accepts', 'replicas:cursor-travels', 'fail', {}, { replica: replaceWhen('tools/list', ({ cursor }) => cursor, throwError(-32602)) }],
  ['signs requestState with a key of each replica', 'replicas:request-state-travels', 'fail', withRequestState(randomUUID()), { replica: withRequestState(randomUUID()) }],
];

export const REPLICA_CASES: Case[] = [
  { name: 'runs as two replicas', behavior: withRequestState('shared'), isBalanced: true, ...REPLICAS },
  ...toCases(REPLICA_ROWS, REPLICAS),
];
