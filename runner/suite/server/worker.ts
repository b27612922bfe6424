import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';

/** One line of a worker's stdin. */
export interface WorkerRequest {
  /** The entry script and the arguments of the suite's CLI. */
  argv: string[];
  /** Starts the worker's own lines on stdout. It is random, so that no text from a server can imitate them. */
  marker: string;
}

const TIMER_SWEEP_INTERVAL_MS = 2;

/** Returns a function that cancels the timers which keep this process alive, as an exit would have. */
function trackTimers(): () => void {
  const timers: NodeJS.Timeout[] = [];
  globalThis.setTimeout = new Proxy(setTimeout, {
    apply(target, _this, args: Parameters<typeof setTimeout>) {
      const timer = target(...args);
      timers.push(timer);
      return timer;
    },
  });
  return () => {
    for (const timer of timers.splice(0)) if (timer.hasRef()) clearTimeout(timer);
  };
}

/**
 * Runs in a suite process, and calls `runSuite` for each request. The suite's dependencies stay loaded, and its own
 * state is new each time. Prints `MARKER exit CODE` where the CLI would exit, and `MARKER idle` once the batch has left
 * no timer or connection that could affect the next one.
 */
export function serveBatches(runSuite: (suiteProcess: NodeJS.Process) => void): void {
  const stdin = process.stdin as Socket;
  const cancelTimers = trackTimers();
  createInterface(stdin).on('line', (line) => {
    const { argv, marker }: WorkerRequest = JSON.parse(line);
    process.argv = [process.execPath, ...argv];
    const exit = (code = 0): void => {
      console.log(`\n${marker} exit ${code}`);
      // A connection that closes may start another timer, to reconnect.
      const sweep = setInterval(cancelTimers, TIMER_SWEEP_INTERVAL_MS).unref();
      process.once('beforeExit', () => {
        clearInterval(sweep);
        stdin.ref();
        console.log(`${marker} idle`);
      });
    };
    stdin.unref();
    runSuite(Object.create(process, { exit: { value: exit } }));
  });
}
