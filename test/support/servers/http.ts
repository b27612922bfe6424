import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import express, { type RequestHandler } from 'express';
import { createAuthRouter } from './auth.js';
import { createEndpointHandler, type Sessions } from './endpoint.js';
import { createCorsHandler, createHostGuard, createOriginGuard, createSlashRedirect } from './guards.js';
import type { ProductOptions, Recorder } from './options.js';

/** Starts a product server in this process. The middleware `front` handles each request first, as a load balancer does. */
export async function startProduct(options: ProductOptions & { front?: RequestHandler; onUse?: Recorder } = {}) {
  const { host = '127.0.0.1', path = '/mcp', tls } = options;
  /** Every tool call and resource read so far. */
  const uses: string[] = [];
  const sessions: Sessions = new Map();
  const record = options.onUse ?? ((use) => uses.push(use));

  const app = express().set('trust proxy', true);
  app.get('/health', (_request, response) => void response.send('ok'));
  app.use(express.json(), options.front ?? []);
  app.use(
    createHostGuard(options),
    createOriginGuard(options),
    createCorsHandler(options),
    createSlashRedirect(options),
    createAuthRouter(options),
  );
  app.all(path, createEndpointHandler(options, record, sessions));

  const server = (tls ? createTlsServer(tls, app) : createServer(app)).listen(options.port ?? 0, host);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const close = async () => {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  };
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${port}${path}`;
  return { url, port, uses, sessions, close, [Symbol.asyncDispose]: close };
}
