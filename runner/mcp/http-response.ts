import type { IncomingHttpHeaders } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { constants, createUnzip } from 'node:zlib';
import { createParser } from 'eventsource-parser';
import type { Exchange } from '../model/check.js';
import { LIMITS } from '../model/limits.js';
import { BodyLimitError } from './exchange-recording.js';
import type { RawHttpResponse, RecordingHttpClient } from './http-client.js';
import { isResponse, type Message, parseMessages } from './json-rpc.js';

/** A request with a JSON body. */
export interface HttpRequest {
  method: string;
  path?: string;
  /** A null value omits the header, even one of the endpoint's. `Host` may be overridden. */
  headers: Record<string, string | null>;
  body?: Message;
}

/** A response whose headers have arrived. At most one method may read its body. */
export class HttpResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly exchange: Exchange;
  /** The latest SSE `id` and `retry` fields. */
  lastEventId: string | undefined;
  retryMs: number | undefined;
  firstEvent: { id?: string; data: string } | undefined;
  readonly #body: Readable;

  constructor({ status, headers, exchange, body }: RawHttpResponse) {
    this.status = status;
    this.headers = headers;
    this.exchange = exchange;
    const isCompressed = ['gzip', 'deflate'].includes(headers['content-encoding'] ?? '');
    this.#body = isCompressed ? pipeline(body, createUnzip({ finishFlush: constants.Z_SYNC_FLUSH }), () => {}) : body;
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  get isStream(): boolean {
    return /^text\/event-stream/i.test(this.headers['content-type'] ?? '');
  }

  /** Yields the decompressed text as it arrives. */
  async *readChunks(): AsyncGenerator<string> {
    const decoder = new TextDecoder('utf-8', { fatal: this.ok });
    let bytes = 0;
    for await (const chunk of this.#body as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > LIMITS.bodyBytes) throw new BodyLimitError();
      yield decoder.decode(chunk, { stream: true });
    }
  }

  async readText(): Promise<string> {
    let text = '';
    for await (const chunk of this.readChunks()) text += chunk;
    return text;
  }

  /** Yields each message of a JSON body or an event stream. Leaving the loop closes the connection. */
  async *readMessages(): AsyncGenerator<Message> {
    if (!this.isStream) {
      const text = await this.readText();
      // `probe/http` reports a wrong Content-Type. It need not fail every other check too.
      if (this.ok && /^(data|event|id|retry|):/.test(text)) yield* this.#readEvents([text]);
      else if (text.trim()) yield* parseMessages(text);
      return;
    }
    let start = '';
    yield* this.#readEvents(this.readChunks(), (chunk) => {
      if (!this.firstEvent) start += chunk;
    });
    if (!this.firstEvent && start.startsWith('{')) yield* parseMessages(start);
  }

  async *#readEvents(
    chunks: AsyncIterable<string> | string[],
    onChunk?: (chunk: string) => void,
  ): AsyncGenerator<Message> {
    const eventData: string[] = [];
    const parser = createParser({
      onRetry: (ms) => {
        this.retryMs = ms;
      },
      onEvent: ({ event = 'message', data, id }) => {
        this.firstEvent ??= { id, data };
        this.lastEventId = id ?? this.lastEventId;
        eventData.push(event === 'message' ? data : '');
      },
    });
    let eventCount = 0;
    let endedWithCr = false;
    for await (const chunk of chunks) {
      onChunk?.(chunk);
      // The parser holds a final CR until it sees whether LF follows, which would delay or lose the last event.
      parser.feed(chunk.slice(endedWithCr && chunk.startsWith('\n') ? 1 : 0).replace(/\r$/, '\r\n'));
      endedWithCr = chunk.endsWith('\r');
      for (const data of eventData.splice(0)) {
        if (++eventCount > LIMITS.events) throw new Error(`a stream exceeded the limit of ${LIMITS.events} events`);
        if (data.trim()) yield* parseMessages(data);
      }
    }
  }

  /** Returns the first JSON-RPC response in the body, or undefined if there is none, as in an HTML error page. */
  async readRpcResponse(): Promise<Message | undefined> {
    try {
      for await (const message of this.readMessages()) if (isResponse(message)) return message;
    } catch (error) {
      if (this.ok) throw error;
    }
    return undefined;
  }

  /** Records the body in `exchange`, unless it is a stream, and releases the connection. */
  async discardBody(): Promise<void> {
    if (this.isStream) this.close();
    else await this.readText();
  }

  close(): void {
    this.#body.destroy();
  }
}

/** Sends a request over `httpClient`. Either `signal` or the signal of `httpClient` aborts it. */
export async function sendHttpRequest(
  httpClient: RecordingHttpClient,
  { headers, body, ...request }: HttpRequest,
  signal?: AbortSignal,
): Promise<HttpResponse> {
  const outgoing = { ...request, headers: Object.entries(headers), body: body && Buffer.from(JSON.stringify(body)) };
  return new HttpResponse(await httpClient.open(outgoing, signal && AbortSignal.any([httpClient.signal, signal])));
}
