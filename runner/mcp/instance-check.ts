import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { readLines } from '../io/lines.js';
import type { ProcessLog } from '../io/process-log.js';
import type { RunSettings, StdioProcess, StdioServer } from '../model/job.js';
import { REVISIONS, STATELESS_SINCE } from '../model/revision.js';
import { isResponse, type Message } from './json-rpc.js';
import { createStdioStartError } from './readiness.js';
import { buildHandshakeRequest } from './session.js';
import { SingleInstanceServer, watchMessages } from './single-instance.js';
import { TimeoutError } from './timeout.js';

const STATEFUL_REVISION = REVISIONS.findLast((revision) => revision < STATELESS_SINCE) ?? '';

/** Sends `initialize` and, if that is ignored, `server/discover`. Returns the first response. */
async function sendHandshake(
  process: StdioProcess,
  timeoutMs: number,
  settings: RunSettings,
  signal: AbortSignal,
): Promise<Message | 'exit' | 'indented' | 'timeout'> {
  const writeRequest = (revision: string): boolean =>
    process.stdin.write(`${JSON.stringify(buildHandshakeRequest(revision).body)}\n`);
  const response = new Promise<Message>((resolve) =>
    watchMessages(process.stdout, (message) => isResponse(message) && resolve(message)),
  );
  // The bridge joins the lines of an indented message, and `probe/stdio` reports them.
  const indented = new Promise<'indented'>((resolve) =>
    readLines(process.stdout.pipe(new PassThrough()), (line) => line === '}' && resolve('indented')),
  );
  writeRequest(STATEFUL_REVISION);
  const timer = setTimeout(writeRequest, Math.min(settings.timeouts.stdioHandshakeMs, timeoutMs / 2), STATELESS_SINCE);
  return Promise.race([
    response,
    indented,
    process.ended.then(() => 'exit' as const),
    sleep(timeoutMs, 'timeout' as const, { signal, ref: false }),
  ]).finally(() => clearTimeout(timer));
}

/**
 * Starts a second process while a first one runs. Returns a server that runs one process at a time if only the first
 * responds, and otherwise `server` itself. `isReady` means that the first handshake succeeded.
 */
export async function adaptToInstanceLimit(
  server: StdioServer,
  log: ProcessLog,
  settings: RunSettings,
  signal: AbortSignal,
): Promise<{ server: StdioServer; isReady: boolean }> {
  const processes: StdioProcess[] = [];
  const startProcess = async (timeoutMs: number): ReturnType<typeof sendHandshake> => {
    const process = await server.launch();
    processes.push(process);
    // A process that exits is started again by the readiness check, which reports its output.
    const stderr: string[] = [];
    process.stderr.setEncoding('utf8').on('data', (text) => stderr.length < 100 && stderr.push(text));
    const outcome = await sendHandshake(process, timeoutMs, settings, signal);
    if (outcome === 'timeout' && processes.length === 1) log.write(stderr.join(''));
    return outcome;
  };
  try {
    const startTime = performance.now();
    const first = await startProcess(settings.timeout * 1000);
    if (first === 'timeout') throw createStdioStartError(new TimeoutError(settings.timeout).message);
    if (first === 'exit' || first === 'indented') return { server, isReady: false };
    const isReady = !!first.result;
    const second = await startProcess(2 * settings.timeouts.stdioHandshakeMs + 2 * (performance.now() - startTime));
    if (typeof second === 'object' && !!second.result === isReady) return { server, isReady };
    const singleInstanceServer = new SingleInstanceServer(server, settings.timeouts);
    // A second process that waits for the lock would take it when the first exits.
    await processes[1]?.stop();
    await singleInstanceServer.stopProcess(processes[0] as StdioProcess);
    return { server: singleInstanceServer, isReady };
  } finally {
    await Promise.all(processes.map((process) => process.stop()));
  }
}
