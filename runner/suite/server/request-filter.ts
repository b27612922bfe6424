import { isJson, type Json, METHOD_NOT_FOUND, type Message } from '../../mcp/json-rpc.js';
import type { RevisionProfile } from '../../mcp/server-info.js';
import { listDestructiveTools, listFixtures } from '../../model/fixture-features.js';
import type { AccessPolicy } from '../../model/job.js';
import { quoteShellArguments } from '../../util/shell.js';

/** A request of the suite that the relay did not forward. */
export interface BlockedRequest {
  method: string;
  /** The tool, prompt or resource that the request names. */
  name?: string;
  /** The shell arguments that allow the request, such as `--allow-tool search`. */
  allowFlag?: string;
}

/** Methods that read no product data and change none. `unknown/method` is the suite's test of error -32601. */
const SAFE_METHODS = new Set([
  'initialize',
  'server/discover',
  'ping',
  'logging/setLevel',
  'notifications/initialized',
  'notifications/cancelled',
  'subscriptions/listen',
  'tools/list',
  'prompts/list',
  'resources/list',
  'resources/templates/list',
  'skills/list',
  'unknown/method',
]);
const TASK_METHODS = new Set(['tasks/get', 'tasks/update', 'tasks/cancel', 'tasks/result', 'tasks/list']);
const URI_METHODS = new Set([
  'resources/read',
  'resources/subscribe',
  'resources/unsubscribe',
  'resources/directory/read',
  'skills/get',
]);

/** The URIs with which the suite tests the error for an unknown resource. */
const NONEXISTENT_URIS = [
  'test://nonexistent-resource-for-conformance-testing',
  'skill://mcp-conformance-nonexistent-skill-9f3a2b/SKILL.md',
];
const TEMPLATE_URI = 'test://template/123/data';
const SKILL_MANIFEST = '/SKILL.md';

export function formatAllowFlag(flag: '--allow-tool' | '--allow-resource', name: string): string {
  return quoteShellArguments([flag, name]);
}

/** Returns a function that describes a message if it must not reach the server, and otherwise returns undefined. */
export function createRequestFilter(
  profile: RevisionProfile,
  access: AccessPolicy,
): (message: Message) => BlockedRequest | undefined {
  const fixtures = listFixtures(profile);
  const destructiveTools = listDestructiveTools(profile);
  const allowedTools = [...fixtures.filter((name) => !destructiveTools.includes(name)), ...access.allowTools];
  const allowedUris = [...fixtures, ...NONEXISTENT_URIS, ...access.allowResources];
  if (fixtures.includes('test://template/{id}/data')) allowedUris.push(TEMPLATE_URI);

  const filterUri = (method: string, { uri }: Json): BlockedRequest | undefined => {
    // The suite sends removed methods without parameters, to test that they are unknown.
    if (uri === undefined) return undefined;
    const name = String(uri);
    // A skill's directory is not listed as a resource, so its manifest represents it.
    const isSkillDirectory =
      method === 'resources/directory/read' &&
      !name.endsWith(SKILL_MANIFEST) &&
      !profile.resources.items.some((resource) => resource.uri === name);
    const listedUri = isSkillDirectory ? name + SKILL_MANIFEST : name;
    if (allowedUris.includes(listedUri)) return undefined;
    return { method, name, allowFlag: formatAllowFlag('--allow-resource', listedUri) };
  };

  return ({ method, params }) => {
    const fields = isJson(params) ? params : {};
    // A message without a method is the response to a request of the server.
    if (method === undefined || SAFE_METHODS.has(method)) return undefined;
    if (TASK_METHODS.has(method) && profile.features.includes('tasks')) return undefined;
    if (URI_METHODS.has(method)) return filterUri(method, fields);
    if (method === 'tools/call') {
      const name = String(fields.name);
      return allowedTools.includes(name)
        ? undefined
        : { method, name, allowFlag: formatAllowFlag('--allow-tool', name) };
    }
    if (method === 'prompts/get' || method === 'completion/complete') {
      const name = String(isJson(fields.ref) ? (fields.ref.name ?? fields.ref.uri) : fields.name);
      return fixtures.includes(name) ? undefined : { method, name };
    }
    return { method };
  };
}

/** Returns the body with which the relay responds to a blocked request. */
export function buildBlockedResponse({ id }: Message): string {
  const error = { code: METHOD_NOT_FOUND, message: 'mcp-testbed did not forward this request to the server.' };
  return JSON.stringify({ jsonrpc: '2.0', id, error });
}
