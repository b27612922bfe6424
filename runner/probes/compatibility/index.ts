import { isJson } from '../../mcp/json-rpc.js';
import { getServerInfo } from '../../mcp/server-info.js';
import { CLIENT_PROFILES } from '../../model/client-profiles.js';
import { listFixtures } from '../../model/fixture-features.js';
import { assertThat, formatTruncatedList, quoteValue, Skip } from '../assertions.js';
import { defineSetup } from '../context.js';
import { formatJsonPath } from '../json-path.js';
import { type CheckDefinition, defineCheck, type Probe } from '../probe.js';
import { RESTRICTIONS, type Restriction, type ToolDefinition } from './restrictions.js';
import { listSubschemas } from './subschemas.js';

const CLIENT_LIST = new Intl.ListFormat('en-GB');

/** The suite prescribes the names and schemas of its fixtures, so they are left out. */
const getTools = defineSetup(async ({ profile }): Promise<ToolDefinition[]> => {
  const { tools } = profile;
  if (tools.error) throw new Skip('listing-failed', 'tools/list failed.');
  const { name: serverName } = getServerInfo(profile) ?? {};
  const fixtures = new Set(listFixtures(profile));
  return tools.items.flatMap(({ name, inputSchema }) =>
    typeof name === 'string' && isJson(inputSchema) && !fixtures.has(name)
      ? {
          name,
          inputSchema,
          serverName: typeof serverName === 'string' ? serverName : '',
          subschemas: listSubschemas(inputSchema, ['inputSchema']),
        }
      : [],
  );
});

function defineRestrictionCheck(restriction: Restriction): CheckDefinition {
  const { id, clients, summary, sources, expected, actual, fix } = restriction;
  const clientNames = CLIENT_LIST.format(clients.map((client) => CLIENT_PROFILES[client]));
  return defineCheck({
    id,
    requirement: { level: 'ADVISORY', summary: `${summary} Required by ${clientNames}.`, specPath: sources[0] },
    fix,
    async run(context) {
      const locations: string[] = [];
      for (const tool of await getTools(context)) {
        for (const path of await restriction.findPaths(tool)) {
          locations.push(`${quoteValue(tool.name)} at ${formatJsonPath(path)}`);
        }
      }
      const isSelected = clients.some((client) => context.job.settings.clientProfiles?.includes(client));
      assertThat(locations.length === 0, {
        subject: `Tool ${formatTruncatedList(locations)}`,
        expected,
        actual,
        detail: `It is rejected by ${clientNames}.`,
        level: isSelected ? 'MUST' : 'ADVISORY',
        exchanges: [],
      });
    },
  });
}

export const compatibility: Probe = {
  name: 'probe/compatibility',
  summary: 'Tool definitions that MCP allows and that some clients reject.',
  prerequisites: { capabilities: ['tools'], lane: 'direct', once: true },
  verifyApplicable: getTools,
  checks: RESTRICTIONS.map(defineRestrictionCheck),
};
