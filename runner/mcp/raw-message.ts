import type { IncomingHttpHeaders } from 'node:http';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Exchange } from '../model/check.js';
import { TIMEOUTS } from '../model/timeouts.js';
import type { Message } from './json-rpc.js';

/** Bytes that reach the server unchanged, on HTTP and on stdio. */
export interface RawRequest {
  /** The elements of an array are written separately, so that the server reads them separately. */
  body: string | Buffer | (string | Buffer)[];
  /** The number of JSON-RPC responses to wait for. Default: 0, which returns whatever the server sends promptly. */
  responseCount?: number;
  /** HTTP: merged over the headers of a valid control request. A null value omits the header. */
  headers?: Record<string, string | null>;
  /** HTTP: default POST. */
  method?: string;
  /** stdio: appended to `body`. Default: a line feed. */
  delimiter?: string;
  /** HTTP: aborts this request only. */
  signal?: AbortSignal;
  /** stdio: between the control requests that detect a missing response. Default: wait until `httpClient` aborts. */
  controlIntervalMs?: number;
}

export interface RawResponse {
  /** HTTP: 0 if no response arrived. stdio: 200, or 502 if the process exited, as on the bridge. */
  status: number;
  headers: IncomingHttpHeaders;
  /** Every JSON object that the server sent, in order, with batches flattened. */
  messages: Message[];
  /** The elements of `messages` that have no `method`. On stdio, a JSON log line is not one. */
  responses: Message[];
  /** Set if the connection closed, the process exited, or the output was not JSON. */
  error?: Error;
  exchange: Exchange;
}

export function toChunks(body: RawRequest['body']): Buffer[] {
  return [body].flat().map((chunk) => Buffer.from(chunk));
}

/** Writes `chunks` with an interval between them, which keeps the operating system from joining them. */
export async function writeChunks(stream: Writable, chunks: Buffer[]): Promise<void> {
  for (const [index, chunk] of chunks.entries()) {
    if (index > 0) await sleep(TIMEOUTS.chunkIntervalMs);
    if (!stream.destroyed) stream.write(chunk);
  }
}
