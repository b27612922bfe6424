import { isJson, type Json } from '../../mcp/json-rpc.js';
import type { JsonPath } from '../json-path.js';

const MAP_KEYWORDS = new Set([
  'properties',
  'patternProperties',
  'dependentSchemas',
  'dependencies',
  '$defs',
  'definitions',
]);
const SCHEMA_KEYWORDS = new Set([
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
]);

export interface Subschema {
  schema: Json;
  path: JsonPath;
}

/** Lists `schema` and every schema inside it. The values of `default`, `const` and `examples` are not schemas. */
export function listSubschemas(schema: unknown, path: JsonPath = [], found: Subschema[] = []): Subschema[] {
  if (!isJson(schema)) return found;
  found.push({ schema, path });
  for (const [keyword, value] of Object.entries(schema)) {
    if (MAP_KEYWORDS.has(keyword) && isJson(value)) {
      for (const [name, child] of Object.entries(value)) listSubschemas(child, [...path, keyword, name], found);
    } else if (SCHEMA_KEYWORDS.has(keyword) && Array.isArray(value)) {
      for (const [index, child] of value.entries()) listSubschemas(child, [...path, keyword, index], found);
    } else if (SCHEMA_KEYWORDS.has(keyword)) {
      listSubschemas(value, [...path, keyword], found);
    }
  }
  return found;
}
