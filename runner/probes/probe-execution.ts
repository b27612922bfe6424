import { noop } from 'es-toolkit';
import { buildCrashFinding, buildServerDownFinding } from '../engine/crash-handler.js';
import { findUnmetPrerequisite, isInRevisionRange, type Prerequisites } from '../engine/prerequisites.js';
import { createSelector, type Selector } from '../engine/selector.js';
import type { ServerRun, ServerScenario } from '../engine/server-run.js';
import { RecordingHttpClient } from '../mcp/http-client.js';
import { startProgressTimer, TimeoutError } from '../mcp/timeout.js';
import { type Exchange, type Finding, isFailureOrWarning, WHOLE_SCENARIO } from '../model/check.js';
import type { ErrorDetails } from '../model/errors.js';
import { NotApplicable, Skip } from './assertions.js';
import { buildErrorFinding, buildPassFinding } from './build-finding.js';
import { type CheckContext, SetupError } from './context.js';
import { findProbeOfCheck, getCheckIndex } from './index.js';
import type { CheckDefinition, CheckDescription, Probe } from './probe.js';

export interface ProbeTask extends ServerScenario {
  probe: Probe;
}

export type ProbeExtras = Pick<CheckContext, 'issuer' | 'strayOutput'>;

/** Stands for the probe as a whole, when it does not apply or a set-up fails. */
const SCENARIO: CheckDescription = {
  id: WHOLE_SCENARIO,
  requirement: { level: 'MUST', summary: 'The set-up requests of the probe succeed.', specPath: 'basic' },
  fix: 'Serve the request in the exchange: it is valid, and the checks of this probe depend on it.',
};

/** The result of each check, by lane and revision, so that a dependency runs only once. A restart replaces the signal. */
const resultsByRun = new WeakMap<AbortSignal, Map<string, Promise<Finding>>>();

interface CheckOutcome {
  finding: Finding;
  exchanges: Exchange[];
}

function isUneventful({ status }: Finding): boolean {
  return status === 'pass' || status === 'not-applicable';
}

function isFailedExchange({ error, response }: Exchange): boolean {
  return !!error || !response || response.status >= 500;
}

/** The bridge responds with 502 when a stdio server's process exits. */
function findProcessExit(exchanges: Exchange[]): ErrorDetails | undefined {
  const exit = exchanges.find(({ response }) => response?.status === 502);
  return exit && { message: `Cause: ${exit.error ?? exit.response?.body}.` };
}

/** Runs the selected checks of one probe, at one revision, on one lane. */
export class ProbeExecution {
  context: CheckContext;
  /** Resolves if a check with `endsPassively` is listening, and the others have ended without a finding. */
  readonly passive: Promise<'passive'>;
  #resolvePassive!: (value: 'passive') => void;
  readonly #listening: Promise<void>;
  readonly #abort = new AbortController();
  readonly #selector: Selector;
  readonly #results: Map<string, Promise<Finding>>;
  readonly #setupFailures: Finding[] = [];
  /** The number of crashes that preceded the set-ups. */
  #crashCount: number | undefined;

  constructor(
    private readonly run: ServerRun,
    private readonly task: ProbeTask,
    extras: ProbeExtras,
    isRetry: boolean,
  ) {
    const { job, discovery, secrets, direct } = run;
    const { profile, transport } = task.applicability;
    this.#selector = createSelector(job.settings);
    this.#crashCount = run.crashHandler?.crashCount;
    // A retry also repeats its dependencies.
    this.#results = (!isRetry && resultsByRun.get(run.signal)) || new Map();
    if (!isRetry) resultsByRun.set(run.signal, this.#results);
    this.passive = new Promise((resolve) => (this.#resolvePassive = resolve));
    let startPassiveWait = noop;
    this.#listening = new Promise((resolve) => (startPassiveWait = resolve));
    this.context = {
      revision: profile.revision,
      lane: task.lane,
      transport,
      http: new RecordingHttpClient(task.endpoint, AbortSignal.any([run.signal, this.#abort.signal])),
      direct,
      profile,
      discovery,
      job,
      timeouts: {
        ...job.settings.timeouts,
        streamHeadersMs: run.throttle.extendTimeout(job.settings.timeouts.streamHeadersMs),
      },
      secrets,
      issuer: extras.issuer,
      strayOutput: extras.strayOutput,
      startPassiveWait,
    };
  }

  async runChecks(): Promise<Finding[]> {
    const { probe } = this.task;
    const { job, revision } = this.context;
    // Any check may cause the result `scenario`, so selecting that id runs them all.
    const runsAll =
      job.settings.only.some((pattern) => /:scenario$/i.test(pattern)) && this.#isSelected(SCENARIO, probe);
    const checks = probe.checks.filter((check) => runsAll || this.#isSelected(check, probe));
    if (checks.length === 0) {
      // The result store discards these. With no finding at all, it would report that the scenario checked nothing.
      const skip = new Skip('not-selected', 'The check is not selected.');
      return probe.checks.map((check) => buildErrorFinding(check, revision, skip));
    }
    const applicability = await this.#execute(SCENARIO, async () => {
      this.#verifyPrerequisites(probe.prerequisites);
      await probe.verifyApplicable?.(this.context);
    });
    if (applicability.status !== 'pass') return [this.#setupFailures[0] ?? applicability];

    if (probe.concurrent) await this.#runConcurrently(checks, probe);
    const findings: Finding[] = [];
    for (const check of checks) findings.push(await this.#getResult(check, probe));
    return [...this.#setupFailures.slice(0, 1), ...findings];
  }

  /** Lets a later execution run the checks again. */
  discardResults(): void {
    for (const check of this.task.probe.checks) this.#results.delete(this.#getResultKey(check, this.task.probe));
  }

  async #runConcurrently(checks: CheckDefinition[], probe: Probe): Promise<void> {
    const results = checks.map((check) => this.#getResult(check, probe));
    const activeResults = results.filter((_, index) => !checks[index]?.endsPassively);
    void Promise.all([Promise.all(activeResults), this.#listening]).then(([findings]) => {
      if (findings.every(isUneventful)) this.#resolvePassive('passive');
    }, noop);
    await Promise.all(results);
  }

  #isSelected({ id }: CheckDescription, { name, prerequisites }: Probe): boolean {
    const revision = prerequisites?.once ? 'any' : this.context.revision;
    return this.#selector.includesCheck({ ...this.task, scenario: name, revision, id });
  }

  #verifyPrerequisites(prerequisites: Prerequisites = {}): void {
    // `--require-fixtures` concerns the suite's fixtures, so it makes no probe demand an undeclared capability.
    const applicability = { ...this.task.applicability, lane: this.task.lane, requireFixtures: false };
    const unmet = findUnmetPrerequisite(prerequisites, applicability);
    if (unmet) throw new NotApplicable(unmet.reason.code, unmet.message, unmet.reason.subject);
  }

  #getResultKey(check: CheckDefinition, probe: Probe): string {
    return `${this.context.lane}/${this.context.revision}/${probe.name}:${check.id}`;
  }

  #getResult(check: CheckDefinition, probe: Probe): Promise<Finding> {
    const key = this.#getResultKey(check, probe);
    const result = this.#results.get(key) ?? this.#runCheck(check, probe);
    this.#results.set(key, result);
    return result;
  }

  async #runCheck(check: CheckDefinition, probe: Probe): Promise<Finding> {
    const { revision, discovery } = this.context;
    try {
      this.#verifyPrerequisites(probe.prerequisites);
      this.#verifyPrerequisites(check.prerequisites);
      const { once, revisions } = check.prerequisites ?? {};
      const newest = discovery.profiles.findLast((profile) => isInRevisionRange(profile.revision, revisions));
      if (once && newest?.revision !== revision) {
        throw new NotApplicable('runs-once', 'This check runs only at the newest revision that it applies to.');
      }
      for (const dependency of check.dependsOn ?? []) await this.#verifyDependency(dependency);
    } catch (error) {
      return buildErrorFinding(check, revision, error);
    }
    const { crashHandler } = this.run;
    let outcome!: CheckOutcome;
    const work = async (): Promise<boolean> => {
      outcome = await this.#runCheckRequests(check);
      return outcome.exchanges.some(isFailedExchange);
    };
    const serverCrash = await (crashHandler?.runStep(getCheckIndex(check), work) ?? work().then(() => undefined));
    const { finding, exchanges } = outcome;
    const crash = this.context.transport === 'http' ? serverCrash : findProcessExit(exchanges);
    if (!crash || !exchanges.some(isFailedExchange)) return finding;
    this.#resetSetups();
    return buildCrashFinding(finding, crash, exchanges);
  }

  async #runCheckRequests(check: CheckDefinition): Promise<CheckOutcome> {
    const { crashHandler } = this.run;
    if (crashHandler?.isServerDown) return { finding: buildServerDownFinding(check.id), exchanges: [] };
    // Another revision may have crashed the server.
    if (crashHandler?.crashCount !== this.#crashCount) this.#resetSetups();
    const { exchanges } = this.context.http;
    const previousExchange = exchanges.at(-1) as Exchange;
    const finding = await this.#execute(check, () => check.run(this.context), check.getWaitMs?.(this.context));
    return { finding, exchanges: exchanges.slice(exchanges.indexOf(previousExchange) + 1) };
  }

  /** The set-ups are memoized by context, and their sessions ended with the server. */
  #resetSetups(): void {
    this.context = { ...this.context };
    this.#setupFailures.length = 0;
    this.#crashCount = this.run.crashHandler?.crashCount;
  }

  async #verifyDependency(dependency: CheckDefinition): Promise<void> {
    const probe = findProbeOfCheck(dependency);
    if (!this.#isSelected(dependency, probe)) return;
    const result = await this.#getResult(dependency, probe);
    const failed =
      isFailureOrWarning(result) && result.scored !== false
        ? `${probe.name}:${dependency.id}`
        : result.reason?.code === 'dependency-failed' && result.reason.subject;
    if (failed) throw new Skip('dependency-failed', `This check depends on ${failed}, which failed.`, failed);
  }

  /** Runs `work` under the timeout. A timeout fails one check, and the remaining checks of the probe are skipped. */
  async #execute(
    check: CheckDescription,
    work: () => ReturnType<CheckDefinition['run']>,
    waitMs = 0,
  ): Promise<Finding> {
    const { http, revision, job } = this.context;
    const seconds = job.settings.timeout + waitMs / 1000;
    const timeout = new TimeoutError(seconds);
    const stopTimer = startProgressTimer(http, seconds, () => this.#abort.abort(timeout));
    const previousExchange = http.exchanges.at(-1);
    try {
      http.signal.throwIfAborted();
      const message = await work();
      http.signal.throwIfAborted();
      return buildPassFinding(check, revision, message ?? undefined);
    } catch (thrown) {
      const exchanges = http.exchanges.slice(-1).filter((exchange) => exchange !== previousExchange);
      if (http.signal.aborted && http.signal.reason !== timeout) {
        return buildErrorFinding(check, revision, new Skip('aborted', 'Another check of this probe timed out.'));
      }
      if (!(thrown instanceof SetupError)) {
        return buildErrorFinding(check, revision, http.signal.aborted ? timeout : thrown, exchanges);
      }
      const cause = http.signal.aborted ? timeout : thrown.cause;
      this.#setupFailures.push(buildErrorFinding(SCENARIO, revision, cause, exchanges));
      const skip = new Skip('setup-failed', `A set-up request failed: see the check "${WHOLE_SCENARIO}".`);
      return buildErrorFinding(check, revision, skip);
    } finally {
      stopTimer();
    }
  }
}
