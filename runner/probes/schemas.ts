import type { MissingRefError, Options } from 'ajv';
import type AjvCore from 'ajv/dist/core.js';
import { attempt, memoize } from 'es-toolkit';
import jsonpointer from 'jsonpointer';
import { isJson, type Json } from '../mcp/json-rpc.js';
import { getErrorMessage } from '../model/errors.js';
import { truncateAtWord } from '../model/truncate.js';

/** `unportable`: the schema may be valid, but needs a feature that a client may lack. */
export interface SchemaProblem {
  kind: 'invalid' | 'invalid-pattern' | 'unportable';
  reason: string;
}

/** Modifier groups such as `(?i:`, which ECMA-262 has since 2025 and Node 20 lacks. */
const MODIFIER_GROUP = /\(\?(?=-?[ims])[ims]*-?[ims]*:/g;

/** Compiles `pattern` in either mode of ECMA-262. */
function compilePattern(pattern: string): RegExp | null {
  const source = pattern.replace(MODIFIER_GROUP, '(?:');
  return attempt(() => new RegExp(source, 'u'))[1] ?? attempt(() => new RegExp(source))[1];
}

/** Whether `pattern` compiles once the syntax of Python, PCRE, Go and .NET is translated. */
function isOtherSyntax(pattern: string): boolean {
  const translated = pattern
    .replace(/\(\?(P=\w+|#[^)]*|[a-zA-Z-]+|\d+)\)/g, '(?:)')
    .replace(/\(\?(P<\w+>|'\w+'|[>|]|[a-zA-Z-]+:)/g, '(?:')
    .replace(/([*+?}])\+/g, '$1');
  return compilePattern(translated) !== null;
}

/** The patterns that Ajv met during the current compilation and that are not ECMA-262. Compilation is synchronous. */
const rejectedPatterns: string[] = [];

function createRegExp(pattern: string): RegExp {
  const compiled = compilePattern(pattern);
  if (!compiled) rejectedPatterns.push(pattern);
  return compiled ?? /(?:)/;
}

/** Unknown keywords and formats are annotations, and nothing is fetched. */
const OPTIONS: Options = {
  strict: false,
  logger: false,
  validateFormats: false,
  validateSchema: false,
  code: { optimize: false, regExp: Object.assign(createRegExp, { code: 'RegExp' }) },
};

const DEFAULT_DIALECT = 'draft/2020-12';
/** The loader of each dialect's validator, by the part of `$schema` that names the dialect. */
const DIALECTS: Record<string, () => Promise<AjvCore.default>> = {
  [DEFAULT_DIALECT]: async () => new (await import('ajv/dist/2020.js')).default.default(OPTIONS),
  'draft/2019-09': async () => new (await import('ajv/dist/2019.js')).default.default(OPTIONS),
  'draft-07': async () => new (await import('ajv')).default.default(OPTIONS),
  // Draft 7 only added keywords to draft 6.
  'draft-06': () => loadAjv('draft-07'),
  'draft-04': async () => new (await import('ajv-draft-04')).default.default(OPTIONS),
};

export const loadAjv = memoize((dialect: string) => (DIALECTS[dialect] as () => Promise<AjvCore.default>)());

/** Returns the dialect that `$schema` names, or undefined if it is unknown. */
function parseDialect($schema: string): string | undefined {
  const dialect = /^https?:\/\/json-schema\.org\/(draft.+)\/schema#?$/.exec($schema)?.[1];
  return dialect && dialect in DIALECTS ? dialect : undefined;
}

function isResolvable(root: Json, ref: string): boolean {
  if (!/^#(\/[^%]*)?$/.test(ref) || ref.includes('__proto__')) return false;
  const [, target] = attempt(() => jsonpointer.get(root, ref.slice(1)));
  return isJson(target) || typeof target === 'boolean';
}

/**
 * Whether compilation could find what the meta-schema cannot: an unresolvable reference or an invalid pattern.
 * Compilation costs far more than this traversal, which has false positives because it also visits examples.
 */
function needsCompilation(root: Json, value: unknown = root): boolean {
  if (typeof value !== 'object' || value === null) return false;
  const { $id, $ref, pattern, patternProperties } = value as Json;
  return (
    (typeof $id === 'string' && value !== root) ||
    (typeof $ref === 'string' && !isResolvable(root, $ref)) ||
    (typeof pattern === 'string' && !compilePattern(pattern)) ||
    (isJson(patternProperties) && !Object.keys(patternProperties).every(compilePattern)) ||
    Object.values(value).some((item) => needsCompilation(root, item))
  );
}

async function findProblemInDialect(dialect: string, schema: Json): Promise<SchemaProblem | undefined> {
  const ajv = await loadAjv(dialect);
  const buildProblem = (kind: SchemaProblem['kind'], reason: string, value: string): SchemaProblem => ({
    kind,
    reason: `${reason}: ${truncateAtWord(value, 300)}`,
  });
  const invalidReason = `is not valid ${dialect.replace('draft/', '')}`;
  if (!ajv.validate(ajv.defaultMeta() as string, schema)) {
    const [error] = ajv.errors ?? [];
    return buildProblem('invalid', invalidReason, `${error?.instancePath || '/'} ${error?.message}`);
  }
  if (!needsCompilation(schema)) return undefined;
  try {
    rejectedPatterns.length = 0;
    ajv.compile(schema);
    const invalid = rejectedPatterns.find((pattern) => !isOtherSyntax(pattern));
    if (invalid) return buildProblem('invalid-pattern', 'has an invalid regular expression', invalid);
    const [other] = rejectedPatterns;
    return other ? buildProblem('unportable', 'has a pattern that is not ECMA-262', other) : undefined;
  } catch (error) {
    const { missingSchema = '' } = error as MissingRefError;
    return /^https?:/.test(missingSchema) && !Object.hasOwn(ajv.refs, missingSchema)
      ? buildProblem('unportable', 'refers to a URL, which clients do not fetch', missingSchema)
      : buildProblem('invalid', invalidReason, getErrorMessage(error));
  } finally {
    // Another schema may use the same `$id`, and must not resolve references against this one.
    ajv.removeSchema();
  }
}

/** Validates schemas in the dialect that each declares, and each distinct schema only once. */
export class SchemaValidator {
  readonly #results = new Map<string, Promise<SchemaProblem | undefined>>();

  /** Without `hasDefaultDialect`, a schema with no `$schema` may be in any dialect. */
  async findProblem(schema: unknown, hasDefaultDialect: boolean): Promise<SchemaProblem | undefined> {
    if (!isJson(schema)) return { kind: 'invalid', reason: 'is not a JSON Schema object' };
    const { $schema } = schema;
    if (typeof $schema === 'string') {
      const dialect = parseDialect($schema);
      if (dialect) return this.#validate(dialect, schema);
      return { kind: 'unportable', reason: `declares the unknown dialect ${truncateAtWord($schema, 300)}` };
    }
    const problem = await this.#validate(DEFAULT_DIALECT, schema);
    if (problem?.kind !== 'invalid' || hasDefaultDialect) return problem;
    for (const dialect of ['draft-07', 'draft-04']) {
      const olderProblem = await this.#validate(dialect, schema);
      if (olderProblem?.kind !== 'invalid') return olderProblem;
    }
    return problem;
  }

  #validate(dialect: string, schema: Json): Promise<SchemaProblem | undefined> {
    const key = dialect + JSON.stringify(schema);
    const result = this.#results.get(key) ?? findProblemInDialect(dialect, schema);
    this.#results.set(key, result);
    return result;
  }
}

/** Returns why `value` is invalid against `schema`. A schema that cannot be compiled accepts every value. */
export async function findValueError(schema: Json, value: unknown): Promise<string | undefined> {
  const { $schema, $async: _async, ...body } = schema;
  const dialect = typeof $schema === 'string' ? parseDialect($schema) : DEFAULT_DIALECT;
  if (!dialect) return undefined;
  const ajv = await loadAjv(dialect);
  const [, validate] = attempt(() => ajv.compile(body));
  ajv.removeSchema();
  if (!validate || validate(value)) return undefined;
  const [error] = validate.errors ?? [];
  return truncateAtWord(`${error?.instancePath || '/'} ${error?.message}`, 300);
}
