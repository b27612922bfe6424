import type { IncomingHttpHeaders } from 'node:http';
import { noop } from 'es-toolkit';
import { type HttpRequest, type HttpResponse, sendHttpRequest } from '../../mcp/http-response.js';
import { isResponse, type Message } from '../../mcp/json-rpc.js';
import type { McpClient } from '../../mcp/session.js';
import { SDK_DEVIATIONS } from '../../model/sdk-deviations.js';
import { assertThat, type FailureDetails, NotApplicable, Skip } from '../assertions.js';
import { type CheckContext, defineSetup } from '../context.js';
import { getStreamHeadersWaitMs, requireConclusive, tryRequest } from '../http-outcome.js';
import { defineCheck } from '../probe.js';
import { sendControlRequest, waitOrDetectBuffering } from '../stream-monitor.js';
import { contentType, getStream, SENDING_SPEC } from './http-messages.js';
import { getWorkingClient, listFeatureRequests } from './raw-requests.js';

const RECEIVING_SPEC = { ...SENDING_SPEC, '2026-07-28': 'basic/transports/streamable-http#receiving-messages' };

/** The event stream of one request, read up to its response. */
export interface PostStream {
  client: McpClient;
  requestId: unknown;
  response: HttpResponse;
  hasResponse: boolean;
  ended: Promise<boolean>;
  evidence: Pick<FailureDetails, 'subject' | 'exchanges'>;
  /** Sends a request that gets another event stream. */
  sendOtherRequest(): Promise<unknown>;
}

const createJsonResponseSkip = (): NotApplicable =>
  new NotApplicable('no-post-stream', 'The server responds with JSON, not with an event stream.');

/** Sends `request`, and reads its event stream up to the response, without resuming it. */
export async function readPostStream(
  client: McpClient,
  request: HttpRequest,
  sendOtherRequest: PostStream['sendOtherRequest'],
): Promise<PostStream> {
  const response = await sendHttpRequest(client.httpClient, request);
  if (!response.isStream) {
    await response.discardBody();
    throw createJsonResponseSkip();
  }
  const messages = client.readMessages(response, { resume: false });
  let next = await messages.next();
  while (!next.done && !isResponse(next.value)) next = await messages.next();
  const ended = messages.next().then(
    () => true,
    () => true,
  );
  const evidence = { subject: `The event stream of ${request.body?.method}`, exchanges: [response.exchange] };
  return { client, requestId: request.body?.id, response, hasResponse: !next.done, ended, evidence, sendOtherRequest };
}

const readControlStream = defineSetup(async (context: CheckContext) => {
  const client = await getWorkingClient(context);
  return readPostStream(client, client.buildRequest(client.wireFormat.controlMethod), () => sendControlRequest(client));
});

export async function assertStreamEnds(context: CheckContext, stream: PostStream): Promise<void> {
  const { client, ended, response, evidence } = stream;
  const hasEnded =
    (await waitOrDetectBuffering(client, ended, context.timeouts.controlRequestIntervalMs)) !== 'buffered';
  response.close();
  assertThat(hasEnded, {
    ...evidence,
    expected: 'the end of the stream after the response',
    actual: 'an open stream',
  });
}

export const streamEnds = defineCheck({
  id: 'stream-ends',
  requirement: {
    level: 'SHOULD',
    summary: "A request's event stream ends after the response, be it a result or an error.",
    specPath: RECEIVING_SPEC,
  },
  dependsOn: [contentType],
  fix: 'End the HTTP response after writing the JSON-RPC response.',
  async run(context) {
    const client = await getWorkingClient(context);
    let streamCount = 0;
    // Requests for an unknown item show the streams that end with an error.
    for (const { method, params } of [
      { method: client.wireFormat.controlMethod, params: undefined },
      ...listFeatureRequests(context),
    ]) {
      // The checks of the method report a request that fails.
      const stream = await readPostStream(client, client.buildRequest(method, params), () =>
        sendControlRequest(client),
      ).catch(noop);
      if (!stream) continue;
      streamCount++;
      await assertStreamEnds(context, stream);
    }
    if (streamCount === 0) throw createJsonResponseSkip();
  },
});

export async function assertNoEarlyClose(context: CheckContext, stream: PostStream): Promise<void> {
  const { hasResponse, response, evidence } = stream;
  const allowsPolling = context.revision >= '2025-11-25';
  assertThat(hasResponse || (allowsPolling && response.retryMs !== undefined), {
    ...evidence,
    expected: allowsPolling ? 'the response or a retry field' : 'the response',
    actual: 'the end of the stream',
  });
}

export const earlyClose = defineCheck({
  id: 'early-close',
  requirement: {
    level: 'SHOULD',
    summary:
      "A request's event stream is not closed before the response or, at 2025-11-25, only after a `retry` field.",
    specPath: RECEIVING_SPEC,
  },
  prerequisites: { revisions: { until: '2025-11-25' } },
  dependsOn: [contentType],
  fix: 'Keep the stream open until the response. At 2025-11-25, a server may instead send an event id and a retry field.',
  run: async (context) => assertNoEarlyClose(context, await readControlStream(context)),
});

export async function assertPrimingEvent(_context: CheckContext, stream: PostStream): Promise<void> {
  const { response, evidence } = stream;
  const { firstEvent, lastEventId } = response;
  assertThat(firstEvent?.id && !firstEvent.data.trim(), {
    ...evidence,
    expected: 'a first event with an id and empty data',
    actual: firstEvent?.id ? 'a first event with data' : 'a first event without an id',
    deviation: lastEventId ? undefined : SDK_DEVIATIONS.noPrimingEvent,
  });
}

export const primingEvent = defineCheck({
  id: 'priming-event',
  requirement: {
    level: 'SHOULD',
    summary: "A request's event stream starts with an event that has an id and empty data.",
    specPath: RECEIVING_SPEC,
  },
  prerequisites: { revisions: { since: '2025-11-25', until: '2025-11-25' } },
  dependsOn: [contentType],
  fix: 'Start each stream with "id: ID", "data:" and a blank line. The SDKs do so when they have an event store.',
  run: async (context) => assertPrimingEvent(context, await readControlStream(context)),
});

async function collectResponses(response: HttpResponse, responses: Message[]): Promise<void> {
  for await (const message of response.readMessages()) if (isResponse(message)) responses.push(message);
}

export async function assertResumption(context: CheckContext, stream: PostStream): Promise<void> {
  const { client, requestId, response } = stream;
  const eventId = response.firstEvent?.id ?? response.lastEventId;
  if (!eventId) throw new NotApplicable('no-event-ids', 'The server gives its events no ids.');
  const { controlMethod } = client.wireFormat;
  await stream.sendOtherRequest();
  const signal = AbortSignal.timeout(context.timeouts.streamHeadersMs);
  const resumed = await client.openStream({ headers: { 'Last-Event-ID': eventId }, signal }).catch((error) => {
    throw signal.aborted ? new Skip('inconclusive', 'The GET got no response headers.') : error;
  });
  const failure = { subject: 'GET with Last-Event-ID', exchanges: [response.exchange, resumed.exchange] };
  const responses: Message[] = [];
  const reading = collectResponses(resumed, responses).catch(() => {});
  // The replay is complete when the stream ends, or when two later requests have been served.
  await Promise.race([reading, client.sendRequest(controlMethod).then(() => client.sendRequest(controlMethod))]);
  resumed.close();
  assertThat(resumed.status < 500, { ...failure, expected: 'no server error', actual: `HTTP ${resumed.status}` });
  assertThat(!resumed.ok || responses.every(({ id }) => id === requestId), {
    ...failure,
    expected: 'only messages of the resumed stream',
    actual: 'the response to another request',
  });
}

export const resumption = defineCheck({
  id: 'resumption',
  requirement: {
    level: 'MUST',
    summary: 'A GET with `Last-Event-ID` replays no message of another stream.',
    specPath: 'basic/transports#resumability-and-redelivery',
  },
  prerequisites: { revisions: { until: '2025-11-25' } },
  dependsOn: [contentType, getStream],
  getWaitMs: getStreamHeadersWaitMs,
  fix: 'Store the stream of each event id, and replay only the later events of that stream.',
  run: async (context) => assertResumption(context, await readControlStream(context)),
});

export function assertUnbuffered(
  context: CheckContext,
  headers: IncomingHttpHeaders,
  evidence: PostStream['evidence'],
): void {
  if (String(headers['x-accel-buffering']).toLowerCase() === 'no') return;
  if (context.http.endpoint.url.protocol === 'https:' || /nginx|openresty/i.test(String(headers.server))) {
    throw new Skip('behind-proxy', 'The header is absent, but nginx or a TLS proxy may have removed it.');
  }
  assertThat(false, { ...evidence, expected: 'X-Accel-Buffering: no', actual: 'no such header' });
}

export const accelBuffering = defineCheck({
  id: 'accel-buffering',
  requirement: {
    level: 'SHOULD',
    summary: 'The stream of `subscriptions/listen` has the header `X-Accel-Buffering: no`.',
    specPath: RECEIVING_SPEC,
  },
  prerequisites: { revisions: { since: '2026-07-28' } },
  getWaitMs: getStreamHeadersWaitMs,
  fix: 'Add "X-Accel-Buffering: no" to every event stream, so that nginx does not buffer it.',
  async run(context) {
    const subject = 'subscriptions/listen';
    const outcome = await tryRequest(context, (await getWorkingClient(context)).buildStreamRequest());
    const { verdict, headers, exchanges } = outcome;
    requireConclusive(subject, outcome);
    if (verdict !== 'accepted' || !/event-stream/i.test(headers['content-type'] ?? '')) {
      throw new NotApplicable('no-stream', 'The server offers no subscription stream.');
    }
    assertUnbuffered(context, headers, { subject, exchanges });
  },
});
