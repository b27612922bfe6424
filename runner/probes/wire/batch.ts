import { INVALID_PARAMS, INVALID_REQUEST } from '../../mcp/json-rpc.js';
import { SDK_DEVIATIONS, type SdkDeviation } from '../../model/sdk-deviations.js';
import { assertThat } from '../assertions.js';
import { defineCheck } from '../probe.js';
import { createUnknownName } from '../unknown-names.js';
import { errorId, integerId, isGoSdkRejection } from './messages.js';
import { buildMessage, getWorkingClient, sendUnusualRequest } from './raw-requests.js';

const SDK_BATCH_REJECTIONS: unknown[] = [
  'Body must be a single JSON-RPC message',
  'Invalid Request: JSON-RPC body must be a single request object',
];

export const batch = defineCheck({
  id: 'batch',
  requirement: {
    level: 'MUST',
    summary: 'A batch gets one response for each request, and none for a notification.',
    specPath: 'basic#batching',
  },
  prerequisites: { revisions: { until: '2025-03-26' } },
  dependsOn: [integerId, errorId],
  fix: 'Accept a JSON array of messages, or stop offering 2025-03-26, the only revision that has batches.',
  async run(context) {
    const client = await getWorkingClient(context);
    const notification = client.buildRequest('notifications/cancelled', { requestId: createUnknownName() }).body;
    const requests = [buildMessage(client), buildMessage(client)];
    const isStdio = context.transport === 'stdio';
    const body = JSON.stringify([requests[0], notification, requests[1]]);
    const subject = 'A batch of two requests and a notification';
    const outcome = await sendUnusualRequest(context, subject, { body, responseCount: isStdio ? 0 : 2 });
    const { responses, response, status, evidence } = outcome;
    let deviation: SdkDeviation | undefined;
    if (isStdio && !response) deviation = SDK_DEVIATIONS.stdioBatchIgnored;
    if (status === 400 && response?.id === 'server-error') deviation = SDK_DEVIATIONS.httpBatchRejected;
    if (status === 400 && response?.id === null && response.error?.code === INVALID_PARAMS) {
      deviation = SDK_DEVIATIONS.invalidRequestAsParams;
    }
    if (
      status === 400 &&
      response?.error?.code === INVALID_REQUEST &&
      SDK_BATCH_REJECTIONS.includes(response.error.message)
    ) {
      deviation = SDK_DEVIATIONS.singleMessageOnly;
    }
    const isComplete = requests.every(({ id }) => responses.some((message) => message.id === id && message.result));
    assertThat(isComplete && responses.length === 2, {
      ...evidence,
      expected: 'two results with the ids of the requests',
      actual: response?.result
        ? `${responses.length} response(s)${isComplete ? '' : ', without both results'}`
        : evidence.actual,
      deviation,
    });

    const mixed = [buildMessage(client, { method: createUnknownName() }), buildMessage(client)];
    const partial = await sendUnusualRequest(context, 'A batch with an unknown method', {
      body: JSON.stringify(mixed),
      responseCount: 2,
    });
    const [failed, served] = mixed.map(({ id }) => partial.responses.find((message) => message.id === id));
    assertThat(failed && served?.result, {
      ...partial.evidence,
      expected: 'a response to each request',
      deviation: isGoSdkRejection(context, partial) ? SDK_DEVIATIONS.unknownMethodText : undefined,
    });

    const silent = await sendUnusualRequest(context, 'A batch of notifications', {
      body: JSON.stringify([notification]),
    });
    const output = silent.exchange.response?.body.trim();
    const isSilent = isStdio
      ? !silent.response && output !== '[]'
      : silent.status >= 400 || (silent.status === 202 && !output);
    assertThat(isSilent, { ...silent.evidence, expected: isStdio ? 'no output' : 'HTTP 202 with no body' });
  },
});
