import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'shell-quote';
import { afterAll, expect, test } from 'vitest';
import { createScratchDirectory, listFailures, runCli } from '../support/cli.js';
import { type Drift, shopPath, startShop } from '../support/shop.js';

const north = await startShop('north');
afterAll(() => north.stop());

const runShopContract = (south, ...more) =>
  runCli(['contract', shopPath('shop.ts'), '--url', north.url, '--url', south.url, ...more]);

test('both servers meet the contract, though one rejects by JSON-RPC errors and has no /health', async () => {
  await using south = await startShop('south');
  const health = await Promise.all([north, south].map(({ url }) => fetch(new URL('/health', url))));
  expect(health.map(({ status }) => status)).toEqual([200, 404]);

  const { code, report } = await runShopContract(south);
  expect(code).toBe(0);
  const listPassedChecks = (target, scenario) =>
    report.checks.filter((c) => c.target === target && c.scenario === scenario && c.status === 'pass').length;
  expect([listPassedChecks('server', 'contract/shop'), listPassedChecks('server-2', 'contract/shop')]).toEqual([
    14, 14,
  ]);
  expect(listPassedChecks('server-2', 'contract/same-catalogue')).toBe(9);
  expect(report.checks).toHaveLength(37);
});

test.each<[string, Drift, string[], string]>([
  [
    'snake_case parameters',
    ['pageSize', 'page_size'],
    ['contract/same-catalogue:list_products-parameters', 'contract/shop:pages-keep-to-their-size'],
    'page_size here is named pageSize on server',
  ],
  [
    'a null cursor left out',
    ['page.at(-1) : null', 'page.at(-1) : undefined'],
    ['contract/shop:the-last-page-has-a-null-cursor'],
    'Check failed: the last page has a null cursor. Actual: {"products":',
  ],
  [
    'a silently empty tool list',
    ['tools: TOOLS.map(', 'tools: [].map('],
    ['contract/same-catalogue:tools', 'contract/shop:offers-the-four-tools'],
    'this server lists no tools and server lists 4 tools',
  ],
  [
    'a write that is not idempotent',
    ['idsByKey.get(idempotencyKey) ?? ', ''],
    ['contract/shop:a-repeated-order-is-placed-once'],
    '"name":"place_order"',
  ],
  [
    'a cancellation without confirmation',
    ['confirm !== true', 'false'],
    ['contract/shop:an-unconfirmed-cancellation-changes-nothing', 'contract/shop:cancelling-asks-for-confirmation'],
    'Make the server meet the check at shop.ts:',
  ],
])('%s fails on the server that has it', async (_name, drift, checks, expectedText) => {
  await using south = await startShop('south', drift);
  const { code, report, output } = await runShopContract(south);
  expect(code).toBe(1);
  expect(listFailures(report)).toEqual(checks);
  expect(report.checks.filter(({ gates, target }) => gates && target !== 'server-2')).toEqual([]);
  expect(output).toContain(expectedText);
});

test('a difference of catalogues can be rerun alone, and accepted by a baseline', async () => {
  await using south = await startShop('south', [
    'destructiveHint: true, idempotentHint: false',
    'destructiveHint: true, idempotentHint: true',
  ]);
  const baseline = join(createScratchDirectory(), 'baseline.yml');
  writeFileSync(baseline, 'server:\n  - contract/same-catalogue:cancel_order-annotations\n');
  const baselined = await runShopContract(south, '--baseline', baseline);
  expect(baselined.code).toBe(0);

  const rerunArguments = parse(baselined.report.checks.find(({ expected }) => expected).rerun);
  const again = await runCli(rerunArguments.slice(rerunArguments.indexOf('contract')));
  expect(again.code).toBe(1);
  expect(again.report.checks.map(({ id }) => id)).toEqual(['cancel_order-annotations']);
});

test('testbed.yaml starts the servers, and compares only those that share a contract', async () => {
  await using probe = await startShop('south');
  const { port } = probe;
  await probe.stop();
  const cwd = createScratchDirectory();
  writeFileSync(
    join(cwd, 'other.js'),
    "import { check } from 'mcp-testbed/contract';\nexport default () => check(true, 'runs');",
  );
  const config = readFileSync(shopPath('testbed.yaml'), 'utf8')
    .replace('shop.ts', shopPath('shop.ts'))
    .replace(/http:.*3001.*\n.*/, north.url)
    .replace('3002', `${port}`)
    .replace('node south.mjs', `PORT=${port} node ${shopPath('south.mjs')}`);
  writeFileSync(join(cwd, 'testbed.yaml'), `${config}  apart:\n    url: ${north.url}\n    contracts: [other.js]\n`);
  const { code, report } = await runCli([], { cwd });
  expect(code).toBe(0);
  expect(report.plan.map(({ target, scenario }) => `${target} ${scenario}`)).toEqual([
    'north contract/shop',
    'south contract/shop',
    'south contract/same-catalogue',
    'apart contract/other',
  ]);
});

test('a server that dies while its catalogue is read is a run error', async () => {
  await using south = await startShop('south', ['tools: TOOLS.map(', 'tools: process.exit(1).map(']);
  const { code, report } = await runShopContract(
    south,
    '--revision',
    '2025-11-25',
    '--only',
    'contract/same-catalogue',
  );
  expect([code, report.checks]).toEqual([2, []]);
  expect(report.errors[0].message).toContain('became unreachable during the run');
});
