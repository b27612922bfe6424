import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { McpTestbed } from 'mcp-testbed/testcontainers';
import { expect, test } from 'vitest';
import { bundle, ESM } from '../../scripts/build/bundle.js';
import { createScratchDirectory, listFailures, runCli } from '../support/cli.js';
import { type Drift, shopFile, shopPath } from '../support/shop.js';
import { buildProductImage, NODE_IMAGE, runDocker, runImageCommand } from './support.js';

async function buildShopImage(name: 'north' | 'south', ...drifts: Drift[]) {
  const directory = createScratchDirectory();
  const source = shopFile(name, [", '127.0.0.1',", ", '0.0.0.0',"], ...drifts);
  await bundle({ ...ESM, entryPoints: [source], outfile: join(directory, 'server.mjs') });
  const dockerfile = `FROM ${NODE_IMAGE}\nCOPY server.mjs /\nENV PORT=8000\nEXPOSE 8000\nCMD ["node", "/server.mjs"]`;
  writeFileSync(join(directory, 'Dockerfile'), dockerfile);
  await runDocker('build', '--quiet', '--tag', `mcp-testbed-test/shop:${name}`, directory);
  return `mcp-testbed-test/shop:${name}`;
}

test('the images in testbed.yaml are checked against a contract and compared with each other', async () => {
  const [north, south] = await Promise.all([
    buildShopImage('north'),
    buildShopImage('south', ['pageSize', 'page_size']),
  ]);
  const cwd = createScratchDirectory();
  const targets = { north: { image: north }, south: { image: south } };
  writeFileSync(join(cwd, 'testbed.yaml'), JSON.stringify({ contracts: [shopPath('shop.ts')], targets }));
  const { code, report } = await runCli(['run', '--only', 'contract/*'], { cwd });
  expect(report.errors).toEqual([]);
  expect(code).toBe(1);
  expect(report.checks.filter(({ target, status }) => target === 'north' && status === 'pass')).toHaveLength(14);
  expect(listFailures(report)).toEqual([
    'contract/same-catalogue:list_products-parameters',
    'contract/shop:pages-keep-to-their-size',
  ]);
});

test('from Testcontainers, a contract reaches a server by its public host and with an issued token', async () => {
  const file = join(createScratchDirectory(), 'orders.ts');
  writeFileSync(
    file,
    `import { call, check, contract } from 'mcp-testbed/contract';
    export default contract(async ({ client }) => {
      check((await call(client, 'delete_all_orders')) === 'Done.', 'deletes');
      check(false, 'is never met');
    });`,
  );
  await using testbed = await new McpTestbed(await buildProductImage())
    .withIssuer()
    .withEnvironment({
      ISSUER: '{{issuer}}',
      JWKS: '{{jwks}}',
      AUDIENCE: '{{audience}}',
      PUBLIC_HOST: 'orders.example',
    })
    .withPublicHost('orders.example')
    .withContracts(file)
    .start();
  const report = await testbed.run({ only: ['contract/*', 'ping'], revisions: ['2025-11-25'] });
  expect(report.errors).toEqual([]);
  expect(listFailures(report)).toEqual(['contract/orders:is-never-met']);
  expect(report.checks).toContainEqual(expect.objectContaining({ id: 'deletes', status: 'pass' }));
  expect(() => report.assertPassed()).toThrow(/is never met.*Authorization: \[redacted\]/s);
});

test('--compare-to starts the released image, and fails on a renamed parameter', async () => {
  const [released, current] = await Promise.all([
    buildShopImage('north'),
    buildShopImage('south', ['pageSize', 'page_size']),
  ]);
  const selection = ['--only', 'ping', '--revision', '2025-11-25'];
  const { code, report, output } = await runImageCommand([current, '--compare-to', released, ...selection]);
  expect([code, report.targets.length]).toEqual([1, 1]);
  expect(listFailures(report)).toContain('contract/compare-to:tool-list_products');
  expect(output).toContain('$.inputSchema.properties.pageSize was removed');
  expect((await runImageCommand([released, '--compare-to', released, ...selection])).code).toBe(0);

  const exiting = await runImageCommand([released, '--port', '8000', '--compare-to', NODE_IMAGE, ...selection]);
  expect([exiting.code, exiting.report.errors[0].message]).toEqual([
    2,
    expect.stringContaining(`--compare-to ${NODE_IMAGE}: `),
  ]);
});
