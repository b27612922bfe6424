import { difference, isEqual, minBy, partition, uniq, uniqBy } from 'es-toolkit';
import { LIMITS } from '../model/limits.js';
import { groupBy } from '../util/collections.js';
import { findConstraintViolations } from './schema-constraints.js';
import {
  ANY,
  type Dnf,
  isAny,
  JSON_TYPES,
  SchemaReader,
  UnsupportedSchemaError,
  type Variant,
} from './schema-reader.js';

const MAX_COMPARISON_COUNT = 200_000;
/** Per subschema. It bounds the result for a schema that references one definition from many paths. */
const MAX_VIOLATION_COUNT = 100;
const MAX_LABEL_COUNT = 8;

/**
 * - `input`: the current schema must accept every value that the previous one accepted.
 * - `output`: the previous schema must accept every value that the current one accepts.
 * - `equivalence`: both, ignoring constraints and the differences between schema generators.
 *
 * An object is assumed to have no undeclared properties, unless it declares none or gives a schema for them. So an
 * added optional property is compatible, and a removed property is not.
 */
export type SchemaRole = 'input' | 'output' | 'equivalence';

export interface Change {
  /** The keywords and property names from the root, with references resolved. */
  path: string[];
  /** `type`, `presence`, `required`, or a constraint keyword. */
  aspect: string;
  before: string;
  after: string;
  isBreaking: boolean;
}

/** A change whose `before` describes the source, and whose `after` describes the target. */
type Violation = Change;

const countBreaking = (changes: Change[]): number => changes.filter(({ isBreaking }) => isBreaking).length;

function listTypeLabels(variants: Variant[]): string[] {
  const labels = new Set(variants.map(({ type, value }) => value ?? type));
  if (labels.has('true') && labels.has('false')) labels.add('boolean');
  if (JSON_TYPES.every((type) => labels.has(type))) return ['any'];
  for (const { type, value } of variants) {
    const isSubsumed =
      (value !== undefined && value !== type && labels.has(type)) || (type === 'integer' && labels.has('number'));
    if (isSubsumed) labels.delete(value ?? type);
  }
  return [...labels].sort();
}

/** A long list is reduced to the labels that `other` does not have. */
function formatTypes(labels: string[], other: string[]): string {
  const shown =
    labels.length > MAX_LABEL_COUNT ? [...difference(labels, other).slice(0, MAX_LABEL_COUNT), '…'] : labels;
  return shown.join(' | ') || 'nothing';
}

/**
 * `results` has the violations against each alternative of a union. If all of them reject the value of one property,
 * such as a discriminator, returns that as the only violation.
 */
function findRemovedAlternative(results: Violation[][]): Violation[] | undefined {
  const mismatches = results.flat().filter(({ aspect, path }) => aspect === 'type' && path.length === 2);
  const common = groupBy(mismatches, ({ path }) => path.join()).find(({ length }) => length === results.length);
  if (!common || common.length < 2) return undefined;
  const after = uniq(common.map((mismatch) => mismatch.after)).join(' | ');
  return [{ ...common[0], after, isBreaking: true }];
}

/** Finds the reasons why a value of the source schema may not match the target schema. It errs toward a violation. */
class SubsetChecker {
  readonly #results = new Map<string, Violation[]>();
  /** The keys in `#results` of the pairs without a violation. They may depend on a comparison in progress. */
  readonly #assumptions: string[] = [];
  #comparisonCount = 0;

  constructor(
    private readonly sourceReader: SchemaReader,
    private readonly targetReader: SchemaReader,
    private readonly role: SchemaRole,
  ) {}

  findViolations(): Violation[] {
    const { sourceReader, targetReader } = this;
    return this.#compareDnfs(sourceReader.toDnf(sourceReader.root), targetReader.toDnf(targetReader.root), 0);
  }

  #compareDnfs(source: Dnf, target: Dnf, depth: number, ignoresNull = false): Violation[] {
    if (isAny(target)) return [];
    const key = `${this.sourceReader.getKey(source)} ${this.targetReader.getKey(target)} ${ignoresNull} ${depth === 0}`;
    const cached = this.#results.get(key);
    if (cached) return cached;
    if (depth > LIMITS.nesting) throw new UnsupportedSchemaError(`it exceeds the depth of ${LIMITS.nesting}`);
    // A recursive schema reaches this pair again. If the assumption is wrong, the results that used it are discarded.
    const assumptionCount = this.#assumptions.push(key) - 1;
    this.#results.set(key, []);

    const isIncluded = ({ type }: Variant): boolean => !(ignoresNull && type === 'null');
    const sourceVariants = this.sourceReader.listVariants(source).filter(isIncluded);
    const targetVariants = this.targetReader.listVariants(target).filter(isIncluded);
    const getVariantKey = ({ type, value }: Variant): string => value ?? type;
    const candidatesByKey = new Map(
      groupBy(targetVariants, getVariantKey).map((group) => [getVariantKey(group[0]), group]),
    );
    const results = sourceVariants.map((variant) => {
      const keys = uniq([getVariantKey(variant), variant.type, ...(variant.type === 'integer' ? ['number'] : [])]);
      return this.#compareWithCandidates(
        variant,
        keys.flatMap((candidateKey) => candidatesByKey.get(candidateKey) ?? []),
        depth,
      );
    });
    let violations = results.flatMap((result) => result ?? []);
    if (results.includes(undefined)) {
      const [before, after] = [listTypeLabels(sourceVariants), listTypeLabels(targetVariants)];
      const violation = {
        path: [],
        aspect: 'type',
        before: formatTypes(before, after),
        after: formatTypes(after, before),
        isBreaking: true,
      };
      violations = [violation, ...(isAny(source) ? [] : violations)];
    }
    violations = deduplicateChanges(violations).slice(0, MAX_VIOLATION_COUNT);
    if (countBreaking(violations) > 0)
      for (const assumed of this.#assumptions.splice(assumptionCount)) this.#results.delete(assumed);
    this.#results.set(key, violations);
    return violations;
  }

  /** Returns the violations of the most similar candidate, or undefined if there is no candidate. */
  #compareWithCandidates(source: Variant, candidates: Variant[], depth: number): Violation[] | undefined {
    const results: Violation[][] = [];
    for (const target of candidates) {
      if (++this.#comparisonCount > MAX_COMPARISON_COUNT)
        throw new UnsupportedSchemaError(`it needs more than ${MAX_COMPARISON_COUNT} comparisons`);
      const violations = [
        ...findConstraintViolations(
          { variant: source, reader: this.sourceReader },
          { variant: target, reader: this.targetReader },
        ).map((violation) => ({
          path: [],
          aspect: violation.keyword,
          before: violation.source,
          after: violation.target,
          isBreaking: true,
        })),
        ...(source.type === 'object' ? this.#compareObjects(source, target, depth) : []),
        ...(source.type === 'array' ? this.#compareArrays(source, target, depth) : []),
      ];
      if (countBreaking(violations) === 0) return violations;
      results.push(violations);
    }
    return findRemovedAlternative(results) ?? minBy(results, countBreaking);
  }

  #compareChildren(path: string[], source: Dnf, target: Dnf, depth: number, ignoresNull = false): Violation[] {
    return this.#compareDnfs(source, target, depth + 1, ignoresNull).map((violation) => ({
      ...violation,
      path: [...path, ...violation.path],
    }));
  }

  #compareArrays(source: Variant, target: Variant, depth: number): Violation[] {
    const maxItems = Math.min(
      ...source.parts.map((part) => (typeof part.maxItems === 'number' ? part.maxItems : Infinity)),
    );
    const prefixLength = Math.max(source.prefixItems.length, target.prefixItems.length);
    return Array.from({ length: Math.min(prefixLength + 1, maxItems) }, (_, index) => {
      const path = index < prefixLength ? ['prefixItems', String(index)] : ['items'];
      return this.#compareChildren(
        path,
        source.prefixItems[index] ?? source.items,
        target.prefixItems[index] ?? target.items,
        depth,
      );
    }).flat();
  }

  #compareObjects(source: Variant, target: Variant, depth: number): Violation[] {
    const { role } = this;
    const hasPatterns = source.parts.some((part) => part.patternProperties);
    const isFreeForm = source.properties.size === 0 && depth > 0;
    const names = uniq([...source.properties.keys(), ...target.properties.keys(), ...target.required]).sort();
    const violations = names.flatMap((name) => {
      const path = ['properties', name];
      const [sourceProperty, targetProperty] = [source.properties.get(name), target.properties.get(name)];
      const [before, after] = [source, target].map(({ required, properties }) =>
        required.has(name) ? 'required' : properties.has(name) ? 'optional' : 'absent',
      ) as [string, string];
      const isNewlyRequired = after === 'required' && before !== 'required';
      if (sourceProperty && targetProperty) {
        // Generators disagree on whether an optional property also accepts null.
        const ignoresNull = role === 'equivalence' && [before, after].includes('optional');
        return [
          ...(isNewlyRequired ? [{ path, aspect: 'required', before, after, isBreaking: true }] : []),
          ...this.#compareChildren(path, sourceProperty, targetProperty, depth, ignoresNull),
        ];
      }
      const isRemoved = role === 'output' ? !!targetProperty : !!sourceProperty;
      const presence = {
        path,
        aspect: 'presence',
        before,
        after,
        isBreaking: isRemoved || isNewlyRequired || role === 'equivalence',
      };
      if (!sourceProperty && !targetProperty) return isNewlyRequired && role !== 'equivalence' ? presence : [];
      if (presence.isBreaking) return presence;
      if (sourceProperty) {
        const isClosed = target.additionalProperties.length === 0;
        return [
          presence,
          ...(isClosed ? [] : this.#compareChildren(path, sourceProperty, target.additionalProperties, depth)),
        ];
      }
      const mayBePresent = !isAny(source.additionalProperties) || isFreeForm || hasPatterns || before === 'required';
      return [
        presence,
        ...(mayBePresent
          ? this.#compareChildren(path, hasPatterns ? ANY : source.additionalProperties, targetProperty as Dnf, depth)
          : []),
      ];
    });
    if (target.parts.some((part) => 'propertyNames' in part))
      violations.push(...this.#compareChildren(['propertyNames'], source.propertyNames, target.propertyNames, depth));
    const [sourceAdditional, targetAdditional] = [source.additionalProperties, target.additionalProperties];
    // An output may gain properties, so additionalProperties: false is no guarantee to its clients.
    const isExempt =
      targetAdditional.length === 0 && (role === 'equivalence' || (role === 'output' && isAny(sourceAdditional)));
    return isExempt
      ? violations
      : [...violations, ...this.#compareChildren(['additionalProperties'], sourceAdditional, targetAdditional, depth)];
  }
}

/** Keeps one change per path and aspect, and orders the breaking changes first. */
function deduplicateChanges(changes: Change[]): Change[] {
  return uniqBy(partition(changes, ({ isBreaking }) => isBreaking).flat(), ({ path, aspect }) =>
    JSON.stringify([path, aspect]),
  );
}

const reverseChange = (change: Change): Change => ({ ...change, before: change.after, after: change.before });

/** Classifies the changes between two JSON Schemas. Throws an UnsupportedSchemaError if they cannot be compared. */
export function diffSchemas(previous: unknown, current: unknown, role: SchemaRole): Change[] {
  if (isEqual(previous, current)) return [];
  const previousReader = new SchemaReader(previous, role === 'equivalence');
  const currentReader = new SchemaReader(current, role === 'equivalence');
  const narrowings = new SubsetChecker(previousReader, currentReader, role).findViolations();
  const widenings = new SubsetChecker(currentReader, previousReader, role).findViolations().map(reverseChange);
  if (role === 'equivalence') return deduplicateChanges([...narrowings, ...widenings]);
  const [decisive, informative] = role === 'input' ? [narrowings, widenings] : [widenings, narrowings];
  return deduplicateChanges([...decisive, ...informative.map((change) => ({ ...change, isBreaking: false }))]);
}
