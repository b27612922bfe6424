import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { FLAGS, findFlag, formatHelp } from './flags.js';
import { DEFINITIONS, optionsSchema, TARGET_KEYS, TOP_LEVEL_KEYS } from './schema.js';

// `npm run generate:options` runs this file with --update, which rewrites both generated files.

const readRelative = (path: string) => readFileSync(new URL(path, import.meta.url), 'utf8');
const VARIABLE = { type: 'string', pattern: String.raw`\$\{[A-Za-z_]` };
const SCALAR = { type: ['string', 'number', 'boolean'] };

/** Adds the forms that coerce.ts and variables.ts accept to an option's schema. */
function buildOptionSchema(definition) {
  const { $schema, ...strict } = z.toJSONSchema(definition.schema, { io: 'input' });
  const anyOf = [strict, VARIABLE, { type: 'null' }];
  if (strict.type === 'array') {
    const item = definition.content === 'arguments' ? SCALAR : strict.items;
    anyOf.push(item, { type: 'array', items: { anyOf: [item, VARIABLE] } });
  }
  if (strict.type === 'object') {
    anyOf.push({ type: 'object', additionalProperties: SCALAR }, { type: 'array', items: { type: 'string' } });
  }
  const defaultValue = definition.defaultHelp ? undefined : definition.default;
  return { description: formatHelp(definition), default: defaultValue, anyOf };
}

function buildSettingsSchema(keys: string[], extraProperties = {}) {
  const properties = { ...extraProperties };
  for (const key of keys.filter((it) => !DEFINITIONS.get(it).commandLineOnly)) {
    properties[key] = { $ref: `#/$defs/${key}` };
    properties[findFlag(key)?.name.slice(2) ?? key] ??= { ...properties[key], doNotSuggest: true };
  }
  return { type: 'object', properties, patternProperties: { '^(x-|\\$schema$|<<$)': {} }, additionalProperties: false };
}

const { $schema, properties } = z.toJSONSchema(optionsSchema, { io: 'input' });
const targets = { ...properties.targets, additionalProperties: buildSettingsSchema(TARGET_KEYS) };
const schema = {
  $schema,
  title: 'testbed.yaml',
  ...buildSettingsSchema(TOP_LEVEL_KEYS, { targets: { description: 'what is tested, by name', ...targets } }),
  $defs: Object.fromEntries([...DEFINITIONS].map(([key, definition]) => [key, buildOptionSchema(definition)])),
};

function renderFlagTable() {
  const rows = FLAGS.map((flag, index) => {
    const { key, group, commandLineOnly } = flag;
    const suffix = { array: ' (list)', record: ' (map)' }[flag.schema.type] ?? '';
    const level = TOP_LEVEL_KEYS.includes(key) ? (TARGET_KEYS.includes(key) ? 'both' : 'top') : 'target';
    const keyCells = commandLineOnly ? ['', ''] : [`\`${key}\`${suffix}`, level];
    return [FLAGS[index - 1]?.group === group ? '' : group, `\`${flag.flag}\``, ...keyCells, formatHelp(flag)];
  });
  const table = [['Group', 'Flag', 'Key', 'Set on', 'Meaning'], ...rows].map((cells) =>
    cells.map((cell) => cell.replaceAll('|', '\\|')),
  );
  // Columns are padded as the formatter pads them.
  const widths = table[0].map((_, column) => Math.max(...table.map((cells) => cells[column].length)));
  return table
    .toSpliced(
      1,
      0,
      widths.map((width) => '-'.repeat(width)),
    )
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |\n`)
    .join('');
}

test('schemas/testbed.schema.json matches the option table', async () => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot('../schemas/testbed.schema.json');
});

test('the flag table of docs/reference.md matches the option table', async () => {
  const [before, after, ...others] = readRelative('../docs/reference.md').split(/^\| Group +\|.*\n(?:.+\n)*/m);
  expect([typeof after, others]).toEqual(['string', []]);
  await expect(before + renderFlagTable() + after).toMatchFileSnapshot('../docs/reference.md');
});

const validate = new Ajv2020({ strict: false, validateFormats: false }).compile(schema);

test.each([
  readRelative('../examples/shop/testbed.yaml'),
  'x-common: 1\nfail-on: fail\nrevision: 2025-11-25\ntargets: { a: { image: a, env: { N: 1 }, args: [--n, 1] } }',
  `targets: { a: { image: a, port: "\${PORT}", env: [A=b] } }`,
])('the JSON Schema accepts %j', (yaml) => {
  expect(validate(parse(yaml)), JSON.stringify(validate.errors)).toBe(true);
});

test.each(['gate: some', 'baselin: a.yml', 'revisions: [2031-01-01]', 'targets: { a: { image: a, port: 0 } }'])(
  'the JSON Schema rejects %j',
  (yaml) => expect(validate(parse(yaml))).toBe(false),
);
