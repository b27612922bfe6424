import { expect, test } from 'vitest';
import { $ } from 'zx';
import { writeFiles } from '../gate/support.js';
import { runCli } from '../support/cli.js';
import { extractCodeBlocks, readManualPage } from '../support/manual.js';

test.each([[[]], [['orders:dev', '--port', '8000']]])('actionlint accepts the workflow of init %j', async (args) => {
  const { cwd } = await runCli(['init', ...args]);
  const { exitCode, stdall } = await $({ cwd, nothrow: true })`actionlint .github/workflows/mcp-testbed.yml`;
  expect(exitCode, stdall).toBe(0);
});

test.each(['pnpm-lock.yaml', 'yarn.lock'])('actionlint accepts the workflow of init beside %s', async (lockfile) => {
  const { cwd } = await runCli(['init', 'orders'], { cwd: writeFiles({ [lockfile]: '' }) });
  const { exitCode, stdall } = await $({ cwd, nothrow: true })`actionlint .github/workflows/mcp-testbed.yml`;
  expect(exitCode, stdall).toBe(0);
});

test('actionlint accepts the workflow in docs/gate-ci.md', async () => {
  const input = extractCodeBlocks(readManualPage('gate-ci.md'), 'yaml')[1];
  const { exitCode, stdall } = await $({ input, nothrow: true })`actionlint -`;
  expect(exitCode, stdall).toBe(0);
});
