import { setTimeout as sleep } from 'node:timers/promises';
import { $, fs, type ProcessPromise, tmpdir } from 'zx';
import { startProcessGroup } from '../../runner/io/process-group.js';
import { getDistPath } from '../../runner/util/paths.js';

export const ROUNDS: number = Number(process.env.ROUNDS ?? 5);

export function startTestbed(args: string[], cwd: string = tmpdir()): ProcessPromise {
  return $({ cwd, quiet: true })`exec ${process.execPath} ${getDistPath('cli.js')} ${args}`;
}

/** Runs the CLI in a new directory, and returns its output directory. Throws unless the run passes. */
export async function runTestbed(...args: string[]): Promise<string> {
  const cwd = tmpdir();
  await startTestbed(args, cwd);
  return `${cwd}/results`;
}

/** Measures the median seconds of each task. Rounds interleave the tasks, so that load changes affect all equally. */
export async function measureMedians<Name extends string>(
  tasks: Record<Name, () => Promise<unknown>>,
  rounds: number = ROUNDS,
): Promise<Record<Name, number>> {
  const entries = Object.entries<() => Promise<unknown>>(tasks).map(([name, run]) => ({
    name,
    run,
    times: [] as number[],
  }));
  for (let round = 0; round < rounds; round++) {
    for (const { run, times } of entries) {
      const started = performance.now();
      await run();
      times.push((performance.now() - started) / 1000);
    }
  }
  return Object.fromEntries(
    entries.map(({ name, times }) => [name, times.sort((a, b) => a - b)[rounds >> 1]]),
  ) as Record<Name, number>;
}

/** Reads a process's proportional set size in kB, which divides each shared page among its processes. */
async function readProcessMemory(pid: number): Promise<number> {
  // The process may have exited since it was listed.
  const text = await fs.readFile(`/proc/${pid}/smaps_rollup`, 'utf8').catch(() => '');
  return Number(/^Pss:\s+(\d+)/m.exec(text)?.[1] ?? 0);
}

/** Measures the peak total memory, in MB, of a process and its descendants. */
export async function measurePeakMemory(running: ProcessPromise): Promise<number> {
  let peak = 0;
  let isFinished = false;
  const done = running.finally(() => {
    isFinished = true;
  });
  while (!isFinished) {
    const rows = (await $`ps -A -o pid=,ppid=`).lines().map((line) => line.trim().split(/\s+/).map(Number));
    const listProcessTree = (pid: number): number[] => [
      pid,
      ...rows.flatMap(([child = 0, parent]) => (parent === pid ? listProcessTree(child) : [])),
    ];
    const sizes = await Promise.all((running.pid ? listProcessTree(running.pid) : []).map(readProcessMemory));
    peak = Math.max(peak, sizes.reduce((sum, size) => sum + size, 0) / 1024);
    await Promise.race([sleep(100), done]);
  }
  if (peak === 0) throw new Error('Memory is read from /proc, so the benchmark needs Linux.');
  return peak;
}

/** Starts a server on a free port. It is stopped when the benchmark exits. */
export function startServer(program: string, env: Record<string, string> = {}): Promise<string> {
  const group = startProcessGroup([process.execPath, program], { env: { HOST: '127.0.0.1', PORT: '0', ...env } });
  group.stderr.resume();
  return new Promise((resolve, reject) => {
    group.stdout.on('data', (text) => resolve(/http\S+/.exec(String(text))?.[0] ?? ''));
    void group.ended.then((description) => reject(new Error(`${program} ${description}`)));
  });
}

export const formatSeconds = (value: number): string => `${value.toFixed(2)} s`;
export const formatRatio = (value: number): string => `${value.toFixed(2)}×`;

export function printRow(...cells: string[]): void {
  console.log(`| ${cells.join(' | ')} |`);
}

export function printTableHeader(...headings: string[]): void {
  console.log();
  printRow(...headings);
  printRow(...headings.map(() => '---'));
}
