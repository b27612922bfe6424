import { setMaxListeners } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Readable } from 'node:stream';
import type { Exchange } from '../model/check.js';
import { LIMITS } from '../model/limits.js';
import { REDACTED } from '../model/secrets.js';
import { TIMEOUTS } from '../model/timeouts.js';
import { truncateAtWord } from '../model/truncate.js';
import { recordError, recordResponse, redactQueryValues } from './exchange-recording.js';
import { findHeader, pairHeaders } from './headers.js';
import { findRpcMethod } from './json-rpc.js';
import { writeChunks } from './raw-message.js';
import type { StdioChannel } from './stdio-channel.js';
import type { Throttle } from './throttle.js';
import type { TrafficObserver } from './traffic-observer.js';

/** The address and credentials of a target on one lane. */
export interface Endpoint {
  url: URL;
  /** The `Host` header, which may differ from the host of `url`. */
  host: string;
  /** Added to a request that does not set them itself. The values are secret. */
  headers: Record<string, string>;
  /** Shared by every client of one server. */
  throttle?: Throttle;
  /** The connection pool, from `createAgent`. */
  agent: http.Agent;
  /** Gets the requests to `url` and `host` or, for a stdio server, the traffic of its processes. */
  observer?: TrafficObserver;
  /** For a bridged stdio server: returns the process of `sessionId`, or else a new process that `signal` stops. */
  openStdioChannel?(sessionId: string | undefined, signal: AbortSignal): Promise<StdioChannel>;
}

/** Header names and values in wire order and case. A null value omits one of the endpoint's headers. */
export type HeaderList = [name: string, value: string | null][];

export interface RawHttpRequest {
  method: string;
  /** Default: the endpoint's path and query. */
  path?: string;
  headers: HeaderList;
  /** The elements of an array are written separately. */
  body?: Buffer | Buffer[];
  /** Called when all of `body` but its last byte is sent. That byte is sent when the result resolves. */
  pauseBody?(): Promise<void>;
}

export interface RawHttpResponse {
  status: number;
  statusMessage: string;
  headers: IncomingHttpHeaders;
  rawHeaders: string[];
  /** The bytes as they arrive. Destroying it closes the connection. */
  body: Readable;
  /** Updated as `body` is read. */
  exchange: Exchange;
}

const MAX_EXCHANGES = 100;
/**
 * The HTTP client of one scenario, and the only code that sends requests to a target. It adds the user's headers,
 * never follows a redirect, limits and records responses, and deletes the sessions that were left open.
 */
export class RecordingHttpClient {
  /** The latest exchanges, oldest first. */
  readonly exchanges: Exchange[] = [];
  readonly signal: AbortSignal;
  /** When the last request started or, if the throttle delays it, will start, in `performance.now()` milliseconds. */
  lastProgressTime = 0;
  #requestCount = 0;
  readonly #deletions: Promise<void>[] = [];
  readonly #closing = new AbortController();
  readonly #sessions = new Map<string, HeaderList>();

  constructor(
    readonly endpoint: Endpoint,
    signal: AbortSignal,
  ) {
    this.signal = AbortSignal.any([signal, this.#closing.signal]);
    setMaxListeners(0, this.signal);
  }

  /** Sends a request, and resolves when the response headers arrive. */
  async open(outgoing: RawHttpRequest, signal: AbortSignal = this.signal): Promise<RawHttpResponse> {
    const { url, host, headers: userHeaders } = this.endpoint;
    const { method, path = url.pathname + url.search } = outgoing;
    const chunks = [outgoing.body ?? []].flat();
    const body = Buffer.concat(chunks);
    const isUnset = ([name]: [string, string]): boolean => findHeader(outgoing.headers, name) === undefined;
    const length = outgoing.body ? pairHeaders(['Content-Length', String(body.length)]) : [];
    const publicHeaders = [
      ...pairHeaders(['Host', host]).filter(isUnset),
      ...outgoing.headers,
      ...length.filter(isUnset),
    ].filter((header): header is [string, string] => header[1] !== null);
    const secretHeaders = Object.entries(userHeaders).filter(isUnset);
    const exchange = this.recordExchange({
      method,
      path: redactQueryValues(path),
      headers: Object.fromEntries([...publicHeaders, ...secretHeaders.map(([name]) => [name, REDACTED])]),
      body: truncateAtWord(body.toString()),
    });
    // Another path or Host may reach something other than the MCP server.
    const isMcp = path === url.pathname + url.search && findHeader(publicHeaders, 'host') === host;
    const observer = isMcp && !this.endpoint.openStdioChannel ? this.endpoint.observer : undefined;
    const observeResponse = observer?.observeRequest({ client: this, method, headers: publicHeaders, body, exchange });

    try {
      const send = (): Promise<IncomingMessage> =>
        this.#sendRequest(
          method,
          path,
          [...publicHeaders, ...secretHeaders].flat(),
          chunks,
          signal,
          outgoing.pauseBody,
        );
      const response = await this.#throttleRequest(exchange, send, signal);
      this.#trackSession(method, publicHeaders, response);
      observeResponse?.(response);
      const { statusCode: status = 0, statusMessage = '', headers, rawHeaders } = response;
      return { status, statusMessage, headers, rawHeaders, body: recordResponse(response, exchange, signal), exchange };
    } catch (error) {
      if (signal.aborted) throw signal.reason;
      recordError(exchange, error);
      throw error;
    }
  }

  recordExchange(request: Exchange['request']): Exchange {
    const exchange = { request };
    // A client that reconnects its stream or follows cursors forever makes no progress.
    const isStreamRequest = findHeader(request.headers, 'accept') === 'text/event-stream';
    if (!isStreamRequest && this.#requestCount++ < LIMITS.pages)
      this.lastProgressTime = Math.max(this.lastProgressTime, performance.now());
    if (!this.#closing.signal.aborted && this.exchanges.push(exchange) > MAX_EXCHANGES) this.exchanges.shift();
    return exchange;
  }

  /** Aborts the open requests, and deletes every session that this client started and did not end. */
  async close(): Promise<void> {
    this.#closing.abort();
    const { throttle } = this.endpoint;
    const timeoutMs = throttle?.extendTimeout(TIMEOUTS.sessionDeleteMs) ?? TIMEOUTS.sessionDeleteMs;
    const deletions = [...this.#sessions].map(async ([sessionId, headers]) => {
      const deletion = this.open({ method: 'DELETE', headers }, AbortSignal.timeout(timeoutMs));
      (await deletion.finally(() => throttle?.removeSession(sessionId))).body.resume();
    });
    this.#sessions.clear();
    this.#deletions.push(...deletions);
    await Promise.allSettled(this.#deletions);
  }

  #throttleRequest(
    { request }: Exchange,
    send: () => Promise<IncomingMessage>,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const { throttle, host } = this.endpoint;
    if (!throttle) return send();
    const rpcMethod = findRpcMethod(request.body);
    const startsSession = rpcMethod === 'initialize' && findHeader(request.headers, 'host') === host;
    const onDelay = (resumeTime: number): void => {
      this.lastProgressTime = Math.max(this.lastProgressTime, resumeTime);
    };
    return throttle.sendRequest({ rpcMethod, startsSession, send, onDelay, signal });
  }

  #sendRequest(
    method: string,
    path: string,
    headers: string[],
    chunks: Buffer[],
    signal: AbortSignal,
    pauseBody?: () => Promise<void>,
  ): Promise<IncomingMessage> {
    const { url, agent } = this.endpoint;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const options = { method, path, agent, headers: headers as unknown as http.OutgoingHttpHeaders };
      const request = (url.protocol === 'https:' ? https : http).request(url.origin, options);
      let incoming: IncomingMessage | undefined;
      const abortRequest = (): void => void (incoming ?? request).destroy(signal.reason);
      signal.addEventListener('abort', abortRequest);
      request.once('close', () => signal.removeEventListener('abort', abortRequest));
      request.once('response', (response) => {
        incoming = response;
        resolve(response);
      });
      request.on('error', (error: NodeJS.ErrnoException) => {
        // The server closed a pooled connection just as it was reused, which HTTP allows.
        const isStale = !incoming && request.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(error.code ?? '');
        if (isStale) resolve(this.#sendRequest(method, path, headers, chunks, signal, pauseBody));
        else reject(error);
      });
      if (pauseBody) {
        const body = Buffer.concat(chunks);
        request.write(body.subarray(0, -1), () => pauseBody().then(() => request.end(body.subarray(-1))));
      } else if (chunks.length > 1) void writeChunks(request, chunks).then(() => request.end());
      else request.end(chunks[0]);
    });
  }

  #trackSession(method: string, sent: HeaderList, { headers, statusCode = 0 }: IncomingMessage): void {
    const sentId = findHeader(sent, 'mcp-session-id');
    const assignedId = headers['mcp-session-id'];
    const version = findHeader(sent, 'mcp-protocol-version');
    if (!sentId) {
      if (typeof assignedId !== 'string') return;
      this.#sessions.set(assignedId, [['Mcp-Session-Id', assignedId]]);
      this.endpoint.throttle?.addSession(assignedId);
    } else if (statusCode < 300 && this.#sessions.has(sentId)) {
      if (method === 'DELETE') {
        this.#sessions.delete(sentId);
        this.endpoint.throttle?.removeSession(sentId);
      } else if (version)
        this.#sessions.set(sentId, pairHeaders(['Mcp-Session-Id', sentId, 'MCP-Protocol-Version', version]));
    }
  }
}
