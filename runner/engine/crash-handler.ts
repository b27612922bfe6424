import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Endpoint } from '../mcp/http-client.js';
import { waitForServer } from '../mcp/readiness.js';
import type { Exchange, Finding } from '../model/check.js';
import { type ErrorDetails, toErrorDetails } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import { assertServerAlive, ServerUnreachableError } from './liveness.js';
import type { RunContext } from './run-context.js';

export const CRASH_FIX =
  'Catch the error that this request causes, respond with a JSON-RPC error or an HTTP 4xx status, and keep serving.';

/** The result of a check that did not run, because an earlier one crashed the server. */
export function buildServerDownFinding(id: string): Finding {
  const message = 'An earlier check crashed the server, and it was not restarted.';
  return { id, status: 'skip', message, reason: { code: 'server-down' } };
}

/** Turns `finding` into the failure of the check that caused `crash`. `exchanges` are the check's own. */
export function buildCrashFinding(finding: Finding, crash: ErrorDetails, exchanges: Exchange[]): Finding {
  // A crash also breaks the GET streams that were open, which did not cause it.
  const index = exchanges.findIndex(
    ({ request, error, response }) =>
      (error && (!response || request.method !== 'GET')) || (response?.status ?? 0) >= 500,
  );
  // The cause is the first request that failed or, if the server responded before it crashed, the one before.
  const suspects = index < 0 ? exchanges.slice(-1) : exchanges.slice(Math.max(index - 1, 0), index + 1);
  const isAssertion = finding.status === 'fail' && finding.reason?.expected !== undefined;
  return {
    ...finding,
    status: 'fail',
    scored: true,
    message: `${isAssertion ? finding.message : 'A request of this check crashed the server.'} ${crash.message}`,
    reason: { code: 'server-crashed' },
    fix: (isAssertion && finding.fix) || CRASH_FIX,
    exchanges: isAssertion ? finding.exchanges : suspects,
    log: crash.log,
  };
}

/** Sends the requests of one check, and returns whether they may have crashed the server. */
type StepWork = () => Promise<boolean>;

interface Step {
  works: StepWork[];
  crash: Promise<ErrorDetails | undefined>;
  resolve(crash: Promise<ErrorDetails | undefined>): void;
}

/** Runs checks one at a time, detects that the server has stopped, and restarts it if the deployment can. */
export class CrashHandler {
  crashCount = 0;
  /** The server has crashed, and stays down. */
  isServerDown = false;
  readonly #pendingSteps = new Map<number, Step>();
  readonly #stepQueue = pLimit(1);

  constructor(
    private readonly endpoint: Endpoint,
    private readonly context: RunContext,
  ) {}

  /**
   * Runs `work` when no other check is running, and returns the crash that it caused. The revisions that wait for the
   * same `checkIndex` run together, because a crash among them still has one cause.
   */
  runStep(checkIndex: number, work: StepWork): Promise<ErrorDetails | undefined> {
    let step = this.#pendingSteps.get(checkIndex);
    if (!step) {
      let resolve!: Step['resolve'];
      step = { works: [], crash: new Promise((resolveCrash) => (resolve = resolveCrash)), resolve };
      this.#pendingSteps.set(checkIndex, step);
      void this.#stepQueue(() => this.#runFirstStep());
    }
    step.works.push(work);
    return step.crash;
  }

  /** The lowest index runs first, so that a revision with an additional check catches up with the others. */
  async #runFirstStep(): Promise<void> {
    // The revisions of the previous step request their next one meanwhile.
    await setImmediate();
    const checkIndex = Math.min(...this.#pendingSteps.keys());
    const { works, crash, resolve } = this.#pendingSteps.get(checkIndex) as Step;
    this.#pendingSteps.delete(checkIndex);
    const suspects = Promise.all(works.map((work) => work()));
    resolve(suspects.then((results) => (results.includes(true) ? this.detectCrash() : undefined)));
    await Promise.allSettled([crash]);
  }

  /** Returns how the server stopped, or undefined if it still responds. */
  async detectCrash(): Promise<ErrorDetails | undefined> {
    const { endpoint, context } = this;
    if (this.isServerDown) return undefined;
    try {
      await assertServerAlive(endpoint, context);
      return undefined;
    } catch (error) {
      if (!(error instanceof ServerUnreachableError)) throw error;
      const { exit, isRestarted } = (await context.recoverServer?.(++this.crashCount <= LIMITS.restarts)) ?? {};
      this.isServerDown = !isRestarted;
      const waitOptions = { seconds: context.settings.timeout, signal: context.signal };
      if (isRestarted) await waitForServer(endpoint, [endpoint.host], waitOptions);
      return exit ?? toErrorDetails(error);
    }
  }
}
