import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startProduct } from '../support/servers/http.js';
import { runGateCli, writeFiles } from './support.js';

const createTool = (properties: object) => ({ name: 'get_order', inputSchema: { type: 'object', properties } });
const RELEASED_TOOL = createTool({ order_id: { type: 'string' } });
let tool = RELEASED_TOOL;
const server = await startProduct({
  front: ({ body }, response, next) =>
    body?.method === 'tools/list'
      ? void response.json({ jsonrpc: '2.0', id: body.id, result: { tools: [tool] } })
      : next(),
});
afterAll(() => server.close());

const cwd = writeFiles({});
const ARGS = ['server', '--url', server.url, '--revision', '2025-11-25', '--only', 'probe/catalogue'];

function runWithTool(current: typeof tool, ...args: string[]) {
  tool = current;
  return runGateCli(cwd, [...ARGS, ...args]);
}

beforeAll(async () => {
  await runWithTool(RELEASED_TOOL, '--out', 'released', '--snapshot', 'seen.tsv', '--update');
});

test('an added optional parameter passes and is listed', async () => {
  const extended = createTool({ order_id: { type: 'string' }, limit: { type: 'integer' } });
  const { code, output } = await runWithTool(extended, '--compare-to', 'released/report.json');
  expect([code, output]).toEqual([
    0,
    expect.stringMatching(/Compatible changes\n.*properties.limit was added as optional/),
  ]);
});

test('a renamed parameter fails with its JSON path, and is snapshot drift', async () => {
  const renamed = createTool({ id: { type: 'string' } });
  const { code, gating, output, report } = await runWithTool(
    renamed,
    '--compare-to',
    'released',
    '--snapshot',
    'seen.tsv',
  );
  expect([code, gating]).toEqual([1, ['server/direct/server/any/contract/compare-to:tool-get_order']]);
  expect(output).toContain('$.inputSchema.properties.order_id was removed');
  expect(report.problems[0].message.match(/^[-+].*/gm)).toEqual([
    '-   /inputSchema/properties/order_id/type  "string"',
    '+   /inputSchema/properties/id/type  "string"',
  ]);
});

test('a report of release 0.1.0 is compared by names, and the run says that schemas were not compared', async () => {
  const stored = join(import.meta.dirname, '../stored/0.1.0/results');
  const { gating, report } = await runWithTool(RELEASED_TOOL, '--compare-to', stored);
  expect(gating.map((name) => name.replace(/.*:/, ''))).toEqual(['tool-delete_all_orders', 'tool-find_order']);
  expect(report.notCovered).toContainEqual(
    expect.stringContaining('schemas and annotations of server were not compared'),
  );
});

test('a missing report exits 2', async () => {
  const { code, output } = await runWithTool(RELEASED_TOOL, '--compare-to', 'missing.json');
  expect([code, output]).toEqual([2, expect.stringContaining('There is no report at missing.json')]);
});

test('a report that the run would overwrite exits 2, and is preserved', async () => {
  cpSync(join(cwd, 'released'), join(cwd, 'copy'), { recursive: true });
  const { code, output, readFile } = await runWithTool(RELEASED_TOOL, '--compare-to', 'copy', '--out', 'copy');
  expect([code, output]).toEqual([2, expect.stringContaining('would be overwritten')]);
  expect(readFile('copy/report.json')).toBe(readFileSync(join(cwd, 'released/report.json'), 'utf8'));
});
