import { findHeader } from '../mcp/headers.js';
import { METHOD_NOT_FOUND } from '../mcp/json-rpc.js';
import type { Exchange, HttpMessage } from '../model/check.js';
import {
  BUFFERS_EVENTS,
  BUFFERS_GZIP_EVENTS,
  buildForwardingFault,
  buildRequestHeaderFault,
  buildResponseHeaderFault,
  CLOSES_IDLE_STREAMS,
  ISSUES_NO_SESSION,
  type ProxyFault,
} from './proxy-faults.js';

/** Request headers that differ from one run of a scenario to the next, or that only one lane may have. */
const VOLATILE_HEADERS = /^(mcp-session-id|last-event-id|content-length|connection)$/i;
const MISSING_CAPABILITY = '-32021';
const RETRY_FIELD = /^retry:/m;
const COMPARED_RESPONSE_HEADERS = [
  'WWW-Authenticate',
  'Location',
  'Access-Control-Allow-Origin',
  'Access-Control-Allow-Headers',
  'Access-Control-Expose-Headers',
];

const getHeader = ({ headers }: HttpMessage, name: string): string | undefined =>
  findHeader(headers, name) ?? undefined;

// A recorded body is truncated, so it is searched and not parsed.
const listMethods = (body: string): string[] =>
  [...body.matchAll(/"method":\s*"([\w/]+)"/g)].flatMap((match) => match[1] ?? []);
const findErrorCode = (body: string): string | undefined =>
  /"error":\s*\{[^{]{0,500}?"code":\s*(-?\d+)/.exec(body)?.[1];

const findResultType = (body = ''): string | undefined => /"resultType":\s*"(?!complete")(\w{1,40})"/.exec(body)?.[1];

/** Describes the kind of JSON-RPC response in a body. */
function describeResponse({ body }: HttpMessage): string {
  const code = findErrorCode(body);
  if (code) return `error ${code}`;
  if (!/"result":/.test(body)) return 'no JSON-RPC response';
  const type = findResultType(body);
  return type ? `a result of type ${type}` : 'a final result';
}

export function getMethod({ request }: Exchange): string {
  return listMethods(request.body)[0] ?? request.method;
}

/** Returns a key that is equal for the same request on both lanes. */
function buildRequestKey(exchange: Exchange): string {
  const { method, path, headers, body } = exchange.request;
  const isTaskRequest = getMethod(exchange).startsWith('tasks/');
  const stableHeaders = Object.entries(headers)
    .filter(([name]) => !VOLATILE_HEADERS.test(name))
    .map(([name, value]) => `${name}:${isTaskRequest && /^mcp-name$/i.test(name) ? '' : value}`);
  const fields = body.match(/"(?:name|uri|[\w./]*protocolVersion|requestState)":\s*(?:"[\w:/.-]{0,60}")?/g) ?? [];
  const stableFields = fields.map((text) => text.replace(/(?<=requestState":).*/, ''));
  return JSON.stringify([method, path, getMethod(exchange), stableHeaders.sort(), stableFields]);
}

/** Maps each proxied exchange to the corresponding exchange of the direct lane. */
export function pairExchanges(direct: Exchange[], proxied: Exchange[]): Map<Exchange, Exchange> {
  const unpairedByKey = new Map<string, Exchange[]>();
  for (const exchange of direct)
    unpairedByKey.set(buildRequestKey(exchange), [...(unpairedByKey.get(buildRequestKey(exchange)) ?? []), exchange]);
  return new Map(
    proxied.flatMap((exchange) => {
      const directExchange = unpairedByKey.get(buildRequestKey(exchange))?.shift();
      return directExchange ? [[exchange, directExchange] as const] : [];
    }),
  );
}

/** Returns a header that the request had and that the server reports as missing. */
function findMissingHeader({ request, response }: Exchange): string | undefined {
  const bodyText = response?.body.toLowerCase() ?? '';
  if (response?.status !== 400 || !/missing|absent|required/.test(bodyText)) return undefined;
  const name = Object.keys(request.headers).find((key) => /^mcp-/i.test(key) && bodyText.includes(key.toLowerCase()));
  return name?.replace(/\b[a-z]/g, (letter) => letter.toUpperCase()).replace(/^mcp-protocol/i, 'MCP-Protocol');
}

function findStreamDifference(direct: Exchange, { request, response, error }: Exchange): ProxyFault | undefined {
  if (!direct.response || !/event-stream/.test(getHeader(direct.response, 'content-type') ?? '')) return undefined;
  if (response && error) return CLOSES_IDLE_STREAMS;
  // A client may close its GET stream at any time, so only a POST requires a response.
  if (error || request.method !== 'POST' || (response && response.status !== 200)) return undefined;
  if (!response) return BUFFERS_EVENTS;
  const isCompressed = getHeader(response, 'content-encoding') !== undefined;
  if (isCompressed) return getHeader(direct.response, 'content-encoding') ? undefined : BUFFERS_GZIP_EVENTS;
  if (!response.body && direct.response.body) return BUFFERS_EVENTS;
  const forwardedMethods = listMethods(response.body);
  const lostMethod = listMethods(direct.response.body).find((method) => !forwardedMethods.includes(method));
  return lostMethod && !findErrorCode(response.body) ? buildForwardingFault(lostMethod) : undefined;
}

/**
 * Detects a task or an input request that became an ordinary call, or was rejected for a missing capability. An
 * ordinary call runs to completion, so it may have no response when the client times out.
 */
function findResultTypeDifference(
  expected: HttpMessage,
  { response: actual, error }: Exchange,
): ProxyFault | undefined {
  const type = findResultType(expected.body);
  if (!type || error || findResultType(actual?.body) === type) return undefined;
  const isOrdinary = !actual || (actual.status === 200 && actual.body && !getHeader(actual, 'content-encoding'));
  if (!isOrdinary && findErrorCode(actual.body) !== MISSING_CAPABILITY) return undefined;
  return buildForwardingFault(type === 'task' ? 'tasks' : `${type} results`);
}

/** Returns the fault that a comparison of one exchange on both lanes shows. */
export function findDifference(direct: Exchange, proxied: Exchange, replicaCount: number): ProxyFault | undefined {
  const [expected, actual] = [direct.response, proxied.response];
  if (!expected) return undefined;
  const streamFault = findStreamDifference(direct, proxied);
  if (streamFault) return streamFault;
  const buildChangeFault = (behavior: string): ProxyFault => ({ behavior, fixKey: 'transparency' });
  const subject = getMethod(proxied);
  const [expectedError, actualError] = [findErrorCode(expected.body), findErrorCode(actual?.body ?? '')];
  if (replicaCount > 1 && actualError && !expectedError && proxied.request.body.includes('"requestState"')) {
    return {
      behavior: "spreads requests over replicas that refuse each other's request state",
      fixKey: 'requestState',
    };
  }
  const resultTypeFault = findResultTypeDifference(expected, proxied);
  if (resultTypeFault) return resultTypeFault;
  if (proxied.error && !actual) return { behavior: 'closes the connection without a response', fixKey: 'upstream' };
  if (!actual)
    return proxied.request.method === 'POST' ? buildChangeFault(`sends no response to ${subject}`) : undefined;

  if (actualError === String(METHOD_NOT_FOUND) && expectedError !== actualError)
    return buildForwardingFault(subject.startsWith('tasks/') ? 'tasks' : subject);
  if (actual.status !== expected.status) {
    const missingHeader = findMissingHeader(proxied);
    if (missingHeader) return buildRequestHeaderFault(missingHeader);
    if (expectedError && /"result":/.test(actual.body))
      return buildChangeFault(`serves requests that the server refuses with error ${expectedError}`);
    return buildChangeFault(`answers HTTP ${actual.status} where the server answers ${expected.status}`);
  }
  for (const name of COMPARED_RESPONSE_HEADERS) {
    const [before, after] = [getHeader(expected, name), getHeader(actual, name)];
    if (before && !after) return buildResponseHeaderFault(name);
    if (before !== after)
      return { behavior: `${before ? 'changes' : 'adds'} ${name}`, fixKey: 'responseHeader', header: name };
  }
  if (subject === 'initialize' && getHeader(expected, 'mcp-session-id') && !getHeader(actual, 'mcp-session-id'))
    return ISSUES_NO_SESSION;
  const [expectedKind, actualKind] = [describeResponse(expected), describeResponse(actual)];
  if (expectedKind === actualKind || getHeader(actual, 'content-encoding')) return undefined;
  if (RETRY_FIELD.test(expected.body) && !RETRY_FIELD.test(actual.body) && !/"(result|error)":/.test(expected.body))
    return buildChangeFault('does not forward the SSE retry field, with which the server ends a stream early');
  return buildChangeFault(`sends ${actualKind} where the server sends ${expectedKind}`);
}
