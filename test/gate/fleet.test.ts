import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { mergeReports } from '../../runner/gate/merge.js';
import { renderJunit } from '../../runner/report/junit.js';
import { renderTerminal } from '../../runner/report/terminal.js';
import { createFailedCheck, createPassedCheck } from '../support/reports.js';
import {
  applyGate,
  createPassedOriginCheck,
  createRun,
  formatServerList,
  METADATA,
  ORDERS,
  ORIGIN,
} from './support.js';

const createTargets = (...names: string[]) => names.map((name) => ({ ...ORDERS, name }));
const listVerdicts = ({ report }) => report.targets.map(({ name, verdict }) => `${name} ${verdict}`);
const ERROR = { target: 'stock', message: 'The container exited with code 1.' };

test('each target has its own verdict', async () => {
  const checks = [
    createPassedCheck(),
    createFailedCheck({ target: 'legacy' }),
    createPassedOriginCheck({ target: 'fixed' }),
  ];
  const run = createRun(checks, { targets: createTargets('orders', 'legacy', 'fixed', 'stock'), errors: [ERROR] });
  const result = await applyGate(run, { baseline: 'known.yml' }, { 'known.yml': formatServerList('- fixed/**') });
  expect([result.code, listVerdicts(result)]).toEqual([2, ['orders pass', 'legacy fail', 'fixed fail', 'stock error']]);
});

test.each([
  ['an error without a target', { errors: [{ message: 'Interrupted.' }] }],
  [
    'an unfinished scenario beside the error of another target',
    { errors: [ERROR], plan: [{ ...createPassedCheck(), state: 'unfinished' }] },
  ],
])('%s prevents a pass', async (_, fields) => {
  const run = createRun([createPassedCheck()], { targets: createTargets('orders', 'stock'), ...fields });
  expect(listVerdicts(await applyGate(run))).toEqual(['orders error', 'stock error']);
});

describe('a baseline and a snapshot per target', () => {
  const targets = ['orders', 'stock'].map((name) => ({
    name,
    overrides: { baseline: `${name}.yml`, snapshot: `${name}.tsv` },
  }));
  const checks = [createFailedCheck(), createFailedCheck({ target: 'stock' })];
  const run = createRun(checks, { targets: createTargets('orders', 'stock') });

  test('apply only to that target', async () => {
    const { readFile } = await applyGate(run, { targets, update: true });
    expect([readFile('orders.tsv').includes('stock/'), readFile('stock.tsv').includes('orders/')]).toEqual([
      false,
      false,
    ]);
    const files = { 'orders.tsv': readFile('orders.tsv'), 'stock.tsv': readFile('stock.tsv'), 'stock.yml': '' };
    const result = await applyGate(run, { targets }, { ...files, 'orders.yml': formatServerList(`- ${ORIGIN}`) });
    expect([result.problems, listVerdicts(result)]).toEqual([[], ['orders pass', 'stock fail']]);
  });

  test.each([{ only: ['orders/**'] }, { skip: ['stock/**'] }])(
    'may be missing if %j excludes it',
    async (selection) => {
      const ordersRun = createRun([createPassedCheck()], { targets: createTargets('orders') });
      const { readFile, cwd } = await applyGate(ordersRun, { targets, ...selection, update: true });
      expect(readdirSync(cwd)).toEqual(['orders.tsv', 'orders.yml']);
      const files = { 'orders.tsv': readFile('orders.tsv'), 'orders.yml': '' };
      expect((await applyGate(ordersRun, { targets, ...selection }, files)).code).toBe(0);
      await expect(applyGate(run, { targets }, files)).rejects.toThrow('stock.yml: it does not exist');
    },
  );

  test('are not written for a target with an error', async () => {
    const { cwd, code } = await applyGate({ ...run, errors: [ERROR] }, { targets, update: true });
    expect([code, readdirSync(cwd)]).toEqual([2, ['orders.tsv', 'orders.yml']]);
  });
});

test('--update of shared files preserves the entries and rows of a target with an error, and updates the others', async () => {
  const options = { baseline: 'known.yml', snapshot: 'seen.tsv', update: true };
  const stockRow = `stock/direct/server/2025-11-25/${ORIGIN}\tfail\n`;
  const files = {
    'known.yml': formatServerList(METADATA, '- orders/**/ping', '- stock/**/ping', '- ping'),
    'seen.tsv': `# mcp-testbed snapshot, format 2\n${stockRow}`,
  };
  const checks = [
    createPassedCheck(),
    createPassedCheck({ target: 'stock' }),
    createFailedCheck({ target: 'stock', scenario: 'tools-list' }),
  ];
  const { code, readFile } = await applyGate(
    createRun(checks, { targets: createTargets('orders', 'stock'), errors: [ERROR] }),
    options,
    files,
  );
  expect([code, readFile('known.yml')]).toEqual([2, formatServerList(METADATA, '- stock/**/ping', '- ping')]);
  expect(readFile('seen.tsv').match(/^stock.*\n/gm)).toEqual([stockRow]);
  expect(readFile('seen.tsv')).toContain('orders/direct/server/2025-11-25/ping:ping\tpass');
});

describe('a target without an evaluated check', () => {
  const targets = createTargets('orders', 'stock');
  const selection = { revisions: [], only: ['ping'], skip: [] };
  const createStockCheck = (status = 'not-applicable') => createPassedCheck({ target: 'stock', status });
  const createFleetRun = (checks, fields = {}) => createRun([createPassedCheck(), ...checks], { targets, ...fields });

  test.each([
    ['only inapplicable checks', createFleetRun([createStockCheck()], { selection })],
    ['only skipped checks', createFleetRun([createStockCheck('skip')], { selection })],
    ['no scenario in a complete run', createFleetRun([])],
    [
      'only inapplicable checks in the only shard',
      createFleetRun([createStockCheck()], { selection: { ...selection, shard: { index: 1, count: 1 } } }),
    ],
  ])('is an error with %s, and --update writes nothing for it', async (_, run) => {
    const result = await applyGate(run, { snapshot: 'seen.tsv', update: true });
    expect([result.code, listVerdicts(result)]).toEqual([2, ['orders pass', 'stock error']]);
    expect(result.output).toContain('No check passed or failed');
    expect(result.readFile('seen.tsv')).not.toContain('stock/');
  });

  test('is an error beside the error of another target', async () => {
    const run = createFleetRun([createStockCheck()], { errors: [{ ...ERROR, target: 'orders' }] });
    expect(listVerdicts(await applyGate(run))).toEqual(['orders error', 'stock error']);
  });

  test('is untested in every format if --only selects none of its scenarios', async () => {
    const result = await applyGate(createFleetRun([], { selection }));
    expect([result.code, listVerdicts(result)]).toEqual([0, ['orders pass', 'stock untested']]);
    expect(renderTerminal(result.report, { color: false })).toMatch(/^- stock +untested.*1 of 2 targets passed/ms);
    expect(renderJunit(result.report)).toContain('name="target stock"><skipped');
  });

  test.each([
    ['pass', 'stock pass'],
    ['not-applicable', 'stock error'],
  ])('is untested in a shard, and the merge with a check of status %s gives "%s"', async (status, expected) => {
    const checksByShard = [
      [createPassedCheck(), createStockCheck()],
      [createPassedOriginCheck({ target: 'stock', status })],
    ];
    const shards = checksByShard.map((checks, index) => {
      const plan = checksByShard
        .flat()
        .map((key) => ({ ...key, state: checks.includes(key) ? 'done' : 'other-shard' }));
      const shard = { index: index + 1, count: 2 };
      return { path: `${index}`, report: createRun(checks, { targets, plan, selection: { ...selection, shard } }) };
    });
    const first = await applyGate(shards[0].report);
    expect([first.code, listVerdicts(first)]).toEqual([0, ['orders pass', 'stock untested']]);
    expect(listVerdicts(await applyGate(createRun([], mergeReports(shards))))).toEqual(['orders pass', expected]);
  });
});
