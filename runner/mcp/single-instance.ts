import { PassThrough, type Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from 'es-toolkit';
import pLimit, { type LimitFunction } from 'p-limit';
import pWaitFor from 'p-wait-for';
import { readLines } from '../io/lines.js';
import { getErrorMessage } from '../model/errors.js';
import type { StdioProcess, StdioServer } from '../model/job.js';
import type { Timeouts } from '../model/timeouts.js';
import { isResponse, type Message, parseMessages } from './json-rpc.js';

/** Calls `onMessage` for each JSON-RPC message of `stream`. Other readers still get the exact bytes. */
export function watchMessages(stream: Readable, onMessage: (message: Message) => void): void {
  readLines(stream.pipe(new PassThrough()), (line) => attempt(() => parseMessages(line))[1]?.forEach(onMessage));
}

/** Runs the processes of a server that allows only one instance, such as one with a lock file, one at a time. */
export class SingleInstanceServer implements StdioServer {
  readonly queue: LimitFunction = pLimit(1);
  #exitsOnEof = true;

  constructor(
    readonly server: StdioServer,
    readonly timeouts: Timeouts,
  ) {}

  async launch(): Promise<StdioProcess> {
    return new SuspendableProcess(this);
  }

  /** Lets a process exit at the end of stdin if the server does so, because a signal may leave its lock behind. */
  async stopProcess(process: StdioProcess): Promise<void> {
    process.stdin.end();
    if (this.#exitsOnEof) {
      const timeout = sleep(this.timeouts.stdioExitMs, false, { ref: false });
      this.#exitsOnEof = await Promise.race([process.ended.then(() => true), timeout]);
    }
    await process.stop();
  }
}

/**
 * Represents one process. The real process is stopped while it is idle and another one is waiting. The next input
 * starts a new real process, which first gets the recorded handshake.
 */
class SuspendableProcess implements StdioProcess {
  readonly stdin = new PassThrough();
  readonly stdout = new PassThrough();
  readonly stderr = new PassThrough();
  readonly ended: Promise<string>;
  #resolveEnded = (_description: string): void => {};
  readonly #handshake: { request?: Message; notification?: Message } = {};
  readonly #pendingIds = new Set<unknown>();
  #lastActivityTime = 0;
  #isStopping = false;
  /** The input of the real process. Undefined while suspended. */
  #input: PassThrough | undefined;
  #running: Promise<void> | undefined;

  constructor(private readonly owner: SingleInstanceServer) {
    this.ended = new Promise((resolve) => {
      this.#resolveEnded = resolve;
    });
    this.stdin.on('data', (chunk) => {
      this.#lastActivityTime = performance.now();
      (this.#input ?? this.#requestProcess()).write(chunk);
    });
    this.stdin.on('end', () => (this.#input ?? this.#requestProcess()).end()).on('error', () => {});
    watchMessages(this.stdin, (message) => this.#trackInput(message));
    this.#requestProcess();
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    await this.#running;
    this.#resolveEnded('was stopped');
  }

  #trackInput(message: Message): void {
    const { jsonrpc, id, method, params } = message;
    if (method === 'initialize') this.#handshake.request ??= message;
    if (method === 'notifications/initialized') this.#handshake.notification ??= message;
    if (method === 'notifications/cancelled') this.#pendingIds.delete(params?.requestId);
    if (jsonrpc === '2.0' && typeof method === 'string' && ['string', 'number'].includes(typeof id))
      this.#pendingIds.add(id);
  }

  #requestProcess(): PassThrough {
    const input = new PassThrough();
    const handshake = { ...this.#handshake };
    this.#input = input;
    void this.owner.queue(async () => {
      if (this.#isStopping) return;
      this.#running = this.#runProcess(input, handshake).catch((error) =>
        this.#resolveEnded(`could not start: ${getErrorMessage(error)}`),
      );
      await this.#running;
    });
    return input;
  }

  async #runProcess(
    input: PassThrough,
    { request, notification }: { request?: Message; notification?: Message },
  ): Promise<void> {
    const { server, queue, timeouts } = this.owner;
    const process = await server.launch();
    const writeMessage = (message: Message): boolean => process.stdin.write(`${JSON.stringify(message)}\n`);
    let isConnected = false;
    const connectStreams = (): void => {
      isConnected = true;
      this.#lastActivityTime = performance.now();
      if (notification) writeMessage(notification);
      process.stdout.pipe(this.stdout, { end: false });
      input.pipe(process.stdin);
    };
    process.stderr.pipe(this.stderr, { end: false });
    watchMessages(process.stdout, (message) => {
      this.#lastActivityTime = performance.now();
      if (!isResponse(message)) return;
      if (isConnected) this.#pendingIds.delete(message.id);
      else connectStreams();
    });
    if (request) writeMessage(request);
    else connectStreams();

    let exitDescription: string | undefined;
    void process.ended.then((description) => {
      exitDescription = description;
    });
    const isIdle = (): boolean =>
      isConnected &&
      !this.stdin.writableEnded &&
      this.#pendingIds.size === 0 &&
      performance.now() - this.#lastActivityTime > timeouts.stdioIdleMs;
    await pWaitFor(() => exitDescription !== undefined || this.#isStopping || (queue.pendingCount > 0 && isIdle()), {
      interval: 5,
    });
    if (exitDescription === undefined) this.#input = undefined;
    else this.#resolveEnded(exitDescription);
    await this.owner.stopProcess(process);
  }
}
