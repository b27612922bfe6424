import { gzipSync } from 'node:zlib';
import { COMPLETE_RESULT } from '../dispatch.js';
import { formatBody } from '../http.js';
import { META, RpcError } from '../methods.js';
import type { Case } from '../types.js';
import { rewriteReply } from './builders.js';
import {
  buildLog,
  buildNotification,
  buildProgress,
  buildRequest,
  getToken,
  LIST,
  withMessages,
  withProgress,
  withResult,
  withSubscription,
  withTemplate,
  withTrailingMessages,
} from './traffic-builders.js';

const STATELESS = '2026-07-28';

type Fault = Omit<Case, 'expected'> & { check: string; status?: 'warn' | 'advisory' };

const MESSAGE_FAULTS: Fault[] = [
  {
    name: 'sends a result together with a null error',
    check: 'envelope',
    behavior: {
      async onMessage(_, next) {
        const response = await next();
        return response?.result?.resourceTemplates ? { ...response, error: null } : response;
      },
    },
    message: /expected either result or error, got both/,
  },
  {
    name: 'puts an id in a notification',
    check: 'envelope',
    behavior: withMessages(() => [{ ...buildLog(), id: null }]),
  },
  {
    name: 'responds to an id that no request had',
    check: 'response-id',
    behavior: withTrailingMessages((response) => [{ ...response, id: 'unknown' }]),
  },
  { name: 'responds twice', check: 'single-response', behavior: withTrailingMessages((response) => [response]) },
  {
    name: 'has a null description on the second page',
    check: 'result-schema',
    revision: '2025-03-26',
    behavior: { prompts: [{ name: 'a' }, { name: 'b' }, { name: 'c', description: null }] },
    message: /prompts\/list at \$\.result\.prompts\[0\]\.description: expected type string, got null/,
  },
  {
    name: 'lists a malformed URI template',
    check: 'result-schema',
    behavior: withTemplate({ uriTemplate: 'orders://order/{id' }),
    message: /RFC 6570/,
  },
  {
    name: 'omits resultType',
    check: 'result-schema',
    revision: STATELESS,
    behavior: withResult((result) => ({ ...result, resultType: undefined })),
    message: /expected the member resultType/,
  },
  {
    name: 'logs at an undefined level',
    check: 'message-schema',
    behavior: withMessages(() => [buildLog('warn')]),
    message: /\$\.params\.level: expected one of .* "warn"/,
  },
  {
    name: 'answers a list request with input_required',
    check: 'input-required',
    revision: STATELESS,
    behavior: withResult((result) => ({ ...result, resultType: 'input_required', requestState: 'a' })),
  },
  { name: 'has a malformed _meta key', check: 'meta-keys', behavior: withTemplate({ _meta: { '1example.com/a': 1 } }) },
  {
    name: 'declares an extension without a prefix',
    check: 'meta-keys',
    revision: STATELESS,
    behavior: { capabilities: { extensions: { audit: {} } } },
  },
  {
    name: 'has a UUID in traceparent',
    check: 'trace-context',
    revision: STATELESS,
    behavior: withResult((result) => ({
      ...result,
      _meta: { ...COMPLETE_RESULT._meta, traceparent: crypto.randomUUID() },
    })),
  },
  {
    name: 'reuses a request id',
    check: 'request-id',
    behavior: withMessages(() => [buildRequest('ping', 1), buildRequest('ping', 1)]),
  },
  {
    name: 'sends a request during initialize',
    check: 'request-after-initialized',
    status: 'warn',
    behavior: withMessages(() => [buildRequest('roots/list')], 'initialize'),
  },
  {
    name: 'requests roots from a client without them',
    check: 'client-capabilities',
    behavior: withMessages(() => [buildRequest('roots/list')]),
  },
  {
    name: 'logs without the logging capability',
    check: 'server-capabilities',
    behavior: { ...withMessages(() => [buildLog()]), capabilities: { resources: {} } },
  },
  {
    name: 'notifies a list change without listChanged',
    check: 'server-capabilities',
    behavior: withMessages(() => [buildNotification('prompts/list_changed')]),
  },
  {
    name: 'invents a progress token',
    check: 'progress-token',
    behavior: withMessages(() => [buildProgress('unknown')]),
  },
  {
    name: 'sends progress after the response',
    check: 'progress-token',
    revision: STATELESS,
    behavior: withTrailingMessages((_, token) => (token === undefined ? [] : [buildProgress(token)])),
    message: /got the token of an answered request/,
  },
  {
    name: 'repeats a progress value',
    check: 'progress-increases',
    behavior: withProgress((token) => [buildProgress(token), buildProgress(token)]),
  },
  {
    name: "cancels the client's request",
    check: 'cancellation',
    behavior: withMessages(({ message }) => [buildNotification('cancelled', { requestId: message.id })]),
  },
  {
    name: 'logs below the level of logging/setLevel',
    check: 'log-level',
    status: 'warn',
    behavior: withMessages(() => [buildLog('debug')]),
  },
  {
    name: 'logs for a request without logLevel',
    check: 'log-level',
    revision: STATELESS,
    behavior: withMessages(() => [buildLog()]),
  },
  {
    name: 'omits the subscription id',
    check: 'subscription',
    revision: STATELESS,
    behavior: withSubscription(() => [buildNotification('tools/list_changed')]),
  },
  {
    name: 'ignores the filter of a subscription',
    check: 'subscription',
    revision: STATELESS,
    behavior: withSubscription((_meta) => [buildNotification('resources/updated', { uri: 'orders://other', _meta })]),
  },
  {
    name: 'sends a request at 2026-07-28',
    check: 'stream-messages',
    revision: STATELESS,
    behavior: withMessages(() => [buildRequest('ping')]),
  },
  {
    name: 'uses a reserved error code',
    check: 'error-code',
    revision: STATELESS,
    behavior: {
      methods: {
        'server/discover': (params, _, next) => {
          const { progressToken, [`${META}clientCapabilities`]: capabilities } = params._meta;
          if (progressToken === undefined || capabilities.sampling) return next();
          throw new RpcError(-32050, 'Progress requires sampling');
        },
      },
    },
  },
];

const TRANSPORT_FAULTS: Fault[] = [
  {
    name: 'encodes the GET stream as Latin-1',
    check: 'encoding',
    behavior: {
      async onHttp({ method }, next) {
        const reply = await next();
        return method === 'GET' && reply.onOpen ? { ...reply, body: Buffer.from(': Malmö\n\n', 'latin1') } : reply;
      },
    },
  },
  {
    name: 'encodes a line as Latin-1',
    check: 'encoding',
    transport: 'stdio',
    behavior: { formatLine: (text, message) => (message.result?.tools ? Buffer.from(text, 'latin1') : text) },
  },
  {
    name: 'copies a response to the GET stream',
    check: 'stream-messages',
    behavior: {
      async onMessage({ session }, next) {
        const response = await next();
        if (response?.result?.resourceTemplates) for (const send of session.streams) send(response);
        return response;
      },
    },
  },
  {
    name: 'logs after the response',
    check: 'stream-after-response',
    status: 'warn',
    behavior: withTrailingMessages(() => [buildLog()]),
  },
  {
    name: 'ends a subscription without a response',
    check: 'subscription-end',
    status: 'warn',
    revision: STATELESS,
    behavior: rewriteReply(() => ({ onOpen: undefined })),
  },
  {
    name: 'numbers the events of each stream from 0',
    check: 'event-id',
    behavior: { formatEvent: (text) => text.replace(/^id: .*\//, 'id: ') },
  },
];

const CORRECT_CASES: Case[] = [
  {
    name: 'reports fractional progress',
    behavior: withProgress((token) => [buildProgress(token, 0), buildProgress(token, 0.5)]),
  },
  { name: 'pings during a request', behavior: withMessages(() => [buildRequest('ping')]) },
  { name: 'sends a notification of its own', behavior: withMessages(() => [buildNotification('com.example/audit')]) },
  {
    name: 'has unusual valid _meta keys',
    behavior: withTemplate({ _meta: { '': 1, 'a/': 1, 'com.example-1/a_b.c': 1 } }),
  },
  {
    name: 'has null and a fraction in the settings of an extension',
    revision: STATELESS,
    behavior: { capabilities: { extensions: { 'com.example/audit': { limit: null, ratio: 0.5 } } } },
  },
  {
    name: 'compresses its lists',
    behavior: {
      async onHttp({ message, server }, next) {
        const reply = await next();
        if (message?.method !== LIST) return reply;
        return {
          ...reply,
          headers: { 'content-encoding': 'gzip' },
          body: gzipSync(formatBody(reply, server.behavior)),
        };
      },
    },
  },
];

/** The rules that take another path on stdio, where one stream carries everything. */
const STREAM_DEPENDENT_CHECKS = ['response-id', 'single-response', 'progress-token', 'log-level', 'subscription'];

const toCase = ({ check, status, ...rest }: Fault): Case => ({
  ...rest,
  expected: { [`traffic:${check}`]: status ?? 'fail' },
});
const onStdio = (fault: Fault): Fault => ({
  ...fault,
  name: `${fault.name} on stdio`,
  transport: 'stdio',
  // Outside a tool call, a log message on stdio may precede the setting.
  ...(fault.check === 'log-level' && !fault.revision && { status: 'advisory' }),
});

export const TRAFFIC_CASES: Case[] = [
  ...[
    ...MESSAGE_FAULTS,
    ...MESSAGE_FAULTS.filter(({ check }) => STREAM_DEPENDENT_CHECKS.includes(check)).map(onStdio),
    ...TRANSPORT_FAULTS,
  ].map(toCase),
  ...CORRECT_CASES,
  {
    name: 'rejects a list request that has a progress token',
    behavior: withResult((result, call) => {
      if (getToken(call) !== undefined) throw new RpcError(-32602, 'Unknown member _meta');
      return result;
    }),
    expected: { 'minimal-client:lists-served': 'fail' },
  },
];
