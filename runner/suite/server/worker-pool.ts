import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { noop, remove } from 'es-toolkit';
import { readLines } from '../../io/lines.js';
import type { ProcessGroup } from '../../io/process-group.js';
import { TIMEOUTS } from '../../model/timeouts.js';
import { type Batch, launchSuite, prepareBatch, type SuiteProcess, startSuiteProcess } from '../launch.js';
import type { Suite } from '../suite.js';
import type { WorkerRequest } from './worker.js';

/** Each idle worker holds about 100 MB. */
const MAX_IDLE_WORKERS = 2;

const idleWorkers: SuiteWorker[] = [];

/** A process of a bundled suite that runs one batch after another. Loading the suite costs more than a short batch. */
class SuiteWorker {
  readonly group: ProcessGroup;
  #onLine: (line: string) => void = noop;

  constructor(readonly suite: Suite) {
    this.group = startSuiteProcess(suite, [suite.entry]);
    readLines(this.group.stdout, (line) => this.#onLine(line));
    void this.group.ended.then(async () => {
      if (remove(idleWorkers, (worker) => worker === this).length > 0) await this.group.stop();
    });
  }

  /** Starts the batch with the command line `argv`, and presents it as a process. Disposing it releases the worker. */
  runBatch(argv: string[]): Omit<SuiteProcess, 'workDirectory' | 'readChecks'> {
    const { group } = this;
    const request: WorkerRequest = { argv, marker: randomUUID() };
    const stdout = new PassThrough();
    const stderr = group.stderr.pipe(new PassThrough());
    let hasExited = false;
    let reportIdle = noop;
    const idle = new Promise<true>((resolve) => (reportIdle = () => resolve(true)));
    const exited = new Promise<string>((resolve) => {
      this.#onLine = (line) => {
        const [marker, event, code] = line.split(' ');
        if (marker !== request.marker) return void stdout.write(`${line}\n`);
        if (event === 'idle') return reportIdle();
        hasExited = true;
        resolve(`exited with code ${code}`);
      };
    });
    group.stdin.write(`${JSON.stringify(request)}\n`);

    const dispose = async (): Promise<void> => {
      const isIdle = hasExited && (await Promise.race([idle, sleep(TIMEOUTS.suiteIdleMs, false)]));
      group.stderr.unpipe(stderr);
      if (isIdle && idleWorkers.length < MAX_IDLE_WORKERS) idleWorkers.push(this);
      else await group.stop();
    };
    const stop = async (): Promise<void> => (hasExited ? undefined : group.stop());
    return { ...group, stdout, stderr, ended: Promise.race([exited, group.ended]), stop, dispose };
  }
}

/** Starts a worker unless one is idle, so that the suite loads while the server starts and is discovered. */
export function prestartWorker(suite: Suite): void {
  if (!suite.installDirectory && !idleWorkers.some((worker) => worker.suite.entry === suite.entry))
    idleWorkers.push(new SuiteWorker(suite));
}

export async function stopIdleWorkers(): Promise<void> {
  await Promise.all(idleWorkers.splice(0).map(({ group }) => group.stop()));
}

/** Starts a batch of server scenarios against `url`: in a worker or, for a suite that is not bundled, in a new process. */
export function launchServerBatch(suite: Suite, batch: Batch, url: string): SuiteProcess {
  const getTargetArgs = (): string[] => ['--url', url];
  if (suite.installDirectory) return launchSuite(suite, batch, getTargetArgs);
  const index = idleWorkers.findIndex((worker) => worker.suite.entry === suite.entry);
  const worker = (index >= 0 && idleWorkers.splice(index, 1)[0]) || new SuiteWorker(suite);
  const { argv, removeFiles, ...files } = prepareBatch(suite, batch, getTargetArgs);
  const running = worker.runBatch(argv);
  return { ...running, ...files, dispose: () => running.dispose().then(removeFiles) };
}
