import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { isFailureOrWarning } from '../../runner/model/check.js';
import type { Report } from '../../runner/model/run-result.js';
import { getDistPath } from '../../runner/util/paths.js';

const directories: string[] = [];
afterAll(() => {
  for (const directory of directories) rmSync(directory, { recursive: true, force: true });
});

/** Creates an empty directory that is removed after the test file. */
export function createScratchDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'testbed-test-'));
  directories.push(directory);
  return directory;
}

/** Starts the built CLI in `cwd`. `done` resolves to its exit code, its output and its report.json. */
export function startCli(args: string[], { cwd = createScratchDirectory(), env = {}, out = 'results' } = {}) {
  const child = spawn(process.execPath, [getDistPath('cli.js'), ...args], {
    cwd,
    env: { ...process.env, GITHUB_ACTIONS: '', GITHUB_STEP_SUMMARY: '', NO_COLOR: '1', ...env },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  const done = new Promise<number | null>((resolve) => child.on('close', resolve)).then((code) => {
    const file = join(cwd, out, 'report.json');
    const report = (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined) as Report;
    return { code, output, report, cwd, out: join(cwd, out) };
  });
  return { child, done, output: () => output };
}

export const runCli = (...args: Parameters<typeof startCli>) => startCli(...args).done;

/** The distinct `scenario:id` names that failed or warned, sorted. The test servers' SDK deviations are left out. */
export const listFailures = ({ checks }: Pick<Report, 'checks'>) =>
  [
    ...new Set(
      checks
        .filter((c) => isFailureOrWarning(c) && c.reason?.code !== 'sdk-deviation')
        .map((c) => `${c.scenario}:${c.id}`),
    ),
  ].sort();
