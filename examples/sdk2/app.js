import { createMcpExpressApp } from '@modelcontextprotocol/express';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';

/** The production app: guards and transport. `register` adds the tools to the server of each request. */
export function createApp({ register, allowedHosts }) {
  const handler = createMcpHandler(({ era }) => {
    const server = new McpServer({ name: 'orders', version: '2.0.0' });
    register(server, { era, notify: handler.notify });
    return server;
  });
  const serveMcp = toNodeHandler(handler);

  const app = createMcpExpressApp({ host: '0.0.0.0', allowedHosts, allowedOrigins: allowedHosts });
  app.all('/mcp', (request, response) => serveMcp(request, response, request.body));
  return app;
}
