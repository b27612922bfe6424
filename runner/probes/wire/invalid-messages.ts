import { CRASH_FIX } from '../../engine/crash-handler.js';
import {
  HEADER_MISMATCH,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  INVALID_REQUEST,
  type Json,
  METHOD_NOT_FOUND,
  PARSE_ERROR,
  RESOURCE_NOT_FOUND,
} from '../../mcp/json-rpc.js';
import { isStateless } from '../../model/revision.js';
import { SDK_DEVIATIONS, type SdkDeviation } from '../../model/sdk-deviations.js';
import { assertThat, quoteValue } from '../assertions.js';
import { getMethodCheck } from '../capabilities.js';
import type { CheckContext } from '../context.js';
import { defineCheck } from '../probe.js';
import { createUnknownName } from '../unknown-names.js';
import { JSON_RPC_SPEC } from './messages.js';
import {
  assertNoServerError,
  assertStillServing,
  buildMessage,
  getWorkingClient,
  listNamedMethods,
  type RawOutcome,
  sendRawRequest,
  sendUnusualRequest,
  toRawRequest,
  tryRawRequest,
  verifyVariants,
} from './raw-requests.js';

const specPath = `${JSON_RPC_SPEC}#error_object`;

/** Returns the SDK behavior that the outcome of an invalid message matches exactly, if any. */
function findDeviation(
  { transport, revision }: CheckContext,
  { status, response }: RawOutcome,
  codes: number[],
): SdkDeviation | undefined {
  if (transport === 'stdio') return response ? undefined : SDK_DEVIATIONS.invalidLineIgnored;
  const code = response?.error?.code;
  if (status === 400 && response?.id === 'server-error') {
    return code === PARSE_ERROR || code === INVALID_PARAMS ? SDK_DEVIATIONS.placeholderErrorId : undefined;
  }
  if (status !== 400 || response?.id !== null) return undefined;
  if (code === PARSE_ERROR) return SDK_DEVIATIONS.invalidRequestCode;
  const isInvalidParams = code === INVALID_PARAMS && codes.includes(INVALID_REQUEST) && !isStateless(revision);
  return isInvalidParams ? SDK_DEVIATIONS.invalidRequestAsParams : undefined;
}

/** Asserts an error with one of `codes`, or an HTTP 4xx status without a JSON-RPC body. */
function assertRejection(context: CheckContext, outcome: RawOutcome, codes: number[], requestId?: unknown): void {
  const { status, response, evidence } = outcome;
  if (!response && status >= 400) return;
  const failure = { ...evidence, deviation: findDeviation(context, outcome, codes) };
  assertThat(codes.includes(response?.error?.code as number), { ...failure, expected: `error ${codes[0]}` });
  assertThat([null, undefined, requestId].includes(response?.id), {
    ...failure,
    expected: requestId === undefined ? 'an error with a null id' : "an error with the request's id or null",
    actual: 'an error with another id',
    detail: `The id is ${quoteValue(response?.id)}.`,
  });
}

export const parseError = defineCheck({
  id: 'parse-error',
  requirement: {
    level: 'MUST',
    summary: 'Text that is not JSON gets error -32700 with a null id, or an HTTP 4xx status.',
    specPath,
  },
  fix: 'Catch the error of the JSON parser, and respond with error -32700 and a null id (on HTTP, with status 400).',
  async run(context) {
    const message = buildMessage(await getWorkingClient(context));
    await verifyVariants(['{', 'not json', JSON.stringify(message).slice(0, -1)], async (body) => {
      const outcome = await sendUnusualRequest(context, `The invalid JSON ${quoteValue(body.slice(0, 20))}`, { body });
      assertRejection(context, outcome, [PARSE_ERROR]);
    });
  },
});

export const invalidRequest = defineCheck({
  id: 'invalid-request',
  requirement: {
    level: 'MUST',
    summary:
      'JSON that is not a JSON-RPC 2.0 request gets error -32600, or an HTTP 4xx status. Tolerating it is advisory.',
    specPath,
  },
  fix: 'Validate that a message is an object with jsonrpc "2.0" and a string method. Otherwise respond with error -32600.',
  async run(context) {
    const client = await getWorkingClient(context);
    const variants: [subject: string, message: unknown][] = [
      ['A request with jsonrpc "1.0"', buildMessage(client, { jsonrpc: '1.0' })],
      ['A request without jsonrpc', buildMessage(client, { jsonrpc: undefined })],
      ['A request with method 1', buildMessage(client, { method: 1 })],
      ['A request without a method', buildMessage(client, { method: undefined })],
      ['A request with params "text"', buildMessage(client, { params: 'text' })],
      ['The message 42', 42],
      ['The message null', null],
      ['The message []', []],
    ];
    await verifyVariants(variants, async ([subject, message]) => {
      const outcome = await sendUnusualRequest(context, subject, { body: JSON.stringify(message) });
      const { id, method, params } = (message ?? {}) as Json;
      const { status, response, evidence } = outcome;
      // Many JSON parsers cannot distinguish `null` from a failure.
      const isTolerated =
        status === 202 ||
        response?.result ||
        (message === null && response?.error?.code === PARSE_ERROR) ||
        (typeof method !== 'string' && response?.error?.code === METHOD_NOT_FOUND);
      // The MUSTs on the form of a request bind its sender, so a lenient server only gets advice.
      assertThat(!isTolerated, {
        ...evidence,
        expected: `error ${INVALID_REQUEST}`,
        level: 'ADVISORY',
        deviation: status === 202 && Array.isArray(message) ? SDK_DEVIATIONS.emptyBatchAccepted : undefined,
      });
      // Without sessions, a message that has no valid method or `_meta` also contradicts the headers.
      const codes = [INVALID_REQUEST, ...(params === 'text' ? [INVALID_PARAMS] : [])];
      if (isStateless(context.revision)) {
        if (typeof method !== 'string' || params === 'text') codes.push(HEADER_MISMATCH);
        if (id === undefined) codes.push(INVALID_PARAMS);
      }
      assertRejection(context, outcome, codes, id);
    });
  },
});

export const invalidId = defineCheck({
  id: 'invalid-id',
  requirement: {
    level: 'ADVISORY',
    summary: 'A request whose id is null, an object or a boolean gets no result.',
    specPath: 'basic#requests',
  },
  fix: 'Respond with error -32600 to a request whose id is neither a string nor an integer.',
  async run(context) {
    for (const id of [null, {}, true]) {
      const body = JSON.stringify(buildMessage(await getWorkingClient(context), { id }));
      const { response, evidence } = await sendUnusualRequest(context, `A request with id ${quoteValue(id)}`, { body });
      assertThat(!response?.result, { ...evidence, expected: 'no result' });
    }
  },
});

export const invalidParams = defineCheck({
  id: 'invalid-params',
  requirement: {
    level: 'MUST',
    summary: '`tools/call`, `prompts/get` and `resources/read` get error -32602 without a valid `name` or `uri`.',
    specPath,
  },
  prerequisites: { someCapability: ['tools', 'prompts', 'resources'] },
  dependsOn: [getMethodCheck('prompts/get')],
  fix: 'Validate params before using them, and respond with error -32602.',
  async run(context) {
    const client = await getWorkingClient(context);
    const variants = listNamedMethods(context).flatMap(({ method, key }) => {
      const request = client.buildRequest(method, {});
      return [
        { subject: `${method} without ${key}`, request },
        { subject: `${method} with ${key} 42`, request: client.buildRequest(method, { [key]: 42 }) },
        { subject: `${method} without params`, request: { ...request, body: { ...request.body, params: undefined } } },
      ];
    });
    await verifyVariants(variants, async ({ subject, request }) => {
      const { status, response, evidence } = await sendRawRequest(context, subject, toRawRequest(request));
      const code = response?.error?.code;
      if (!response && status >= 400) return;
      const isResource = request.body?.method === 'resources/read';
      const codes = [INVALID_PARAMS, INVALID_REQUEST, HEADER_MISMATCH, ...(isResource ? [RESOURCE_NOT_FOUND] : [])];
      assertThat(codes.includes(code as number), {
        ...evidence,
        expected: `error ${INVALID_PARAMS}`,
        // The text only recommends a protocol error over a tool execution error.
        level: response?.result?.isError === true ? 'SHOULD' : undefined,
        deviation:
          code === INTERNAL_ERROR && isZodIssueList(response?.error?.message)
            ? SDK_DEVIATIONS.invalidParamsCode
            : undefined,
      });
    });
  },
});

/** Whether an error message is the JSON text of a validation report, and not that of an unhandled exception. */
export function isZodIssueList(message: string | undefined): boolean {
  try {
    return JSON.parse(message ?? '').every(({ path }: Json) => Array.isArray(path));
  } catch {
    return false;
  }
}

export const unexpectedInput = defineCheck({
  id: 'unexpected-input',
  requirement: {
    level: 'MUST',
    summary:
      'Input with no specified outcome, such as an empty message or invalid UTF-8, causes no crash or 5xx status.',
    specPath: 'basic#messages',
  },
  dependsOn: [parseError, invalidRequest],
  fix: CRASH_FIX,
  async run(context) {
    const client = await getWorkingClient(context);
    const variants: [subject: string, body: string | Buffer][] = [
      ['An empty message', ''],
      ['Invalid UTF-8', Buffer.from([0x7b, 0xff, 0x7d])],
      ['A request with params null', JSON.stringify(buildMessage(client, { params: null }))],
      ['A request with params []', JSON.stringify(buildMessage(client, { params: [] }))],
      ['An array with a request', JSON.stringify([buildMessage(client)])],
      ['A response to no request', JSON.stringify({ jsonrpc: '2.0', id: createUnknownName(), result: {} })],
    ];
    await verifyVariants(variants, async ([subject, body]) => {
      const outcome = await tryRawRequest(context, subject, { body });
      const isPythonError = Buffer.isBuffer(body) && outcome.response?.id === 'server-error';
      assertNoServerError(outcome, isPythonError ? SDK_DEVIATIONS.invalidUtf8Status : undefined);
      await assertStillServing(context, outcome.evidence);
    });
  },
});
