import { STATELESS_REVISION } from '../defaults.js';
import { buildError, isRequest, parseJson } from '../dispatch.js';
import { RpcError } from '../methods.js';
import type { Case, Json } from '../types.js';
import {
  expectAdvisories,
  expectFailures,
  repeatOnEveryTransport,
  rewriteErrorCode,
  rewriteReply,
} from './builders.js';

export const INVALID_MESSAGE_CASES: Case[] = [
  {
    name: 'returns -32603 for a missing tool name',
    behavior: {
      methods: {
        'tools/call': (params, _, next) => (params.name ? next() : Promise.reject(new RpcError(-32603, 'TypeError'))),
      },
    },
    expected: expectFailures('invalid-params'),
  },
  {
    name: 'returns HTTP 500 for a missing prompt name',
    behavior: { methods: { 'prompts/get': (params, _, next) => params.name.trim() && next() } },
    expected: expectFailures('invalid-params'),
    message: /prompts\/get without name: expected no server error, got HTTP 500/,
  },
  ...repeatOnEveryTransport({
    name: 'serves a request with a null id',
    behavior: {
      onMessage: async ({ message }, next) =>
        message?.id === null ? { ...(await next({ ...message, id: 1 })), id: null } : next(),
    },
    expected: expectAdvisories('invalid-id'),
  }),
  ...repeatOnEveryTransport({
    name: 'ignores the jsonrpc member',
    behavior: { onMessage: ({ message }, next) => next(isRequest(message) ? { ...message, jsonrpc: '2.0' } : message) },
    expected: expectAdvisories('invalid-request'),
  }),
  {
    name: 'serves a JSON-RPC 1.0 request, which has no jsonrpc member',
    behavior: { onMessage: ({ message }, next) => next(isRequest(message) ? { jsonrpc: '2.0', ...message } : message) },
    expected: expectAdvisories('invalid-request'),
  },
  {
    name: 'returns a parse error for the message null',
    transport: 'stdio',
    behavior: { onLine: (line, next) => next(line === 'null' ? '{' : line) },
    expected: expectAdvisories('invalid-request'),
  },
  {
    name: 'returns -32603 for an invalid request',
    behavior: rewriteErrorCode(-32600, -32603),
    expected: expectFailures('invalid-request'),
  },
  {
    name: 'returns -32602 and a null id for an invalid request, like the Python SDK 2',
    behavior: {
      ...rewriteReply(({ json }) => json?.error?.code === -32600 && { json: buildError(null, -32602) }),
    },
    options: { only: ['probe/json-rpc'] },
    expected: expectAdvisories('invalid-request'),
  },
  {
    name: 'serves a request whose params is a string',
    behavior: {
      onMessage: ({ message }, next) =>
        next(typeof message?.params === 'string' ? { ...message, params: {} } : message),
    },
    expected: expectAdvisories('invalid-request'),
  },
  {
    name: 'returns HTTP 500 for invalid JSON',
    behavior: rewriteReply(({ json }) => json?.error?.code === -32700 && { status: 500 }),
    expected: expectFailures('parse-error'),
  },
  {
    name: 'returns HTTP 202 for invalid JSON',
    behavior: rewriteReply(({ json }) => json?.error?.code === -32700 && { status: 202, body: '' }),
    expected: expectFailures('parse-error'),
  },
  {
    name: 'returns -32600 for invalid JSON',
    transport: 'stdio',
    behavior: { formatLine: (text) => text.replace('-32700', '-32600') },
    expected: expectFailures('parse-error'),
  },
  {
    name: 'returns the id 0 for invalid JSON',
    behavior: rewriteReply(({ json }) => json?.error?.code === -32700 && { json: { ...json, id: 0 } }),
    expected: expectFailures('parse-error'),
  },
  ...repeatOnEveryTransport({
    name: 'crashes on invalid JSON',
    behavior: {
      onLine: (line, next, server) => (line.trim() && parseJson(line) === undefined ? server.crash() : next()),
      ...rewriteReply(({ json }, { server }) => json?.error?.code === -32700 && void server.crash()),
    },
    expected: expectFailures('parse-error'),
    message: /The invalid JSON "\{"/,
  }),
  {
    name: 'writes a JSON log line before each error',
    transport: 'stdio',
    behavior: { formatLine: (text, message) => (message.error ? `{"level":40}\n${text}` : text) },
    expected: { 'stdio:clean-stdout': 'fail' },
  },
  {
    name: 'indents its messages over several lines',
    transport: 'stdio',
    behavior: { formatLine: (_, message) => `${JSON.stringify(message, null, 2)}\n` },
    expected: { 'stdio:clean-stdout': 'fail' },
  },
  ...['2025-11-25', STATELESS_REVISION].map((revision) => ({
    name: `writes plain text to stdout for invalid JSON at ${revision}`,
    revision,
    transport: 'stdio' as const,
    behavior: { formatLine: (text: string, message: Json) => (message.error?.code === -32700 ? 'bad input\n' : text) },
    expected: { ...expectAdvisories('parse-error'), 'stdio:clean-stdout': 'fail' as const },
    message: /"bad input"/,
  })),
  {
    name: 'exits on an empty line',
    transport: 'stdio',
    behavior: { onLine: (line, next, server) => (line ? next() : server.crash()) },
    expected: expectFailures('unexpected-input'),
  },
];
