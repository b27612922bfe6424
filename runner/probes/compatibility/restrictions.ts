import { isJson, type Json } from '../../mcp/json-rpc.js';
import type { ClientProfile } from '../../model/client-profiles.js';
import { type JsonPath, resolvePointer } from '../json-path.js';
import { loadAjv } from '../schemas.js';
import type { Subschema } from './subschemas.js';

export interface ToolDefinition {
  name: string;
  inputSchema: Json;
  /** `inputSchema` and the schemas inside it. */
  subschemas: Subschema[];
  serverName: string;
}

/** Something that MCP allows in a tool definition, and that a client rejects. */
export interface Restriction {
  id: string;
  clients: ClientProfile[];
  summary: string;
  /** Vendors' source files, or bug reports that quote the client's error. */
  sources: [string, ...string[]];
  expected: string;
  actual: string;
  fix: string;
  /** Returns the paths in the tool that violate it. */
  findPaths(tool: ToolDefinition): JsonPath[] | Promise<JsonPath[]>;
}

const VS_CODE_SOURCE =
  'https://github.com/microsoft/vscode-copilot-chat/blob/1700547f76f4a154cb27130be5b522fb27906648/src/extension/tools/common/toolSchemaNormalizer.ts';
const OPENAI_ROOT_SOURCE = 'https://github.com/langchain-ai/langchainjs/issues/9804';
const GEMINI_SOURCE =
  'https://github.com/googleapis/googleapis/blob/130b113520c1b3fffd90f67198681b5fe84de464/google/ai/generativelanguage/v1beta/content.proto';

const findRootKeywords =
  (...keywords: string[]): Restriction['findPaths'] =>
  ({ inputSchema }) =>
    keywords.filter((keyword) => keyword in inputSchema).map((keyword) => ['inputSchema', keyword]);

const findSubschemas =
  (isRejected: (schema: Json) => boolean): Restriction['findPaths'] =>
  ({ subschemas }) =>
    subschemas.filter(({ schema }) => isRejected(schema)).map(({ path }) => path);

async function findDraft7Violation({ inputSchema }: ToolDefinition): Promise<JsonPath[]> {
  const ajv = await loadAjv('draft-07');
  const pointer = ajv.validate(ajv.defaultMeta() as string, inputSchema) ? undefined : ajv.errors?.[0]?.instancePath;
  // VS Code coerces types while it validates, so it accepts the boolean bounds of draft 4.
  if (pointer === undefined || /exclusiveM(in|ax)imum$/.test(pointer)) return [];
  return [['inputSchema', ...resolvePointer(inputSchema, pointer).path]];
}

export const RESTRICTIONS: Restriction[] = [
  {
    id: 'tool-name',
    clients: ['claude-desktop', 'openai'],
    summary: 'Each tool name has 1 to 64 letters, digits, underscores and hyphens.',
    sources: [
      'https://github.com/hostinger/api-mcp-server/issues/51',
      'https://github.com/openai/openai-python/blob/7db7fded843ae576ebb3e8b0b24464f384d6c9c6/src/openai/types/shared_params/function_definition.py',
    ],
    expected: 'a name that matches ^[a-zA-Z0-9_-]{1,64}$',
    actual: 'another name',
    fix: 'Rename the tool: replace dots with underscores, and use at most 64 characters.',
    findPaths: ({ name }) => (/^[\w-]{1,64}$/.test(name) ? [] : [['name']]),
  },
  {
    id: 'qualified-name-length',
    clients: ['cursor'],
    summary: "The server's name and each tool name have fewer than 60 characters together.",
    sources: ['https://github.com/ComposioHQ/composio/issues/2788'],
    expected: 'fewer than 60 characters in the server name and the tool name',
    actual: '60 or more',
    fix: "Shorten the tool name, or the server's name in serverInfo and in the client's configuration.",
    findPaths: ({ name, serverName }) => (Math.max(serverName.length, 1) + name.length < 60 ? [] : [['name']]),
  },
  {
    id: 'property-names',
    clients: ['anthropic', 'claude-desktop'],
    summary: 'Each parameter name has 1 to 64 letters, digits, underscores, dots and hyphens.',
    sources: ['https://github.com/twilio-labs/mcp/issues/55'],
    expected: 'a parameter name that matches ^[a-zA-Z0-9_.-]{1,64}$',
    actual: 'another name',
    fix: 'Rename the parameter, and map it to the upstream name inside the tool.',
    findPaths: ({ inputSchema: { properties } }) =>
      Object.keys(isJson(properties) ? properties : {})
        .filter((key) => !/^[\w.-]{1,64}$/.test(key))
        .map((key) => ['inputSchema', 'properties', key]),
  },
  {
    id: 'root-combinators',
    clients: ['anthropic', 'claude-desktop', 'openai'],
    summary: 'No input schema has `oneOf`, `anyOf` or `allOf` at its root.',
    sources: ['https://github.com/makenotion/notion-mcp-server/issues/340', OPENAI_ROOT_SOURCE],
    expected: 'no oneOf, anyOf or allOf at the root',
    actual: 'one of them',
    fix: 'Move the alternatives into a property, or validate them inside the tool.',
    findPaths: findRootKeywords('oneOf', 'anyOf', 'allOf'),
  },
  {
    id: 'root-keywords',
    clients: ['openai'],
    summary: 'No input schema has `not` or `enum` at its root.',
    sources: [OPENAI_ROOT_SOURCE],
    expected: 'no not or enum at the root',
    actual: 'one of them',
    fix: 'Remove the keyword from the root, and validate the condition inside the tool.',
    findPaths: findRootKeywords('not', 'enum'),
  },
  {
    id: 'root-properties',
    clients: ['openai'],
    summary: 'Each input schema has `properties`.',
    sources: ['https://github.com/github/github-mcp-server/issues/1548'],
    expected: 'the member properties',
    actual: 'a schema without it',
    fix: 'Add "properties": {} to the input schema of a tool without parameters.',
    findPaths: ({ inputSchema }) => ('properties' in inputSchema ? [] : [['inputSchema']]),
  },
  {
    id: 'array-items',
    clients: ['openai', 'vscode'],
    summary: 'Each array schema has `items`.',
    sources: [VS_CODE_SOURCE, 'https://github.com/spacelift-io/spacectl/issues/402'],
    expected: 'an array schema with items',
    actual: 'one without it',
    fix: 'Add items to the array schema. "items": {} accepts any element.',
    findPaths: findSubschemas(({ type, items }) => type === 'array' && !items),
  },
  {
    id: 'draft-07',
    clients: ['vscode'],
    summary: 'Each input schema is also valid in JSON Schema draft 7.',
    sources: [VS_CODE_SOURCE],
    expected: 'a value that the draft 7 meta-schema accepts',
    actual: 'another value',
    fix: 'Write the keyword in a form that both dialects accept.',
    findPaths: findDraft7Violation,
  },
  {
    id: 'string-enums',
    clients: ['gemini'],
    summary: 'Each `enum` has only strings.',
    sources: [GEMINI_SOURCE, 'https://github.com/microsoft/azure-devops-mcp/issues/139'],
    expected: 'an enum of strings',
    actual: 'a member of another type',
    fix: 'Use strings in the enum, or replace it with minimum and maximum.',
    findPaths: findSubschemas(
      (schema) => Array.isArray(schema.enum) && schema.enum.some((it) => typeof it !== 'string'),
    ),
  },
  {
    id: 'single-type',
    clients: ['gemini'],
    summary: 'No `type` is an array.',
    sources: ['https://github.com/nanbingxyz/5ire/issues/218', GEMINI_SOURCE],
    expected: 'one type',
    actual: 'an array of types',
    fix: 'Give the schema one type. To allow no value, leave the parameter out of required.',
    findPaths: findSubschemas(({ type }) => Array.isArray(type)),
  },
];
