import { expect, it } from 'vitest';
import { createProductProber } from '../../test/support/probing.js';

const probeProduct = createProductProber('catalogue');

it.each([
  ['cursor-loop', 'pagination-ends', 'fail', /the same cursor again/],
  ['cursor-refused', 'pagination-ends', 'fail', /Unknown cursor/],
  ['duplicate-tool', 'unique-names', 'warn', /more than once: "find_order"/],
  [
    'schema-invalid',
    'schemas-compile',
    'fail',
    /inputSchema of "find_order" is not valid 2020-12: \/properties\/id\/type/,
  ],
  ['schema-dangling-ref', 'schemas-compile', 'fail', /#\/\$defs\/OrderId/],
  ['schema-bad-pattern', 'schemas-compile', 'warn', /invalid regular expression/],
  ['schema-wrong-dialect', 'schemas-compile', 'fail', /\/properties\/range\/items/],
] as const)('reports only the matching check for the fault %s', async (fault, id, status, message) => {
  const { failures, getCheck } = await probeProduct({ fault });
  expect(failures).toEqual([`catalogue:${id}`]);
  expect(getCheck(failures[0])).toMatchObject({ status, scored: true, message: expect.stringMatching(message) });
});

it.each([
  ['prompts/list', 'prompts', { name: 'apology' }],
  ['resources/list', 'resources', { name: 'orders', uri: 'orders://all' }],
  ['resources/templates/list', 'resourceTemplates', { name: 'order', uriTemplate: 'orders://{id}' }],
])('requires unique items and a last page from %s', async (method, key, item) => {
  const respondWith =
    (result: object) =>
    ({ body }, response, next) =>
      body?.method === method ? response.json({ jsonrpc: '2.0', id: body.id, result }) : next();
  const duplicated = await probeProduct({ front: respondWith({ [key]: [item, item] }) });
  expect(duplicated.failures).toEqual(['catalogue:unique-names']);
  const endless = await probeProduct({ front: respondWith({ [key]: [item], nextCursor: 'next' }) });
  expect(endless.failures).toEqual(['catalogue:pagination-ends']);
});

it('validates every page of a long list, and reads it once', async () => {
  let pages = 0;
  const front = ({ body }, _response, next) => {
    if (body?.method === 'tools/list') pages++;
    next();
  };
  const { failures, getCheck } = await probeProduct({ tools: 1000, pageSize: 100, front });
  expect(failures).toEqual([]);
  expect(getCheck('catalogue:schemas-compile').message).toContain('(1000)');
  expect(pages).toBe(10);
});

it('validates output schemas, and reports a remote reference as advisory without fetching it', async () => {
  const paths: string[] = [];
  const front = (request, response, next) => {
    paths.push(request.path);
    if (request.body?.method !== 'tools/list') return next();
    const tools = [
      { name: 'remote', inputSchema: { type: 'object', $ref: `http://${request.get('host')}/order.json` } },
      { name: 'report', inputSchema: { type: 'object' }, outputSchema: { type: 'object', required: 'total' } },
    ];
    response.json({ jsonrpc: '2.0', id: request.body.id, result: { tools } });
  };
  const { failures, getCheck } = await probeProduct({ front });
  expect(failures).toEqual(['catalogue:schemas-compile', 'catalogue:schemas-portable']);
  expect(getCheck(failures[0]).message).toContain('the outputSchema of "report"');
  expect(getCheck(failures[1])).toMatchObject({ status: 'warn', scored: false });
  expect(paths).not.toContain('/order.json');
});
