import { expect, it } from 'vitest';
import { SchemaValidator } from './schemas.js';

const DRAFT_07 = 'http://json-schema.org/draft-07/schema#';
const tuple = { type: 'array', items: [{ type: 'string' }] };
const validator = new SchemaValidator();
const getProblemKind = async (schema: unknown, hasDefault = true) =>
  (await validator.findProblem(schema, hasDefault))?.kind;

it.each([
  ['a draft-07 tuple', { $schema: DRAFT_07, ...tuple }],
  ['draft-07 under https, with no fragment', { $schema: 'https://json-schema.org/draft-07/schema', ...tuple }],
  ['draft-06', { $schema: 'http://json-schema.org/draft-06/schema#', ...tuple }],
  ['draft-04', { $schema: 'http://json-schema.org/draft-04/schema#', minimum: 0, exclusiveMinimum: true }],
  ['2019-09', { $schema: 'https://json-schema.org/draft/2019-09/schema', ...tuple }],
  ['unknown keywords and formats', { 'x-order': 1, nullable: true, id: 'a', format: 'money', discriminator: {} }],
  ['a pattern that is valid only without the u flag', { pattern: '^[\\w-.]+\\_$' }],
  ['a pattern that is valid only with it', { pattern: '^[\\u{1F600}-\\u{1F64F}]$' }],
  ['recursion', { properties: { child: { $ref: '#' } } }],
  ['an escaped pointer', { $defs: { 'a/b c': {} }, items: { $ref: '#/$defs/a~1b%20c' } }],
  ['an anchor', { $defs: { a: { $anchor: 'a' } }, items: { $ref: '#a' } }],
  ['a bundled schema', { $defs: { a: { $id: 'https://example.com/a' } }, items: { $ref: 'https://example.com/a' } }],
  ['a reference to its own meta-schema', { $schema: DRAFT_07, items: { $ref: DRAFT_07 } }],
  ['data that looks like keywords', { default: { $ref: 'nowhere', pattern: '*.txt' } }],
  ['properties that are named like keywords', { properties: { $ref: { type: 'string' }, pattern: {} } }],
])('accepts %s', async (_description, schema) => expect(await validator.findProblem(schema, true)).toBeUndefined());

it.each([
  ['no schema', undefined],
  ['a draft-07 tuple with no dialect', tuple],
  ['a boolean required', { $schema: DRAFT_07, properties: { a: { required: true } } }],
  ['a dialect that is no string', { $schema: 7 }],
  ['a dangling reference under its own $id', { $id: 'https://example.com/own', items: { $ref: '#/$defs/a' } }],
  ['a reference to a file', { items: { $ref: 'order.json' } }],
  ['a reference to an inherited property', { items: { $ref: '#/$defs/__proto__/x' }, $defs: {} }],
  ['a missing anchor', { items: { $ref: '#a' } }],
])('rejects %s', async (_description, schema) => expect(await getProblemKind(schema)).toBe('invalid'));

it('accepts any known dialect when the revision has no default', async () => {
  expect(await getProblemKind(tuple, false)).toBeUndefined();
  expect(await getProblemKind({ type: 'int' }, false)).toBe('invalid');
});

it('reports an unknown dialect and a remote reference as unportable', async () => {
  expect(await getProblemKind({ $schema: 'https://example.com/dialect' })).toBe('unportable');
  expect(await getProblemKind({ items: { $ref: 'https://example.com/b' } })).toBe('unportable');
});

it('validates schemas with the same $id independently', async () => {
  const buildSchema = (title: string) => ({
    $id: 'https://example.com/s',
    title,
    $defs: { a: { $anchor: 'a' } },
    $ref: '#a',
  });
  expect([await getProblemKind(buildSchema('one')), await getProblemKind(buildSchema('two'))]).toEqual([
    undefined,
    undefined,
  ]);
  expect(await getProblemKind({ $ref: 'https://example.com/s' })).toBe('unportable');
});

it.each([
  ['^(?i:abc)$', undefined],
  ['^(?P<year>\\d{4})-(?P=year)$', 'unportable'],
  ['(?i)^abc$', 'unportable'],
  ['^a++(?>b)$', 'unportable'],
  ['(', 'invalid-pattern'],
  ['(?P<year>[', 'invalid-pattern'],
])('classifies the pattern %s as %s', async (pattern, kind) => {
  expect(await getProblemKind({ properties: { a: { pattern } } })).toBe(kind);
  expect(await getProblemKind({ patternProperties: { [pattern]: { type: 'string' } } })).toBe(kind);
});
