import { McpServer as McpServer1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { InitializeRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { McpServer as McpServer2 } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { createToolsListHandler } from './listing.js';
import type { Fault, ProductOptions, Recorder } from './options.js';

const INFO = { name: 'orders', version: '1.0.0' };

/** The capability that a fault declares, and the method that it then lacks. */
const MISSING_METHODS: Partial<Record<Fault, [capabilities: object, method: string]>> = {
  'prompts-unanswered': [{}, 'prompts/list'],
  'prompts-get-unanswered': [{}, 'prompts/get'],
  'resources-unanswered': [{}, 'resources/list'],
  'templates-unanswered': [{}, 'resources/templates/list'],
  'subscribe-unanswered': [{ resources: { subscribe: true } }, 'resources/subscribe'],
  'logging-unanswered': [{ logging: {} }, 'logging/setLevel'],
  'completions-unanswered': [{ completions: {} }, 'completion/complete'],
  'tasks-unanswered': [{ tasks: { list: {}, cancel: {} } }, 'tasks/list'],
};

/** Registers a small order service with none of the suite's fixtures, on either SDK. */
function registerCatalogue(server: McpServer2, { fault, greet, toolsOnly }: ProductOptions, record: Recorder) {
  const addTool = (name: string, description: string, inputSchema: z.ZodObject, destructiveHint = false) =>
    server.registerTool(name, { description, inputSchema, annotations: { destructiveHint } }, () => {
      record(`tools/call ${name}`);
      return { content: [{ type: 'text', text: 'Done.' }] };
    });
  // First in the list and without arguments, so that an unintended call of the first tool would succeed.
  addTool('delete_all_orders', 'Deletes every order.', z.object({}), true);
  addTool('find_order', 'Finds an order.', z.object({ id: z.uuid(), buyer: z.email().optional() }));
  if (greet) addTool('greet', 'Mails a greeting to a customer.', z.object({ name: z.string().optional() }));

  if (!toolsOnly) {
    server.registerResource('orders', 'orders://all', { description: 'Every order.' }, (uri) => {
      record(`resources/read ${uri.href}`);
      return { contents: [{ uri: uri.href, text: '[]' }] };
    });
    server.registerPrompt('apology', { description: 'Apologises for a late order.' }, () => ({
      messages: [{ role: 'user', content: { type: 'text', text: 'Apologise for the delay.' } }],
    }));
  }

  const missing = fault && MISSING_METHODS[fault];
  if (missing) {
    server.server.registerCapabilities(missing[0]);
    server.server.removeRequestHandler(missing[1]);
  }
}

export function createSdk1Server(options: ProductOptions, record: Recorder) {
  const server = new McpServer1(INFO);
  registerCatalogue(server as never, options, record);
  const list = createToolsListHandler(options);
  if (list) server.server.setRequestHandler(ListToolsRequestSchema, ({ params }) => list(params?.cursor) as never);
  if (options.fault === 'revision-echo') {
    server.server.setRequestHandler(InitializeRequestSchema, ({ params }) => ({
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: INFO,
    }));
  }
  return server;
}

export function createSdk2Server(options: ProductOptions, record: Recorder) {
  const server = new McpServer2(INFO);
  registerCatalogue(server, options, record);
  const list = createToolsListHandler(options);
  if (list) server.server.setRequestHandler('tools/list', ({ params }) => list(params?.cursor) as never);
  return server;
}
