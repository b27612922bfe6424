import type { Listing } from './server-info.js';
import type { McpClient } from './session.js';

/** `key` names the list in a result and in a profile. `identity` is the field that is unique among its items. */
export const LIST_KINDS = [
  { key: 'tools', capability: 'tools', method: 'tools/list', identity: 'name' },
  { key: 'prompts', capability: 'prompts', method: 'prompts/list', identity: 'name' },
  { key: 'resources', capability: 'resources', method: 'resources/list', identity: 'uri' },
  { key: 'resourceTemplates', capability: 'resources', method: 'resources/templates/list', identity: 'uriTemplate' },
] as const;
export type ListKind = (typeof LIST_KINDS)[number];

/** Reads a list to its last page. An error is returned in the listing, not thrown. */
export function readListing(client: McpClient, { method, key }: ListKind): Promise<Listing> {
  return client.listAll(method, key).then(
    (items) => ({ items }),
    (error) => ({ items: [], error }),
  );
}
