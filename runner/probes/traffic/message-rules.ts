import { isJson, type Json } from '../../mcp/json-rpc.js';
import { describeJsonType, type JsonPath } from '../json-path.js';
import { inspectCancelledRequest } from './cancellation-rules.js';
import { BATCH_REVISION, type ClientRequest, isRequestId } from './connection.js';
import { inspectMetaKeys, inspectSchema } from './content-rules.js';
import { Inspection, type ServerStream } from './inspection.js';
import { inspectNotification } from './notification-rules.js';
import { hasSchema } from './protocol-schema.js';
import { inspectServerRequest } from './request-rules.js';
import { inspectResponse } from './response-rules.js';
import type { Violation } from './results.js';

function describeWrongType(path: JsonPath, expected: string, value: unknown): Violation {
  return { path, expected, actual: describeJsonType(value), value };
}

function findResponseViolation({ result, error }: Json): Violation | undefined {
  if ((result === undefined) === (error === undefined)) {
    return { expected: 'either result or error', actual: result === undefined ? 'neither' : 'both' };
  }
  if (error === undefined) return isJson(result) ? undefined : describeWrongType(['result'], 'an object', result);
  if (!isJson(error)) return describeWrongType(['error'], 'an object', error);
  if (!Number.isInteger(error.code)) return describeWrongType(['error', 'code'], 'an integer', error.code);
  if (typeof error.message !== 'string') return describeWrongType(['error', 'message'], 'a string', error.message);
  return undefined;
}

function findEnvelopeViolation(message: Json, { revision }: Inspection): Violation | undefined {
  const { jsonrpc, id, method, params } = message;
  if (jsonrpc !== '2.0') {
    const violation = describeWrongType(['jsonrpc'], '"2.0"', jsonrpc);
    return typeof jsonrpc === 'string' ? { ...violation, actual: 'another string' } : violation;
  }
  if (method === undefined) return findResponseViolation(message);
  if (typeof method !== 'string') return describeWrongType(['method'], 'a string', method);
  if ('result' in message || 'error' in message) {
    return { path: ['method'], expected: 'a response without method', actual: 'a response with it' };
  }
  if (params !== undefined && !isJson(params)) return describeWrongType(['params'], 'an object', params);
  if (id !== undefined && method.startsWith('notifications/')) {
    return describeWrongType(['id'], 'no id in a notification', id);
  }
  const isRequest = id !== undefined || (revision && hasSchema(revision, `request ${method}`));
  return isRequest && !isRequestId(id) ? describeWrongType(['id'], 'a string or an integer', id) : undefined;
}

/** Prefers a request that is still pending, because a client may reuse an id. */
function findRequest({ requests }: ServerStream, id: unknown): ClientRequest | undefined {
  return requests.findLast((it) => it.id === id && !it.isAnswered) ?? requests.findLast((it) => it.id === id);
}

function createInspection(stream: ServerStream, { id, method }: Json): Inspection {
  if (typeof method === 'string') return new Inspection(stream, `The message ${method.slice(0, 100)}`);
  const request = findRequest(stream, id);
  const described = request ?? (stream.kind !== 'stdio' && stream.requests.length === 1 && stream.requests[0]);
  return new Inspection(stream, described ? `The response to ${described.method}` : 'A response', request);
}

/** Stops at the first rule that makes the later ones meaningless, so that one fault gives one failure. */
function inspectMessage(stream: ServerStream, message: Json): void {
  const inspection = createInspection(stream, message);
  const { request, revision } = inspection;
  const { id, method } = message;
  const isWellFormed = inspection.report('envelope', findEnvelopeViolation(message, inspection));
  if (isWellFormed) inspectCancelledRequest(inspection, message);
  if (isWellFormed && method === undefined) inspectResponse(inspection, message);
  if (request && stream.kind !== 'get') request.isAnswered = true;
  if (!isWellFormed || typeof method !== 'string' || !revision || stream.kind === 'rejection') return;

  if (
    !inspectSchema(inspection, 'message-schema', `${id === undefined ? 'notification' : 'request'} ${method}`, message)
  ) {
    return;
  }
  inspectMetaKeys(inspection, message.params, ['params']);
  const isValid =
    id === undefined ? inspectNotification(inspection, message) : inspectServerRequest(inspection, message);
  if (!isValid || stream.kind !== 'post') return;
  inspection.verify(
    'stream-after-response',
    stream.requests.some((it) => !it.isAnswered),
    { expected: 'the end of the stream after the response', actual: 'another message' },
  );
}

/** Inspects the JSON value of one body, event or line. */
export function inspectPayload(stream: ServerStream, payload: unknown): void {
  const inspection = new Inspection(stream, 'A message');
  const { revision = BATCH_REVISION, hasInvalidInput } = stream;
  const isBatch = Array.isArray(payload) && payload.length > 0 && (revision === BATCH_REVISION || hasInvalidInput);
  for (const message of isBatch ? payload : [payload]) {
    if (isJson(message)) inspectMessage(stream, message);
    else inspection.report('envelope', describeWrongType([], 'an object', message));
    stream.hasMessages = true;
  }
}
