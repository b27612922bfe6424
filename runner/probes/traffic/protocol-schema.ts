import { createRequire } from 'node:module';
import type { ErrorObject, ValidateFunction } from 'ajv';
import { maxBy, memoize, uniq } from 'es-toolkit';
import type { Revision } from '../../model/revision.js';
import { getDistPath } from '../../util/paths.js';
import { describeJsonType, type JsonPath, resolvePointer } from '../json-path.js';
import { FORMAT_NAMES, FORMATS } from './formats.js';
import type { Violation } from './results.js';

export type SchemaKey =
  `${'result' | 'request' | 'notification'} ${string}` | `error ${number}` | 'InputRequiredResult' | 'CreateTaskResult';

type ProtocolValidators = Map<SchemaKey, ValidateFunction>;

/** Loads what scripts/build/protocol-validators.ts precompiled. */
const loadValidators: (revision: Revision) => ProtocolValidators = memoize((revision) =>
  createRequire(import.meta.url)(getDistPath('protocol', `${revision}.cjs`))(FORMATS),
);

export function hasSchema(revision: Revision, key: SchemaKey): boolean {
  return loadValidators(revision).has(key);
}

function describeExpectation({ keyword, params }: ErrorObject): string {
  const descriptions: Record<string, () => string> = {
    type: () => `type ${[params.type].flat().join(' or ')}`,
    required: () => `the member ${params.missingProperty}`,
    const: () => JSON.stringify(params.allowedValue),
    enum: () => `one of ${params.allowedValues.join(', ')}`,
    format: () => FORMAT_NAMES[params.format] as string,
    minimum: () => `at least ${params.limit}`,
    maximum: () => `at most ${params.limit}`,
    maxItems: () => `at most ${params.limit} items`,
    discriminator: () => `a ${params.tag} that the revision defines`,
  };
  return descriptions[keyword]?.() ?? `a value that satisfies ${keyword}`;
}

function describeActual({ keyword }: ErrorObject, value: unknown): string {
  if (keyword === 'required') return 'an object without it';
  if (keyword === 'maxItems') return 'more';
  return keyword === 'type' || value === undefined ? describeJsonType(value) : 'another value';
}

/** Validates `value`, which is at `prefix` in its message. A key that the revision lacks accepts every value. */
export function findSchemaViolation(
  revision: Revision,
  key: SchemaKey,
  value: unknown,
  prefix: JsonPath = [],
): Violation | undefined {
  const validate = loadValidators(revision).get(key);
  if (!validate || validate(value)) return undefined;
  // Each member of a union contributes an error. The deepest is that of the closest member.
  const errors = (validate.errors ?? []).filter(({ keyword }) => keyword !== 'anyOf');
  const error = maxBy(errors, ({ instancePath }) => instancePath.split('/').length) as ErrorObject;
  const alternatives = errors.filter((it) => it.instancePath === error.instancePath && it.keyword === error.keyword);
  const tag = error.keyword === 'discriminator' ? `/${error.params.tag}` : '';
  const target = resolvePointer(value, error.instancePath + tag);
  return {
    path: [...prefix, ...target.path],
    expected: uniq(alternatives.map(describeExpectation)).join(' or '),
    actual: describeActual(error, target.value),
    value: target.value,
  };
}
