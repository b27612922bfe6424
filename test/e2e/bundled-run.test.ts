import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../runner/util/paths.js';
import { listFailures, runCli } from '../support/cli.js';

test('the bundled run passes every scenario of the suite, and gives the committed snapshot byte for byte', async () => {
  const { code, output, report, cwd } = await runCli(['--snapshot', 'snapshot.tsv', '--update']);
  expect(listFailures(report)).toEqual([]);
  expect([code, report.gate.gate], output).toEqual([0, 'all']);
  expect(output).not.toContain('Warning');

  const fromSuite = report.checks.filter(({ scenario }) => !scenario.startsWith('probe/'));
  const countScenarios = (side) => new Set(fromSuite.filter((it) => it.side === side).map((it) => it.scenario)).size;
  expect([countScenarios('server'), countScenarios('client')]).toEqual([65, 48]);
  expect(fromSuite.filter(({ status }) => status !== 'pass').map(({ scenario, status }) => [scenario, status])).toEqual(
    [['tasks-status-notifications', 'skip']],
  );
  expect(readFileSync(join(cwd, 'snapshot.tsv'), 'utf8')).toBe(
    readFileSync(join(packageRoot, 'conformance/snapshot.tsv'), 'utf8'),
  );
});
