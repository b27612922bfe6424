import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffSchemas } from './schema-diff.js';

const ajv = new Ajv2020({ strict: false, validateSchema: false, code: { optimize: false } });
const SCALARS = [null, true, false, -1, 0, 1, 1.5, 2, 4, '', 'a', 'b', 'ab', 'abc'];
const OBJECTS = [undefined, ...SCALARS].flatMap((a) =>
  [undefined, 1, 'a', null].map((b) => JSON.parse(JSON.stringify({ a, b }))),
);
const ARRAYS = [[], ...SCALARS.flatMap((item) => [[item], [item, 1], ['a', item], [item, item, item]])];
const VALUES = [
  ...SCALARS,
  ...OBJECTS,
  ...ARRAYS,
  { c: 1 },
  { a: 'a', c: 'a' },
  { a: {} },
  { a: { a: 1 } },
  { a: [1] },
  [{ a: 1 }],
  [[]],
];

const createRecord = (type, keywords) =>
  fc.record({ type: fc.constant(type), ...keywords }, { requiredKeys: ['type'], noNullPrototype: true });
const { schema } = fc.letrec((tie) => {
  const subschemas = fc.array(tie('schema'), { minLength: 1, maxLength: 2 });
  return {
    schema: fc.oneof(
      { maxDepth: 2 },
      fc.oneof(
        fc.constantFrom(true, {}, { type: 'boolean' }, { type: ['string', 'null'] }, { minimum: 1 }, { maxLength: 1 }),
        fc.record({ enum: fc.subarray(SCALARS, { minLength: 1, maxLength: 4 }) }),
        createRecord('string', { minLength: fc.nat(2), maxLength: fc.nat(3), pattern: fc.constantFrom('^a', 'b') }),
        ...['integer', 'number'].map((type) =>
          createRecord(type, { minimum: fc.nat(2), exclusiveMaximum: fc.nat(4), multipleOf: fc.constantFrom(1, 2, 4) }),
        ),
      ),
      createRecord('array', {
        items: tie('schema'),
        prefixItems: subschemas,
        maxItems: fc.nat(2),
        uniqueItems: fc.boolean(),
      }),
      createRecord('object', {
        properties: fc.record({ a: tie('schema'), b: tie('schema') }, { requiredKeys: [] }),
        required: fc.subarray(['a', 'b']),
        additionalProperties: fc.oneof(fc.constant(false), tie('schema')),
      }),
      ...['anyOf', 'oneOf', 'allOf'].map((keyword) => fc.record({ [keyword]: subschemas })),
      fc.record({ not: tie('schema') }),
    ),
  };
});

/** Replaces or removes the node of `root` that `path` selects, so that the two schemas are similar. */
function mutateSchema(root, replacement, [index, ...path]) {
  const keys = typeof root === 'object' ? Object.keys(root) : [];
  const key = keys[index % keys.length];
  if (index === undefined || key === undefined) return replacement;
  const { [key]: child, ...rest } = root;
  const mutateChild = (node) => mutateSchema(node, replacement, path);
  if (['items', 'not', 'additionalProperties'].includes(key)) return { ...rest, [key]: mutateChild(child) };
  if (key === 'properties') return { ...rest, properties: { ...child, a: mutateChild(child.a ?? true) } };
  if (Array.isArray(child) && /Of$|Items$/.test(key))
    return { ...rest, [key]: [mutateChild(child[0]), ...child.slice(index % 2)] };
  return typeof child === 'number' && path.length > 0 ? { ...rest, [key]: child + 1 } : rest;
}

/** Forbids undeclared properties in each object schema that declares some and has no schema for the others. */
function closeObjects(node) {
  if (typeof node !== 'object' || node === null) return node;
  if (Array.isArray(node)) return node.map(closeObjects);
  const closed = Object.fromEntries(
    Object.entries(node).map(([key, child]) => [key, key === 'not' ? child : closeObjects(child)]),
  );
  const isOpen =
    node.type === 'object' &&
    ajv.validate(node.additionalProperties ?? true, null) &&
    ajv.validate(node.additionalProperties ?? true, 1.5);
  return isOpen && Object.keys(node.properties ?? {}).length > 0 ? { ...closed, additionalProperties: false } : closed;
}

const toParameters = (subschema) => ({ type: 'object', properties: { value: subschema } });
const isCompatible = (previous, current, role) =>
  !diffSchemas(toParameters(previous), toParameters(current), role).some(({ isBreaking }) => isBreaking);
const schemaPairs = fc
  .tuple(schema, schema, fc.array(fc.nat(9), { maxLength: 3 }))
  .map(([original, replacement, path]) => [original, mutateSchema(original, replacement, path)]);
const RUN_COUNT = 500;

test('an input change that is classified as compatible rejects no valid value with declared properties', () => {
  let validatedCount = 0;
  const assertSound = (previous, current) => {
    if (!isCompatible(previous, current, 'input')) return;
    const [wasValid, isValid] = [{ allOf: [previous, closeObjects(previous)] }, current].map((it) => ajv.compile(it));
    const validValues = VALUES.filter((value) => wasValid(value));
    validatedCount += validValues.length;
    expect(validValues.filter((value) => !isValid(value))).toEqual([]);
  };
  fc.assert(
    fc.property(schemaPairs, ([left, right]) => {
      assertSound(left, right);
      assertSound(right, left);
    }),
    { seed: 17, numRuns: RUN_COUNT },
  );
  expect(validatedCount).toBeGreaterThan(1000);
});

test('an output change that is classified as compatible allows no new value, except by an added property', () => {
  fc.assert(
    fc.property(schemaPairs, ([previous, current]) => {
      if (!isCompatible(previous, current, 'output')) return;
      const [wasValid, isValid] = [previous, current].map((it) => ajv.compile(it));
      const hasNoProperty = (value) => !JSON.stringify(value).includes(':');
      expect(VALUES.filter((value) => hasNoProperty(value) && isValid(value) && !wasValid(value))).toEqual([]);
    }),
    { seed: 17, numRuns: RUN_COUNT },
  );
});

test('a schema is compatible with a copy that has another description, and with a union that includes it', () => {
  fc.assert(
    fc.property(schema, schema, (original, other) => {
      const described = { allOf: [structuredClone(original)], description: 'New' };
      expect([isCompatible(original, described, 'input'), isCompatible(original, described, 'output')]).toEqual([
        true,
        true,
      ]);
      expect(isCompatible(original, { anyOf: [other, described] }, 'input')).toBe(true);
    }),
    { seed: 17, numRuns: RUN_COUNT },
  );
});
