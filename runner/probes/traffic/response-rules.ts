import {
  INVALID_REQUEST,
  isJson,
  type Json,
  MISSING_CLIENT_CAPABILITY,
  PARSE_ERROR,
  RESOURCE_NOT_FOUND,
  URL_ELICITATION_REQUIRED,
} from '../../mcp/json-rpc.js';
import { SDK_DEVIATIONS } from '../../model/sdk-deviations.js';
import { describeJsonType } from '../json-path.js';
import { inspectElicitation } from './client-feature-rules.js';
import { type ClientRequest, META_PREFIX, toJson, toStatefulRevision } from './connection.js';
import { inspectExtensionNames, inspectMetaKeys, inspectSchema } from './content-rules.js';
import type { Inspection } from './inspection.js';
import { hasSchema } from './protocol-schema.js';
import { inspectClientCapabilities } from './request-rules.js';

const INPUT_REQUIRED_METHODS = ['tools/call', 'prompts/get', 'resources/read'];
const RETIRED_ERROR_CODES = [RESOURCE_NOT_FOUND, URL_ELICITATION_REQUIRED];

function inspectErrorContext(inspection: Inspection, { code, data }: Json): void {
  const { status, hasMessages } = inspection.stream;
  // A stream that has begun cannot change its status.
  if (code === MISSING_CLIENT_CAPABILITY && status !== undefined && !hasMessages) {
    inspection.verify('error-code', status === 400, {
      expected: `HTTP 400 with error ${code}`,
      actual: `HTTP ${status}`,
    });
  }
  const { elicitations } = toJson(data);
  if (code !== URL_ELICITATION_REQUIRED || !Array.isArray(elicitations)) return;
  for (const [index, params] of elicitations.entries()) {
    inspectElicitation(inspection, toJson(params), ['error', 'data', 'elicitations', index]);
  }
}

function inspectError(inspection: Inspection, error: Json): void {
  const { revision, isStateless, request } = inspection;
  const code = error.code as number;
  if (revision && hasSchema(revision, `error ${code}`)) {
    // The suite sends `initialize` without `protocolVersion`, so its error has no version to repeat in `requested`.
    const lacksVersion = request?.method === 'initialize' && request.params.protocolVersion === undefined;
    const data = lacksVersion && isJson(error.data) ? { requested: '', ...error.data } : error.data;
    const isValid = inspectSchema(inspection, 'error-code', `error ${code}`, {
      jsonrpc: '2.0',
      error: { ...error, data },
    });
    if (isValid) inspectErrorContext(inspection, error);
  } else if (isStateless) {
    inspection.verify('error-code', !RETIRED_ERROR_CODES.includes(code) && (code > -32020 || code < -32099), {
      path: ['error', 'code'],
      expected: 'a code that is neither reserved nor retired',
      actual: String(code),
    });
  }
}

function inspectInputRequired(inspection: Inspection, { method, meta }: ClientRequest, result: Json): void {
  const isAllowed = inspection.verify('input-required', INPUT_REQUIRED_METHODS.includes(method), {
    path: ['result', 'resultType'],
    expected: '"complete" for this method',
    actual: '"input_required"',
  });
  if (!isAllowed || !inspectSchema(inspection, 'input-required', 'InputRequiredResult', result, ['result'])) return;
  inspection.verify('input-required', 'inputRequests' in result || 'requestState' in result, {
    path: ['result'],
    expected: 'inputRequests or requestState',
    actual: 'neither',
  });
  const capabilities = toJson(meta[`${META_PREFIX}clientCapabilities`]);
  for (const [key, inputRequest] of Object.entries(toJson(result.inputRequests))) {
    inspectClientCapabilities(inspection, toJson(inputRequest), capabilities, ['result', 'inputRequests', key]);
  }
}

/** A server may be configured to omit `serverInfo` everywhere, so its discovery result decides. */
function inspectServerInfo(inspection: Inspection, method: string, result: Json): void {
  const { lane } = inspection.stream;
  const hasServerInfo = `${META_PREFIX}serverInfo` in toJson(result._meta);
  if (method === 'server/discover') lane.hasServerInfo ||= hasServerInfo;
  if (!lane.hasServerInfo || method === 'subscriptions/listen') return;
  inspection.verify('server-info', hasServerInfo, {
    path: ['result', '_meta'],
    expected: `${META_PREFIX}serverInfo`,
    actual: 'no such key',
    sdkDeviation: { sdks: ['ruby'], deviation: SDK_DEVIATIONS.serverInfoOnlyInDiscovery },
  });
}

function inspectResult(inspection: Inspection, request: ClientRequest, result: Json): void {
  const { method, params, meta } = request;
  const { resultType } = result;
  if (inspection.isStateless && resultType === 'input_required') {
    inspectInputRequired(inspection, request, result);
  } else if (inspection.isStateless && typeof resultType === 'string' && resultType !== 'complete') {
    // An extension defines its own result types and their schemas.
    request.isTask = true;
    const { extensions } = toJson(meta[`${META_PREFIX}clientCapabilities`]);
    inspection.verify('result-schema', Object.keys(toJson(extensions)).length > 0, {
      path: ['result', 'resultType'],
      expected: '"complete" or "input_required" for a client without extensions',
      actual: 'another value',
      value: resultType,
    });
  } else {
    request.isTask = isJson(params.task) && 'task' in result;
    inspectSchema(inspection, 'result-schema', request.isTask ? 'CreateTaskResult' : `result ${method}`, result, [
      'result',
    ]);
  }
  if (inspection.isStateless && resultType === 'complete') inspectServerInfo(inspection, method, result);
  inspectMetaKeys(inspection, result, ['result']);
}

function recordHandshake(inspection: Inspection, { method }: ClientRequest, result: Json): void {
  const { connection, lane } = inspection.stream;
  const capabilities = isJson(result.capabilities) ? result.capabilities : undefined;
  if (method === 'initialize' && !inspection.isStateless) {
    connection.revision = toStatefulRevision(result.protocolVersion);
    connection.serverCapabilities = capabilities;
    inspection.revision = connection.revision ?? inspection.revision;
  } else if (method === 'server/discover' && inspection.isStateless && capabilities) {
    lane.discoveredCapabilities = capabilities;
    inspectExtensionNames(inspection, capabilities);
  }
}

function inspectResponseId(inspection: Inspection, { id, error }: Json): void {
  const { stream, request } = inspection;
  // An error may lack the id if the server could not read the request.
  const isUnreadable = (id ?? null) === null && [PARSE_ERROR, INVALID_REQUEST].includes(toJson(error).code as number);
  if (!request && (isUnreadable || stream.hasInvalidInput)) return;
  const pending = stream.requests.findLast((it) => !it.isAnswered);
  const isSameType = typeof id === typeof pending?.id || (id && !pending);
  const isMatched = inspection.verify('response-id', request, {
    path: ['id'],
    expected: 'the id of a request, with its type',
    actual: isSameType ? 'another id' : describeJsonType(id),
    value: id,
    detail: request || !pending ? undefined : `The pending request has the id ${JSON.stringify(pending.id)}.`,
  });
  if (!isMatched || stream.hasInvalidInput) return;
  inspection.verify('single-response', !request?.isAnswered, { expected: 'one response', actual: 'a second one' });
}

/** Inspects a response whose envelope is valid. */
export function inspectResponse(inspection: Inspection, message: Json): void {
  const { stream, request } = inspection;
  if (stream.kind === 'get') {
    inspection.report('stream-messages', { expected: 'no response on a GET stream', actual: 'a response' });
    return;
  }
  if (stream.kind === 'post' || stream.kind === 'stdio') inspectResponseId(inspection, message);
  if (isJson(message.error)) inspectError(inspection, message.error);
  if (!request || !isJson(message.result) || stream.kind === 'rejection') return;
  request.hasResult = true;
  recordHandshake(inspection, request, message.result);
  inspectResult(inspection, request, message.result);
}
