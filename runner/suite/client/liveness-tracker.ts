import type { RunError } from '../../model/run-result.js';
import { describeExit } from './evaluate-result.js';
import { getExitFix } from './remediations.js';
import type { ClientResult } from './run-scenario.js';
import { BASIC_SCENARIOS } from './scenarios.js';
import { type ClientScenario, SMOKE_TEST_COUNT } from './schedule.js';

/** Distinguishes a client that does not work at all, which is an error, from one that fails some scenarios. */
export class LivenessTracker {
  /** Resolves when the client has sent a request and exited without a timeout. */
  readonly alive: Promise<void>;
  readonly #smokeTests: ClientScenario[];
  readonly #failures = new Map<ClientScenario, { isTimeout: boolean; error: RunError }>();
  #hasSentRequest = false;
  #markAlive = (): void => {};

  constructor(smokeTests: ClientScenario[]) {
    this.#smokeTests = smokeTests;
    this.alive = new Promise((resolve) => {
      this.#markAlive = resolve;
    });
  }

  recordResult(key: ClientScenario, result: ClientResult): void {
    const hasSentRequest = result.traffic.length > 0;
    const isTimeout = result.exit.kind === 'timeout';
    this.#hasSentRequest ||= hasSentRequest;
    const error = {
      message: describeExit(result),
      fix: getExitFix(key, result),
      log: result.log.getTail() || undefined,
    };
    if (hasSentRequest && !isTimeout) this.#markAlive();
    else this.#failures.set(key, { isTimeout, error });
  }

  /** Returns an error if the client failed to work in every smoke test, so that no other scenario needs to run. */
  getStartupError(): RunError | undefined {
    const failures = this.#smokeTests.flatMap((key) => this.#failures.get(key) ?? []);
    // A client may exit at once in a scenario that it does not support, but not in a basic one.
    const isConclusive =
      failures.every(({ isTimeout }) => isTimeout) ||
      this.#smokeTests.some(({ scenario }) => BASIC_SCENARIOS.has(scenario));
    return failures.length === SMOKE_TEST_COUNT && isConclusive ? this.#buildError() : undefined;
  }

  /** Returns an error if the client has sent no request in any scenario. */
  getNoRequestError(): RunError | undefined {
    return this.#hasSentRequest ? undefined : this.#buildError();
  }

  #buildError(): RunError | undefined {
    const [error] = [...this.#smokeTests, ...this.#failures.keys()].flatMap(
      (key) => this.#failures.get(key)?.error ?? [],
    );
    const summary =
      this.#failures.size > 1 ? ` It completed none of the ${this.#failures.size} scenarios that ran.` : '';
    return error && { ...error, message: error.message + summary };
  }
}
