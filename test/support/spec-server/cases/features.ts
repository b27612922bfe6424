import { DEFAULT_BEHAVIOR, STATELESS_REVISION } from '../defaults.js';
import { buildErrorReply } from '../endpoint.js';
import { LOG_LEVELS, META } from '../methods.js';
import type { Behavior, Case, Json } from '../types.js';
import { replaceWhen, rewriteReply, TEXT, throwError } from './builders.js';

const revision = STATELESS_REVISION;

const isUnknown = (params: Json): boolean =>
  /^mcp-testbed-/.test(params.name ?? params.uri ?? params.ref?.name ?? params.cursor);
const withTool = (tool: Json): Partial<Behavior> => ({
  tools: [...DEFAULT_BEHAVIOR.tools, { name: 'ship', description: 'Ships.', inputSchema: { type: 'object' }, ...tool }],
});
const withProperties = (properties: Json, rest = {}) =>
  withTool({ inputSchema: { type: 'object', properties, ...rest } });
const buildHeaderProperty = (name: string, type = 'string') => ({ type, 'x-mcp-header': name });

export const FEATURE_CASES: Case[] = [
  {
    name: 'paginates, and ignores an invalid cursor',
    behavior: { methods: { 'tools/list': (params, _, next) => next(isUnknown(params) ? {} : params) } },
    expected: { 'features:invalid-cursor': 'warn' },
  },
  {
    name: 'has one page, and ignores an invalid cursor',
    behavior: { pageSize: 10, methods: { 'tools/list': (params, _, next) => next(isUnknown(params) ? {} : params) } },
    expected: { 'features:invalid-cursor': 'advisory' },
    message: /each SDK for TypeScript/,
  },
  {
    name: 'accepts each cursor once',
    behavior: {
      methods: {
        async 'tools/list'(params, { server: { state } }, next) {
          state.cursors ??= new Map();
          const cursor = state.cursors.get(params.cursor) ?? params.cursor;
          state.cursors.delete(params.cursor);
          const result = await next({ cursor });
          const token = `token-${Math.random()}`;
          return result.nextCursor && state.cursors.set(token, result.nextCursor)
            ? { ...result, nextCursor: token }
            : result;
        },
      },
    },
    expected: { 'features:stable-cursor': 'warn' },
  },
  {
    name: 'uses the empty string as a cursor',
    behavior: {
      methods: {
        async 'tools/list'(params, _, next) {
          const result = await next(params.cursor === '' ? { cursor: 'offset-2' } : params);
          return result.nextCursor ? { ...result, nextCursor: '' } : result;
        },
      },
    },
  },
  {
    name: 'changes cacheScope on the second page',
    revision,
    behavior: {
      methods: {
        'tools/list': async ({ cursor }, _, next) => ({ ...(await next()), ...(cursor && { cacheScope: 'private' }) }),
      },
    },
    expected: { 'features:page-cache-scope': 'fail' },
  },
  {
    name: 'returns success for an unknown tool',
    behavior: replaceWhen('tools/call', isUnknown, () => ({ content: TEXT })),
    expected: { 'features:unknown-tool': 'warn' },
  },
  {
    name: 'returns success for every tools/call',
    behavior: { methods: { 'tools/call': () => ({ content: TEXT }) } },
    expected: { 'json-rpc:invalid-params': 'fail' },
  },
  {
    name: 'returns isError for an unknown tool',
    behavior: replaceWhen('tools/call', isUnknown, () => ({ content: TEXT, isError: true })),
    expected: { 'features:unknown-tool': 'advisory' },
  },
  {
    name: 'responds to a call of an unknown tool with 500',
    behavior: rewriteReply(
      (_, { message }) =>
        message?.method === 'tools/call' && isUnknown(message.params ?? {}) && buildErrorReply(500, -32603, message.id),
    ),
    expected: { 'features:unknown-tool': 'fail' },
  },
  {
    name: 'has no tools/call handler for well-formed requests',
    transport: 'stdio',
    behavior: replaceWhen('tools/call', isUnknown, throwError(-32601)),
    expected: { 'features:unknown-tool': 'fail' },
  },
  {
    name: 'has a space in a tool name on the last page',
    behavior: withTool({ name: 'ship it', inputSchema: { type: 'object', properties: {} } }),
    expected: { 'features:tool-names': 'warn', 'compatibility:tool-name': 'consequent' },
  },
  ...Object.entries({
    'an empty x-mcp-header': withProperties({ a: buildHeaderProperty('') }),
    'two x-mcp-header names that differ in case': withProperties({
      a: buildHeaderProperty('Region'),
      b: buildHeaderProperty('region'),
    }),
    'x-mcp-header on a number': withProperties({ a: buildHeaderProperty('Weight', 'number') }),
    'x-mcp-header under items': withProperties({ a: { type: 'array', items: buildHeaderProperty('Tag') } }),
  }).map(
    ([defect, behavior]): Case => ({
      name: `has ${defect}`,
      revision,
      behavior,
      expected: { 'features:header-annotations': 'fail' },
    }),
  ),
  {
    name: 'requires the header of a nested x-mcp-header argument',
    revision,
    behavior: withProperties({ to: { type: 'object', properties: { city: buildHeaderProperty('City') } } }),
    options: { access: { allowTools: ['ship'], toolArguments: { ship: { to: { city: 'Malmö' } } } } },
  },
  {
    name: 'responds to an unknown prompt with an internal error',
    behavior: replaceWhen('prompts/get', isUnknown, throwError(-32603)),
    expected: { 'features:unknown-prompt': 'warn' },
  },
  {
    name: 'returns empty contents for an unknown resource',
    behavior: replaceWhen('resources/read', isUnknown, () => ({ contents: [] })),
    expected: { 'features:unknown-resource': 'warn' },
  },
  {
    name: 'responds to an unknown resource with -32002 at 2026-07-28',
    revision,
    behavior: replaceWhen('resources/read', isUnknown, throwError(-32002)),
    expected: { 'features:unknown-resource': 'fail' },
  },
  {
    name: 'returns a result for a value that is not a URI',
    behavior: replaceWhen(
      'resources/read',
      ({ uri }) => /^not a URI/.test(uri),
      () => ({ contents: [] }),
    ),
    expected: { 'features:invalid-uri': 'fail' },
  },
  {
    name: 'has a lastModified that is not a timestamp',
    behavior: { resources: [{ ...DEFAULT_BEHAVIOR.resources[0], annotations: { lastModified: 'yesterday' } }] },
    expected: { 'features:last-modified': 'warn' },
  },
  {
    name: 'rejects the log level notice',
    behavior: replaceWhen('logging/setLevel', ({ level }) => level === 'notice', throwError(-32602)),
    expected: { 'features:log-levels': 'fail' },
  },
  {
    name: 'accepts any log level',
    behavior: replaceWhen(
      'logging/setLevel',
      ({ level }) => typeof level === 'string' && !LOG_LEVELS.includes(level),
      () => ({}),
    ),
    expected: { 'features:invalid-log-level': 'warn' },
  },
  {
    name: 'accepts any logLevel in _meta',
    revision,
    behavior: {
      onMessage({ message }, next) {
        if (message?.params?._meta?.[`${META}logLevel`] === 'invalid') message.params._meta[`${META}logLevel`] = 'info';
        return next();
      },
    },
    expected: { 'features:invalid-log-level': 'warn' },
  },
  {
    name: 'completes arguments of an unknown prompt',
    behavior: replaceWhen(
      'completion/complete',
      (params) => isUnknown(params) && params.argument,
      () => ({ completion: { values: ['1'] } }),
    ),
    expected: { 'features:completion-unknown-prompt': 'warn' },
  },
  {
    name: 'completes without an argument',
    behavior: replaceWhen(
      'completion/complete',
      ({ ref, argument }) => ref && !argument,
      () => ({ completion: { values: [] } }),
    ),
    expected: { 'features:completion-missing-argument': 'warn' },
  },
  {
    name: 'completes without declaring the capability',
    behavior: {
      capabilities: { prompts: {} },
      methods: { 'completion/complete': () => ({ completion: { values: [] } }) },
    },
    expected: { 'features:completion-undeclared': 'warn' },
  },
];
