import pLimit from 'p-limit';
import { getRunSettings, type ImageTarget, type OptionsInput, parseOptions } from '../config/options.js';
import type { ContainerDeployment } from '../deployment/docker/container-deployment.js';
import { configureImage } from '../deployment/image.js';
import { createReleaseConfigurer } from '../deployment/release.js';
import type { LogSet } from '../runner/io/log-set.js';
import { formatCheckName } from '../runner/model/check.js';
import { TestbedError } from '../runner/model/errors.js';
import type { GateSettings } from '../runner/model/gate-settings.js';
import type { ProgressEvent, RunSettings } from '../runner/model/job.js';
import type { Report } from '../runner/model/run-result.js';
import type { Secrets } from '../runner/model/secrets.js';
import { renderFailures } from '../runner/report/terminal-failures.js';
import { runTests } from '../runner/run.js';
import { combineSignals } from '../runner/util/signals.js';

/** The settings of a run, with the names and units of testbed.yaml. Nothing is written unless `out` is given. */
export interface RunOptions extends Partial<Omit<RunSettings, 'shard' | 'timeouts'> & GateSettings> {
  /** Such as `1/4`. */
  shard?: string;
  /** The directory for reports, raw results and logs. */
  out?: string;
  /** An earlier report.json or a released image. A breaking change since that release fails. */
  compareTo?: string;
  /** Writes the snapshot, and updates the baseline. */
  update?: boolean;
  onProgress?(event: ProgressEvent): void;
  /** Aborting ends the run with the results so far. */
  signal?: AbortSignal;
}

export interface TestbedReport extends Report {
  /** Throws the formatted list of failures unless the verdict is `pass`. */
  assertPassed(): void;
}

interface TestbedState {
  deployment: ContainerDeployment;
  secrets: Secrets;
  logs: LogSet;
  target: ImageTarget;
  hasProxy: boolean;
  /** The target as it was given, to be validated with each run's settings. */
  targets: OptionsInput['targets'];
}

function addAssertion(report: Report): TestbedReport {
  const assertPassed = (): void => {
    if (report.verdict !== 'pass') throw new Error(renderFailures(report));
  };
  return Object.defineProperty(report as TestbedReport, 'assertPassed', { value: assertPassed });
}

export class StartedMcpTestbed implements AsyncDisposable {
  readonly #state: TestbedState;
  /** Concurrent runs on one server would interfere with each other. */
  readonly #runQueue = pLimit(1);
  readonly #stopController = new AbortController();
  #pendingCallCount = 0;

  /** Created by `McpTestbed.start()`. */
  constructor(state: TestbedState) {
    this.#state = state;
  }

  /** The server's MCP endpoint, for the test's own requests. */
  get url(): string {
    const { deployment, target } = this.#state;
    if (deployment.url) return deployment.url;
    throw new TestbedError(
      target.stdio ? 'A stdio server has no URL.' : 'The container does not publish its port: use withExposedPorts().',
    );
  }

  /** Returns a token that the server accepts, from the issuer that `withIssuer()` started. */
  async token(): Promise<string> {
    const { deployment, target } = this.#state;
    if (!target.issuer || !deployment.issueToken) throw new TestbedError('There is no issuer: use withIssuer().');
    return this.#keepProcessAlive(deployment.issueToken());
  }

  /** Tests the server. Invalid options throw; any other error is in the report. */
  run(options: RunOptions = {}): Promise<TestbedReport> {
    return this.#keepProcessAlive(this.#runQueue(() => this.#runTests(options)));
  }

  /** Removes everything that the testbed started. A container that it was given keeps running. */
  async stop(): Promise<void> {
    this.#stopController.abort(new TestbedError('The testbed has been stopped.'));
    await this.#state.deployment[Symbol.asyncDispose]();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  /** Lets the process exit again only after the last pending call. Earlier, it could exit with 0 and no verdict. */
  #keepProcessAlive<Result>(work: Promise<Result>): Promise<Result> {
    this.#pendingCallCount++;
    return work.finally(() => --this.#pendingCallCount === 0 && this.#state.deployment.unref());
  }

  async #runTests({ onProgress, signal, ...input }: RunOptions): Promise<TestbedReport> {
    const { deployment, secrets, logs, target, targets, hasProxy } = this.#state;
    this.#stopController.signal.throwIfAborted();
    const options = parseOptions({ ...input, targets });
    // The containers outlive the run, so the engine gets a deployment whose disposal does nothing.
    const deploy = async (): Promise<ContainerDeployment> => ({ ...deployment, [Symbol.asyncDispose]: async () => {} });
    const { report } = await runTests({
      targets: [
        {
          ...configureImage(target),
          ...createReleaseConfigurer([target], { ...options, out: input.out })(target),
          hasProxy,
          logs,
          deploy,
        },
      ],
      settings: getRunSettings(options),
      gate: options,
      secrets,
      outputDirectory: input.out,
      signal: combineSignals(signal, this.#stopController.signal),
      onProgress,
      rerun: (check) => `testbed.run({ only: [${JSON.stringify(formatCheckName(check))}] })`,
    });
    return addAssertion(report);
  }
}
