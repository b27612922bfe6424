import { LIMITS } from '../model/limits.js';
import { truncateAtWord } from '../model/truncate.js';

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const RESOURCE_NOT_FOUND = -32002;
export const HEADER_MISMATCH = -32020;
export const MISSING_CLIENT_CAPABILITY = -32021;
export const URL_ELICITATION_REQUIRED = -32042;
export const UNSUPPORTED_PROTOCOL_VERSION = -32022;

export type Json = Record<string, unknown>;

/** Any JSON-RPC message. It comes from the target, so no field can be relied on. */
export interface Message {
  jsonrpc?: string;
  id?: string | number | null;
  method?: string;
  params?: Json;
  result?: Json;
  error?: { code?: number; message?: string; data?: unknown };
}

export function isJson(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isResponse(message: Message): boolean {
  return message.method === undefined && ('result' in message || 'error' in message);
}

function checkNesting(value: unknown, depth: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth > LIMITS.nesting) throw new Error(`a message exceeds the nesting limit of ${LIMITS.nesting} levels`);
  for (const item of Object.values(value)) checkNesting(item, depth + 1);
}

/** Parses one message or a batch. */
export function parseMessages(text: string): Message[] {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Error(`not valid JSON: ${truncateAtWord(text, 200)}`);
  }
  checkNesting(value, 1);
  const messages = Array.isArray(value) ? value : [value];
  if (!messages.every(isJson)) throw new Error(`not a JSON-RPC message: ${truncateAtWord(text, 200)}`);
  return messages;
}

/** Returns the first method in a recorded body. The body may be truncated, so it is searched and not parsed. */
export function findRpcMethod(body: string): string | undefined {
  return /"method":\s*"([^"]+)"/.exec(body)?.[1];
}
