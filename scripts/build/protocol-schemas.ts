import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { get, set } from 'es-toolkit/compat';
import type { Json } from '../../runner/mcp/json-rpc.js';
import { REVISIONS, type Revision } from '../../runner/model/revision.js';
import { SUITE_ALIASES } from '../../runner/model/versions.js';
import { packageRoot } from '../../runner/util/paths.js';

/** The definitions of one revision's JSON Schema, by name. */
export type Definitions = Record<string, Json>;

const SCHEMA_START = /\{\$schema:`[^`]+`,(?:definitions|\$defs):\{Annotations:/g;
const STRING_OR_BRACE = /(["'`])(?:\\.|(?!\1)[^\\])*\1|[{}]/gs;

/** Returns the object literal that `source` starts with. */
function sliceObjectLiteral(source: string): string {
  let depth = 0;
  for (const { 0: token, index } of source.matchAll(STRING_OR_BRACE)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return source.slice(0, index + 1);
  }
  throw new Error('A protocol schema in the suite has no closing brace.');
}

export function getReferenceName(schema: Json): string {
  return String(schema.$ref).split('/').at(-1) as string;
}

/** Aligns the generated JSON Schema with schema.ts and the text, which are normative. */
function applyErrata(definitions: Definitions): void {
  const patch = (path: string, keyword: string, value: unknown): void => {
    if (get(definitions, path)) set(definitions, `${path}.${keyword}`, value);
  };
  // The generator turned `number` into `integer`, and dropped `null`.
  for (const name of ['minimum', 'maximum', 'default']) patch(`NumberSchema.properties.${name}`, 'type', 'number');
  patch('Task.properties.pollInterval', 'type', 'number');
  if (definitions.JSONValue) definitions.JSONValue = {};
  // Only the text has these limits.
  patch('CompleteResult.properties.completion.properties.values', 'maxItems', 100);
  for (const name of ['ImageContent', 'AudioContent']) patch(`${name}.properties.mimeType`, 'format', 'media-type');
}

/** Rewrites a union whose members differ in a constant, so that an error concerns only the member that was meant. */
function addDiscriminators(value: unknown, definitions: Definitions): void {
  if (typeof value !== 'object' || value === null) return;
  for (const child of Object.values(value)) addDiscriminators(child, definitions);
  const schema = value as Json;
  if (!Array.isArray(schema.anyOf)) return;
  const members = schema.anyOf.map((member) => definitions[getReferenceName(member)]);
  const propertyName = ['type', 'method'].find((name) => {
    const constants = members.map((member) => get(member, `properties.${name}.const`));
    return constants.every(Boolean) && new Set(constants).size === members.length;
  });
  if (!propertyName) return;
  Object.assign(schema, { type: 'object', oneOf: schema.anyOf, discriminator: { propertyName } });
  delete schema.anyOf;
}

/** Reads the specification's JSON Schemas from the pinned suite, whose bundle embeds them, oldest first. */
export function readProtocolSchemas(): Record<Revision, Definitions> {
  const source = readFileSync(join(packageRoot, 'node_modules', SUITE_ALIASES[0], 'dist/index.js'), 'utf8');
  const starts = [...source.matchAll(SCHEMA_START)];
  if (starts.length !== REVISIONS.length) {
    throw new Error(`Expected ${REVISIONS.length} protocol schemas in ${SUITE_ALIASES[0]}, found ${starts.length}.`);
  }
  const entries = starts.map(({ index }, position) => {
    const text: string = runInNewContext(`JSON.stringify(${sliceObjectLiteral(source.slice(index))})`);
    const schema = JSON.parse(text.replaceAll('"#/definitions/', '"#/$defs/'));
    const definitions: Definitions = schema.$defs ?? schema.definitions;
    applyErrata(definitions);
    addDiscriminators(definitions, definitions);
    return [REVISIONS[position], definitions];
  });
  return Object.fromEntries(entries);
}
