import { isJson, type Json } from '../mcp/json-rpc.js';
import type { RevisionProfile, ServerInfo } from '../mcp/server-info.js';
import type { Sdk } from '../model/sdk-deviations.js';
import { toJson } from './traffic/connection.js';

/** The Python SDK's FastMCP class declares exactly these values, and has no setting for them. */
function hasFastMcpCapabilities({ experimental, tools, resources }: Json): boolean {
  return isJson(experimental) && toJson(tools).listChanged === false && toJson(resources).subscribe === false;
}

/** The Python SDK 2 serializes members alphabetically, and its MCPServer class always declares these before 2026-07-28. */
const MCP_SERVER_CAPABILITIES =
  '"prompts":{"listChanged":false},"resources":{"listChanged":false,"subscribe":false},"tools":{"listChanged":false}';

/** What each SDK's server class adds to every tool that is registered with it. */
const TOOL_TRAITS: Record<Sdk, (tool: Json, inputSchema: Json, capabilities: Json) => boolean> = {
  python: ({ name }, { title }) => title === `${name}Arguments`,
  'typescript-1': ({ execution }) => toJson(execution).taskSupport === 'forbidden',
  'typescript-2': (_tool, schema) => Object.keys(schema).slice(0, 2).join() === 'type,$schema',
  go: (tool, schema) =>
    /\binputSchema,name\b/.test(Object.keys(tool).join()) &&
    /^type,(properties,)?(required,)?additionalProperties$/.test(Object.keys(schema).join()),
  // Schema generators also start with `$schema`, so the order of the default capabilities has to match too.
  ruby: (_tool, schema, capabilities) =>
    Object.keys(schema)[0] === '$schema' && Object.keys(capabilities).join() === 'tools,prompts,resources,logging',
};

function identifyProfileSdk({ initializeResult, tools }: RevisionProfile): Sdk | undefined {
  const capabilities = toJson(initializeResult.capabilities);
  if (hasFastMcpCapabilities(capabilities) || JSON.stringify(capabilities).includes(MCP_SERVER_CAPABILITIES)) {
    return 'python';
  }
  return (Object.keys(TOOL_TRAITS) as Sdk[]).find((sdk) =>
    tools.items.some((tool) => TOOL_TRAITS[sdk](tool, toJson(tool.inputSchema), capabilities)),
  );
}

/** Returns the official SDK that the handshake or the tools of a server show at any revision, if they show one. */
export function identifySdk({ profiles }: Pick<ServerInfo, 'profiles'>): Sdk | undefined {
  return profiles.map(identifyProfileSdk).find(Boolean);
}
