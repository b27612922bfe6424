import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { mergeReports } from '../../runner/gate/merge.js';
import { formatCheckName } from '../../runner/model/check.js';
import { createScratchDirectory, runCli } from '../support/cli.js';
import { createFailedCheck, createPassedCheck } from '../support/reports.js';
import { startProduct } from '../support/servers/http.js';
import { applyGate, createRun, formatServerList, METADATA, runGateCli, writeFiles } from './support.js';

describe('a run in three shards', () => {
  const cwd = writeFiles({ 'known.yml': formatServerList(METADATA, '- probe/origin', '- 2025-11-25/ping') });
  const shardDirectories = ['1', '2', '3'].map((index) => join(cwd, index));
  const mergeShards = (...args: string[]) => runGateCli(createScratchDirectory(), ['report', ...args]);
  let completeRun: Awaited<ReturnType<typeof runCli>>;
  let codes: number[];

  beforeAll(async () => {
    await using server = await startProduct({ fault: 'origin-any' });
    const args = ['server', '--url', server.url, '--only', 'probe/*', '--only', 'ping', '--revision', '2025-11-25'];
    args.push('--baseline', join(cwd, 'known.yml'), '--snapshot', join(cwd, 'seen.tsv'));
    completeRun = await runCli([...args.slice(0, -4), ...args.slice(-2), '--update']);
    const shards = shardDirectories.map((out, index) => runCli([...args, '--shard', `${index + 1}/3`, '--out', out]));
    codes = (await Promise.all(shards)).map(({ code }) => code);
  });

  test('merges into the checks of a complete run, and only then finds the stale entry', async () => {
    expect(codes).toEqual([0, 0, 0]);
    const { code, report } = await mergeShards(...shardDirectories.toReversed());
    const listResults = ({ checks }) => checks.map((check) => `${formatCheckName(check)} ${check.status}`);
    expect(listResults(report)).toEqual(listResults(completeRun.report));
    expect([code, report.problems]).toEqual([1, [expect.objectContaining({ kind: 'stale', line: 4 })]]);
  });

  test('gives the snapshot of a complete run', async () => {
    const files = writeFiles({ 'known.yml': '' });
    const { readFile } = await runGateCli(files, [
      'report',
      ...shardDirectories,
      '--baseline',
      'known.yml',
      '--snapshot',
      's',
      '--update',
    ]);
    expect(readFile('s')).toBe(readFileSync(join(cwd, 'seen.tsv'), 'utf8'));
  });

  test.each([
    ['missing', () => shardDirectories.slice(1), 'shard 1/3 is missing'],
    ['duplicated', () => [...shardDirectories, shardDirectories[0]], 'both contain shard 1/3'],
    ['without a report', () => [...shardDirectories, cwd], 'There is no report at'],
    ['from another run', () => [...shardDirectories.slice(1), completeRun.out], 'is not from the same run'],
  ])('is rejected when a shard is %s', async (_, getPaths, message) => {
    expect(await mergeShards(...getPaths())).toMatchObject({ code: 2, output: expect.stringContaining(message) });
  });
});

describe('merging stored reports', () => {
  const selectShard = (index: number) => ({
    selection: { revisions: [], only: [], skip: [], shard: { index, count: 2 } },
  });
  const createPlan = (...states: string[]) =>
    [createPassedCheck(), createFailedCheck()].map((key, index) => ({ ...key, state: states[index] }));
  const first = createRun([createPassedCheck()], { ...selectShard(1), plan: createPlan('done', 'other-shard') });
  const second = createRun([createFailedCheck()], { ...selectShard(2), plan: createPlan('other-shard', 'done') });
  const stock = { name: 'stock', side: 'server', source: 'stock:dev', offers: [] } as const;
  const mergeRuns = (reports) =>
    createRun([], mergeReports(reports.map((report, index) => ({ path: `${index}`, report }))));

  test.each([
    ['a failure in one shard fails', [first, second], 1, ''],
    ['an error in one shard is an error', [first, { ...second, errors: [{ message: 'Exited.' }] }], 2, 'Exited.'],
    ['a scenario that no shard ran is an error', [first, { ...first, ...selectShard(2) }], 2, 'have no result'],
  ])('%s', async (_, reports, code, message) => {
    expect(await applyGate(mergeRuns(reports))).toMatchObject({ code, output: expect.stringContaining(message) });
  });

  test.each([
    ['shards of two servers', [first, { ...second, targets: [stock] }], 'differ in their targets'],
    [
      'two runs of one target',
      [createRun([createFailedCheck()]), createRun([createPassedCheck()])],
      'both contain the server side',
    ],
  ])('rejects %s', (_, reports, message) => {
    expect(() => mergeRuns(reports)).toThrow(message);
  });

  test('joins complete runs of two targets', async () => {
    const runs = [
      createRun([createPassedCheck()]),
      createRun([createFailedCheck({ target: 'stock' })], { targets: [stock] }),
    ];
    const { code, report } = await applyGate(mergeRuns(runs));
    expect([code, report.checks.map(({ status }) => status)]).toEqual([1, ['pass', 'fail']]);
  });
});

test('--update is rejected on a shard', async () => {
  const { code, output } = await runCli(['--shard', '1/2', '--snapshot', 'seen.tsv', '--update']);
  expect([code, output]).toEqual([2, expect.stringContaining('--update cannot be used with --shard')]);
});
