import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createInstance } from './defaults.js';
import { parseJson } from './dispatch.js';
import { handleHttpRequest } from './endpoint.js';
import type { Behavior, HttpCall, HttpReply, Instance } from './types.js';

const SSE_HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no' };

/** Returns the text of the body of `reply`, as far as it is known when the reply starts. */
export function formatBody({ events, json }: HttpReply, { formatEvent }: Behavior): string {
  const texts = events?.map(({ id, retry, message }) => {
    const fields = `${id ? `id: ${id}\n` : ''}${retry === undefined ? '' : `retry: ${retry}\n`}`;
    const text = `${fields}data: ${JSON.stringify(message) ?? ''}\n\n`;
    return formatEvent?.(text, message) ?? text;
  });
  return texts?.join('') ?? JSON.stringify(json) ?? '';
}

async function writeReply(reply: HttpReply, response: ServerResponse, behavior: Behavior): Promise<void> {
  const { status, headers, json, events, body = formatBody(reply, behavior), onOpen } = reply;
  const defaultHeaders = events ? SSE_HEADERS : json === undefined ? {} : { 'content-type': 'application/json' };
  response.writeHead(status, { ...defaultHeaders, ...headers });
  if (!onOpen && !Array.isArray(body)) return void response.end(body);
  response.flushHeaders();
  for (const [index, chunk] of [body].flat().entries()) {
    if (index > 0) await sleep(1);
    response.write(chunk);
  }
  if (!onOpen) return void response.end();
  if (reply.resetAfterMs) setTimeout(() => response.destroy(), reply.resetAfterMs);
  const onClose = onOpen((message) => response.write(formatBody({ status, events: [{ message }] }, behavior)));
  if (onClose) response.once('close', onClose);
}

async function serveRequest(request: IncomingMessage, response: ServerResponse, server: Instance): Promise<void> {
  const chunks: Buffer[] = [];
  request.once('error', () => server.behavior.onAbortedRequest?.(server));
  await once(
    request.on('data', (chunk) => chunks.push(chunk)),
    'end',
  );
  const text = Buffer.concat(chunks).toString();
  const { method = '', url: path = '', headers, rawHeaders } = request;
  const call: HttpCall = { method, path, headers, rawHeaders, chunks, text, message: parseJson(text), server };
  const next = (changes?: Partial<HttpCall>): Promise<HttpReply> => handleHttpRequest({ ...call, ...changes });
  const { onHttp = () => next() } = server.behavior;
  await writeReply(await onHttp(call, next), response, server.behavior);
}

/** Serves Streamable HTTP on loopback. An exception in a hook becomes HTTP 500. */
export async function startSpecServer(behavior: Partial<Behavior> = {}, port = 0, onCrash?: () => void) {
  const close = (): void => listener.close().closeAllConnections();
  const server = createInstance(behavior, onCrash ?? close);
  const { tls } = server.behavior;
  const listener = (tls ? createTlsServer : createServer)({ keepAliveTimeout: 60_000, ...tls }, (request, response) =>
    serveRequest(request, response, server).catch((error) =>
      response.headersSent ? response.destroy() : response.writeHead(500).end(String(error)),
    ),
  );
  await once(listener.listen(port, '127.0.0.1'), 'listening');
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${(listener.address() as AddressInfo).port}/mcp`;
  return { url, server, close, [Symbol.dispose]: close };
}
