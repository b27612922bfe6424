import { once } from 'node:events';
import { finished } from 'node:stream/promises';
import { Worker } from 'node:worker_threads';
import type { ProcessLog } from '../io/process-log.js';
import { getErrorMessage } from '../model/errors.js';
import { getDistPath } from '../util/paths.js';
import { getLoopbackNoProxyEnv } from '../util/proxy-env.js';
import type { ContractInput, WorkerMessage } from './protocol.js';

export type CheckMessage = Extract<WorkerMessage, { type: 'check' }>;

/** How a contract's thread ended, and whether it had loaded the file. */
export type ThreadExit = { loaded: boolean } & (
  | Extract<WorkerMessage, { type: 'threw' | 'ended' }>
  | { type: 'exited' }
  | { type: 'aborted' }
);

export interface ThreadOptions {
  onCheck(message: CheckMessage): void;
  /** Receives what the contract prints. */
  log: ProcessLog;
  signal: AbortSignal;
}

/** Runs a contract in a worker thread. The thread has exited when the result settles. */
export async function runThread(
  input: Omit<ContractInput, 'acknowledged'>,
  options: ThreadOptions,
): Promise<ThreadExit> {
  const { onCheck, log, signal } = options;
  const acknowledged = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const worker = new Worker(getDistPath('contract-worker.js'), {
    workerData: { ...input, acknowledged } satisfies ContractInput,
    execArgv: [],
    env: { ...process.env, ...getLoopbackNoProxyEnv() },
    stdout: true,
    stderr: true,
  });
  log.follow(worker.stdout, worker.stderr);
  let exit: ThreadExit = { type: 'exited', loaded: false };
  worker.on('message', (message: WorkerMessage) => {
    if (message.type === 'loaded') exit.loaded = true;
    else if (message.type !== 'check') exit = { ...message, loaded: exit.loaded };
    else onCheck(message);
    if (message.type !== 'check' || message.passed) return;
    Atomics.store(acknowledged, 0, 1);
    Atomics.notify(acknowledged, 0);
  });
  try {
    await once(worker, 'exit', { signal });
    await Promise.all([finished(worker.stdout), finished(worker.stderr)]);
    return exit;
  } catch (error) {
    await worker.terminate();
    const { loaded } = exit;
    return signal.aborted ? { type: 'aborted', loaded } : { type: 'threw', message: getErrorMessage(error), loaded };
  }
}
