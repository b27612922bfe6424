import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatCheckName } from '../../runner/model/check.js';
import { runGateCli, writeFiles } from '../gate/support.js';
import { createScratchDirectory } from '../support/cli.js';
import { startProduct } from '../support/servers/http.js';

// Release 0.1.0 wrote the files in this directory from a run of its testbed.yaml against the `origin-any` server.
const STORED_DIRECTORY = join(import.meta.dirname, '0.1.0');
const SNAPSHOT = 'testbed.snapshot.tsv';
const readStoredFile = (name: string) => readFileSync(join(STORED_DIRECTORY, name), 'utf8');

function copyStoredFiles() {
  const cwd = createScratchDirectory();
  cpSync(STORED_DIRECTORY, cwd, { recursive: true });
  return cwd;
}

test('the unchanged server has no drift from the stored files, and --update converts the snapshot', async () => {
  await using server = await startProduct({ fault: 'origin-any' });
  const [cwd, env] = [copyStoredFiles(), { ORDERS_URL: server.url }];
  const first = await runGateCli(cwd, [], env);
  expect([first.code, first.problems], first.output).toEqual([0, []]);
  expect(first.readFile(SNAPSHOT)).toBe(readStoredFile(SNAPSHOT));

  const { code, readFile } = await runGateCli(cwd, ['report', 'results', '--update']);
  expect([code, readFile('testbed.baseline.yaml')]).toEqual([0, readStoredFile('testbed.baseline.yaml')]);
  expect(readFile(SNAPSHOT)).toMatch(/^# mcp-testbed snapshot, format 2\n/);
  expect((await runGateCli(cwd, ['report', 'results'])).report).toMatchObject({ verdict: 'pass', notices: [] });
});

test('the stored snapshot and baseline gate on a changed status and a removed item', async () => {
  await using server = await startProduct({ toolsOnly: true });
  const args = ['--only', 'probe/origin', '--only', 'probe/catalogue'];
  const { code, problems, report } = await runGateCli(copyStoredFiles(), args, { ORDERS_URL: server.url });
  expect([code, problems]).toEqual([1, expect.arrayContaining(['stale testbed.baseline.yaml 3'])]);
  const { message } = report.problems.find(({ kind }) => kind === 'snapshot');
  expect(message).toMatch(/^- \S+prompt=apology {2}offered$.*^\+ \S+foreign-origin-post {2}pass$/ms);
});

test('`report` reads every field of the stored report.json, and gates it with the stored files', async () => {
  const cwd = copyStoredFiles();
  const { code, report } = await runGateCli(cwd, ['report', 'results']);
  const { notices: _notices, ...stored } = JSON.parse(readStoredFile('results/report.json'));
  expect(code).toBe(0);
  expect(report).toMatchObject(stored);

  writeFiles({ 'empty.yml': '' }, cwd);
  const { gating } = await runGateCli(cwd, ['report', 'results', '--baseline', 'empty.yml']);
  expect(gating).toEqual(stored.checks.filter(({ expected }) => expected).map(formatCheckName));
});
