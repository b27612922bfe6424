import { isUtf8 } from 'node:buffer';
import { toMerged } from 'es-toolkit';
import { isJson, type Json } from '../../mcp/json-rpc.js';
import { isRevision, isStateless, type Revision } from '../../model/revision.js';

export const META_PREFIX = 'io.modelcontextprotocol/';
/** The only revision that has batches. */
export const BATCH_REVISION: Revision = '2025-03-26';

/** A request that the client sent. */
export interface ClientRequest {
  id: unknown;
  method: string;
  params: Json;
  meta: Json;
  /** Undefined if the request is malformed, or outside any known revision. */
  revision: Revision | undefined;
  /** The body or line that held it. */
  input: Buffer;
  isAnswered: boolean;
  hasResult?: boolean;
  /** It was answered with a task, so its progress token stays valid. */
  isTask?: boolean;
  lastProgress?: number;
  /** The GET stream has its own order. */
  lastGetProgress?: number;
  /** For a request that the client cancelled while it was pending: the index of the next request. */
  cancellationIndex?: number;
  /** For `subscriptions/listen`. */
  isAcknowledged?: boolean;
}

/** One body or line from the client. */
export interface ClientInput {
  bytes: Buffer;
  messages: Json[];
  isBatch: boolean;
  isValid: boolean;
}

export const toJson = (value: unknown): Json => (isJson(value) ? value : {});
export const isRequestId = (value: unknown): boolean => typeof value === 'string' || Number.isInteger(value);

/** Whether the server has answered two requests from `index` on, so that no message from before them is still in transit. */
export function hasLaterResponses(requests: ClientRequest[], index: number): boolean {
  return requests.slice(index).filter(({ isAnswered }) => isAnswered).length >= 2;
}

/** Returns undefined if `text` is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function toStatefulRevision(value: unknown): Revision | undefined {
  return typeof value === 'string' && isRevision(value) && !isStateless(value) ? value : undefined;
}

/** Returns the protocol version in the `_meta` of a request, which only a stateless request has. */
export function getMetaVersion(message: Json): unknown {
  return toJson(toJson(message.params)._meta)[`${META_PREFIX}protocolVersion`];
}

function isValidMessage(message: unknown): boolean {
  if (!isJson(message) || message.jsonrpc !== '2.0') return false;
  const { id, method, params = {} } = message;
  const hasValidId = typeof id === 'string' || Number.isSafeInteger(id);
  if (method === undefined) return hasValidId && ('result' in message || 'error' in message);
  return typeof method === 'string' && isJson(params) && (hasValidId || id === undefined);
}

export function parseClientInput(bytes: Buffer): ClientInput {
  const value = parseJson(bytes.toString());
  const isBatch = Array.isArray(value);
  const elements: unknown[] = isBatch ? value : [value];
  const isValid = elements.length > 0 && elements.every(isValidMessage) && isUtf8(bytes);
  return { bytes, messages: elements.filter(isJson), isBatch, isValid };
}

/** What the two sides have told each other in one session, in one stdio process, or in requests without a session. */
export class Connection {
  /** Whether all traffic of one client passes through it. Otherwise the rules that need the history do not apply. */
  isSession = false;
  /** From `initialize`: the requested revision, and then the negotiated one. */
  revision: Revision | undefined;
  statelessRevision: Revision | undefined;
  clientCapabilities: Json | undefined;
  serverCapabilities: Json | undefined;
  isInitialized = false;
  /** The client has sent something malformed or unsolicited. */
  hasInvalidInput = false;
  readonly requests: ClientRequest[] = [];
  readonly serverRequestIds = new Set<unknown>();
  readonly eventIds = new Set<string>();

  /** Records `input`, and returns its requests. `headerRevision` is from `MCP-Protocol-Version`. */
  recordInput(input: ClientInput, headerRevision?: Revision): ClientRequest[] {
    const requests: ClientRequest[] = [];
    for (const message of input.messages) {
      const { id, method } = message;
      const params = toJson(message.params);
      if (method === 'notifications/initialized') this.isInitialized = true;
      if (method === 'notifications/cancelled') {
        const cancelled = this.requests.findLast((request) => request.id === params.requestId && !request.isAnswered);
        if (cancelled) cancelled.cancellationIndex ??= this.requests.length;
      }
      if ('result' in message || 'error' in message) {
        this.hasInvalidInput ||= !this.serverRequestIds.has(id);
      } else if (isRequestId(id)) {
        const revision = this.#recordRevision(message, headerRevision);
        requests.push({
          id,
          method: typeof method === 'string' ? method : 'a malformed request',
          params,
          meta: toJson(params._meta),
          revision: input.isValid ? revision : undefined,
          input: input.bytes,
          isAnswered: false,
        });
      }
    }
    this.hasInvalidInput ||= !this.isValidInput(input, headerRevision);
    this.requests.push(...requests);
    return requests;
  }

  isValidInput({ isValid, isBatch }: ClientInput, headerRevision?: Revision): boolean {
    return isValid && (!isBatch || this.getRevision(headerRevision) === BATCH_REVISION);
  }

  getRevision(headerRevision?: Revision): Revision | undefined {
    return (this.isSession ? this.revision : (headerRevision ?? this.revision)) ?? this.statelessRevision;
  }

  #recordRevision(message: Json, headerRevision?: Revision): Revision | undefined {
    const version = getMetaVersion(message);
    if (version !== undefined) {
      const revision = typeof version === 'string' && isRevision(version) && isStateless(version) ? version : undefined;
      this.statelessRevision = revision ?? this.statelessRevision;
      return revision;
    }
    if (message.method === 'initialize') {
      const { protocolVersion, capabilities } = toJson(message.params);
      this.revision ??= toStatefulRevision(protocolVersion);
      this.clientCapabilities = toMerged(this.clientCapabilities ?? {}, toJson(capabilities));
    }
    return toStatefulRevision(this.getRevision(headerRevision));
  }
}
