import { CRASH_FIX } from '../../engine/crash-handler.js';
import type { HttpRequest } from '../../mcp/http-response.js';
import type { Json, Message } from '../../mcp/json-rpc.js';
import type { RawRequest, RawResponse } from '../../mcp/raw-message.js';
import type { McpClient } from '../../mcp/session.js';
import { getErrorMessage } from '../../model/errors.js';
import { AssertionFailure, assertThat, type FailureDetails, quoteValue, requireControl, Skip } from '../assertions.js';
import { type CheckContext, openClient } from '../context.js';
import { INCONCLUSIVE_STATUSES } from '../http-outcome.js';
import { waitOrDetectBuffering } from '../stream-monitor.js';
import { createUnknownName } from '../unknown-names.js';

export interface CheckRequest extends RawRequest {
  /** The response may take much longer than that of a control request, so only the timeout shows that it is missing. */
  mayBeSlow?: boolean;
}

export interface RawOutcome extends RawResponse {
  /** The first JSON-RPC response. */
  response?: Message;
  /** The fields of a failure that this outcome shows, all but `expected`. */
  evidence: Pick<FailureDetails, 'subject' | 'actual' | 'detail' | 'exchanges'>;
}

const clients = new WeakMap<CheckContext, McpClient>();

/** Returns the probe's session, or a new one if a check has broken it. Skips the check if a control request fails. */
export async function getWorkingClient(context: CheckContext): Promise<McpClient> {
  const client = clients.get(context) ?? (await openClient(context));
  if (!clients.has(context)) {
    const { controlMethod } = client.wireFormat;
    requireControl(controlMethod, await client.sendRequest(controlMethod));
    clients.set(context, client);
  }
  return client;
}

/** Builds a valid control request, with `members` merged over its body. An undefined member is left out. */
export function buildMessage(client: McpClient, members: Json = {}): Json {
  return { ...client.buildRequest(client.wireFormat.controlMethod).body, ...members };
}

export function toRawRequest({ method, headers, body }: HttpRequest, responseCount = 1): CheckRequest {
  const mayBeSlow = /^(tools|prompts|resources)\//.test(body?.method ?? '');
  return { method, headers, body: JSON.stringify(body) ?? '', responseCount, mayBeSlow };
}

function describeOutcome({ transport }: CheckContext, { status, exchange }: RawResponse, response?: Message): string {
  if (status === 0) return 'a closed connection';
  const code = response?.error?.code;
  const content = response?.error
    ? `error ${Number.isInteger(code) ? code : 'without a code'}`
    : response && 'a result';
  if (transport === 'stdio') return status === 502 ? 'a process exit' : (content ?? 'no response');
  return `HTTP ${status} with ${content ?? (exchange.response?.body ? 'no JSON-RPC response' : 'no body')}`;
}

/** Stops waiting for a response when the server has served many later control requests. */
async function sendUntilOvertaken(context: CheckContext, subject: string, request: CheckRequest): Promise<RawResponse> {
  const client = await getWorkingClient(context);
  const controlIntervalMs = context.timeouts.controlRequestIntervalMs;
  if (request.mayBeSlow) return client.sendRaw(request);
  if (context.transport === 'stdio') return client.sendRaw({ ...request, controlIntervalMs });
  const controller = new AbortController();
  const pending = client.sendRaw({ ...request, signal: controller.signal });
  const outcome = await waitOrDetectBuffering(client, pending, controlIntervalMs).catch(() => pending);
  if (outcome !== 'buffered') return outcome;
  controller.abort();
  const detail = 'The server responded to later requests meanwhile.';
  const exchanges = [(await pending).exchange];
  throw new AssertionFailure({ subject, expected: 'a complete response', actual: 'none', detail, exchanges });
}

/** Sends exact bytes, and returns whatever came back. */
export async function tryRawRequest(
  context: CheckContext,
  subject: string,
  request: CheckRequest,
): Promise<RawOutcome> {
  const raw = await sendUntilOvertaken(context, subject, request);
  // A JSON log line, or a web framework's error object, is not a response.
  const responses = raw.responses.filter((message) => 'jsonrpc' in message || 'id' in message);
  const [response] = responses;
  const actual = describeOutcome(context, raw, response);
  if (raw.status === 0 || raw.status >= 500) clients.delete(context);
  if (INCONCLUSIVE_STATUSES.includes(raw.status)) {
    throw new Skip('inconclusive', `${subject} got ${actual}, which says nothing about the request.`);
  }
  const text = response?.error?.message ?? (raw.status >= 500 && raw.exchange.response?.body);
  const detail = text ? `Response text: ${quoteValue(text)}.` : undefined;
  return { ...raw, responses, response, evidence: { subject, actual, detail, exchanges: [raw.exchange] } };
}

/** Asserts that the request caused no 5xx status, closed connection or process exit, whatever the check's level. */
export function assertNoServerError({ status, evidence }: RawOutcome, deviation?: FailureDetails['deviation']): void {
  const failure = { ...evidence, expected: 'no server error', level: 'MUST', fix: CRASH_FIX, deviation } as const;
  assertThat(status > 0 && status < 500, failure);
}

export async function sendRawRequest(
  context: CheckContext,
  subject: string,
  request: CheckRequest,
): Promise<RawOutcome> {
  const outcome = await tryRawRequest(context, subject, request);
  assertNoServerError(outcome);
  return outcome;
}

/** Asserts that the server still serves a control request. It may end the session, which it reports with 404. */
export async function assertStillServing(context: CheckContext, evidence: RawOutcome['evidence']): Promise<void> {
  const client = clients.get(context);
  // On stdio, `sendRaw` has already waited for control requests.
  if (!client || context.transport === 'stdio') return;
  const control = await client.sendRequest(client.wireFormat.controlMethod).catch((error: Error) => error);
  context.http.signal.throwIfAborted();
  if (!(control instanceof Error) && control.result) return;
  clients.delete(context);
  if (!(control instanceof Error) && [404, ...INCONCLUSIVE_STATUSES].includes(control.status)) return;
  throw new AssertionFailure({
    ...evidence,
    expected: 'a result for the next valid request',
    actual: control instanceof Error ? 'a closed connection' : `HTTP ${control.status} with no result`,
    detail: control instanceof Error ? `Cause: ${getErrorMessage(control)}.` : undefined,
    level: 'MUST',
    fix: CRASH_FIX,
  });
}

/** Sends a message that may get no response, and asserts that the server survives it. */
export async function sendUnusualRequest(
  context: CheckContext,
  subject: string,
  request: CheckRequest,
): Promise<RawOutcome> {
  const outcome = await sendRawRequest(context, subject, request);
  await assertStillServing(context, outcome.evidence);
  return outcome;
}

/** Sends a valid request, and asserts that it gets a result. */
export async function assertServed(context: CheckContext, subject: string, request: CheckRequest): Promise<RawOutcome> {
  const outcome = await sendRawRequest(context, subject, { responseCount: 1, ...request });
  assertThat(outcome.status < 300 && outcome.response?.result, { ...outcome.evidence, expected: 'a result' });
  return outcome;
}

/** Asserts that the response has `id`, with the same value and type. */
export function assertResponseId({ response, evidence }: RawOutcome, id: unknown): void {
  const describeId = (value: unknown): string =>
    value === undefined || value === null
      ? `${value === null ? 'a null' : 'no'} id`
      : `the ${typeof value} id ${quoteValue(value)}`;
  const actual = response ? describeId(response.id) : evidence.actual;
  assertThat(response && response.id === id, { ...evidence, expected: describeId(id), actual });
}

/** Runs `verify` on each variant. An advisory failure is thrown last, so that it cannot hide one that gates. */
export async function verifyVariants<Variant>(
  variants: Variant[],
  verify: (variant: Variant) => Promise<unknown>,
): Promise<void> {
  let advisory: AssertionFailure | undefined;
  for (const variant of variants) {
    await verify(variant).catch((error) => {
      const details = error instanceof AssertionFailure ? error.details : undefined;
      if (!details?.deviation && details?.level !== 'ADVISORY') throw error;
      advisory ??= error;
    });
  }
  if (advisory) throw advisory;
}

/** The requests of the declared capabilities that name an item, with the parameter that holds the name. */
export function listNamedMethods({ profile }: CheckContext): { method: string; key: string; prefix: string }[] {
  return [
    { capability: 'tools', method: 'tools/call', key: 'name', prefix: '' },
    { capability: 'prompts', method: 'prompts/get', key: 'name', prefix: '' },
    { capability: 'resources', method: 'resources/read', key: 'uri', prefix: 'mcp-testbed://' },
  ].filter(({ capability }) => profile.capabilities.includes(capability));
}

/** The list methods that the server served in discovery, each with the key of its result. */
export function listServedLists({ profile }: CheckContext): { method: string; key: string }[] {
  return (['prompts', 'tools', 'resources'] as const)
    .filter((key) => profile.capabilities.includes(key) && !profile[key].error)
    .map((key) => ({ method: `${key}/list`, key }));
}

export function listHarmlessMethods(context: CheckContext, client: McpClient): string[] {
  return [client.wireFormat.controlMethod, ...listServedLists(context).map(({ method }) => method)];
}

/** A harmless request for each method of the declared capabilities that lists items or names one. */
export function listFeatureRequests(context: CheckContext): { method: string; params?: Json }[] {
  const named = listNamedMethods(context).map(({ method, key, prefix }) => ({
    method,
    params: { [key]: prefix + createUnknownName() },
  }));
  return [...listServedLists(context), ...named];
}
