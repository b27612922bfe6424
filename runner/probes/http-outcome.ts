import type { IncomingHttpHeaders } from 'node:http';
import { type HttpRequest, type HttpResponse, sendHttpRequest } from '../mcp/http-response.js';
import type { Exchange } from '../model/check.js';
import { assertThat, Skip } from './assertions.js';
import type { CheckContext } from './context.js';

/** Statuses that report load or a timeout, and say nothing about the request. */
export const INCONCLUSIVE_STATUSES = [408, 429, 503, 504];

/** Whether the server accepted an HTTP request. */
export interface HttpOutcome {
  verdict: 'accepted' | 'rejected' | 'inconclusive';
  /** 0 when there was no response. */
  status: number;
  headers: IncomingHttpHeaders;
  /** The code of a JSON-RPC error that came with a 2xx status. */
  errorCode?: number;
  /** Such as `HTTP 200 with error -32600`. */
  actual: string;
  exchanges: Exchange[];
}

export function withHeaders(request: HttpRequest, headers: HttpRequest['headers']): HttpRequest {
  return { ...request, headers: { ...request.headers, ...headers } };
}

/** The `getWaitMs` of a check that passes a stream request to `tryRequest`. */
export function getStreamHeadersWaitMs({ job }: Pick<CheckContext, 'job'>): number {
  return job.settings.timeouts.streamHeadersMs;
}

function isStreamRequest({ method, body }: HttpRequest): boolean {
  return method === 'GET' || body?.method === 'subscriptions/listen';
}

/** Finds why a 2xx response is not a success, as with a load balancer's default page. */
async function findBodyProblem(
  request: HttpRequest,
  response: HttpResponse,
): Promise<{ problem?: string; errorCode?: number }> {
  if (isStreamRequest(request) && response.isStream) return {};
  if (!request.body) return request.method === 'GET' ? { problem: 'no event stream' } : {};
  const message = await response.readRpcResponse().catch(() => undefined);
  if (message?.error) return { problem: `error ${Number(message.error.code)}`, errorCode: message.error.code };
  return message || response.isStream ? {} : { problem: 'no JSON-RPC response' };
}

/** Sends a request that the server may reject, and closes any stream that it opens. */
export async function tryRequest({ http, timeouts }: CheckContext, request: HttpRequest): Promise<HttpOutcome> {
  const timeoutSignal = isStreamRequest(request) ? AbortSignal.timeout(timeouts.streamHeadersMs) : undefined;
  const pendingResponse = sendHttpRequest(http, request, timeoutSignal);
  const exchanges = http.exchanges.slice(-1);
  try {
    const response = await pendingResponse;
    const { status, headers, ok } = response;
    const { problem, errorCode } = ok ? await findBodyProblem(request, response) : {};
    if (!ok && !response.isStream) await response.readText().catch(() => '');
    response.close();
    http.signal.throwIfAborted();
    const verdict = INCONCLUSIVE_STATUSES.includes(status) ? 'inconclusive' : ok && !problem ? 'accepted' : 'rejected';
    const actual = `HTTP ${status}${problem ? ` with ${problem}` : ''}`;
    return { verdict, status, headers, errorCode, actual, exchanges };
  } catch (error) {
    http.signal.throwIfAborted();
    const noResponse = { status: 0, headers: {}, exchanges };
    if (timeoutSignal?.aborted) return { ...noResponse, verdict: 'inconclusive', actual: 'no response headers' };
    // Some proxies reject by closing the connection. Any other error means that the request did not arrive.
    if ((error as NodeJS.ErrnoException).code !== 'ECONNRESET') throw error;
    return { ...noResponse, verdict: 'rejected', actual: 'a closed connection' };
  }
}

/** Skips the check if `outcome` is neither an acceptance nor a rejection. */
export function requireConclusive(subject: string, { verdict, actual }: HttpOutcome): void {
  if (verdict === 'inconclusive') {
    throw new Skip('inconclusive', `${subject} got ${actual}, which is neither an acceptance nor a rejection.`);
  }
}

/** Asserts that the request was rejected, with `expectedStatus` if given. Returns the message of a pass. */
export function assertRejected(subject: string, outcome: HttpOutcome, expectedStatus?: number): string {
  const { verdict, status, actual, exchanges } = outcome;
  requireConclusive(subject, outcome);
  const expected = expectedStatus ? `HTTP ${expectedStatus}` : 'a rejection';
  assertThat(verdict === 'rejected' && status === (expectedStatus ?? status), { subject, expected, actual, exchanges });
  return `${subject} got ${actual}.`;
}

/** Asserts that the request was accepted. Returns the message of a pass. */
export function assertAccepted(subject: string, { verdict, actual, exchanges }: HttpOutcome): string {
  assertThat(verdict === 'accepted', { subject, expected: 'a successful response', actual, exchanges });
  return `${subject} was accepted.`;
}

/** Builds header overrides that remove `names`, including headers from `--header`. */
export function omitHeaders(names: string[]): HttpRequest['headers'] {
  return Object.fromEntries(names.map((name) => [name, null]));
}

/** Asserts that a request that should get HTTP 400 is not served. Another rejection, such as 405, may take precedence. */
export function assertNotServed(subject: string, { verdict, status, exchanges }: HttpOutcome): void {
  const isServed = verdict === 'accepted' || status === 202;
  assertThat(!isServed && status !== 500, { subject, expected: 'HTTP 400', actual: `HTTP ${status}`, exchanges });
}
