import { randomUUID } from 'node:crypto';
import type { Behavior, Instance, Session } from './types.js';

export const STATELESS_REVISION = '2026-07-28';
export const STATEFUL_REVISIONS = ['2025-03-26', '2025-06-18', '2025-11-25'];

const NO_ARGUMENTS = { type: 'object', properties: {} };

export const DEFAULT_BEHAVIOR: Behavior = {
  revisions: [...STATEFUL_REVISIONS, STATELESS_REVISION],
  capabilities: {
    tools: { listChanged: true },
    prompts: {},
    resources: { subscribe: true },
    logging: {},
    completions: {},
  },
  tools: [
    {
      name: 'get_order',
      description: 'Returns the order with the given id.',
      inputSchema: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] },
      outputSchema: { type: 'object', properties: { state: { type: 'string' } }, required: ['state'] },
    },
    { name: 'list_carriers', description: 'Lists the carriers.', inputSchema: NO_ARGUMENTS },
    { name: 'count_stock', description: 'Counts the items in the Malmö warehouse.', inputSchema: NO_ARGUMENTS },
  ],
  prompts: [
    { name: 'summarize_order', description: 'Summarizes an order.', arguments: [{ name: 'id', required: true }] },
    { name: 'plan_delivery', description: 'Plans a delivery.' },
  ],
  resources: [
    { uri: 'orders://policy', name: 'policy', description: 'The return policy.', mimeType: 'text/plain' },
    { uri: 'orders://label', name: 'label', description: 'A shipping label.', mimeType: 'application/octet-stream' },
  ],
  resourceTemplates: [{ uriTemplate: 'orders://order/{id}', name: 'order', description: 'One order.' }],
  pageSize: 2,
  responseType: 'sse',
  hasEventIds: true,
  hasGetStream: true,
  exitsOnEof: true,
  createSessionId: randomUUID,
};

export function createInstance(overrides: Partial<Behavior>, crash: () => void): Instance {
  return { behavior: { ...DEFAULT_BEHAVIOR, ...overrides }, sessions: new Map(), state: {}, crash };
}

export function createSession(): Session {
  return { streams: new Set(), events: [] };
}
