import { INVALID_PARAMS, METHOD_NOT_FOUND } from '../../mcp/json-rpc.js';
import type { McpClient } from '../../mcp/session.js';
import { isStateless } from '../../model/revision.js';
import { SDK_DEVIATIONS, type SdkDeviation } from '../../model/sdk-deviations.js';
import { assertThat, describeResponse, NotApplicable, quoteValue, Skip } from '../assertions.js';
import { type CheckContext, openClient } from '../context.js';
import { INCONCLUSIVE_STATUSES } from '../http-outcome.js';
import { defineCheck } from '../probe.js';
import { concurrentClients } from '../sessions.js';
import { META_PREFIX } from '../traffic/connection.js';
import { createUnknownName } from '../unknown-names.js';
import {
  assertResponseId,
  assertServed,
  assertStillServing,
  buildMessage,
  getWorkingClient,
  listHarmlessMethods,
  listServedLists,
  type RawOutcome,
  sendRawRequest,
  sendUnusualRequest,
  toRawRequest,
  verifyVariants,
} from './raw-requests.js';

export const JSON_RPC_SPEC = 'https://www.jsonrpc.org/specification';
const ID_FIX =
  "Copy the request's id into the response unchanged. Do not convert it, and do not test it for truthiness.";
const OVERLAPPING_REQUEST_COUNT = 8;

async function verifyIds(context: CheckContext, ids: (string | number)[]): Promise<void> {
  for (const id of ids) {
    const body = JSON.stringify(buildMessage(await getWorkingClient(context), { id }));
    assertResponseId(await assertServed(context, `A request with id ${quoteValue(id)}`, { body }), id);
  }
}

export const integerId = defineCheck({
  id: 'integer-id',
  requirement: {
    level: 'MUST',
    summary: 'A response repeats an integer id, including 0, a negative one and one above 32 bits.',
    specPath: 'basic#responses',
  },
  fix: ID_FIX,
  run: (context) => verifyIds(context, [0, -1, 2 ** 31 + 1, Number.MAX_SAFE_INTEGER]),
});

export const stringId = defineCheck({
  id: 'string-id',
  requirement: {
    level: 'MUST',
    summary: 'A response repeats a string id, including a numeric, an empty and a long one.',
    specPath: 'basic#responses',
  },
  fix: ID_FIX,
  run: (context) => verifyIds(context, ['Request "a"', '007', '', 'f'.repeat(100)]),
});

export function isGoSdkRejection({ revision }: CheckContext, { status, exchange }: RawOutcome): boolean {
  return status === 400 && !isStateless(revision) && !!exchange.response?.body.startsWith('JSON RPC not handled');
}

/** Requests an unknown method, in order to get a JSON-RPC error. */
export async function requestErrorResponse(context: CheckContext, id?: number | string): Promise<RawOutcome> {
  const request = (await getWorkingClient(context)).buildRequest(createUnknownName(), undefined, { id });
  const outcome = await sendRawRequest(context, 'An unknown method', toRawRequest(request));
  if (!isGoSdkRejection(context, outcome)) return outcome;
  throw new NotApplicable('no-error-response', 'An unknown method gets plain text, which unknown-method reports.');
}

export const unknownMethod = defineCheck({
  id: 'unknown-method',
  requirement: {
    level: 'MUST',
    summary: 'An unknown method gets error -32601.',
    specPath: `${JSON_RPC_SPEC}#error_object`,
  },
  fix: 'Respond to every request for a method that is not implemented with error -32601.',
  async run(context) {
    // A table of handlers that is a plain JavaScript object inherits `constructor`.
    const variants = { 'An unknown method': createUnknownName(), 'The unknown method "constructor"': 'constructor' };
    await verifyVariants(Object.entries(variants), async ([subject, method]) => {
      const request = (await getWorkingClient(context)).buildRequest(method);
      const outcome = await sendRawRequest(context, subject, toRawRequest(request));
      const { response, status, evidence } = outcome;
      await assertStillServing(context, evidence);
      const code = response?.error?.code;
      let deviation: SdkDeviation | undefined;
      if (status === 200 && code === INVALID_PARAMS) deviation = SDK_DEVIATIONS.unknownMethodCode;
      if (isGoSdkRejection(context, outcome)) deviation = SDK_DEVIATIONS.unknownMethodText;
      assertThat(code === METHOD_NOT_FOUND, { ...evidence, expected: `error ${METHOD_NOT_FOUND}`, deviation });
    });
  },
});

export const errorId = defineCheck({
  id: 'error-id',
  requirement: { level: 'MUST', summary: "An error response has the request's id.", specPath: 'basic#responses' },
  dependsOn: [integerId, stringId, unknownMethod],
  fix: ID_FIX,
  async run(context) {
    for (const id of [-2, 'error-a']) assertResponseId(await requestErrorResponse(context, id), id);
  },
});

export const optionalParams = defineCheck({
  id: 'optional-params',
  requirement: {
    level: 'MUST',
    summary:
      'A request without required parameters is served with no `params`, with `{}`, with unknown `_meta` keys and, from 2026-07-28, without `clientInfo`.',
    specPath: 'basic#requests',
  },
  fix: 'Treat a missing params as {}, do not require clientInfo, and ignore the _meta keys that the server does not use.',
  async run(context) {
    const client = await getWorkingClient(context);
    // Without sessions, `params` always has the required `_meta`.
    const variants = [{ _meta: { 'com.example/trace': 'a', progressToken: 'optional-params' } }];
    const withoutClientInfo = { _meta: { [`${META_PREFIX}clientInfo`]: undefined } };
    for (const method of listHarmlessMethods(context, client)) {
      for (const params of client.wireFormat.hasSessions
        ? [undefined, {}, ...variants]
        : [...variants, withoutClientInfo]) {
        const description = params ? `params ${quoteValue(params)}` : 'no params';
        const subject = `${method} with ${params === withoutClientInfo ? 'no clientInfo' : description}`;
        await assertServed(context, subject, toRawRequest(client.buildRequest(method, params)));
      }
    }
  },
});

/** Builds notifications that no server may respond to. */
export function buildNotifications(client: McpClient) {
  const control = client.buildRequest(client.wireFormat.controlMethod);
  const progress = client.buildRequest('notifications/progress', { progressToken: createUnknownName(), progress: 1 });
  return [
    ...(client.wireFormat.hasSessions ? [{ subject: 'notifications/progress', request: progress }] : []),
    { subject: 'An unknown notification', request: client.buildRequest(`notifications/${createUnknownName()}`) },
    {
      subject: `${control.body?.method} without an id`,
      request: { ...control, body: { ...control.body, id: undefined } },
    },
  ];
}

export const notificationUnanswered = defineCheck({
  id: 'notification-unanswered',
  requirement: {
    level: 'MUST',
    summary: 'A message without an id gets no response, whatever its method.',
    specPath: 'basic#notifications',
  },
  // On HTTP, `probe/http:notification-accepted` covers this.
  prerequisites: { transport: 'stdio' },
  fix: 'Write nothing in response to a message that has no id, not even an error.',
  async run(context) {
    for (const { subject, request } of buildNotifications(await getWorkingClient(context))) {
      const { response, evidence } = await sendUnusualRequest(context, subject, toRawRequest(request, 0));
      assertThat(!response, { ...evidence, expected: 'no response' });
    }
  },
});

/** Sends all requests at once, alternating between two methods, and asserts that each gets its own response. */
async function verifyOverlap(
  context: CheckContext,
  subject: string,
  senders: { client: McpClient; id: number }[],
): Promise<void> {
  const [list] = listServedLists(context);
  const pending = senders.map(async ({ client, id }, index) => {
    const { method, key } = (index % 2 === 1 && list) || { method: client.wireFormat.controlMethod, key: undefined };
    if (context.transport === 'stdio') return { id, key, ...(await client.sendRequest(method, undefined, { id })) };
    // The first body arrives in two parts, so that it overlaps the others even on a server that responds at once.
    const { headers, body } = client.buildRequest(method, undefined, { id });
    const text = JSON.stringify(body);
    const response = await client.sendRaw({ headers, body: index === 0 ? [' ', text] : text, responseCount: 1 });
    return { id, key, ...response, result: response.responses[0]?.result, error: response.responses[0]?.error };
  });
  for (const { id, key, ...response } of await Promise.all(pending)) {
    const { status, result, messages, exchange } = response;
    const actual = status === 0 ? 'a closed connection' : describeResponse(response);
    if (INCONCLUSIVE_STATUSES.includes(status)) throw new Skip('inconclusive', `${subject} got ${actual}.`);
    const isOwn = messages?.at(-1)?.id === id && (!list || Array.isArray(result?.[list.key]) === (key !== undefined));
    assertThat(result && isOwn, {
      subject,
      expected: 'its own result for each request',
      actual: result ? "another request's id or result" : actual,
      exchanges: [exchange],
    });
  }
}

const SHARED_SERVER_FIX =
  'Keep the state of a request out of shared variables. With an SDK, one McpServer and transport must not be shared between sessions or, without sessions, between requests: create a pair for each.';

export const concurrentRequests = defineCheck({
  id: 'concurrent-requests',
  requirement: {
    level: 'MUST',
    summary: 'Overlapping requests of one client each get their own response.',
    specPath: 'basic#responses',
  },
  dependsOn: [integerId],
  fix: SHARED_SERVER_FIX,
  async run(context) {
    const client = await getWorkingClient(context);
    const senders = Array.from({ length: OVERLAPPING_REQUEST_COUNT }, () => ({
      client,
      id: buildMessage(client).id as number,
    }));
    await verifyOverlap(context, `${senders.length} overlapping requests`, senders);
  },
});

export const idScope = defineCheck({
  id: 'id-scope',
  requirement: {
    level: 'MUST',
    summary: 'Two clients that use the same id at the same time each get their own response.',
    specPath: 'basic#requests',
  },
  prerequisites: { transport: 'http' },
  dependsOn: [concurrentRequests, concurrentClients],
  fix: SHARED_SERVER_FIX,
  async run(context) {
    const clients = [await getWorkingClient(context), await openClient(context)];
    const id = buildMessage(clients[0] as McpClient).id as number;
    await verifyOverlap(
      context,
      'The same id from two clients',
      clients.map((client) => ({ client, id })),
    );
  },
});
