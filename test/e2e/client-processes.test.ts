import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createScratchDirectory, runCli, startCli } from '../support/cli.js';
import { buildFaultyClientCommand, selectScenarios } from '../support/clients/commands.js';

/** Starts children and records their PIDs: a plain one, one that ignores SIGTERM, and one that leaves the process group. */
const START_CHILDREN = [
  'sleep 600 & echo $! >>pids',
  `sh -c 'trap "" TERM; sleep 600' & echo $! >>pids`,
  ...(process.platform === 'linux' ? ['timeout 600 sleep 600 & echo $! >>pids'] : []),
].join('; ');

const readPids = (cwd) =>
  existsSync(join(cwd, 'pids')) ? readFileSync(join(cwd, 'pids'), 'utf8').trim().split('\n') : [];

/** Waits until no recorded process, and no process that names the run's temporary directory, is running. */
async function expectNoLeftovers(cwd, tempDirectory) {
  const pids = readPids(cwd);
  expect(pids.length).toBeGreaterThan(1);
  const listProcesses = () =>
    spawnSync('ps', ['-Awwo', 'pid=,stat=,args='], { encoding: 'utf8' })
      .stdout.split('\n')
      .filter((line) => {
        const [pid, state] = line.trim().split(/\s+/);
        return !state?.startsWith('Z') && (pids.includes(pid) || line.includes(tempDirectory));
      });
  await expect.poll(listProcesses, { timeout: 10_000 }).toEqual([]);
  expect(readdirSync(tempDirectory).filter((name) => name.startsWith('mcp-testbed-'))).toEqual([]);
}

test('a client that never connects or exits gives exit code 2 after four timeouts, and leaves no process', async () => {
  const tempDirectory = createScratchDirectory();
  const args = [
    'client',
    '--command',
    `${START_CHILDREN}; echo sleeping >&2; wait #`,
    '--timeout',
    '2',
    '--concurrency',
    '4',
  ];
  const { code, report, cwd } = await runCli([...args, '--revision', '2025-11-25'], { env: { TMPDIR: tempDirectory } });
  expect(code).toBe(2);
  expect(report.errors[0]).toMatchObject({ message: expect.stringMatching(/timed out.*after 2 s/), log: 'sleeping' });
  expect(report.checks).toHaveLength(4);
  await expectNoLeftovers(cwd, tempDirectory);
});

test('a client that completes the scenario and never exits fails with a timeout', async () => {
  const flags = [...selectScenarios('2025-11-25', 'tools_call'), '--timeout', '8'];
  const { code, report } = await runCli(['client', '--command', buildFaultyClientCommand('never-exits'), ...flags]);
  expect(code).toBe(1);
  expect(report.checks).toMatchObject([
    { id: 'scenario', reason: { code: 'client-timeout' }, fix: expect.stringContaining('exit when') },
  ]);
});

test('stops the child processes of a passing client', async () => {
  const tempDirectory = createScratchDirectory();
  const args = [
    'client',
    '--command',
    `${START_CHILDREN}; ${buildFaultyClientCommand('none')}`,
    ...selectScenarios('2025-11-25', 'tools_call'),
  ];
  const { code, cwd } = await runCli(args, { env: { TMPDIR: tempDirectory } });
  expect(code).toBe(0);
  await expectNoLeftovers(cwd, tempDirectory);
});

test('SIGINT stops the clients, the suite and its stub clients, with exit code 2', async () => {
  const [cwd, tempDirectory] = [createScratchDirectory(), createScratchDirectory()];
  const args = ['client', '--command', `${START_CHILDREN}; touch ready; wait #`, '--revision', '2025-11-25'];
  const { child, done } = startCli(args, { cwd, env: { TMPDIR: tempDirectory } });
  await vi.waitUntil(() => existsSync(join(cwd, 'ready')), { timeout: 60_000 });
  child.kill('SIGINT');
  expect((await done).code).toBe(2);
  await expectNoLeftovers(cwd, tempDirectory);
});

test('no more clients run at once than --concurrency allows, and sse-retry runs alone', async () => {
  const command = `f() { echo "+$MCP_CONFORMANCE_SCENARIO" >>events; ${buildFaultyClientCommand('none')} "$1"; echo - >>events; }; f`;
  const flags = [...selectScenarios('2025-11-25', 'sse-retry', 'tools_call', 'auth/metadata-*'), '--concurrency', '2'];
  const { cwd } = await runCli(['client', '--command', command, ...flags]);
  const events = readFileSync(join(cwd, 'events'), 'utf8').trim().split('\n');
  let runningCount = 0;
  const runningCounts = events.map((event) => (runningCount += event === '-' ? -1 : 1));
  expect(events).toHaveLength(12);
  expect(Math.max(...runningCounts)).toBeLessThanOrEqual(2);
  expect([events.at(-2), runningCounts.at(-2)]).toEqual(['+sse-retry', 1]);
});
