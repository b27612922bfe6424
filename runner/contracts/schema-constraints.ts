import { maxBy, pick } from 'es-toolkit';
import { isJson, type Json } from '../mcp/json-rpc.js';
import { toCanonicalJson } from '../util/json.js';
import type { SchemaReader, Variant } from './schema-reader.js';

const NUMBER_BOUNDS: [string, string] = ['minimum', 'maximum'];
/** The keywords of the lower and the upper bound, by the type that they apply to. */
const BOUND_KEYWORDS = new Map<string, [string, string]>([
  ['number', NUMBER_BOUNDS],
  ['integer', NUMBER_BOUNDS],
  ['string', ['minLength', 'maxLength']],
  ['array', ['minItems', 'maxItems']],
  ['object', ['minProperties', 'maxProperties']],
]);

/** Groups of keywords that are satisfied only by an equal group, each with the types that it applies to. */
const OPAQUE_GROUPS: [keywords: string[], types?: string[]][] = [
  [['not']],
  [['if', 'then', 'else']],
  [['oneOf']],
  [['$dynamicRef']],
  [['$recursiveRef']],
  [['format'], ['string', 'number', 'integer']],
  [['pattern'], ['string']],
  [['multipleOf'], ['number', 'integer']],
  [['contains', 'minContains', 'maxContains'], ['array']],
  ...['uniqueItems', 'unevaluatedItems'].map((keyword): [string[], string[]] => [[keyword], ['array']]),
  ...['patternProperties', 'dependentRequired', 'dependentSchemas', 'dependencies', 'unevaluatedProperties'].map(
    (keyword): [string[], string[]] => [[keyword], ['object']],
  ),
];

export const CONSTRAINT_KEYWORDS: string[] = [
  ...[...BOUND_KEYWORDS.values()].flat(),
  'exclusiveMinimum',
  'exclusiveMaximum',
  'propertyNames',
  ...OPAQUE_GROUPS.flatMap(([keywords]) => keywords),
];

export interface ConstraintViolation {
  keyword: string;
  source: string;
  target: string;
}

/** A variant, with the reader of its document. */
export interface Operand {
  variant: Variant;
  reader: SchemaReader;
}

/** An upper bound is negated, so a greater `limit` is always stricter. */
interface Bound {
  limit: number;
  isExclusive: boolean;
}

function getBound({ type, value, parts }: Variant, keyword: string, sign: 1 | -1): Bound | undefined {
  const exclusiveKeyword = keyword.replace(/^m/, 'exclusiveM');
  const bounds = parts.flatMap((part) => [
    // In draft-04, the exclusive keyword is a boolean.
    { limit: part[keyword], isExclusive: part[exclusiveKeyword] === true },
    { limit: part[exclusiveKeyword], isExclusive: true },
  ]);
  const literal = value === undefined ? undefined : JSON.parse(value);
  bounds.push({ limit: typeof literal === 'string' ? [...literal].length : literal, isExclusive: false });
  const isNumeric = NUMBER_BOUNDS.includes(keyword);
  const effectiveBounds = bounds.flatMap(({ limit, isExclusive }) => {
    // zod bounds every integer by the safe range, and every length is at least 0.
    if (typeof limit !== 'number' || sign * limit <= (isNumeric || sign < 0 ? -Number.MAX_SAFE_INTEGER : 0)) return [];
    if (type !== 'integer') return { limit: sign * limit, isExclusive };
    return { limit: isExclusive ? Math.floor(sign * limit) + 1 : Math.ceil(sign * limit), isExclusive: false };
  });
  return maxBy(
    effectiveBounds.sort((a, b) => Number(b.isExclusive) - Number(a.isExclusive)),
    ({ limit }) => limit,
  );
}

function findBoundViolations(source: Variant, target: Variant): ConstraintViolation[] {
  return (BOUND_KEYWORDS.get(source.type) ?? []).flatMap((keyword, index) => {
    const sign = index === 0 ? 1 : -1;
    const actual = getBound(source, keyword, sign);
    const required = getBound({ ...target, type: source.type, value: undefined }, keyword, sign);
    if (!required) return [];
    if (
      actual &&
      (actual.limit > required.limit || (actual.limit === required.limit && actual.isExclusive >= required.isExclusive))
    )
      return [];
    const formatBound = (bound?: Bound): string =>
      bound ? `${sign * bound.limit}${bound.isExclusive ? ' (exclusive)' : ''}` : 'absent';
    return { keyword, source: formatBound(actual), target: formatBound(required) };
  });
}

/** Serializes `schema` without its documentation, followed by every schema that it references. */
function serializeWithReferences(schema: Json, reader: SchemaReader): string {
  const references = new Set<string>();
  const stripDocumentation = (node: unknown): unknown => {
    if (Array.isArray(node)) return node.map(stripDocumentation);
    if (!isJson(node)) return node;
    if (typeof node.$ref === 'string') references.add(node.$ref);
    return Object.fromEntries(
      Object.entries(node)
        .filter(([key, value]) => !((key === 'description' || key === 'title') && typeof value === 'string'))
        .map(([key, value]) => [key, key === 'const' || key === 'enum' ? value : stripDocumentation(value)]),
    );
  };
  const nodes = [stripDocumentation(schema)];
  for (const reference of references) nodes.push(stripDocumentation(reader.resolveReference(reference)));
  return toCanonicalJson(nodes);
}

/** Tests whether no value matches both variants, by their types, their values, or a discriminator property. */
function areDisjoint(left: Variant, right: Variant, reader: SchemaReader, isNested = false): boolean {
  if (left.value !== undefined && right.value !== undefined) return left.value !== right.value;
  if (left.type !== right.type)
    return BOUND_KEYWORDS.get(left.type) !== NUMBER_BOUNDS || BOUND_KEYWORDS.get(right.type) !== NUMBER_BOUNDS;
  if (left.type !== 'object' || isNested || [...left.parts, ...right.parts].some((part) => part.patternProperties))
    return false;
  return [...left.required, ...right.required].some((name) => {
    const [leftVariants = [], rightVariants = []] = [left, right].map((variant) =>
      reader.listVariants(variant.properties.get(name) ?? variant.additionalProperties),
    );
    return leftVariants.every((a) => rightVariants.every((b) => areDisjoint(a, b, reader, true)));
  });
}

const disjointUnions = new WeakMap<unknown[], boolean>();

/** `oneOf` is equivalent to `anyOf` if its subschemas are disjoint. */
function isDisjointUnion({ oneOf: subschemas, discriminator }: Json, reader: SchemaReader): boolean {
  if (!Array.isArray(subschemas)) return true;
  if (!disjointUnions.has(subschemas)) {
    // OpenAPI's discriminator property is mandatory. pydantic omits it from `required` if it has a default.
    const tagNames = isJson(discriminator) ? [String(discriminator.propertyName)] : [];
    const branches = subschemas.map((schema) =>
      reader
        .listVariants(reader.toDnf(schema))
        .map((variant) => ({ ...variant, required: new Set([...variant.required, ...tagNames]) })),
    );
    const isDisjoint = branches.every((branch, index) =>
      branches.slice(0, index).every((other) => branch.every((a) => other.every((b) => areDisjoint(a, b, reader)))),
    );
    disjointUnions.set(subschemas, isDisjoint);
  }
  return disjointUnions.get(subschemas) as boolean;
}

/** Tests whether every value of `source` satisfies the keyword, although `source` does not have an equal one. */
function isImplied(keyword: string, part: Json, source: Variant, targetReader: SchemaReader): boolean {
  if (keyword === 'oneOf') return isDisjointUnion(part, targetReader);
  const value = part[keyword];
  if (keyword === 'uniqueItems') return value === false;
  if (keyword !== 'multipleOf' || !Number.isInteger(value)) return false;
  const factors = [
    ...source.parts.map(({ multipleOf }) => multipleOf),
    source.type === 'integer' && Number(source.value ?? 1),
  ];
  return factors.some((factor) => Number.isInteger(factor) && (factor as number) % (value as number) === 0);
}

/** Lists the constraints of `target` that a value of `source` may violate. */
export function findConstraintViolations(source: Operand, target: Operand): ConstraintViolation[] {
  const violations = findBoundViolations(source.variant, target.variant);
  for (const [keywords, types] of OPAQUE_GROUPS) {
    const keyword = keywords[0] as string;
    if (types && !types.includes(source.variant.type)) continue;
    const [sourceParts = [], targetParts = []] = [source, target].map(({ variant }) =>
      variant.parts.filter((part) => keyword in part),
    );
    const serializeGroup = (part: Json, { reader }: Operand): string =>
      serializeWithReferences(pick(part, keywords), reader);
    const unsatisfied = targetParts.find(
      (part) =>
        !isImplied(keyword, part, source.variant, target.reader) &&
        !sourceParts.some((other) => serializeGroup(other, source) === serializeGroup(part, target)),
    );
    // A property that patternProperties no longer matches is subject to additionalProperties.
    if (!unsatisfied && !(keyword === 'patternProperties' && sourceParts.length > targetParts.length)) continue;
    const formatGroup = (part?: Json): string =>
      part ? toCanonicalJson(keywords.length > 1 ? pick(part, keywords) : part[keyword]) : 'absent';
    violations.push({ keyword, source: formatGroup(sourceParts[0]), target: formatGroup(unsatisfied) });
  }
  return violations;
}
