// The shop on SDK 2 and node:http. Its schemas are written out as pydantic generates them, it rejects with JSON-RPC errors,
// it returns only text content, and it has no /health.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, INVALID_PARAMS, ProtocolError, Server } from '@modelcontextprotocol/server';

const PRICES = { anvil: 12000, chisel: 1500, hammer: 2400, pliers: 1100 };
const orders = new Map();
const idsByKey = new Map();

function throwInvalidParams(message) {
  throw new ProtocolError(INVALID_PARAMS, message);
}

const makeNullable = (type) => ({ anyOf: [{ type }, { type: 'null' }], default: null });
const buildOrderSchema = (more) => ({
  type: 'object',
  $defs: { OrderId: { type: 'string', title: 'Order id' } },
  properties: { orderId: { $ref: '#/$defs/OrderId' }, ...more },
  required: ['orderId'],
});

const TOOLS = [
  {
    name: 'place_order',
    description: 'Buy a product. Repeating a key returns the first order.',
    inputSchema: {
      type: 'object',
      properties: { idempotencyKey: { type: 'string' }, quantity: { type: 'integer' }, sku: { type: 'string' } },
      required: ['idempotencyKey', 'quantity', 'sku'],
    },
    annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true },
    run({ sku, quantity, idempotencyKey }) {
      if (!Object.hasOwn(PRICES, sku)) throwInvalidParams(`unknown sku: ${sku}`);
      if (!Number.isInteger(quantity) || quantity < 1) throwInvalidParams('quantity must be a positive integer');
      if (typeof idempotencyKey !== 'string') throwInvalidParams('idempotencyKey must be a string');
      const orderId = idsByKey.get(idempotencyKey) ?? randomUUID();
      idsByKey.set(idempotencyKey, orderId);
      if (!orders.has(orderId)) orders.set(orderId, { orderId, sku, quantity, status: 'placed' });
      return orders.get(orderId);
    },
  },
  {
    name: 'cancel_order',
    description: 'Cancel an order. Needs confirm.',
    inputSchema: buildOrderSchema({ confirm: { type: 'boolean', default: false } }),
    annotations: { destructiveHint: true, idempotentHint: false },
    run({ orderId, confirm }) {
      const order = orders.get(orderId) ?? throwInvalidParams(`unknown order: ${orderId}`);
      if (confirm !== true) throwInvalidParams('confirm must be true to cancel');
      order.status = 'cancelled';
      return order;
    },
  },
  {
    name: 'get_order',
    description: 'Look an order up.',
    inputSchema: buildOrderSchema(),
    annotations: { readOnlyHint: true, idempotentHint: true },
    run: ({ orderId }) => orders.get(orderId) ?? throwInvalidParams(`unknown order: ${orderId}`),
  },
  {
    name: 'list_products',
    description: 'Browse the products.',
    inputSchema: { type: 'object', properties: { cursor: makeNullable('string'), pageSize: makeNullable('integer') } },
    annotations: { readOnlyHint: true, destructiveHint: false },
    run({ cursor, pageSize }) {
      const remaining = Object.keys(PRICES).filter((sku) => sku > (cursor ?? ''));
      const page = remaining.splice(0, pageSize || 20);
      const products = page.map((sku) => ({ sku, cents: PRICES[sku] }));
      return { products, nextCursor: remaining.length > 0 ? page.at(-1) : null };
    },
  },
];

const handleRequest = toNodeHandler(
  createMcpHandler(() => {
    const server = new Server({ name: 'south', version: '2.3.0' }, { capabilities: { tools: {} } });
    server.setRequestHandler('tools/list', () => ({ tools: TOOLS.map(({ run, ...tool }) => tool) }));
    server.setRequestHandler('tools/call', ({ params }) => {
      const tool = TOOLS.find(({ name }) => name === params.name) ?? throwInvalidParams(`unknown tool: ${params.name}`);
      return { content: [{ type: 'text', text: JSON.stringify(tool.run(params.arguments ?? {})) }] };
    });
    return server;
  }),
);
const guards = [localhostHostValidation(), localhostOriginValidation()];

const listener = createServer((request, response) => {
  if (request.url !== '/mcp') response.writeHead(404).end();
  else if (guards.every((checkGuard) => checkGuard(request, response))) handleRequest(request, response);
}).listen(Number(process.env.PORT ?? 3002), '127.0.0.1', () => {
  console.log(`listening on http://127.0.0.1:${listener.address().port}/mcp`);
});
