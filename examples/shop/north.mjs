// The shop on SDK 1 and Express. Its schemas come from zod, it rejects with `isError`, and it has /health.
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';

const products = ['kettle', 'mug', 'teapot', 'strainer', 'caddy'].map((sku, index) => ({ sku, cents: 900 + index }));
const ordersByKey = new Map();

function findOrder(orderId) {
  const order = [...ordersByKey.values()].find((candidate) => candidate.orderId === orderId);
  if (!order) throw new Error(`There is no order ${orderId}.`);
  return order;
}

function createShop() {
  const server = new McpServer({ name: 'north', version: '1.0.0' });
  const registerTool = (name, description, inputSchema, annotations, run) =>
    server.registerTool(name, { description, inputSchema, annotations }, (args) => {
      const data = run(args);
      return { content: [{ type: 'text', text: JSON.stringify(data) }], structuredContent: data };
    });

  registerTool(
    'list_products',
    'Lists the products, a page at a time.',
    { pageSize: z.int().min(1).default(20), cursor: z.string().optional() },
    { readOnlyHint: true },
    ({ pageSize, cursor = '0' }) => {
      const end = Number(cursor) + pageSize;
      return { products: products.slice(Number(cursor), end), nextCursor: end < products.length ? String(end) : null };
    },
  );
  registerTool('get_order', 'Reads an order.', { orderId: z.string() }, { readOnlyHint: true }, ({ orderId }) =>
    findOrder(orderId),
  );
  registerTool(
    'place_order',
    'Places an order, once for each key.',
    { sku: z.string(), quantity: z.int().min(1), idempotencyKey: z.string() },
    { destructiveHint: false, idempotentHint: true },
    ({ sku, quantity, idempotencyKey }) => {
      if (!products.some((product) => product.sku === sku)) throw new Error(`There is no product ${sku}.`);
      if (!ordersByKey.has(idempotencyKey)) {
        ordersByKey.set(idempotencyKey, { orderId: `n-${ordersByKey.size + 1}`, sku, quantity, status: 'placed' });
      }
      return ordersByKey.get(idempotencyKey);
    },
  );
  registerTool(
    'cancel_order',
    'Cancels an order for good.',
    { orderId: z.string(), confirm: z.boolean().optional() },
    { destructiveHint: true },
    ({ orderId, confirm }) => {
      if (!confirm) throw new Error('Cancelling cannot be undone. Call again with confirm: true.');
      return Object.assign(findOrder(orderId), { status: 'cancelled' });
    },
  );
  return server;
}

const app = createMcpExpressApp();
// Rejects browser requests: no Origin is allowed.
app.use((request, response, next) => (request.headers.origin ? response.sendStatus(403) : next()));
app.get('/health', (_request, response) => response.send('ok'));
app.post('/mcp', async (request, response) => {
  const server = createShop();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.on('close', () => server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
});
app.all('/mcp', (_request, response) => response.set('Allow', 'POST').sendStatus(405));

const listener = app.listen(Number(process.env.PORT ?? 3001), '127.0.0.1', (error) => {
  if (error) throw error;
  console.log(`listening on http://127.0.0.1:${listener.address().port}/mcp`);
});
