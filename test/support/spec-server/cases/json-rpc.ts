import { setTimeout as sleep } from 'node:timers/promises';
import { TIMEOUTS } from '../../../../runner/model/timeouts.js';
import { STATEFUL_REVISIONS, STATELESS_REVISION } from '../defaults.js';
import { buildError, COMPLETE_RESULT, isRequest, parseJson } from '../dispatch.js';
import { RpcError } from '../methods.js';
import type { Case, Json } from '../types.js';
import {
  expectAdvisories,
  expectFailures,
  repeatOnEveryTransport,
  rewriteErrorCode,
  rewriteReply,
  rewriteResponse,
} from './builders.js';

export const JSON_RPC_CASES: Case[] = [
  ...repeatOnEveryTransport({
    name: 'takes id 0 for a notification',
    behavior: {
      onMessage: ({ message }, next) => (message?.id === 0 ? undefined : next()),
      ...rewriteReply((_, { message }) => message?.id === 0 && { status: 202, body: '', onOpen: undefined }),
    },
    expected: expectFailures('integer-id'),
  }),
  {
    name: 'truncates ids to 32 bits',
    behavior: rewriteResponse(({ id }) => typeof id === 'number' && { id: id | 0 }),
    expected: expectFailures('integer-id'),
  },
  {
    name: 'converts the id 0 to a string',
    behavior: rewriteResponse(({ id }) => id === 0 && { id: '0' }),
    expected: expectFailures('integer-id'),
    message: /expected the number id 0, got the string id "0"/,
  },
  ...repeatOnEveryTransport({
    name: 'converts a numeric string id to a number',
    behavior: rewriteResponse(({ id }) => typeof id === 'string' && /^\d+$/.test(id) && { id: Number(id) }),
    expected: expectFailures('string-id'),
    message: /expected the string id "007", got the number id 7/,
  }),
  {
    name: 'rejects string ids',
    behavior: {
      onMessage: ({ message }, next) =>
        isRequest(message) && typeof message.id === 'string' ? buildError(null, -32600) : next(),
    },
    expected: expectFailures('string-id'),
  },
  {
    name: 'has a null id in the error for a string id',
    behavior: rewriteResponse(({ id, error }) => error?.code === -32601 && typeof id === 'string' && { id: null }),
    expected: expectFailures('error-id'),
  },
  ...repeatOnEveryTransport({
    name: 'returns a result for an unknown method',
    behavior: rewriteResponse(
      ({ error }, { message }) =>
        error?.code === -32601 && /unknown/.test(message.method) && { error: undefined, result: COMPLETE_RESULT },
    ),
    expected: expectFailures('unknown-method'),
  }),
  {
    name: 'returns a result for the method "constructor"',
    behavior: rewriteResponse(
      (_, { message }) => message?.method === 'constructor' && { error: undefined, result: {} },
    ),
    expected: expectFailures('unknown-method'),
  },
  {
    name: 'returns -32603 for an unknown method',
    behavior: rewriteErrorCode(-32601, -32603),
    expected: expectFailures('unknown-method'),
  },
  {
    name: 'returns -32602 for an unknown method, like the Python SDK',
    behavior: rewriteErrorCode(-32601, -32602),
    expected: expectAdvisories('unknown-method'),
    message: /Python SDK/,
  },
  ...(
    [
      ['JSON RPC not handled: unsupported', expectAdvisories],
      ['Bad Request', expectFailures],
    ] as const
  ).map(
    ([body, expectResult]): Case => ({
      name: `returns HTTP 400 and the text "${body}" for an unknown method`,
      behavior: {
        onHttp: ({ message }, next) =>
          /^(mcp-testbed-unknown|constructor)/.test(message?.method) ? { status: 400, body } : next(),
      },
      options: { only: ['probe/json-rpc', 'probe/http'] },
      expected: expectResult('unknown-method'),
    }),
  ),
  ...repeatOnEveryTransport({
    name: 'ignores an unknown method',
    behavior: { onMessage: ({ message }, next) => (/^mcp-testbed-unknown/.test(message?.method) ? undefined : next()) },
    expected: expectFailures('unknown-method'),
  }),
  {
    name: 'lists prompts much more slowly than it responds to ping',
    transport: 'stdio',
    behavior: { methods: { 'prompts/list': (_params, _call, next) => sleep(300).then(() => next()) } },
    options: { only: ['probe/json-rpc:optional-params'] },
  },
  {
    name: 'rejects unknown _meta keys',
    behavior: {
      methods: {
        ping: ({ _meta }) => (_meta?.['com.example/trace'] ? Promise.reject(new RpcError(-32602, 'Unknown key')) : {}),
      },
    },
    expected: expectFailures('optional-params'),
  },
  {
    name: 'rejects overlapping pings in a session',
    behavior: {
      methods: {
        async ping(_, { session }: Json) {
          session.pingCount = (session.pingCount ?? 0) + 1;
          const isOverlapping = session.pingCount > 2;
          await sleep(20);
          session.pingCount--;
          if (isOverlapping) throw new Error('Already connected to a transport');
          return {};
        },
      },
    },
    // The default interval keeps the control requests from overlapping the slow pings.
    options: { timeouts: TIMEOUTS, only: ['probe/json-rpc'] },
    expected: expectFailures('concurrent-requests'),
    message: /overlapping requests: expected its own result for each request, got HTTP 500/,
  },
  {
    name: 'rejects an id that another session has used',
    behavior: {
      onMessage({ message, session, server: { state } }, next) {
        if (!isRequest(message)) return next();
        state[message.id] ??= session;
        return state[message.id] === session ? next() : buildError(message.id, -32600);
      },
    },
    expected: expectFailures('id-scope'),
  },
  {
    name: 'decodes the body as Latin-1',
    behavior: { onHttp: ({ chunks }, next) => next({ message: parseJson(Buffer.concat(chunks).toString('latin1')) }) },
    expected: expectFailures('utf-8'),
  },
  {
    name: 'ends a line at U+2028',
    transport: 'stdio',
    behavior: { onLine: (line, next) => Promise.all(line.split('\u2028').map((part) => next(part))) },
    expected: expectFailures('utf-8'),
  },
  {
    name: 'decodes each chunk of stdin separately',
    transport: 'stdio',
    behavior: { onStdin: (chunk, next) => next(Buffer.from(chunk.toString())) },
    expected: expectFailures('split-message'),
  },
  {
    name: 'takes each chunk of stdin for a whole message',
    transport: 'stdio',
    revision: STATELESS_REVISION,
    behavior: { onStdin: (chunk, next) => next(Buffer.from(`${chunk}\n`)) },
    expected: expectFailures('split-message'),
  },
  {
    name: 'reads only the first line of each chunk',
    transport: 'stdio',
    behavior: { onStdin: (chunk, next) => next(chunk.subarray(0, chunk.indexOf('\n') + 1 || undefined)) },
    expected: expectFailures('joined-messages'),
  },
  {
    name: 'rejects a line that ends with CRLF',
    transport: 'stdio',
    behavior: { onLine: (line, next) => next(line.replace('\r', '\0')) },
    expected: expectFailures('json-syntax'),
  },
  {
    name: 'exits on a line above 64 KiB',
    transport: 'stdio',
    behavior: { onLine: (line, next, server) => (line.length > 65_536 ? server.crash() : next()) },
    expected: expectFailures('large-message'),
  },
  {
    name: 'exits on server/discover before initialize',
    transport: 'stdio',
    behavior: {
      revisions: STATEFUL_REVISIONS,
      onMessage: ({ message, server }, next) => (message?.method === 'server/discover' ? server.crash() : next()),
    },
    expected: expectFailures('discover-fallback'),
    message: /server\/discover and then initialize.*a process exit/,
  },
  {
    name: 'responds to an unknown notification',
    transport: 'stdio',
    behavior: {
      onMessage: ({ message }, next) =>
        /^notifications\/.*unknown/.test(message?.method) ? buildError(null, -32601) : next(),
    },
    expected: expectFailures('notification-unanswered'),
  },
  {
    name: 'rejects batches',
    revision: '2025-03-26',
    behavior: { onHttp: ({ message }, next) => next(Array.isArray(message) ? { message: [] } : {}) },
    expected: expectFailures('batch'),
  },
  {
    name: 'rejects a batch with -32602 and a null id, like the Python SDK 2',
    revision: '2025-03-26',
    behavior: {
      ...rewriteReply(
        (_, { message }) => message?.length > 0 && { status: 400, events: undefined, json: buildError(null, -32602) },
      ),
    },
    options: { only: ['probe/json-rpc:batch'] },
    expected: expectAdvisories('batch'),
  },
  ...(
    [
      ['Body must be a single JSON-RPC message', expectAdvisories],
      ['Invalid Request: JSON-RPC body must be a single request object', expectAdvisories],
      ['Batches are unsupported', expectFailures],
    ] as const
  ).map(
    ([text, expectResult]): Case => ({
      name: `rejects a batch with -32600 and the message "${text}"`,
      revision: '2025-03-26',
      behavior: rewriteReply(
        (_, { message }) =>
          message?.length > 0 && { status: 400, events: undefined, json: buildError(null, -32600, text) },
      ),
      options: { only: ['probe/json-rpc:batch'] },
      expected: expectResult('batch'),
    }),
  ),
  {
    name: 'rejects a batch that has an unknown method as text, like the Go SDK',
    revision: '2025-03-26',
    behavior: {
      onHttp: ({ message }, next) =>
        /^mcp-testbed-unknown/.test(message?.[0]?.method) ? { status: 400, body: 'JSON RPC not handled' } : next(),
    },
    options: { only: ['probe/json-rpc:batch'] },
    expected: expectAdvisories('batch'),
  },
  {
    name: 'responds to only the first element of a batch',
    revision: '2025-03-26',
    transport: 'stdio',
    behavior: {
      onLine: (line, next) => next(line.startsWith('[{') ? JSON.stringify(parseJson(line).slice(0, 1)) : line),
    },
    expected: expectFailures('batch'),
  },
  {
    name: 'ignores batches and invalid lines, like the SDKs',
    revision: '2025-03-26',
    transport: 'stdio',
    behavior: {
      onLine: (line, next) =>
        parseJson(line)?.jsonrpc === '2.0' && typeof parseJson(line).method === 'string' && next(),
    },
    expected: expectAdvisories('batch', 'invalid-request', 'parse-error'),
  },
];
