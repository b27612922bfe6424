import { STATELESS_REVISION } from './defaults.js';
import { assertParams, isObject, LOG_LEVELS, META, METHODS, RpcError, SERVER_INFO } from './methods.js';
import type { Call, Json } from './types.js';

/** The members of every complete result from 2026-07-28. */
export const COMPLETE_RESULT = { resultType: 'complete', _meta: { [`${META}serverInfo`]: SERVER_INFO } };

export function buildError(id: Json, code: number, message = 'Error', data?: Json): Json {
  return { jsonrpc: '2.0', id, error: { code, message, data } };
}

export function parseJson(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const getMetaRevision = (message: Json): string | undefined =>
  message?.params?._meta?.[`${META}protocolVersion`];

export const isValidId = (id: Json): boolean => typeof id === 'string' || Number.isInteger(id);

export const isRequest = (message: Json): boolean => typeof message?.method === 'string' && isValidId(message.id);

function validateMeta({ message, server }: Call): void {
  const meta = message.params?._meta ?? {};
  const requested = getMetaRevision(message);
  const supported = server.behavior.revisions;
  const isComplete = typeof requested === 'string' && isObject(meta[`${META}clientCapabilities`]);
  assertParams(isComplete, `_meta is incomplete. Supported versions: ${supported.join(', ')}`);
  if (requested !== STATELESS_REVISION) throw new RpcError(-32022, 'Unsupported version', { supported, requested });
  assertParams(LOG_LEVELS.includes(meta[`${META}logLevel`] ?? 'info'), 'Invalid logLevel');
}

async function callMethod(call: Call): Promise<Json> {
  const { method, params = {} } = call.message;
  const { capabilities, methods = {} } = call.server.behavior;
  assertParams(isObject(params), 'params must be an object');
  if (call.isStateless) validateMeta(call);
  const next = async (changedParams = params): Promise<Json> => {
    const { handle, isStateless = call.isStateless, capability } = METHODS[method] ?? {};
    if (!handle || isStateless !== call.isStateless || (capability && !capabilities[capability])) {
      throw new RpcError(-32601, 'Method not found');
    }
    return handle(changedParams, call);
  };
  const result = await (Object.hasOwn(methods, method) ? methods[method](params, call, next) : next());
  if (!result || !call.isStateless) return result;
  return { ...COMPLETE_RESULT, ...result };
}

async function buildResponse(call: Call): Promise<Json> {
  const { message } = call;
  if (message?.jsonrpc === '2.0' && !('method' in message) && ('result' in message || 'error' in message)) {
    return undefined;
  }
  if (message?.jsonrpc !== '2.0' || typeof message.method !== 'string' || ('id' in message && !isRequest(message))) {
    return buildError(isValidId(message?.id) ? message.id : null, -32600, 'Invalid Request');
  }
  if (!isRequest(message)) return undefined;
  try {
    const result = await callMethod(call);
    return result === undefined ? undefined : { jsonrpc: '2.0', id: message.id, result };
  } catch (error) {
    if (!(error instanceof RpcError)) throw error;
    return buildError(message.id, error.code, error.message, error.data);
  }
}

/** Returns the response to a message or to a batch, or undefined if there is none. */
export async function dispatchMessage(call: Call): Promise<Json> {
  const dispatchOne = (single: Call): Promise<Json> => {
    const next = (message = single.message): Promise<Json> => buildResponse({ ...single, message });
    return single.server.behavior.onMessage ? single.server.behavior.onMessage(single, next) : next();
  };
  const { message, revision } = call;
  if (!Array.isArray(message) || message.length === 0 || revision !== '2025-03-26') return dispatchOne(call);
  const responses = await Promise.all(message.map((element) => dispatchOne({ ...call, message: element })));
  return responses.some(Boolean) ? responses.filter(Boolean) : undefined;
}
