import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StdioProcess } from '../model/job.js';
import { TIMEOUTS } from '../model/timeouts.js';
import { stopProcessTree } from './process-tree.js';
import { registerResource } from './reaper.js';

export interface ProcessGroup extends StdioProcess {
  child: ChildProcessWithoutNullStreams;
}

/** Starts a shell command, or a program with its arguments, in a process group that never outlives this process. */
export function startProcessGroup(command: string | string[], options: { env?: NodeJS.ProcessEnv } = {}): ProcessGroup {
  const [program = '', ...args] = typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
  const child = spawn(program, args, { detached: true, env: { ...process.env, ...options.env } });
  child.stdin.on('error', () => {}); // A process that has ended is reported through `ended`.

  const unregister = registerResource({ leaderPid: child.pid });
  const closed = new Promise((resolve) => child.once('close', resolve));
  const ended = new Promise<string>((resolve) => {
    child.once('error', (error) => resolve(`could not start: ${error.message}`));
    child.once('exit', (code, by) => resolve(by ? `was ended by ${by}` : `exited with code ${code}`));
  }).then(async (description) => {
    await Promise.race([closed, sleep(TIMEOUTS.processDrainMs, undefined, { ref: false })]);
    return description;
  });

  let stopping: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    if (child.pid) await stopProcessTree(child.pid, closed);
    unregister();
    await ended;
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  };
  return {
    child,
    stdin: child.stdin,
    stdout: child.stdout,
    stderr: child.stderr,
    ended,
    stop: () => (stopping ??= stop()),
  };
}
