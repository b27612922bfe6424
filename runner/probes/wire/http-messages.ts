import { setTimeout as sleep } from 'node:timers/promises';
import { CRASH_FIX } from '../../engine/crash-handler.js';
import { type HttpRequest, sendHttpRequest } from '../../mcp/http-response.js';
import { buildHandshakeRequest } from '../../mcp/session.js';
import type { Revision } from '../../model/revision.js';
import { assertThat, NotApplicable, quoteValue } from '../assertions.js';
import type { CheckContext } from '../context.js';
import { getStreamHeadersWaitMs, requireConclusive, tryRequest } from '../http-outcome.js';
import { defineCheck } from '../probe.js';
import { STREAMABLE_HTTP_SPEC } from '../spec-paths.js';
import { createUnknownName } from '../unknown-names.js';
import { buildNotifications, requestErrorResponse, unknownMethod } from './messages.js';
import {
  assertServed,
  assertStillServing,
  buildMessage,
  getWorkingClient,
  listHarmlessMethods,
  type RawOutcome,
  sendRawRequest,
  sendUnusualRequest,
  toRawRequest,
} from './raw-requests.js';

export const SENDING_SPEC = {
  '2025-03-26': 'basic/transports#sending-messages-to-the-server',
  '2026-07-28': 'basic/transports/streamable-http#sending-messages',
};
const ACCEPTED_FIX = 'Respond to a notification or a response with status 202 and an empty body.';

/** Whether the server supports `revision`, which the run may not have selected. */
export async function supportsRevision(context: CheckContext, revision: Revision): Promise<boolean> {
  if (context.discovery.offered.includes(revision)) return true;
  const response = await sendHttpRequest(context.http, buildHandshakeRequest(revision));
  return (await response.readRpcResponse().catch(() => undefined))?.result?.protocolVersion === revision;
}

function assertAcceptedOrRejected({ status, exchange, evidence }: RawOutcome): void {
  const isAccepted = status === 202 && !exchange.response?.body;
  assertThat(isAccepted || status >= 400, { ...evidence, expected: 'HTTP 202 with no body, or HTTP 4xx' });
}

export const notificationAccepted = defineCheck({
  id: 'notification-accepted',
  requirement: {
    level: 'MUST',
    summary: 'A notification gets HTTP 202 and no body or, unless it is `notifications/initialized`, an error status.',
    specPath: SENDING_SPEC,
  },
  fix: ACCEPTED_FIX,
  async run(context) {
    const client = await getWorkingClient(context);
    if (client.initializedResponse) {
      const { status, exchange } = client.initializedResponse;
      assertThat(status === 202 && !exchange.response?.body, {
        subject: 'notifications/initialized',
        expected: 'HTTP 202 with no body',
        actual: `HTTP ${status} with ${exchange.response?.body ? 'a' : 'no'} body`,
        exchanges: [exchange],
      });
    }
    const cancellation = {
      subject: 'notifications/cancelled',
      request: client.buildRequest('notifications/cancelled', { requestId: createUnknownName() }),
    };
    for (const { subject, request } of [...buildNotifications(client), cancellation]) {
      assertAcceptedOrRejected(await sendUnusualRequest(context, subject, toRawRequest(request, 0)));
    }
  },
});

export const responseAccepted = defineCheck({
  id: 'response-accepted',
  requirement: {
    level: 'MUST',
    summary: 'A JSON-RPC response from the client gets HTTP 202 and no body, or an error status.',
    specPath: SENDING_SPEC,
  },
  prerequisites: { revisions: { until: '2025-11-25' } },
  dependsOn: [notificationAccepted],
  fix: ACCEPTED_FIX,
  async run(context) {
    for (const [kind, value] of Object.entries({ result: {}, error: { code: -1, message: 'Rejected' } })) {
      const body = JSON.stringify({ jsonrpc: '2.0', id: createUnknownName(), [kind]: value });
      assertAcceptedOrRejected(await sendUnusualRequest(context, `A JSON-RPC ${kind} from the client`, { body }));
    }
  },
});

function assertContentType({ headers, exchange, evidence }: RawOutcome): void {
  const type = headers['content-type']?.split(';')[0]?.trim().toLowerCase();
  const body = exchange.response?.body.trimStart() ?? '';
  const failure = { ...evidence, detail: undefined };
  assertThat(type === 'application/json' || type === 'text/event-stream', {
    ...failure,
    expected: 'Content-Type application/json or text/event-stream',
    actual: type ? quoteValue(type) : 'no Content-Type',
  });
  if (headers['content-encoding']) return;
  if (type === 'text/event-stream') {
    assertThat(!body.startsWith('{'), {
      ...failure,
      expected: 'SSE events in a text/event-stream body',
      actual: 'JSON',
    });
    return;
  }
  assertThat(!/^[[a-z:]/.test(body), {
    ...failure,
    expected: 'one JSON object in an application/json body',
    actual: body.startsWith('[') ? 'an array' : 'an event stream',
  });
}

export const contentType = defineCheck({
  id: 'content-type',
  requirement: {
    level: 'MUST',
    summary: 'A request gets `application/json` with one object, or `text/event-stream`.',
    specPath: SENDING_SPEC,
  },
  fix: 'Set Content-Type to application/json for one JSON object, or to text/event-stream for SSE events.',
  async run(context) {
    const client = await getWorkingClient(context);
    for (const method of listHarmlessMethods(context, client)) {
      const outcome = await assertServed(context, method, toRawRequest(client.buildRequest(method)));
      assertContentType(outcome);
      assertThat(outcome.status !== 202, {
        ...outcome.evidence,
        expected: 'a status other than 202, whose body clients ignore',
      });
    }
  },
});

export const errorResponse = defineCheck({
  id: 'error-response',
  requirement: {
    level: 'MUST',
    summary: 'The error for an unknown method has a valid Content-Type and, from 2026-07-28, HTTP status 404.',
    specPath: { ...SENDING_SPEC, '2026-07-28': 'basic/transports/streamable-http#protocol-version-header' },
  },
  dependsOn: [unknownMethod, contentType],
  fix: 'Send a JSON-RPC error as application/json. For an unknown method, use status 404 from 2026-07-28, and 200 before.',
  async run(context) {
    const client = await getWorkingClient(context);
    const outcome = await requestErrorResponse(context);
    const { status, evidence } = outcome;
    assertContentType(outcome);
    assertThat(client.wireFormat.hasSessions || status === 404, { ...evidence, expected: 'HTTP 404' });
    const expected = 'a status other than 404, which tells a client that its session has ended';
    assertThat(!client.id || status !== 404, { ...evidence, expected, level: 'ADVISORY' });
  },
});

export const getStream = defineCheck({
  id: 'get-stream',
  requirement: {
    level: 'MUST',
    summary: 'A GET gets an event stream or HTTP 405.',
    specPath: 'basic/transports#listening-for-messages-from-the-server',
  },
  prerequisites: { revisions: { until: '2025-11-25' } },
  getWaitMs: getStreamHeadersWaitMs,
  fix: 'Respond to GET with Content-Type text/event-stream, or with status 405 if the server offers no such stream.',
  async run(context) {
    const outcome = await tryRequest(context, (await getWorkingClient(context)).buildStreamRequest());
    const { verdict, status, actual, exchanges } = outcome;
    requireConclusive('GET', outcome);
    const expected = 'an event stream or HTTP 405';
    assertThat(verdict === 'accepted' || status === 405, { subject: 'GET', expected, actual, exchanges });
  },
});

export const headerSyntax = defineCheck({
  id: 'header-syntax',
  requirement: {
    level: 'MUST',
    summary: 'A request is served with header names in either case, a charset parameter, and any order in `Accept`.',
    specPath: { ...SENDING_SPEC, '2026-07-28': 'basic/transports/streamable-http#case-sensitivity' },
  },
  fix: 'Compare header names without regard to case, and parse Content-Type and Accept as HTTP defines them.',
  async run(context) {
    const client = await getWorkingClient(context);
    const { headers } = client.buildRequest(client.wireFormat.controlMethod);
    const renameHeaders = (rename: (name: string) => string): HttpRequest['headers'] =>
      Object.fromEntries(
        Object.entries(headers).flatMap(([name, value]) => [
          [name, null],
          [rename(name), value],
        ]),
      );
    const variants: [string, HttpRequest['headers']][] = [
      ['lower-case header names', renameHeaders((name) => name.toLowerCase())],
      ['upper-case header names', renameHeaders((name) => name.toUpperCase())],
      ['Content-Type "application/json; charset=utf-8"', { 'Content-Type': 'application/json; charset=utf-8' }],
      ['Accept "text/event-stream,application/json"', { Accept: 'text/event-stream,application/json' }],
    ];
    for (const [name, changes] of variants) {
      await assertServed(context, `A request with ${name}`, {
        body: JSON.stringify(buildMessage(client)),
        headers: changes,
      });
    }
  },
});

export const versionHeaderOptional = defineCheck({
  id: 'version-header-optional',
  requirement: {
    level: { '2025-03-26': 'MUST', '2025-06-18': 'SHOULD' },
    summary: 'A server that supports 2025-03-26 serves a request without `MCP-Protocol-Version`.',
    specPath: { '2025-03-26': SENDING_SPEC['2025-03-26'], '2025-06-18': 'basic/transports#protocol-version-header' },
  },
  prerequisites: { revisions: { until: '2025-11-25' } },
  fix: 'Without MCP-Protocol-Version, use the version of the session, or else 2025-03-26, whose clients never send it.',
  async run(context) {
    const body = JSON.stringify(buildMessage(await getWorkingClient(context)));
    const request = { body, headers: { 'MCP-Protocol-Version': null }, responseCount: 1 };
    const { response, evidence } = await sendRawRequest(context, 'A request without MCP-Protocol-Version', request);
    if (!response?.result && !(await supportsRevision(context, '2025-03-26'))) {
      throw new NotApplicable('default-revision-unsupported', 'The server does not support the default, 2025-03-26.');
    }
    assertThat(response?.result, { ...evidence, expected: 'a result' });
  },
});

export const unexpectedHeaders = defineCheck({
  id: 'unexpected-headers',
  requirement: {
    level: 'MUST',
    summary: 'A POST with a missing or wrong `Accept` or `Content-Type` causes no crash or 5xx status.',
    specPath: SENDING_SPEC,
  },
  fix: CRASH_FIX,
  async run(context) {
    const variants = [
      ['Accept', null],
      ['Accept', 'text/html'],
      ['Content-Type', null],
      ['Content-Type', 'text/plain'],
    ] as const;
    for (const [name, value] of variants) {
      const body = JSON.stringify(buildMessage(await getWorkingClient(context)));
      const subject = value ? `A request with ${name} ${quoteValue(value)}` : `A request without ${name}`;
      await sendUnusualRequest(context, subject, { body, headers: { [name]: value } });
    }
  },
});

export const clientDisconnect = defineCheck({
  id: 'client-disconnect',
  requirement: {
    level: 'MUST',
    summary: 'The server keeps serving after a client disconnects from a stream, or in the middle of a POST.',
    specPath: STREAMABLE_HTTP_SPEC,
  },
  dependsOn: [getStream],
  getWaitMs: getStreamHeadersWaitMs,
  fix: 'Handle the error or close event of each request and response stream.',
  async run(context) {
    const { http, timeouts } = context;
    const client = await getWorkingClient(context);
    const { exchanges, actual } = await tryRequest(context, client.buildStreamRequest());
    await sleep(timeouts.chunkIntervalMs);
    await assertStillServing(context, { subject: 'A disconnection from a stream', actual, exchanges });

    const headers = {
      ...client.buildRequest(client.wireFormat.controlMethod).headers,
      'Content-Length': '100',
      Connection: 'close',
    };
    const request = { method: 'POST', headers: Object.entries(headers), body: Buffer.from('{"jsonrpc":') };
    const disconnection = new AbortController();
    http.open(request, disconnection.signal).catch(() => {});
    await sleep(timeouts.chunkIntervalMs);
    disconnection.abort();
    const evidence = {
      subject: 'A disconnection in the middle of a POST',
      actual,
      exchanges: http.exchanges.slice(-1),
    };
    await sleep(timeouts.chunkIntervalMs);
    await assertStillServing(context, evidence);
  },
});
