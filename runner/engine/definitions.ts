import { isEqual, pick } from 'es-toolkit';
import type { RevisionProfile } from '../mcp/server-info.js';
import type { Definition } from '../model/run-result.js';

const RESOURCE_FIELDS = ['title', 'description', 'mimeType'];

/** The fields that define each kind of item. Others, such as a resource's size, may change while a server runs. */
const LISTINGS = [
  {
    key: 'tools',
    kind: 'tool',
    nameField: 'name',
    fields: ['title', 'description', 'inputSchema', 'outputSchema', 'annotations', 'execution'],
  },
  { key: 'prompts', kind: 'prompt', nameField: 'name', fields: ['title', 'description', 'arguments'] },
  { key: 'resources', kind: 'resource', nameField: 'uri', fields: RESOURCE_FIELDS },
  { key: 'resourceTemplates', kind: 'resource', nameField: 'uriTemplate', fields: RESOURCE_FIELDS },
] as const;

/** Lists the definition of every item. One that is equal at several revisions is listed once. */
export function listDefinitions(profiles: RevisionProfile[]): Definition[] {
  return LISTINGS.flatMap(({ key, kind, nameField, fields }) => {
    const definitionsByName = new Map<string, Definition[]>();
    for (const profile of profiles) {
      for (const item of profile[key].items) {
        const [name, content] = [String(item[nameField]), pick(item, fields)];
        const definitions = definitionsByName.get(name) ?? [];
        const latest = definitions.at(-1);
        if (latest && isEqual(latest.content, content)) latest.revisions.push(profile.revision);
        else definitions.push({ kind, name, revisions: [profile.revision], content });
        definitionsByName.set(name, definitions);
      }
    }
    return [...definitionsByName.values()].flat();
  });
}
