import { attempt, omit } from 'es-toolkit';
import { sample } from 'openapi-sampler';
import { isJson, type Json } from '../../mcp/json-rpc.js';
import { encodeHeaderValue } from '../../mcp/wire-format.js';
import { findValueError } from '../schemas.js';
import { toJson } from '../traffic/connection.js';
import { createUnknownName } from '../unknown-names.js';
import { HTTP_TOKEN, listHeaderAnnotations } from './tools.js';

/** Generates a value for each required property of `schema`. Returns undefined unless the result is valid. */
export async function generateArguments(schema: Json): Promise<Json | undefined> {
  const options = { skipNonRequired: true, quiet: true, enablePatterns: true };
  const [, values] = attempt(() => sample({ type: 'object', ...schema }, options, schema));
  return isJson(values) && !(await findValueError(schema, values)) ? values : undefined;
}

const MAX_TEXT_LENGTH = 10_000;

/** Lists values of the right type that are just outside the limits of `schema`. */
function listOutOfRangeValues(schema: Json): unknown[] {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, minLength, maxLength, minItems, pattern, type } =
    schema;
  return [
    typeof minimum === 'number' ? minimum - 1 : exclusiveMinimum,
    typeof maximum === 'number' ? maximum + 1 : exclusiveMaximum,
    minLength ? '' : undefined,
    Number(maxLength) < MAX_TEXT_LENGTH ? 'a'.repeat(Math.max(Number(maxLength) + 1, 0)) : undefined,
    minItems ? [] : undefined,
    pattern ? '!' : undefined,
    type === 'integer' ? 1.5 : undefined,
    // Schema generators give every integer the limits of a double, which a parser may round.
  ].filter((value) => value !== undefined && (typeof value !== 'number' || Math.abs(value) < Number.MAX_SAFE_INTEGER));
}

/** Derives at most one invalid set of arguments from `valid` for each kind of defect. */
export async function buildInvalidArguments(schema: Json, valid: Json): Promise<{ defect: string; values: Json }[]> {
  const required = Array.isArray(schema.required) ? schema.required.map(String) : [];
  const properties = toJson(schema.properties);
  const optional = Object.keys(properties).filter((name) => !required.includes(name));
  const replaceValues = (names: string[], listValues: (property: Json, name: string) => unknown[]): Json[] =>
    names.flatMap((name) => listValues(toJson(properties[name]), name).map((value) => ({ ...valid, [name]: value })));
  // No validator coerces a scalar to an object, or the reverse.
  const listWrongTypes = ({ type }: Json, name: string): unknown[] => [
    isJson(valid[name]) || type === 'object' ? 1 : { invalid: true },
  ];
  const candidates = {
    'a required argument omitted': required.map((name) => omit(valid, [name])),
    'an argument of the wrong type': replaceValues(required, listWrongTypes),
    // A tool that does not validate would take the value for `true`, and a flag such as `force` may do harm.
    'an optional argument of the wrong type': replaceValues(optional, (property, name) =>
      JSON.stringify(property).includes('"boolean"') ? [] : listWrongTypes(property, name),
    ),
    'a value that is not in its enum': replaceValues([...required, ...optional], (property) =>
      Array.isArray(property.enum) ? [createUnknownName()] : [],
    ),
    'a value outside its limits': replaceValues([...required, ...optional], listOutOfRangeValues),
  };
  const invalid = [];
  for (const [defect, variants] of Object.entries(candidates)) {
    for (const values of variants) {
      if (!(await findValueError(schema, values))) continue;
      invalid.push({ defect, values });
      break;
    }
  }
  return invalid;
}

/** Builds the `Mcp-Param-*` headers that mirror the annotated arguments, from 2026-07-28. */
export function buildParameterHeaders(schema: unknown, values: Json): Record<string, string> {
  const headers = listHeaderAnnotations(schema).flatMap(({ name, path = [] }) => {
    const value = path.reduce<unknown>((parent, key) => (isJson(parent) ? parent[key] : undefined), values);
    const isMirrored = value !== undefined && typeof value !== 'object' && HTTP_TOKEN.test(String(name));
    return isMirrored ? [[`Mcp-Param-${name}`, encodeHeaderValue(String(value))]] : [];
  });
  return Object.fromEntries(headers);
}
