import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { compareCatalogues, describeDifferences } from './catalogue.js';
import { diffSchemas } from './schema-diff.js';

const listDifferences = (actual, expected) =>
  describeDifferences(diffSchemas(expected, actual, 'equivalence'), 'north');
const createObject = (properties, required = [], more = {}) => ({ type: 'object', properties, required, ...more });
const createField = (schema, more = {}) => createObject({ a: schema }, ['a'], more);
const string = { type: 'string' };
const indexByName = (items) => new Map(items.map((item) => [item.name, item]));
const createCatalogue = (tools, prompts = []) => ({ tools: indexByName(tools), prompts: indexByName(prompts) });
const listFailures = (actual, expected) =>
  compareCatalogues(actual, expected, 'north', String)
    .filter(({ status }) => status !== 'pass')
    .map(({ status, id, message }) => `${status} ${id}: ${message}`);

describe('equivalent schemas have no difference', () => {
  test.each([
    [
      'prose, bounds and dialects',
      createField({ ...string, title: 'A', minLength: 1 }, { $schema: 'x', additionalProperties: false }),
      createField(string),
    ],
    ['a reference', createField({ $ref: '#/$defs/a~1b%20c' }, { $defs: { 'a/b c': string } }), createField(string)],
    [
      'a reference in allOf',
      createField({ allOf: [{ $ref: '#/definitions/A' }] }, { definitions: { A: string } }),
      createField(string),
    ],
    ['a reference at the root', { $ref: '#/$defs/A', $defs: { A: createField(string) } }, createField(string)],
    ['a list of types', createField({ type: ['null', 'string'] }), createField({ anyOf: [string, { type: 'null' }] })],
    [
      'OpenAPI’s nullable',
      createField({ ...string, nullable: true }),
      createField({ oneOf: [{ const: null }, string] }),
    ],
    [
      'optional as nullable',
      createObject({ a: { anyOf: [string, { type: 'null' }], default: null } }),
      createObject({ a: string }),
    ],
    ['optional as "not anything"', createObject({ a: { anyOf: [{ not: {} }, string] } }), createObject({ a: string })],
    ['a default that is also required', createField({ ...string, default: 'x' }), createObject({ a: string })],
    [
      'enum as constants',
      createField({ ...string, enum: ['y', 'x'] }),
      createField({ oneOf: [{ const: 'x' }, { const: 'y' }] }),
    ],
    ['integer or number', createField({ type: ['integer', 'number'] }), createField({ type: 'number' })],
    [
      'inheritance',
      { allOf: [createField(string), createObject({ b: string })] },
      createObject({ b: string, a: string }, ['a']),
    ],
    ['no parameters', { type: 'object' }, createObject({})],
    ['any items', createField({ type: 'array' }), createField({ type: 'array', items: {} })],
  ])('%s', (_name, a, b) => {
    expect(listDifferences(a, b)).toEqual([]);
    expect(listDifferences(b, a)).toEqual([]);
  });

  test('one recursive type in each dialect and mode of zod', () => {
    const tree = z.object({
      name: z.string().nullable(),
      size: z.int().default(1),
      pair: z.tuple([z.string(), z.number()]),
      tags: z.record(z.string(), z.enum(['a', 'b'])),
      kind: z.discriminatedUnion('is', [
        z.object({ is: z.literal('x'), x: z.number() }),
        z.object({ is: z.literal('y') }),
      ]),
      get children() {
        return z.array(tree).optional();
      },
    });
    for (const options of [{ target: 'draft-7' }, { io: 'input' }, { reused: 'ref' }, { target: 'openapi-3.0' }]) {
      expect(listDifferences(z.toJSONSchema(tree, options), z.toJSONSchema(tree))).toEqual([]);
    }
  });
});

test.each([
  [
    createObject({ page_size: string }),
    createObject({ pageSize: string }),
    'page_size here is named pageSize on north',
  ],
  [createObject({}), createObject({ a: string }), 'a is on north but missing here'],
  [createObject({ constructor: string }), createObject({}), 'constructor is here but not on north'],
  [createField(string), createObject({ a: string }), 'a is required here and optional on north'],
  [createField({ type: 'integer' }), createField({ type: 'number' }), 'a is integer here and number on north'],
  [createField({ type: ['string', 'null'] }), createField(string), 'a is null | string here and string on north'],
  [createField({ enum: ['x'] }), createField({ enum: ['x', 'y'] }), 'a is "x" here and "x" | "y" on north'],
  [
    createField({ type: 'array', items: createField(string) }),
    createField({ type: 'array', items: createField({}) }),
    'a[].a is string here and any on north',
  ],
  [
    createField({ type: 'object', additionalProperties: string }),
    createField({ type: 'object', additionalProperties: { type: 'number' } }),
    'a.* is string here and number on north',
  ],
])('a difference is reported with its path (%#)', (actual, expected, difference) => {
  expect(listDifferences(actual, expected)).toEqual([difference]);
});

test('any pair of malformed schemas gives findings, and as many in either order', () => {
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(true, false, null, 1, string, { $ref: '#' }, { $ref: '#/properties/a' }, { $ref: '#/%' }),
      fc.dictionary(
        fc.constantFrom('type', 'enum', 'required', 'items', 'anyOf', 'allOf', 'not', 'properties'),
        fc.oneof(
          fc.array(tie('schema'), { maxLength: 2 }),
          fc.record({ a: tie('schema') }),
          fc.constant({ toString: 1 }),
        ),
      ),
    ),
  }));
  fc.assert(
    fc.property(schema, schema, (a, b) => {
      const [actual, expected] = [a, b].map((inputSchema) => createCatalogue([{ name: 't', inputSchema }]));
      expect(listFailures(actual, expected).length).toBe(listFailures(expected, actual).length);
    }),
    { seed: 7, numRuns: 300 },
  );
});

test('a schema with an external reference is a warning, not a pass', () => {
  const [actual, expected] = [createField({ $ref: 'other.json' }), createField(string)].map((inputSchema) =>
    createCatalogue([{ name: 't', inputSchema }]),
  );
  expect(listFailures(actual, expected)).toEqual([
    expect.stringMatching(/^warn t-parameters: .*could not be compared.*other\.json/),
  ]);
});

test('annotations are compared with their defaults applied', () => {
  const createToolCatalogue = (annotations) => createCatalogue([{ name: 'wipe', annotations }]);
  expect(
    listFailures(
      createToolCatalogue(undefined),
      createToolCatalogue({ title: 'Wipe', destructiveHint: true, readOnlyHint: false }),
    ),
  ).toEqual([]);
  expect(
    listFailures(
      createToolCatalogue({ readOnlyHint: true }),
      createToolCatalogue({ readOnlyHint: true, destructiveHint: false }),
    ),
  ).toEqual([]);
  expect(listFailures(createToolCatalogue({ destructiveHint: false }), createToolCatalogue({}))).toEqual([
    'fail wipe-annotations: The annotations of wipe differ: destructiveHint is false here and true on north.',
  ]);
});

test('output schemas are compared where both declare one, and so are the arguments of prompts', () => {
  const createServerCatalogue = (outputSchema, required) =>
    createCatalogue([{ name: 't', outputSchema }], [{ name: 'p', arguments: [{ name: 'topic', required }] }]);
  expect(
    listFailures(createServerCatalogue(createField(string), false), createServerCatalogue(undefined, undefined)),
  ).toEqual([]);
  expect(
    listFailures(createServerCatalogue(createField(string), true), createServerCatalogue(createObject({}), false)),
  ).toEqual([
    expect.stringMatching(/^fail t-output: .*a is here but not on north/),
    expect.stringMatching(/^fail p-arguments: .*topic is required here/),
  ]);
});

test('two empty catalogues yield no pass', () => {
  expect(compareCatalogues(createCatalogue([]), createCatalogue([]), 'north', String)).toEqual([]);
});
