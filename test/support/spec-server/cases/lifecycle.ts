import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_BEHAVIOR, STATEFUL_REVISIONS, STATELESS_REVISION } from '../defaults.js';
import { buildError } from '../dispatch.js';
import { buildErrorReply } from '../endpoint.js';
import type { Behavior, Case } from '../types.js';
import { createCounter, rewriteReply, throwError } from './builders.js';

const revision = STATELESS_REVISION;

/** Builds a behavior that responds to an unsupported protocolVersion with the result of `getFallback`. */
const fallBackTo = (getFallback: (requested: string) => string): Partial<Behavior> => ({
  methods: {
    async initialize({ protocolVersion }, _, next) {
      const result = await next();
      return STATEFUL_REVISIONS.includes(protocolVersion)
        ? result
        : { ...result, protocolVersion: getFallback(protocolVersion) };
    },
  },
});

/** Builds a behavior that remembers deleted session ids, and changes the 404 for a deleted or a never issued id. */
const replaceNotFound = (forDeleted: boolean, status: number, method = 'POST'): Partial<Behavior> => ({
  async onHttp({ method: actual, headers, server: { state } }, next) {
    const reply = await next();
    const id = headers['mcp-session-id'] as string;
    if (actual === 'DELETE' && reply.status === 204) state[id] = true;
    return id && reply.status === 404 && actual === method && !!state[id] === forDeleted
      ? buildErrorReply(status)
      : reply;
  },
});

export const LIFECYCLE_CASES: Case[] = [
  {
    name: 'responds to ping with a field',
    revision: '2025-03-26',
    behavior: { methods: { ping: () => ({ status: 'ok' }) } },
    expected: { 'lifecycle:ping': 'fail' },
  },
  {
    name: 'responds to ping with _meta',
    behavior: { methods: { ping: () => ({ _meta: { 'example.com/node': 1 } }) } },
  },
  {
    name: 'rejects ping before notifications/initialized',
    transport: 'stdio',
    behavior: {
      onMessage({ message, session, server: { state } }, next) {
        state.isInitialized ||= message?.method === 'notifications/initialized';
        return message?.method === 'ping' && session.revision && !state.isInitialized
          ? buildError(message.id, -32600)
          : next();
      },
    },
    expected: { 'lifecycle:ping-during-handshake': 'fail' },
  },
  {
    name: 'falls back to a revision that it does not support',
    behavior: fallBackTo((requested) => (requested === '2024-01-01' ? '2025-11-25' : '2024-01-01')),
    expected: { 'lifecycle:version-fallback': 'fail' },
  },
  {
    name: 'accepts any future revision',
    behavior: fallBackTo((requested) => (requested > '2026' ? requested : '2025-11-25')),
    expected: { 'lifecycle:version-fallback': 'fail' },
  },
  {
    name: 'responds to an unsupported revision with an internal error',
    behavior: fallBackTo(throwError(-32603)),
    expected: { 'lifecycle:version-fallback': 'fail' },
  },
  {
    name: 'responds to an unsupported revision with error -32602',
    behavior: fallBackTo(throwError(-32602)),
    expected: { 'lifecycle:version-fallback': 'advisory' },
  },
  {
    name: 'falls back to its oldest revision',
    behavior: fallBackTo(() => '2025-03-26'),
    expected: { 'lifecycle:latest-version': 'warn' },
  },
  {
    name: 'rejects initialize without naming its revisions',
    revision,
    behavior: {
      revisions: [revision],
      ...rewriteReply((_, { message }) => message?.method === 'initialize' && buildErrorReply(400, -32020, message.id)),
    },
    expected: { 'lifecycle:initialize-error-versions': 'warn' },
  },
  {
    name: 'lists other tools in each process',
    revision,
    transport: 'stdio',
    behavior: {
      methods: {
        async 'tools/list'(_, { server: { state } }, next) {
          const result = await next();
          state.suffix ??= randomUUID();
          return { ...result, tools: result.tools.map((tool) => ({ ...tool, name: `${tool.name}_${state.suffix}` })) };
        },
      },
    },
    expected: { 'lifecycle:stateless-lists': 'fail' },
  },
  {
    name: 'lists prompts without declaring the capability',
    behavior: {
      capabilities: { tools: {} },
      methods: { 'prompts/list': () => ({ prompts: DEFAULT_BEHAVIOR.prompts }) },
    },
    expected: { 'lifecycle:undeclared-capabilities': 'fail' },
  },
  {
    name: 'returns an empty list for an undeclared capability',
    behavior: { capabilities: { tools: {} }, methods: { 'prompts/list': () => ({ prompts: [] }) } },
  },
  {
    name: 'rejects the cancellation of a completed request',
    behavior: rewriteReply((_, { message }) => /^completed/.test(message?.params?.requestId) && buildErrorReply(400)),
    expected: { 'lifecycle:cancellation-ignored': 'warn' },
  },

  {
    name: 'serves one session at a time',
    behavior: {
      onHttp: ({ message, server }, next) =>
        message?.method === 'initialize' && server.sessions.size > 0 ? buildErrorReply(500, -32603) : next(),
    },
    options: { revisions: [], skip: ['probe/streaming'] },
    expected: { 'sessions:concurrent-clients': 'fail' },
    message: /initialize of a second session/,
  },
  {
    name: 'serves only the first session',
    behavior: {
      onHttp({ message, server: { state } }, next) {
        if (message?.method !== 'initialize') return next();
        if (state.isUsed) return buildErrorReply(400);
        state.isUsed = true;
        return next();
      },
      revisions: STATEFUL_REVISIONS,
    },
    expected: { 'sessions:concurrent-clients': 'fail' },
    message: /initialize of a second session/,
  },
  {
    name: 'ends the previous session on initialize',
    behavior: {
      onHttp({ message, server }, next) {
        if (message?.method === 'initialize') server.sessions.clear();
        return next();
      },
    },
    expected: { 'sessions:concurrent-clients': 'fail' },
    message: /ping, after a second session was opened/,
  },
  {
    name: 'fails overlapping requests without sessions',
    revision,
    behavior: {
      revisions: [revision],
      async onHttp({ headers, server: { state } }, next) {
        if (!headers['mcp-method']) return next();
        if (state.isBusy) return buildErrorReply(500, -32603);
        state.isBusy = true;
        await sleep(20);
        state.isBusy = false;
        return next();
      },
    },
    expected: { 'sessions:concurrent-clients': 'fail' },
    message: /Overlapping/,
  },
  {
    name: 'has a space in its session ids',
    revision: '2025-03-26',
    behavior: { createSessionId: () => `session ${randomUUID()}` },
    expected: { 'sessions:id-characters': 'fail' },
  },
  {
    name: 'numbers its sessions',
    behavior: { createSessionId: createCounter((count) => `session-${String(count).padStart(32, '0')}`) },
    expected: { 'sessions:id-unique': 'warn' },
  },
  {
    name: 'gives every session the same id',
    behavior: { createSessionId: () => '0f8fad5b-d9cb-469f-a165-70867728950e' },
    options: { only: ['probe/sessions:id-unique'] },
    expected: { 'sessions:id-unique': 'fail' },
  },
  {
    name: 'has session ids of 32 random bits',
    behavior: { createSessionId: () => randomBytes(4).toString('hex') },
    expected: { 'sessions:id-unique': 'warn' },
  },
  {
    name: 'has session ids of 96 random bits',
    behavior: { createSessionId: () => `s-${randomBytes(12).toString('hex')}` },
  },
  {
    name: 'responds with 404 to a missing session id',
    behavior: rewriteReply(
      ({ status }, { headers, message }) =>
        status === 400 && message?.method === 'ping' && !headers['mcp-session-id'] && buildErrorReply(404),
    ),
    expected: { 'sessions:missing-id': 'warn' },
  },
  {
    name: 'responds to DELETE with 500',
    behavior: rewriteReply(({ status }) => status === 204 && buildErrorReply(500, -32603)),
    expected: { 'sessions:delete-status': 'fail' },
  },
  {
    name: 'keeps a session after a successful DELETE',
    behavior: {
      onHttp: async ({ method }, next) => {
        if (method !== 'DELETE') return next();
        const reply = await next({ method: 'POST', message: { jsonrpc: '2.0', method: 'notifications/initialized' } });
        return reply.status === 202 ? { status: 204 } : reply;
      },
    },
    expected: { 'sessions:terminated': 'fail' },
  },
  {
    name: 'responds with 400 to every session id that it does not hold',
    revision: '2025-03-26',
    behavior: rewriteReply(
      ({ status }, { headers }) => status === 404 && !!headers['mcp-session-id'] && buildErrorReply(400),
    ),
    expected: { 'sessions:terminated': 'fail' },
  },
  {
    name: 'accepts a notification in a terminated session',
    behavior: rewriteReply(
      ({ status }, { message }) => status === 404 && /^notifications/.test(message?.method) && { status: 202 },
    ),
    expected: { 'sessions:terminated': 'fail' },
  },
  {
    name: 'omits serverInfo from the result of tools/list',
    revision,
    behavior: { methods: { 'tools/list': async (_params, _call, next) => ({ ...(await next()), _meta: undefined }) } },
    expected: { 'traffic:server-info': 'warn' },
  },
  ...(
    [
      [
        'Ruby',
        { name: 'find', inputSchema: { $schema: 'https://json-schema.org/draft/2020-12/schema', type: 'object' } },
        'advisory',
      ],
      ['Go', { inputSchema: { type: 'object', additionalProperties: false }, name: 'find' }, 'warn'],
    ] as const
  ).map(
    ([sdk, tool, status]): Case => ({
      name: `omits serverInfo from the result of tools/list, and has the tools of the ${sdk} SDK`,
      revision,
      behavior: {
        capabilities: { tools: {}, prompts: {}, resources: {}, logging: {} },
        tools: [tool],
        methods: { 'tools/list': async (_params, _call, next) => ({ ...(await next()), _meta: undefined }) },
      },
      options: { only: ['probe/capabilities', 'probe/traffic:server-info'] },
      expected: { 'traffic:server-info': status },
    }),
  ),
  {
    name: 'responds with 400 to a GET in a terminated session',
    behavior: replaceNotFound(true, 400, 'GET'),
    expected: { 'sessions:terminated': 'fail' },
  },
  {
    name: 'responds with 400 to a session id that it never issued',
    behavior: replaceNotFound(false, 400),
    expected: { 'sessions:unknown-id': 'fail' },
  },
  {
    name: 'ends every session on DELETE',
    behavior: {
      async onHttp({ method, server }, next) {
        const reply = await next();
        if (method === 'DELETE' && reply.status === 204) server.sessions.clear();
        return reply;
      },
    },
    options: { only: ['probe/sessions'] },
    expected: { 'sessions:isolation': 'fail' },
  },
];
