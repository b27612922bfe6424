import type { Case, Json } from '../types.js';

const withTool = (schema: Json, name = 'find_order'): Case['behavior'] => ({
  tools: [{ name, description: 'Finds an order.', inputSchema: { type: 'object', properties: {}, ...schema } }],
});
const withParameter = (schema: Json): Case['behavior'] => withTool({ properties: { filter: schema } });

export const COMPATIBILITY_CASES: Case[] = [
  {
    name: 'has a dot in a tool name',
    behavior: withTool({}, 'orders.find'),
    expected: { 'compatibility:tool-name': 'advisory' },
    message: /Tool "orders\.find" at \$\.name: .* rejected by Claude Desktop and the OpenAI API/,
  },
  {
    name: 'has a dot in a tool name, under --client-profile openai',
    behavior: withTool({}, 'orders.find'),
    options: { clientProfiles: ['openai'] },
    expected: { 'compatibility:tool-name': 'fail' },
  },
  {
    name: 'has a dot in a tool name, under --client-profile gemini',
    behavior: withTool({}, 'orders.find'),
    options: { clientProfiles: ['gemini'] },
    expected: { 'compatibility:tool-name': 'advisory' },
  },
  {
    name: 'has 60 characters in its name and a tool name',
    revision: '2026-07-28',
    behavior: withTool({}, 'a'.repeat(54)),
    expected: { 'compatibility:qualified-name-length': 'advisory' },
    message: /Cursor/,
  },
  { name: 'has 59 characters in its name and a tool name', behavior: withTool({}, 'a'.repeat(53)) },
  {
    name: 'has brackets in a parameter name',
    behavior: withTool({ properties: { 'filter[id]': { type: 'string' } } }),
    expected: { 'compatibility:property-names': 'advisory' },
    message: /\$\.inputSchema\.properties\["filter\[id\]"\]/,
  },
  {
    name: 'has anyOf at the root of an input schema',
    behavior: withTool({ anyOf: [{ required: ['id'] }, { required: ['code'] }] }),
    expected: { 'compatibility:root-combinators': 'advisory' },
    message: /"find_order" at \$\.inputSchema\.anyOf.*Anthropic/,
  },
  {
    name: 'has not at the root of an input schema',
    behavior: withTool({ not: { required: ['id'] } }),
    expected: { 'compatibility:root-keywords': 'advisory' },
  },
  {
    name: 'has an input schema without properties',
    behavior: withTool({ properties: undefined }),
    expected: { 'compatibility:root-properties': 'advisory' },
  },
  {
    name: 'has a nested array schema without items',
    transport: 'stdio',
    behavior: withParameter({ anyOf: [{ type: 'string' }, { type: 'array' }] }),
    expected: { 'compatibility:array-items': 'advisory' },
    message: /\$\.inputSchema\.properties\.filter\.anyOf\[1\].*VS Code Copilot/,
  },
  {
    name: 'repeats a member of an enum',
    behavior: withParameter({ type: 'string', enum: ['open', 'open'] }),
    expected: { 'compatibility:draft-07': 'advisory' },
    message: /properties\.filter\.enum/,
  },
  {
    name: 'has a numeric enum',
    behavior: withParameter({ type: 'number', enum: [1, 2] }),
    expected: { 'compatibility:string-enums': 'advisory' },
    message: /properties\.filter.*Gemini/,
  },
  {
    name: 'has an array of types',
    behavior: withParameter({ type: ['string', 'null'] }),
    expected: { 'compatibility:single-type': 'advisory' },
  },
  {
    name: 'has schema keywords in a default value and as parameter names',
    behavior: withTool({
      properties: { anyOf: { type: 'object', default: { type: 'array', enum: [1] } }, enum: { type: 'string' } },
    }),
  },
];
