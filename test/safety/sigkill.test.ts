import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { signalProcesses } from '../../runner/io/process-tree.js';
import { createScratchDirectory, startCli } from '../support/cli.js';

/** Records the pids of the shell, a child that ignores catchable signals, and a child in another process group. */
const HANGING_COMMAND = [
  'echo $$ >>pids',
  `sh -c 'trap "" TERM HUP; sleep 600' & echo $! >>pids`,
  ...(process.platform === 'linux' ? ['timeout 600 sleep 600 & echo $! >>pids'] : []),
  'touch started',
  'wait #',
].join('; ');

/** Returns the live processes that are in the `pids` file or whose arguments contain `temporaryDirectory`. */
function listProcesses(cwd: string, temporaryDirectory: string) {
  const recordedPids = readFileSync(join(cwd, 'pids'), 'utf8').split('\n');
  return spawnSync('ps', ['-Awwo', 'pid=,stat=,args='], { encoding: 'utf8' })
    .stdout.trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, state]) => !state.startsWith('Z'))
    .filter(([pid, , ...args]) => recordedPids.includes(pid) || args.join(' ').includes(temporaryDirectory))
    .map(([pid]) => Number(pid));
}

test.for([
  ['a --start server', ['server', '--url', 'http://127.0.0.1:1/mcp', '--start', HANGING_COMMAND]],
  ['a stdio server', ['server', '--stdio', HANGING_COMMAND]],
  ['a client and the suite', ['client', '--command', HANGING_COMMAND, '--revision', '2025-11-25']],
] as const)('SIGKILL leaves no process or temporary directory of %s', async ([, args]) => {
  const [cwd, TMPDIR] = [createScratchDirectory(), createScratchDirectory()];
  const { child } = startCli([args[0], '--timeout', '600', ...args.slice(1)], { cwd, env: { TMPDIR } });
  onTestFinished(() => void signalProcesses(listProcesses(cwd, TMPDIR), 'SIGKILL'));
  await vi.waitUntil(() => existsSync(join(cwd, 'started')), { timeout: 60_000 });
  expect(listProcesses(cwd, TMPDIR).length).toBeGreaterThan(1);

  child.kill('SIGKILL');
  await expect.poll(() => listProcesses(cwd, TMPDIR), { timeout: 30_000, interval: 300 }).toEqual([]);
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith('mcp-testbed-'))).toEqual([]);
});
