import { unescape as unescapeUri } from 'node:querystring';
import { attempt, intersection, uniq } from 'es-toolkit';
import jsonpointer from 'jsonpointer';
import { isJson, type Json } from '../mcp/json-rpc.js';
import { LIMITS } from '../model/limits.js';
import { groupBy } from '../util/collections.js';
import { toCanonicalJson } from '../util/json.js';
import { CONSTRAINT_KEYWORDS } from './schema-constraints.js';

const MAX_CONJUNCTION_COUNT = 1000;
/** `integer` is a subset of `number`. */
export const JSON_TYPES = ['array', 'boolean', 'null', 'number', 'object', 'string'];
const STRUCTURE_KEYWORDS = 'type enum const properties required additionalProperties items prefixItems'.split(' ');

/** A schema with an unresolvable reference, or one that exceeds a limit. */
export class UnsupportedSchemaError extends Error {}

/** Disjunctive normal form: a value must match every schema object of at least one inner array. */
export type Dnf = Json[][];
export const ANY: Dnf = [[]];
const STRING: Dnf = [[{ type: 'string' }]];
export const isAny = (dnf: Dnf): boolean => dnf.some((parts) => parts.length === 0);

/** The values of one type, or the single value, that a conjunction accepts. */
export interface Variant {
  type: string;
  /** Canonical JSON, for a variant of `enum` or `const`. */
  value?: string;
  /** The schema objects whose constraint keywords apply. */
  parts: Json[];
  properties: Map<string, Dnf>;
  required: Set<string>;
  additionalProperties: Dnf;
  propertyNames: Dnf;
  prefixItems: Dnf[];
  items: Dnf;
}

const toArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : value === undefined ? [] : [value]);
const getProperties = ({ properties }: Json): Json => (isJson(properties) ? properties : {});
const getPrefixItems = ({ prefixItems, items }: Json): unknown[] => [prefixItems, items].find(Array.isArray) ?? [];
const getItems = ({ items, additionalItems }: Json): unknown => (Array.isArray(items) ? additionalItems : items);

function getValueType(json: string): string {
  const value = JSON.parse(json);
  return value === null ? 'null' : Array.isArray(value) ? 'array' : Number.isInteger(value) ? 'integer' : typeof value;
}

/** Merges the variants of one type into one that has all their properties and items, and no constraint. */
function mergeVariants(variants: [Variant, ...Variant[]]): Variant {
  const entries = groupBy(
    variants.flatMap(({ properties }) => [...properties]),
    ([name]) => name,
  );
  return {
    ...variants[0],
    parts: [],
    properties: new Map(entries.map((group) => [group[0][0], group.flatMap(([, dnf]) => dnf)])),
    required: new Set([...variants[0].required].filter((name) => variants.every(({ required }) => required.has(name)))),
    additionalProperties: variants.flatMap(({ additionalProperties }) =>
      isAny(additionalProperties) ? [] : additionalProperties,
    ),
    prefixItems: [],
    items: variants.flatMap(({ prefixItems, items }) => (prefixItems.length > 0 ? prefixItems.flat() : items)),
  };
}

/**
 * Normalizes the subschemas of one JSON Schema document. With `isLenient`, it also removes the differences that
 * schema generators produce from one type definition, and merges the alternatives of a union.
 */
export class SchemaReader {
  readonly #dnfs = new Map<Json, Dnf>();
  readonly #ids = new Map<Json, number>();
  readonly #variants = new Map<string, Variant[]>();

  constructor(
    readonly root: unknown,
    private readonly isLenient: boolean,
  ) {}

  /** Equal keys denote the same schema objects, which identifies a cycle in a recursive schema. */
  getKey(dnf: Dnf): string {
    for (const part of dnf.flat()) if (!this.#ids.has(part)) this.#ids.set(part, this.#ids.size);
    return uniq(dnf.map((parts) => `(${parts.map((part) => this.#ids.get(part)).sort()})`)).join('');
  }

  toDnf(schema: unknown, depth = 0): Dnf {
    if (!isJson(schema)) return schema === false ? [] : ANY;
    const cached = this.#dnfs.get(schema);
    if (cached) return cached;
    if (depth > LIMITS.nesting)
      throw new UnsupportedSchemaError(`its references exceed the depth of ${LIMITS.nesting}`);
    const { $ref, allOf, anyOf, oneOf, not, nullable } = schema;
    const convertSubschema = (subschema: unknown): Dnf => this.toDnf(subschema, depth + 1);
    const keywords = this.isLenient ? STRUCTURE_KEYWORDS : [...STRUCTURE_KEYWORDS, ...CONSTRAINT_KEYWORDS];
    const acceptsNothing = not === true || (isJson(not) && Object.keys(not).length === 0);
    const dnf = this.#intersectDnfs([
      acceptsNothing ? [] : keywords.some((keyword) => keyword in schema) ? [[schema]] : ANY,
      ...(typeof $ref === 'string' ? [convertSubschema(this.resolveReference($ref))] : []),
      ...toArray(allOf).map(convertSubschema),
      ...[anyOf, oneOf].filter(Array.isArray).map((subschemas) => subschemas.flatMap(convertSubschema)),
    ]);
    if (this.isLenient && nullable === true) dnf.push([{ type: 'null' }]);
    this.#dnfs.set(schema, dnf);
    return dnf;
  }

  resolveReference(reference: string): unknown {
    const [, schema] = attempt(() =>
      /^#(\/|$)/.test(reference) ? jsonpointer.get(this.root as object, unescapeUri(reference.slice(1))) : undefined,
    );
    if (schema === undefined || schema === null)
      throw new UnsupportedSchemaError(`its $ref ${reference} is not a pointer into the schema`);
    return schema;
  }

  listVariants(dnf: Dnf): Variant[] {
    const key = this.getKey(dnf);
    let variants = this.#variants.get(key);
    if (variants) return variants;
    variants = dnf.flatMap((parts) => this.#createVariants(parts));
    if (this.isLenient) variants = groupBy(variants, ({ type, value }) => value ?? type).map(mergeVariants);
    this.#variants.set(key, variants);
    return variants;
  }

  #intersectDnfs(factors: Dnf[]): Dnf {
    return factors.reduce(
      (product, factor) => {
        if (product.length * factor.length > MAX_CONJUNCTION_COUNT) {
          throw new UnsupportedSchemaError(`a subschema has more than ${MAX_CONJUNCTION_COUNT} alternatives`);
        }
        return product.flatMap((left) => factor.map((right) => uniq([...left, ...right])));
      },
      [[]] as Dnf,
    );
  }

  #listTypes(parts: Json[]): string[] {
    const typeLists = parts.flatMap(({ type, nullable }) => {
      const types = toArray(type).filter((name) => typeof name === 'string');
      return types.length > 0
        ? [[...types, ...(types.includes('number') ? ['integer'] : []), ...(nullable === true ? ['null'] : [])]]
        : [];
    });
    if (typeLists.length > 0) return uniq(typeLists.reduce((left, right) => intersection(left, right)));
    if (this.isLenient && parts.some((part) => Object.keys(getProperties(part)).length > 0)) return ['object'];
    return this.isLenient && parts.some(({ items }) => items) ? ['array'] : [...JSON_TYPES, 'integer'];
  }

  #createVariants(parts: Json[]): Variant[] {
    const intersectParts = (getSubschema: (part: Json) => unknown): Dnf =>
      this.#intersectDnfs(parts.map((part) => this.toDnf(getSubschema(part))));
    const getProperty = (part: Json, name: string): unknown =>
      Object.hasOwn(getProperties(part), name)
        ? getProperties(part)[name]
        : this.isLenient || part.additionalProperties;
    const hasDefault = (name: string): boolean =>
      parts.map((part) => getProperty(part, name)).some((schema) => isJson(schema) && 'default' in schema);
    const names = uniq(parts.flatMap((part) => Object.keys(getProperties(part))));
    const required = parts.flatMap((part) => toArray(part.required)).filter((name) => typeof name === 'string');
    const structure = {
      parts,
      properties: new Map(names.map((name) => [name, intersectParts((part) => getProperty(part, name))])),
      required: new Set(required.filter((name) => !(this.isLenient && hasDefault(name)))),
      additionalProperties: intersectParts((part) => part.additionalProperties),
      propertyNames: this.#intersectDnfs([STRING, intersectParts((part) => this.isLenient || part.propertyNames)]),
      prefixItems: Array.from(
        { length: Math.max(0, ...parts.map((part) => getPrefixItems(part).length)) },
        (_, index) => intersectParts((part) => getPrefixItems(part)[index] ?? getItems(part)),
      ),
      items: intersectParts(getItems),
    };

    const types = this.#listTypes(parts);
    const valueLists = parts.flatMap((part) => [
      ...('const' in part ? [[part.const]] : []),
      ...(Array.isArray(part.enum) ? [part.enum] : []),
    ]);
    const values =
      valueLists.length > 0
        ? valueLists
            .map((list) => list.map((value) => toCanonicalJson(value)))
            .reduce((left, right) => intersection(left, right))
        : ['true', 'false', 'null'];
    const valueVariants = values
      .map((value) => ({ ...structure, type: getValueType(value), value }))
      .filter(({ type }) => types.includes(type));
    if (valueLists.length > 0) return valueVariants;
    const openTypes = types.filter(
      (type) => type !== 'boolean' && type !== 'null' && !(type === 'integer' && types.includes('number')),
    );
    return [...valueVariants, ...openTypes.map((type) => ({ ...structure, type }))];
  }
}
