import type { RecordingHttpClient } from '../../mcp/http-client.js';
import { isJson, type Json } from '../../mcp/json-rpc.js';
import { LIST_KINDS, readListing } from '../../mcp/listing.js';
import type { RevisionProfile, ServerInfo } from '../../mcp/server-info.js';
import { McpClient } from '../../mcp/session.js';
import { DiagnosedError } from '../../model/errors.js';
import type { AccessPolicy } from '../../model/job.js';
import { formatSuggestion } from '../../util/suggestions.js';
import { NotApplicable, quoteValue, Skip } from '../assertions.js';
import type { CheckContext } from '../context.js';

const KINDS = {
  tools: { flag: '--allow-tool', option: 'allowTools', identity: 'name' },
  prompts: { flag: '--allow-prompt', option: 'allowPrompts', identity: 'name' },
  resources: { flag: '--allow-resource', option: 'allowResources', identity: 'uri' },
} as const;
type Kind = keyof typeof KINDS;

/** Whether `uri` has the literal parts of `template` in order, with anything in place of each expression. */
export function matchesTemplate(template: string, uri: string): boolean {
  const [prefix = '', ...literals] = template.split(/\{[^{}]*\}/);
  const suffix = literals.pop();
  if (suffix === undefined) return template === uri;
  let offset = prefix.length;
  for (const literal of literals) {
    const index = uri.indexOf(literal, offset);
    if (index < 0) return false;
    offset = index + literal.length;
  }
  return uri.startsWith(prefix) && uri.endsWith(suffix) && offset <= uri.length - suffix.length;
}

/** Returns the listed item with `name`. A URI that matches a resource template counts as listed. */
function findItem(profile: RevisionProfile, kind: Kind, name: string): Json | undefined {
  const matchesName = ({ uriTemplate }: Json): boolean => matchesTemplate(String(uriTemplate), name);
  const isTemplated = kind === 'resources' && profile.resourceTemplates.items.some(matchesName);
  return (
    profile[kind].items.find((item) => item[KINDS[kind].identity] === name) ?? (isTemplated ? { uri: name } : undefined)
  );
}

/** Lists the allowed items that the server offers at this revision. Without one, the check is not applicable. */
export function listAllowedItems({ job, profile, discovery }: CheckContext, kind: Kind): Json[] {
  const { flag, option } = KINDS[kind];
  const items = [...new Set(job.access[option])].map((name) => findItem(profile, kind, name)).filter(isJson);
  if (items.length > 0) return items;
  if (job.access[option].length > 0 && !discovery.profiles.some(({ capabilities }) => capabilities.includes(kind))) {
    throw new Skip(
      'undeclared-capability',
      `The server does not declare ${kind}: see probe/lifecycle:undeclared-capabilities.`,
    );
  }
  throw new NotApplicable('nothing-allowed', `No ${flag} names an item at this revision.`);
}

/** Runs `work` with a new HTTP client for the server. */
type RunWithClient = <Result>(work: (httpClient: RecordingHttpClient) => Promise<Result>) => Promise<Result>;

/** Returns `profile` with the lists of `kind`, which discovery does not read unless the capability is declared. */
async function addUndeclaredLists(profile: RevisionProfile, kind: Kind, run: RunWithClient): Promise<RevisionProfile> {
  if (profile.capabilities.includes(kind)) return profile;
  const readLists = async (httpClient: RecordingHttpClient): Promise<RevisionProfile> => {
    const client = await McpClient.open(httpClient, profile.revision);
    const completed = { ...profile };
    for (const listKind of LIST_KINDS.filter(({ capability }) => capability === kind)) {
      completed[listKind.key] = await readListing(client, listKind);
    }
    return completed;
  };
  return run(readLists).catch(() => profile);
}

/**
 * Throws if an allowed name is listed at no tested revision, or if arguments are given for an item that is not allowed.
 * A name that is listed without its capability is valid: the fault is the server's, and a check reports it.
 */
export async function validateAllowedNames(
  access: AccessPolicy,
  { profiles }: ServerInfo,
  run: RunWithClient,
): Promise<void> {
  const problems: string[] = [];
  for (const kind of Object.keys(KINDS) as Kind[]) {
    const { flag, option, identity } = KINDS[kind];
    // A list that cannot be read is a failing check, and proves nothing about a name.
    if (profiles.length === 0 || profiles.some((profile) => profile[kind].error)) continue;
    const listMissingNames = (candidates: RevisionProfile[]): string[] =>
      access[option].filter((name) => !candidates.some((profile) => findItem(profile, kind, name)));
    if (listMissingNames(profiles).length === 0) continue;
    const completed = await Promise.all(profiles.map((profile) => addUndeclaredLists(profile, kind, run)));
    const listed = profiles.flatMap((profile) => profile[kind].items.map((item) => String(item[identity])));
    for (const name of listMissingNames(completed)) {
      const isDeclared = profiles.some(({ capabilities }) => capabilities.includes(kind));
      const hint = isDeclared ? formatSuggestion(name, listed) : ` The server does not declare the ${kind} capability.`;
      problems.push(`${flag} ${quoteValue(name)} is not in the server's ${kind}.${hint}`);
    }
  }
  for (const [key, kind] of [
    ['toolArguments', 'tools'],
    ['promptArguments', 'prompts'],
  ] as const) {
    const { option } = KINDS[kind];
    for (const name of Object.keys(access[key]).filter((it) => !access[option].includes(it))) {
      problems.push(`${key} has ${quoteValue(name)}, which is not in ${option}.`);
    }
  }
  if (problems.length > 0)
    throw new DiagnosedError({ message: problems.join('\n'), fix: 'Correct the name, or remove it.' });
}
