import { describe, expect, test } from 'vitest';
import { compareReleases } from './release-diff.js';

const REVISION = '2025-11-25';
const string = { type: 'string' };
const createObject = (properties, required = [], keywords = {}) => ({
  type: 'object',
  properties,
  required,
  ...keywords,
});
const createField = (schema, keywords = {}) => createObject({ a: schema }, ['a'], keywords);
const createOffer = (fields = {}) => ({
  revision: REVISION,
  capabilities: [],
  tools: [],
  prompts: [],
  resources: [],
  ...fields,
});

function compareItem(previous, current, kind = 'tool') {
  const createRelease = (content) => ({
    offers: [createOffer({ [`${kind}s`]: ['item'] })],
    definitions: [{ kind, name: 'item', revisions: [REVISION], content }],
  });
  return compareReleases(createRelease(previous), createRelease(current), [REVISION]).find(
    ({ id }) => id === `${kind}-item`,
  );
}

const expectBreaking = (finding, text) =>
  expect(finding).toMatchObject({ status: 'fail', message: expect.stringContaining(text) });
const expectListed = (finding, text) =>
  expect(finding).toMatchObject({
    status: 'pass',
    reason: { code: 'compatible-change' },
    message: expect.stringContaining(text),
  });

const createTree = (leaf) => ({
  ...createField({ $ref: '#/$defs/node' }),
  $defs: { node: createObject({ leaf, next: { $ref: '#/$defs/node' } }) },
});
const createBranch = (kind) => createObject({ kind: { const: kind }, [kind]: string }, ['kind']);

describe.each([
  ['a type', createField({ type: 'number' }), createField({ type: 'integer' }), '.properties.a changed'],
  ['null', createField({ type: ['string', 'null'] }), createField(string), '.properties.a changed'],
  ['an enum value', createField({ enum: ['x', 'y'] }), createField({ enum: ['x'] }), '.properties.a changed'],
  ['an enum', createField(string), createField({ ...string, enum: ['x'] }), '.properties.a changed'],
  ['a required property', createObject({ a: string }), createField(string), '.properties.a changed from'],
  ['a length', createField({ ...string, maxLength: 9 }), createField({ ...string, maxLength: 5 }), '.a.maxLength'],
  [
    'an exclusive bound',
    createField({ type: 'number', minimum: 0 }),
    createField({ type: 'number', exclusiveMinimum: 0 }),
    '.a.minimum',
  ],
  ['a pattern', createField(string), createField({ ...string, pattern: '^a' }), '.a.pattern'],
  ['a format', createField(string), createField({ ...string, format: 'uuid' }), '.a.format'],
  [
    'a multiple',
    createField({ type: 'integer', multipleOf: 2 }),
    createField({ type: 'integer', multipleOf: 4 }),
    '.a.multipleOf',
  ],
  ['items', createField({ type: 'array' }), createField({ type: 'array', items: string }), '.a.items changed'],
  [
    'the values of a map',
    createField({ type: 'object' }),
    createField({ type: 'object', additionalProperties: string }),
    '.a.additionalProperties',
  ],
  [
    'a union',
    createField({ oneOf: ['x', 'y'].map(createBranch) }),
    createField({ oneOf: [createBranch('x')] }),
    '.a.properties.kind changed',
  ],
  [
    'the keys of a map',
    createField({ type: 'object', propertyNames: { enum: ['x', 'y'] } }),
    createField({ type: 'object', propertyNames: { enum: ['x'] } }),
    '.a.propertyNames changed',
  ],
  ['a recursive type', createTree({ type: 'number' }), createTree({ type: 'integer' }), '.a.properties.leaf changed'],
  ['a condition', createField(string), createField(string, { dependentRequired: { a: ['b'] } }), '.dependentRequired'],
])('a schema that differs in %s', (_, wide, narrow, path) => {
  test('is breaking as a narrowed input, and compatible as a widened input', () => {
    expectBreaking(compareItem({ inputSchema: wide }, { inputSchema: narrow }), path);
    expectListed(compareItem({ inputSchema: narrow }, { inputSchema: wide }), path);
  });

  test('is breaking as a widened output, and compatible as a narrowed output', () => {
    expectBreaking(compareItem({ outputSchema: narrow }, { outputSchema: wide }), path);
    expectListed(compareItem({ outputSchema: wide }, { outputSchema: narrow }), path);
  });
});

const withOptional = (keywords = {}) => createObject({ a: string, b: string }, ['a'], keywords);
const CLOSED = { additionalProperties: false };

test.each([
  [
    'an optional parameter',
    { inputSchema: createField(string) },
    { inputSchema: withOptional() },
    '$.inputSchema.properties.b',
  ],
  [
    'the first parameter',
    { inputSchema: { type: 'object' } },
    { inputSchema: createObject({ b: string }) },
    '$.inputSchema.properties.b',
  ],
  [
    'an output property',
    { outputSchema: createField(string, CLOSED) },
    { outputSchema: withOptional(CLOSED) },
    '$.outputSchema.properties.b',
  ],
  ['an output schema', {}, { outputSchema: createField(string) }, '$.outputSchema'],
  [
    'readOnlyHint',
    { annotations: { destructiveHint: true } },
    { annotations: { readOnlyHint: true } },
    '$.annotations.readOnlyHint',
  ],
  ['destructiveHint: false', {}, { annotations: { destructiveHint: false } }, '$.annotations.destructiveHint'],
  ['idempotentHint', {}, { annotations: { idempotentHint: true } }, '$.annotations.idempotentHint'],
  ['openWorldHint: false', {}, { annotations: { openWorldHint: false } }, '$.annotations.openWorldHint'],
  ['optional task support', {}, { execution: { taskSupport: 'optional' } }, '$.execution.taskSupport'],
  ['an optional argument of a prompt', {}, { arguments: [{ name: 'topic' }] }, '$.arguments.topic', 'prompt'],
])('adding %s is compatible, and removing it is breaking', (_, without, including, path, kind = 'tool') => {
  expectListed(compareItem(without, including, kind), path);
  expectBreaking(compareItem(including, without, kind), path);
});

test.each([
  [
    'a renamed optional parameter',
    createObject({ limit: string }),
    createObject({ max: string }),
    'properties.limit was removed',
  ],
  ['an added required parameter', createObject({}), createField(string), 'properties.a was added as required'],
  ['a closed object', createField(string), createField(string, CLOSED), 'additionalProperties'],
  [
    'a typed property of a free-form object',
    createField({ type: 'object' }),
    createField(createObject({ b: string })),
    'properties.b changed',
  ],
  [
    'an overlapping branch of oneOf',
    createField({ oneOf: [string] }),
    createField({ oneOf: [string, { maxLength: 1 }] }),
    'oneOf',
  ],
])('%s is breaking', (_, previous, current, text) => {
  expectBreaking(compareItem({ inputSchema: previous }, { inputSchema: current }), text);
});

test.each([
  ['a reference', createField(string), createField({ $ref: '#/$defs/a' }, { $defs: { a: string }, $schema: 'draft' })],
  [
    'the safe range of an integer',
    createField({ type: 'integer' }),
    createField({ type: 'integer', minimum: -(2 ** 53 - 1), maximum: 2 ** 53 - 1 }),
  ],
  [
    'an exclusive integer bound',
    createField({ type: 'integer', minimum: 1 }),
    createField({ type: 'integer', exclusiveMinimum: 0 }),
  ],
  [
    'a tuple of another dialect',
    createField({ type: 'array', items: [string] }),
    createField({ type: 'array', prefixItems: [string] }),
  ],
])('%s is no change', (_, previous, current) => {
  const finding = compareItem(
    { inputSchema: previous, outputSchema: previous },
    { inputSchema: current, outputSchema: current },
  );
  expect([finding.status, finding.reason]).toEqual(['pass', undefined]);
});

test('a changed description passes and is listed, at any depth', () => {
  const createTool = (description) => ({ description, inputSchema: createField({ ...string, description }) });
  expectListed(
    compareItem(createTool('Old'), createTool('New')),
    '$.description changed from "Old" to "New"; $.inputSchema.properties.a.description',
  );
});

test('a changed property of a default is listed', () => {
  const [previous, current] = ['x', 'y'].map((item) => ({ inputSchema: createField({ default: { item } }) }));
  expectListed(compareItem(previous, current), '.a.default.item changed from "x" to "y"');
});

test('a removed alternative of a union is reported by its discriminator alone', () => {
  const [previous, current] = ['xyz', 'xy'].map((kinds) => ({
    inputSchema: createField({ oneOf: [...kinds].map(createBranch) }),
  }));
  expect(compareItem(previous, current).message).toBe(
    'Breaking change in tool item: $.inputSchema.properties.a.properties.kind changed from "z" to "x" | "y".',
  );
});

describe('an optional property that is added to an alternative whose tag has a default, as pydantic writes it', () => {
  const createTool = (properties, keywords) => ({
    inputSchema: createField(
      { oneOf: [{ $ref: '#/$defs/x' }, { $ref: '#/$defs/y' }], ...keywords },
      {
        $defs: { x: createObject({ kind: { const: 'x' }, ...properties }), y: createObject({ kind: { const: 'y' } }) },
      },
    ),
  });
  const compareUnions = (keywords) => compareItem(createTool({}, keywords), createTool({ b: string }, keywords));

  test('is compatible with a discriminator', () => {
    expectListed(compareUnions({ discriminator: { propertyName: 'kind' } }), '.properties.b was added');
  });

  test('is breaking without one, because the alternatives overlap', () => {
    expectBreaking(compareUnions({}), '.a.oneOf references a schema that changed');
  });
});

test('a changed schema with an external reference is a warning', () => {
  expect(
    compareItem({ inputSchema: createField(string) }, { inputSchema: createField({ $ref: 'a.json' }) }).status,
  ).toBe('warn');
});

test.each([
  ['tool-find', [createOffer({ tools: ['find'] })]],
  ['prompt-greet', [createOffer({ prompts: ['greet'] })]],
  ['resource-orders-all', [createOffer({ resources: ['orders://all'] })]],
  ['capability-logging', [createOffer({ capabilities: ['logging'] })]],
  ['revision-2025-06-18', [createOffer(), createOffer({ revision: '2025-06-18' })]],
])('%s is listed when added, and fails when removed', (id, offers) => {
  const compareOffers = (previous, current) =>
    compareReleases({ offers: previous }, { offers: current }, ['2025-06-18', REVISION]).find(
      (finding) => finding.id === id,
    );
  expectListed(compareOffers([createOffer()], offers), 'was added');
  expectBreaking(compareOffers(offers, [createOffer()]), 'was removed');
});

test('a released list that could not be read is a warning', () => {
  const [previous, current] = [{ unreadableLists: ['tools'] }, { tools: ['find'] }].map((fields) => ({
    offers: [createOffer(fields)],
  }));
  expect(compareReleases(previous, current, [REVISION]).at(-1)).toMatchObject({ id: 'tools', status: 'warn' });
});
