import { setTimeout as sleep } from 'node:timers/promises';
import type { Exchange } from '../model/check.js';
import { LIMITS } from '../model/limits.js';
import type { Revision } from '../model/revision.js';
import { truncateAtWord } from '../model/truncate.js';
import type { RecordingHttpClient } from './http-client.js';
import { type HttpRequest, HttpResponse, sendHttpRequest } from './http-response.js';
import { isJson, isResponse, type Json, METHOD_NOT_FOUND, type Message } from './json-rpc.js';
import { type RawRequest, type RawResponse, toChunks } from './raw-message.js';
import type { StdioChannel } from './stdio-channel.js';
import { CLIENT_CAPABILITIES, type ClientIdentity, getWireFormat, type WireFormat } from './wire-format.js';

/** The outcome of one request. With neither `result` nor `error`, the body held no JSON-RPC response. */
export interface RpcResponse extends Pick<Message, 'result' | 'error'> {
  status: number;
  exchange: Exchange;
  /** From `sendRequest`: every message received, the response last. */
  messages?: Message[];
}

export interface RequestOverrides {
  /** Merged over the valid headers. A null value omits the header. */
  headers?: HttpRequest['headers'];
  id?: string | number;
  /** Aborts this request only. */
  signal?: AbortSignal;
}

/** A response without the expected result. `pageIndex` is set for a page of a list, and starts at 0. */
export class UnexpectedResponseError extends Error {
  constructor(
    method: string,
    readonly answer: RpcResponse,
    readonly pageIndex?: number,
  ) {
    const { status, error, exchange } = answer;
    const detail = error?.code
      ? `error ${error.code}: ${error.message}`
      : exchange.response?.body.trim() || 'no JSON-RPC result';
    const statusText = status === 200 ? '' : `HTTP ${status}, `;
    super(`${method} got ${statusText}${truncateAtWord(detail.replace(/\s+/g, ' '), 300)}`);
  }
}

export class PaginationLimitError extends Error {
  constructor(
    method: string,
    readonly code: 'item-limit' | 'page-limit' | 'repeated-cursor',
    readonly pageIndex: number,
  ) {
    const details = {
      'item-limit': `exceeded the limit of ${LIMITS.items} items`,
      'page-limit': `exceeded the limit of ${LIMITS.pages} pages`,
      'repeated-cursor': 'returned the same cursor again, so pagination never ends',
    };
    super(`${method} ${details[code]}`);
  }
}

/** Builds a valid request at `revision`, outside any session. */
export function buildRpcRequest(revision: string, method: string, params?: Json): HttpRequest {
  return getWireFormat(revision).buildRequest({ revision, capabilities: CLIENT_CAPABILITIES }, method, params);
}

/** Builds the first request at `revision`: `initialize` or `server/discover`. */
export function buildHandshakeRequest(revision: string, capabilities: Json = CLIENT_CAPABILITIES): HttpRequest {
  return getWireFormat(revision).buildHandshakeRequest({ revision, capabilities });
}

export async function toRpcResponse(response: HttpResponse): Promise<RpcResponse> {
  const { result, error } = (await response.readRpcResponse()) ?? {};
  const { status, exchange, ok } = response;
  return { status, exchange, result: ok && isJson(result) ? result : undefined, error };
}

/** A client of one revision, on HTTP or stdio. Closing its `httpClient` ends its session. */
export class McpClient {
  readonly wireFormat: WireFormat;
  /** The HTTP response to `notifications/initialized`, in a wire format that has it. */
  initializedResponse: RpcResponse | undefined;
  readonly #identity: ClientIdentity;
  #rawChannel: Promise<StdioChannel> | undefined;

  private constructor(
    readonly httpClient: RecordingHttpClient,
    readonly revision: Revision,
    clientCapabilities: Json,
    /** The result of `initialize` or `server/discover`. */
    readonly greeting: Json,
    /** The `Mcp-Session-Id`, if the server assigned one. */
    readonly id: string | undefined,
  ) {
    this.wireFormat = getWireFormat(revision);
    this.#identity = { revision, capabilities: clientCapabilities };
  }

  /** Performs the handshake. Throws an `UnexpectedResponseError` unless the server accepts `revision`. */
  static async open(
    httpClient: RecordingHttpClient,
    revision: Revision,
    clientCapabilities?: Json,
    headers?: HttpRequest['headers'],
  ): Promise<McpClient> {
    const client = await McpClient.startHandshake(httpClient, revision, clientCapabilities, headers);
    if (client.wireFormat.hasSessions)
      client.initializedResponse = await client.sendNotification('notifications/initialized');
    return client;
  }

  /** Like `open`, but leaves `notifications/initialized` to the caller. */
  static async startHandshake(
    httpClient: RecordingHttpClient,
    revision: Revision,
    clientCapabilities: Json = CLIENT_CAPABILITIES,
    headers?: HttpRequest['headers'],
  ): Promise<McpClient> {
    const { hasSessions, listAcceptedRevisions } = getWireFormat(revision);
    const request = buildHandshakeRequest(revision, clientCapabilities);
    const httpResponse = await sendHttpRequest(httpClient, { ...request, headers: { ...request.headers, ...headers } });
    const response = await toRpcResponse(httpResponse);
    if (!response.result || !listAcceptedRevisions(response.result).includes(revision)) {
      throw new UnexpectedResponseError(request.body?.method ?? '', response);
    }
    const sessionId = hasSessions ? (httpResponse.headers['mcp-session-id'] as string | undefined) : undefined;
    return new McpClient(httpClient, revision, clientCapabilities, response.result, sessionId);
  }

  /** The server's capabilities. */
  get capabilities(): Json {
    return isJson(this.greeting.capabilities) ? this.greeting.capabilities : {};
  }

  /** Builds a valid request in this session, then applies `overrides`. */
  buildRequest(method: string, params?: Json, { headers, id }: RequestOverrides = {}): HttpRequest {
    const request = this.#addHeaders(this.wireFormat.buildRequest(this.#identity, method, params), headers);
    return id === undefined ? request : { ...request, body: { ...request.body, id } };
  }

  /** Builds the request for a long-lived stream: GET or `subscriptions/listen`. A server need not offer one. */
  buildStreamRequest(headers?: HttpRequest['headers']): HttpRequest {
    return this.#addHeaders(this.wireFormat.buildStreamRequest(this.#identity), headers);
  }

  buildDeleteRequest(): HttpRequest {
    return this.#addHeaders({ method: 'DELETE', headers: {} });
  }

  /** Sends a request and waits for its response. */
  async sendRequest(method: string, params?: Json, overrides: RequestOverrides = {}): Promise<RpcResponse> {
    const response = await sendHttpRequest(
      this.httpClient,
      this.buildRequest(method, params, overrides),
      overrides.signal,
    );
    if (!response.ok) return toRpcResponse(response);
    const { status, exchange } = response;
    const messages: Message[] = [];
    for await (const message of this.readMessages(response, overrides)) {
      messages.push(message);
      const { result, error } = message;
      if (isResponse(message))
        return { status, exchange, messages, result: isJson(result) ? result : undefined, error };
    }
    return { status, exchange, messages };
  }

  /** Sends a notification. The body of the HTTP response, if any, is in `exchange`. */
  sendNotification(method: string, params?: Json, overrides: RequestOverrides = {}): Promise<RpcResponse> {
    return this.#sendOneWay(this.buildRequest(method, params, overrides), overrides.signal);
  }

  /** Requests a long-lived stream, and resolves at the response headers. Check `ok` and `isStream`. */
  openStream({ headers, signal }: RequestOverrides = {}): Promise<HttpResponse> {
    return sendHttpRequest(this.httpClient, this.buildStreamRequest(headers), signal);
  }

  /**
   * Sends exact bytes in this session. Throws only if `httpClient` is aborted. On stdio without sessions, the bytes go to a
   * process that only this client's `sendRaw` uses. Calls on one stdio client must not overlap.
   */
  async sendRaw(request: RawRequest): Promise<RawResponse> {
    const { httpClient } = this;
    const control = this.buildRequest(this.wireFormat.controlMethod);
    if (httpClient.endpoint.openStdioChannel) {
      this.#rawChannel ??= httpClient.endpoint.openStdioChannel(this.id, httpClient.signal);
      return (await this.#rawChannel).sendRaw(request, control.body as Message, httpClient);
    }
    const { method = 'POST', body, responseCount = 0, signal } = request;
    const headers = Object.entries({ ...control.headers, ...request.headers });
    const pending = httpClient.open(
      { method, headers, body: toChunks(body) },
      signal && AbortSignal.any([httpClient.signal, signal]),
    );
    const exchange = httpClient.exchanges.at(-1) as Exchange;
    const result: RawResponse = { status: 0, headers: {}, messages: [], responses: [], exchange };
    try {
      const response = new HttpResponse(await pending);
      Object.assign(result, { status: response.status, headers: response.headers });
      for await (const message of this.readMessages(response, { signal })) {
        result.messages.push(message);
        if (message.method === undefined) result.responses.push(message);
        if (response.isStream && result.responses.length >= Math.max(responseCount, 1)) break;
      }
    } catch (error) {
      httpClient.signal.throwIfAborted();
      result.error = error as Error;
    }
    return result;
  }

  /** Reads every page of a list, such as `listAll('tools/list', 'tools')`. */
  async listAll(method: string, key: string): Promise<Json[]> {
    const items: Json[] = [];
    const cursors = new Set<string>();
    let cursor: unknown;
    for (let pageIndex = 0; pageIndex < LIMITS.pages; pageIndex++) {
      const response = await this.sendRequest(method, cursor === undefined ? undefined : { cursor });
      const page = response.result?.[key];
      if (!Array.isArray(page)) throw new UnexpectedResponseError(method, response, pageIndex);
      for (const item of page) if (isJson(item)) items.push(item);
      if (items.length > LIMITS.items) throw new PaginationLimitError(method, 'item-limit', pageIndex);
      cursor = response.result?.nextCursor;
      if (typeof cursor !== 'string') return items;
      if (cursors.has(cursor)) throw new PaginationLimitError(method, 'repeated-cursor', pageIndex);
      cursors.add(cursor);
    }
    throw new PaginationLimitError(method, 'page-limit', LIMITS.pages);
  }

  /** Yields the messages of `response`. Declines the server's requests, and resumes a stream that it closes early. */
  async *readMessages(
    response: HttpResponse,
    { signal, resume = true }: { signal?: AbortSignal; resume?: boolean } = {},
  ): AsyncGenerator<Message> {
    for await (const message of response.readMessages()) {
      yield message;
      const { id, method } = message;
      if (id === undefined || method === undefined) continue;
      const outcome =
        method === 'ping' ? { result: {} } : { error: { code: METHOD_NOT_FOUND, message: 'Method not found' } };
      await this.#sendOneWay({ ...this.buildRequest('ping'), body: { jsonrpc: '2.0', id, ...outcome } }, signal);
    }
    if (!resume || !response.lastEventId || !this.wireFormat.hasSessions) return;
    await sleep(response.retryMs ?? 0, undefined, { signal: this.httpClient.signal });
    const resumed = await this.openStream({ headers: { 'Last-Event-ID': response.lastEventId }, signal });
    if (resumed.ok) yield* this.readMessages(resumed, { signal });
    else await resumed.discardBody();
  }

  #addHeaders(request: HttpRequest, overrides?: HttpRequest['headers']): HttpRequest {
    const session = { 'MCP-Protocol-Version': this.revision, ...(this.id && { 'Mcp-Session-Id': this.id }) };
    return { ...request, headers: { ...request.headers, ...session, ...overrides } };
  }

  async #sendOneWay(request: HttpRequest, signal?: AbortSignal): Promise<RpcResponse> {
    const response = await sendHttpRequest(this.httpClient, request, signal);
    await response.discardBody();
    return { status: response.status, exchange: response.exchange };
  }
}
