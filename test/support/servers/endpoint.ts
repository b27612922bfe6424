import { randomUUID } from 'node:crypto';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler } from '@modelcontextprotocol/server';
import type { RequestHandler, Response } from 'express';
import type { ProductOptions, Recorder } from './options.js';
import { createSdk1Server, createSdk2Server } from './orders.js';

export type Sessions = Map<string, StreamableHTTPServerTransport>;

export function sendError(response: Response, status: number, message: string) {
  response.status(status).json({ jsonrpc: '2.0', error: { code: -32000, message }, id: null });
}

function createStatefulHandler(options: ProductOptions, record: Recorder, sessions: Sessions): RequestHandler {
  return async (request, response) => {
    const id = request.get('mcp-session-id');
    let transport = sessions.get(id ?? '');
    if (!transport) {
      if (id) return sendError(response, 404, 'Session not found');
      if (request.body?.method !== 'initialize') return sendError(response, 400, 'No session');
      const created = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (opened) => void sessions.set(opened, created),
        onsessionclosed: (closed) => void sessions.delete(closed),
      });
      await createSdk1Server(options, record).connect(created);
      transport = created;
    }
    await transport.handleRequest(request, response, request.body);
  };
}

function createStatelessHandler(options: ProductOptions, record: Recorder): RequestHandler {
  return async (request, response) => {
    if (request.method !== 'POST') return sendError(response.set('Allow', 'POST'), 405, 'Method not allowed');
    const server = createSdk1Server(options, record);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    response.on('close', () => server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response, request.body);
  };
}

function createSdk2Handler(options: ProductOptions, record: Recorder): RequestHandler {
  const handler = createMcpHandler(() => createSdk2Server(options, record));
  const addUnknownRevision: typeof handler.fetch = async (request, rest) => {
    const response = await handler.fetch(request, rest);
    if (request.headers.get('mcp-method') !== 'server/discover') return response;
    const body = (await response.text()).replace(/"(supportedVersions|supported)":\[/, '$&"2099-01-01",');
    return new globalThis.Response(body, response);
  };
  const handle = toNodeHandler(options.fault === 'revision-unknown' ? { fetch: addUnknownRevision } : handler);
  return (request, response) => handle(request, response, request.body);
}

/** Creates the MCP handler for `options.kind`. */
export function createEndpointHandler(options: ProductOptions, record: Recorder, sessions: Sessions): RequestHandler {
  const serve =
    options.kind === 'sdk2'
      ? createSdk2Handler(options, record)
      : options.kind === 'sdk1-stateless'
        ? createStatelessHandler(options, record)
        : createStatefulHandler(options, record, sessions);
  return (request, response, next) => {
    const rejectsRevision =
      options.fault === 'revision-half-spoken' &&
      request.get('mcp-protocol-version') === '2025-06-18' &&
      request.method === 'POST' &&
      !/initialize/.test(request.body?.method);
    return rejectsRevision ? sendError(response, 400, 'Unsupported protocol version') : serve(request, response, next);
  };
}
