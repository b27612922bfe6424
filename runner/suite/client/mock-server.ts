import { mkdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ProcessLog } from '../../io/process-log.js';
import { signalProcesses } from '../../io/process-tree.js';
import { TestbedError } from '../../model/errors.js';
import type { Revision } from '../../model/revision.js';
import type { Secrets } from '../../model/secrets.js';
import { TIMEOUTS } from '../../model/timeouts.js';
import { getDistPath } from '../../util/paths.js';
import { quoteShellArguments } from '../../util/shell.js';
import { waitUntil } from '../../util/wait-until.js';
import { launchSuite, type SuiteProcess } from '../launch.js';
import type { RawCheck } from '../results.js';
import type { Suite } from '../suite.js';
import { type RecordedRequest, readTraffic } from './traffic.js';

const POLL_INTERVAL_MS = 5;

/** The server of one scenario, waiting for a client. */
export interface MockServer {
  url: string;
  /** The value of `MCP_CONFORMANCE_CONTEXT`, which may be empty. */
  context: string;
  /** Tells the suite that the client has exited, and returns the scenario's result. */
  collectResult(): Promise<MockResult>;
}

export interface MockResult {
  raws: RawCheck[];
  traffic: RecordedRequest[];
  /** When the client exited, in epoch milliseconds. Earlier checks were observed, and later ones are inferred. */
  exitedAt: number;
}

/** The suite's process exited or hung, so its scenarios have no result. */
export class SuiteProcessError extends TestbedError {
  constructor(
    message: string,
    readonly log: string,
  ) {
    super(message);
  }
}

/**
 * The suite starts a client for all of its scenarios at once, so it is given a stub. The stub writes its PID, URL and
 * context to a file and blocks, until it is terminated or the suite exits. The real client starts when a slot is free.
 */
function buildStubClientCommand(stubDirectory: string): string {
  const file = `${quoteShellArguments([stubDirectory])}/"$MCP_CONFORMANCE_SCENARIO"`;
  return `stub() { printf '%s\\n' "$$" "$1" "$MCP_CONFORMANCE_CONTEXT" end >${file}; read -r line; }; stub`;
}

/** One suite process, which serves the mock servers of some scenarios at one revision. */
export class MockProcess {
  readonly #process: SuiteProcess;
  readonly #log: ProcessLog;
  readonly #signal: AbortSignal;
  #exitDescription: string | undefined;

  private constructor(process: SuiteProcess, secrets: Secrets, signal: AbortSignal) {
    this.#process = process;
    this.#log = new ProcessLog(secrets).follow(process.stdout, process.stderr);
    this.#signal = signal;
    process.ended.then((description) => {
      this.#exitDescription = description;
    });
  }

  static async start(
    suite: Suite,
    revision: Revision,
    scenarios: string[],
    secrets: Secrets,
    signal: AbortSignal,
  ): Promise<MockProcess> {
    const getTargetArgs = (workDirectory: string): string[] => {
      const stubDirectory = join(workDirectory, 'stubs');
      for (const scenario of scenarios) mkdirSync(dirname(join(stubDirectory, scenario)), { recursive: true });
      return ['--command', buildStubClientCommand(stubDirectory)];
    };
    const nodeArgs = ['--require', getDistPath('request-recorder.cjs')];
    return new MockProcess(
      launchSuite(suite, { side: 'client', revision, scenarios }, getTargetArgs, nodeArgs),
      secrets,
      signal,
    );
  }

  async openServer(scenario: string): Promise<MockServer> {
    const { workDirectory, readChecks } = this.#process;
    const [pid, url = '', context = ''] = await this.#waitForFile(`starting ${scenario}`, async () => {
      const text = await readFile(join(workDirectory, 'stubs', scenario), 'utf8');
      return text.endsWith('\nend\n') ? text.split('\n') : undefined;
    });
    if (this.#exitDescription) throw this.#buildError(`starting ${scenario}`);

    const collectResult = async (): Promise<MockResult> => {
      const exitedAt = Date.now();
      if (!this.#exitDescription) signalProcesses([Number(pid)], 'SIGTERM');
      const raws = await this.#waitForFile(`writing the result of ${scenario}`, () => readChecks(scenario));
      return { raws, exitedAt, traffic: readTraffic(workDirectory, url) };
    };
    return { url, context, collectResult };
  }

  dispose(): Promise<void> {
    return this.#process.dispose();
  }

  /** Polls until `read` returns a value. A file that is missing or partly written makes `read` fail. */
  async #waitForFile<Value>(action: string, read: () => Promise<Value | undefined>): Promise<Value> {
    let value: Value | undefined;
    const isSettled = async (): Promise<boolean> => {
      const hadExited = this.#exitDescription !== undefined;
      value = await read().catch(() => undefined);
      return value !== undefined || hadExited;
    };
    await waitUntil(isSettled, { intervalMs: POLL_INTERVAL_MS, timeoutMs: TIMEOUTS.suiteMockMs, signal: this.#signal });
    if (value === undefined) throw this.#buildError(action);
    return value;
  }

  #buildError(action: string): SuiteProcessError {
    return new SuiteProcessError(`The suite ${this.#exitDescription ?? 'hung'} before ${action}.`, this.#log.getTail());
  }
}
