import { z } from 'zod';
import { startServer } from './serve.js';

startServer((server) => {
  server.registerTool(
    'order_status',
    { description: 'Tells where an order is.', inputSchema: { order: z.string() } },
    ({ order }) => ({ content: [{ type: 'text', text: `Order ${order} has shipped.` }] }),
  );
});
