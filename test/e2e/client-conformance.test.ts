import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../runner/util/paths.js';
import { quoteShellArguments } from '../../runner/util/shell.js';
import { createScratchDirectory, listFailures, runCli } from '../support/cli.js';
import { REFERENCE_CLIENT_COMMAND, selectScenarios } from '../support/clients/commands.js';
import { readRawResults, runOfficialCli } from '../support/official.js';

const listScenarios = ({ checks }) => new Set(checks.map((check) => check.scenario));

test('under the stable suite the reference client fails only where the mock names the wrong issuer', async () => {
  const { report } = await runCli(['client', '--suite-version', '0.1.16']);
  expect(listScenarios(report).size).toBe(26);
  expect(listFailures(report)).toEqual(['auth/2025-03-26-oauth-metadata-backcompat:scenario']);
  expect(report.checks.find((check) => check.status === 'fail').log).toContain('Issuer mismatch');
});

test("a TypeScript client with no OAuth needs only --skip 'auth/*'", async () => {
  const command = quoteShellArguments([
    join(packageRoot, 'node_modules/.bin/tsx'),
    join(packageRoot, 'examples/client/client.ts'),
  ]);
  const { code, report } = await runCli(['client', '--command', command, '--skip', 'auth/*']);
  expect(listFailures(report)).toEqual([]);
  expect([code, listScenarios(report).size]).toEqual([0, 15]);
});

test.each([
  ['2025-11-25', 'auth/scope-step-up'],
  ['2026-07-28', 'auth/iss-wrong-issuer'],
  ['2026-07-28', 'http-custom-headers'],
])('at %s, %s has the same raw checks as under the official CLI', async (revision, scenario) => {
  const readChecks = (directory) =>
    Object.values(readRawResults(directory))
      .flat()
      .filter(({ status }) => status !== 'INFO')
      .map(({ id, name, status }) => `${id} ${name} ${status}`);
  const officialDirectory = createScratchDirectory();
  const flags = [
    '--command',
    REFERENCE_CLIENT_COMMAND,
    '--scenario',
    scenario,
    '--spec-version',
    revision,
    '-o',
    officialDirectory,
  ];
  const [{ out }, { exitCode }] = await Promise.all([
    runCli(['client', ...selectScenarios(revision, scenario)]),
    runOfficialCli(['client', ...flags]),
  ]);
  expect(exitCode).toBe(0);
  expect(readChecks(officialDirectory).length).toBeGreaterThan(3);
  expect(readChecks(join(out, 'raw'))).toEqual(readChecks(officialDirectory));
});
