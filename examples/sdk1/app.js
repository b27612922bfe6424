import { randomUUID } from 'node:crypto';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { isInitializeRequest } from '@modelcontextprotocol/sdk/types.js';

function sendError(response, status, message) {
  response.status(status).json({ jsonrpc: '2.0', id: null, error: { code: -32000, message } });
}

/** The production app: guards, sessions and transport. `register` adds the tools to each new server. */
export function createApp({ register, allowedHosts }) {
  const app = createMcpExpressApp({ host: '0.0.0.0', allowedHosts });
  const sessions = new Map();

  // allowedHosts checks Host only, and the specification requires an Origin check.
  app.use(({ headers: { origin } }, response, next) => {
    if (!origin || (URL.canParse(origin) && allowedHosts.includes(new URL(origin).hostname))) next();
    else sendError(response, 403, 'Origin not allowed');
  });

  app.all('/mcp', async (request, response) => {
    const id = request.get('mcp-session-id');
    let transport = sessions.get(id);
    if (id && !transport) return sendError(response, 404, 'Session not found');
    if (!transport) {
      if (!isInitializeRequest(request.body)) return sendError(response, 400, 'Mcp-Session-Id is required');
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (created) => sessions.set(created, transport),
        onsessionclosed: (closed) => sessions.delete(closed),
      });
      const server = new McpServer({ name: 'orders', version: '1.0.0' });
      register(server);
      await server.connect(transport);
    }
    await transport.handleRequest(request, response, request.body);
  });
  return app;
}
