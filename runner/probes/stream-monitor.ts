import { setTimeout as sleep } from 'node:timers/promises';
import { type HttpRequest, type HttpResponse, sendHttpRequest } from '../mcp/http-response.js';
import { isResponse, type Message } from '../mcp/json-rpc.js';
import type { McpClient } from '../mcp/session.js';
import type { Exchange } from '../model/check.js';
import { getErrorMessage } from '../model/errors.js';

/**
 * Data counts as buffered only after this many later control requests have completed. A busy machine delays those
 * requests as much as the stream, so load alone cannot cause the result.
 */
export const CONTROL_REQUEST_COUNT = 10;

/** How a stream ended. `closed` is an orderly end, and `broken` is any other. */
export interface StreamEnd {
  kind: 'rejected' | 'closed' | 'broken';
  /** Such as `HTTP 504`. */
  detail: string;
  seconds: number;
}

/** Sends a request whose response is a long-lived stream, and tracks the state of the stream. */
export class StreamMonitor {
  /** Resolves when the response headers of an event stream arrive. */
  readonly opened: Promise<void>;
  /** Resolves at the first request or notification on the stream. */
  readonly firstEvent: Promise<void>;
  /** Resolves when the stream ends, unless this client closed it. */
  readonly ended: Promise<StreamEnd>;
  readonly exchanges: Exchange[];
  /** The `performance.now()` of the last message. Keep-alive comments are not messages. */
  lastMessageTime: number = performance.now();
  #onOpen = (): void => {};
  #onEvent = (): void => {};

  constructor({ httpClient }: McpClient, request: HttpRequest, encoding: string) {
    this.opened = new Promise((resolve) => {
      this.#onOpen = resolve;
    });
    this.firstEvent = new Promise((resolve) => {
      this.#onEvent = resolve;
    });
    const pending = sendHttpRequest(httpClient, {
      ...request,
      headers: { ...request.headers, 'Accept-Encoding': encoding },
    });
    this.exchanges = httpClient.exchanges.slice(-1);
    this.ended = this.#read(pending).then((end) => (httpClient.signal.aborted ? new Promise(() => {}) : end));
  }

  async #read(pending: Promise<HttpResponse>): Promise<StreamEnd> {
    const startTime = performance.now();
    const buildEnd = (kind: StreamEnd['kind'], detail: string): StreamEnd => ({
      kind,
      detail,
      seconds: Number(((performance.now() - startTime) / 1000).toFixed(1)),
    });
    try {
      const response = await pending;
      if (!response.ok || !response.isStream) {
        const error = (await response.readRpcResponse())?.error;
        // A proxy returns 502 or 504 when it times out on a stream whose headers it has not forwarded.
        const kind = [502, 504].includes(response.status) ? 'broken' : 'rejected';
        return buildEnd(kind, `HTTP ${response.status}${error?.code ? `, error ${error.code}` : ''}`);
      }
      this.lastMessageTime = performance.now();
      this.#onOpen();
      let last: Message | undefined;
      for await (last of response.readMessages()) {
        this.lastMessageTime = performance.now();
        if (!isResponse(last)) this.#onEvent();
      }
      return last?.error ? buildEnd('rejected', `error ${last.error.code}`) : buildEnd('closed', 'end of stream');
    } catch (error) {
      return buildEnd('broken', this.exchanges[0]?.error ?? getErrorMessage(error));
    }
  }

  /** Waits until no message has arrived for `idleMs`, for at most `extensionMs` longer, or until the stream ends. */
  async waitUntilIdle(idleMs: number, extensionMs: number, signal: AbortSignal): Promise<StreamEnd | 'idle' | 'busy'> {
    const deadline = performance.now() + idleMs + extensionMs;
    for (;;) {
      const idleTime = this.lastMessageTime + idleMs;
      const waitMs = Math.min(idleTime, deadline) - performance.now();
      const end = await Promise.race([this.ended, sleep(Math.max(waitMs, 0), undefined, { signal })]);
      if (end) return end;
      if (waitMs <= 0) return idleTime <= deadline ? 'idle' : 'busy';
    }
  }
}

/** Sends a request that has no side effects. */
export async function sendControlRequest(client: McpClient): Promise<void> {
  await client.sendRequest(client.wireFormat.controlMethod);
}

/** Returns the value of `promise`, or `buffered` once `CONTROL_REQUEST_COUNT` later requests have completed. */
export async function waitOrDetectBuffering<Value>(
  client: McpClient,
  promise: Promise<Value>,
  intervalMs: number,
): Promise<Value | 'buffered'> {
  const settled = promise.then((value) => ({ value }));
  for (let completedCount = 0; ; completedCount++) {
    const first = await Promise.race([settled, sleep(intervalMs, undefined, { signal: client.httpClient.signal })]);
    if (first) return first.value;
    if (completedCount === CONTROL_REQUEST_COUNT) return 'buffered';
    await Promise.race([settled, sendControlRequest(client)]);
  }
}
