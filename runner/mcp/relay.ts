import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { listenOnLoopback } from '../io/listen.js';
import { normalizeEventStream } from './event-stream.js';
import { pairHeaders } from './headers.js';
import type { RecordingHttpClient } from './http-client.js';

export interface RelayOptions {
  /** Returns the client that forwards a request that arrives now. */
  getClient(): RecordingHttpClient;
  /** Replaces the relay's own origin in `Origin`. Default: the origin of the endpoint's `host`. */
  origin?: string;
  /** Returns the JSON response for a request that must not reach the target, or undefined to forward it. */
  interceptRequest?(body: Buffer): string | undefined;
  /** Returns the headers to add to a request that arrives now. */
  getExtraHeaders?(): Record<string, string>;
  /** Rewrites each uncompressed SSE response with `normalizeEventStream`. */
  normalizesEvents?: boolean;
  /** Called when an SSE response starts. `closeStream` disconnects both the client and the target. */
  onEventStream?(requestBody: Buffer, closeStream: () => void): void;
}

export interface Relay {
  url: string;
  close(): Promise<void>;
}

const HOP_BY_HOP_HEADERS = new Set(['connection', 'keep-alive', 'transfer-encoding']);
const isEndToEnd = ([name]: [string, string]): boolean => !HOP_BY_HOP_HEADERS.has(name.toLowerCase());

/**
 * Records the header lines of each connection's current request. Node's parser trims values, and the suite tests
 * whether a server accepts values with surrounding whitespace.
 */
class RawHeaderRecorder {
  readonly #textBySocket = new WeakMap<Socket, string>();

  attach(socket: Socket): void {
    socket.prependListener('data', (chunk: Buffer) => {
      const text = this.#textBySocket.get(socket) ?? '';
      if (!text.includes('\r\n\r\n')) this.#textBySocket.set(socket, text + chunk.toString('latin1'));
    });
  }

  /** Must be called once for each request, after its body has been read. */
  takeHeaders(socket: Socket): [string, string][] {
    const [headerBlock = ''] = (this.#textBySocket.get(socket) ?? '').split('\r\n\r\n', 1);
    this.#textBySocket.delete(socket);
    return headerBlock
      .split('\r\n')
      .slice(1)
      .map((line) => {
        const colonIndex = line.indexOf(':');
        return [line.slice(0, colonIndex), line.slice(colonIndex + 1).replace(/^ /, '')];
      });
  }
}

/**
 * Serves a target on loopback, the only kind of URL that `dns-rebinding-protection` accepts. The method, header case,
 * status and stream timing are unchanged. Only the relay's own host and origin are replaced by the target's, so forged
 * values reach the target.
 */
export async function startRelay(options: RelayOptions): Promise<Relay> {
  const { getClient, origin, interceptRequest, getExtraHeaders, normalizesEvents, onEventStream } = options;
  const headerRecorder = new RawHeaderRecorder();

  const forwardRequest = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const disconnect = new AbortController();
    response.once('close', () => response.writableFinished || disconnect.abort());
    const body = await buffer(request);
    const requestHeaders = headerRecorder.takeHeaders(request.socket);
    // Output that the caller's process wrote before this request is handled first, as it may change the client.
    await nextTurn();
    await nextTurn();
    const client = getClient();
    const { url, host } = client.endpoint;

    const ownResponse = interceptRequest?.(body);
    if (ownResponse) return void response.writeHead(200, { 'Content-Type': 'application/json' }).end(ownResponse);

    const replacements = new Map([
      [`host ${relayUrl.host}`, host],
      [`origin ${relayUrl.origin}`, origin ?? `${url.protocol}//${host}`],
    ]);
    const incoming = await client.open(
      {
        method: request.method ?? 'GET',
        path: request.url === url.pathname ? undefined : request.url,
        headers: [...requestHeaders, ...Object.entries(getExtraHeaders?.() ?? {})]
          .filter(isEndToEnd)
          .map(([name, value]) => [name, replacements.get(`${name.toLowerCase()} ${value}`) ?? value]),
        body: body.length > 0 ? body : undefined,
      },
      AbortSignal.any([client.signal, disconnect.signal]),
    );
    const isEventStream = /^text\/event-stream/i.test(incoming.headers['content-type'] ?? '');
    const isNormalized = normalizesEvents && isEventStream && !incoming.headers['content-encoding'];
    // A client that followed a redirect would bypass the relay, and with it `interceptRequest`.
    const removedHeaders = isNormalized ? ['location', 'content-length'] : ['location'];
    const responseHeaders = pairHeaders(incoming.rawHeaders).filter(
      (header) => isEndToEnd(header) && !removedHeaders.includes(header[0].toLowerCase()),
    );
    response.sendDate = false;
    response.writeHead(incoming.status, incoming.statusMessage, responseHeaders.flat());
    if (!incoming.headers['content-length']) response.flushHeaders();
    if (isNormalized) pipeline(incoming.body, normalizeEventStream, response, () => {});
    else pipeline(incoming.body, response, () => {});
    if (isEventStream) onEventStream?.(body, () => response.destroy());
  };

  // If the target is unreachable, the client sees a closed connection, as it would without the relay.
  const server = createServer((request, response) => forwardRequest(request, response).catch(() => response.destroy()));
  server.on('connection', (socket) => headerRecorder.attach(socket));
  const { url: relayUrl, close } = await listenOnLoopback(server);
  return { url: relayUrl.origin + getClient().endpoint.url.pathname, close };
}
