import { uniq } from 'es-toolkit';
import { isJson, type Json } from '../mcp/json-rpc.js';
import { flattenJson } from '../util/json.js';
import { type Change, diffSchemas, type SchemaRole } from './schema-diff.js';

/** The value of each hint that allows a client to skip a confirmation or to retry. */
const SAFE_HINT_VALUES: Json = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};
const DOCUMENTATION_KEYS = ['description', 'title', 'default', 'deprecated', 'mimeType'];

/** A removal is breaking, and an addition is not. */
export function diffPresence(path: string[], wasPresent: boolean, isPresent: boolean): Change[] {
  const [before, after] = wasPresent ? ['present', 'absent'] : ['absent', 'present'];
  return wasPresent === isPresent ? [] : [{ path, aspect: 'presence', before, after, isBreaking: wasPresent }];
}

/** Applies the specification's defaults. `destructiveHint` and `idempotentHint` do not apply to a read-only tool. */
function getEffectiveHints({ annotations }: Json): Json {
  const hints = isJson(annotations) ? annotations : {};
  return {
    readOnlyHint: hints.readOnlyHint ?? false,
    openWorldHint: hints.openWorldHint ?? true,
    ...(!hints.readOnlyHint && {
      destructiveHint: hints.destructiveHint ?? true,
      idempotentHint: hints.idempotentHint ?? false,
    }),
  };
}

/** A hint that loses its safe value is breaking. */
export function diffHints(previous: Json, current: Json): Change[] {
  const [before, after] = [getEffectiveHints(previous), getEffectiveHints(current)];
  return Object.keys(before)
    .filter((hint) => hint in after && before[hint] !== after[hint])
    .map((hint) => ({
      path: [hint],
      aspect: 'value',
      before: JSON.stringify(before[hint]),
      after: JSON.stringify(after[hint]),
      isBreaking: before[hint] === SAFE_HINT_VALUES[hint],
    }));
}

const listArguments = (prompt: Json): Json[] =>
  Array.isArray(prompt.arguments) ? prompt.arguments.filter(isJson) : [];

export function diffArguments(previous: Json, current: Json, role: SchemaRole): Change[] {
  const toSchema = (prompt: Json): Json => ({
    type: 'object',
    properties: Object.fromEntries(listArguments(prompt).map(({ name }) => [name, true])),
    required: listArguments(prompt).flatMap(({ name, required }) => (required ? [name] : [])),
  });
  return diffSchemas(toSchema(previous), toSchema(current), role);
}

function diffOutputs({ outputSchema: previous }: Json, { outputSchema: current }: Json): Change[] {
  return previous && current ? diffSchemas(previous, current, 'output') : diffPresence([], !!previous, !!current);
}

/** Only `optional` accepts the calls of both other modes. */
function diffTaskSupport(previous: Json, current: Json): Change[] {
  const [before, after] = [previous, current].map(({ execution }) =>
    JSON.stringify((isJson(execution) && execution.taskSupport) || 'forbidden'),
  ) as [string, string];
  return before === after
    ? []
    : [{ path: ['taskSupport'], aspect: 'value', before, after, isBreaking: after !== '"optional"' }];
}

/** Returns the documentation values of `definition`, and the paths of all its nodes. Paths are serialized as JSON. */
function indexDocumentation(definition: Json): { values: Map<string, string>; nodes: Set<string> } {
  const argumentsByName = Object.fromEntries(listArguments(definition).map((argument) => [argument.name, argument]));
  const leaves = flattenJson({ ...definition, arguments: argumentsByName });
  // A default may be an object, whose leaves are below the keyword.
  const isInDefault = (path: string[]): boolean =>
    path.some((key, index) => key === 'default' && !['properties', 'arguments'].includes(path[index - 1] ?? ''));
  const documentation = leaves.filter(
    ({ path }) => DOCUMENTATION_KEYS.includes(path.at(-1) ?? '') || isInDefault(path),
  );
  return {
    values: new Map(documentation.map(({ path, json }) => [JSON.stringify(path), json])),
    nodes: new Set([
      '[]',
      ...leaves.flatMap(({ path }) => path.map((_, index) => JSON.stringify(path.slice(0, index + 1)))),
    ]),
  };
}

/** Lists changed descriptions, titles and defaults, except those of an added or removed subschema. */
function diffDocumentation(previous: Json, current: Json): Change[] {
  const [before, after] = [indexDocumentation(previous), indexDocumentation(current)];
  return uniq([...before.values.keys(), ...after.values.keys()]).flatMap((key) => {
    const path: string[] = JSON.parse(key);
    const parent = JSON.stringify(path.slice(0, -1));
    if (before.values.get(key) === after.values.get(key) || !before.nodes.has(parent) || !after.nodes.has(parent))
      return [];
    return {
      path,
      aspect: 'value',
      before: before.values.get(key) ?? 'absent',
      after: after.values.get(key) ?? 'absent',
      isBreaking: false,
    };
  });
}

/** Classifies the changes between two releases of a tool, a prompt or a resource. */
export function diffDefinitions(previous: Json, current: Json): Change[] {
  const prefixPaths = (key: string, changes: Change[]): Change[] =>
    changes.map((change) => ({ ...change, path: [key, ...change.path] }));
  return [
    ...prefixPaths('inputSchema', diffSchemas(previous.inputSchema, current.inputSchema, 'input')),
    ...prefixPaths('outputSchema', diffOutputs(previous, current)),
    ...prefixPaths('annotations', diffHints(previous, current)),
    ...prefixPaths('execution', diffTaskSupport(previous, current)),
    ...diffArguments(previous, current, 'input').map((change) => ({
      ...change,
      path: ['arguments', ...change.path.slice(1)],
    })),
    ...diffDocumentation(previous, current),
  ];
}
