import { expect, test } from 'vitest';
import { $ } from 'zx';
import { getDistPath } from '../../runner/util/paths.js';
import { NODE_IMAGE } from './support.js';

/** Runs the CLI in a container, where a file system can be made read-only or small, even for root. */
function runWithTmpfs(tmpfs: string) {
  const mounts = ['--volume', `${getDistPath()}:/dist:ro`, '--tmpfs', `/out:${tmpfs}`];
  const args = ['server', '--revision', '2025-11-25', '--only', 'ping', '--out', '/out'];
  const shell = $({ nothrow: true, quiet: true });
  return shell`docker run --rm --env NO_COLOR=1 ${mounts} ${NODE_IMAGE} node /dist/cli.js ${args}`;
}

test('a read-only results directory is rejected before anything runs', async () => {
  const { exitCode, stdall } = await runWithTmpfs('ro');
  expect(exitCode).toBe(2);
  expect(stdall).toMatch(/Cannot write results to \/out: EROFS/);
  expect(stdall).not.toContain('planned');
});

test('a results directory that runs out of space ends the run with the cause, and the terminal has the results so far', async () => {
  // Two blocks hold only the two marker files.
  const { exitCode, stdall } = await runWithTmpfs('nr_blocks=2');
  expect(exitCode).toBe(2);
  expect(stdall).toMatch(/Cannot write \/out\/raw\/\S+\/ping\/checks\.json: ENOSPC/);
  expect(stdall).toMatch(/\b[1-9]\d* passed/);
});
