import { setTimeout as sleep } from 'node:timers/promises';
import type { Deployment, DiscoverySummary, TargetConfig } from '../engine/deployment.js';
import { type PlanEntry, planScenarios } from '../engine/planner.js';
import type { TargetResults } from '../engine/result-store.js';
import type { RunContext, RunEvent } from '../engine/run-context.js';
import { type HostContext, PHASES, type ScenarioSource } from '../engine/scenario-source.js';
import { LogSet } from '../io/log-set.js';
import type { ScenarioKey } from '../model/check.js';
import { DiagnosedError, type ErrorDetails, toErrorDetails } from '../model/errors.js';
import type { ProgressEvent } from '../model/job.js';
import type { Revision } from '../model/revision.js';
import type { TargetInfo } from '../model/run-result.js';
import { combineSignals } from '../util/signals.js';
import { HOST_SOURCES } from './sources.js';

type Plan = PlanEntry<ScenarioSource<never>>[];

/** What the targets of a run share. */
export interface SharedContext extends Omit<RunContext, 'emit'>, Pick<HostContext, 'targets' | 'waitForDiscovery'> {
  sources: ScenarioSource<never>[];
  reportProgress(event: ProgressEvent): void;
  writeFile(path: string, content: string | object): void;
}

/** Tests one target: deploy, discover, plan, execute, attribute, stop. Whatever goes wrong becomes a run error. */
export class TargetRun {
  /** Resolves after discovery, or to undefined when the target ended without one. */
  readonly discovery: Promise<DiscoverySummary | undefined>;
  #resolveDiscovery!: (summary: DiscoverySummary | undefined) => void;
  readonly #controller = new AbortController();
  readonly #context: RunContext;
  readonly #logs: LogSet;
  readonly #info: TargetInfo;
  #isPlanned = false;
  /** While it runs scenarios, the executor detects an exit itself, and attributes it to a check. */
  #isExecutorRunning = false;

  constructor(
    readonly target: TargetConfig,
    private readonly results: TargetResults,
    private readonly shared: SharedContext,
  ) {
    const { settings, scheduler, secrets } = shared;
    const signal = combineSignals(shared.signal, this.#controller.signal);
    this.#context = { settings, scheduler, secrets, signal, emit: (event) => this.#handleEvent(event) };
    this.#logs = target.logs ?? new LogSet(secrets);
    this.#info = { name: target.name, side: target.side, source: target.source, offers: [] };
    this.discovery = new Promise((resolve) => {
      this.#resolveDiscovery = resolve;
    });
  }

  async execute(): Promise<void> {
    this.results.summary.targets.push(this.#info);
    try {
      this.#context.signal.throwIfAborted();
      this.target.validate?.();
      await using deployment = await this.target.deploy({ ...this.#context, logs: this.#logs });
      Object.assign(this.#info, deployment.info);
      Object.assign(this.results.summary.versions, deployment.versions);
      await this.#testUntilExit(deployment);
    } catch (error) {
      this.#recordError(toErrorDetails(error));
    }
    this.#resolveDiscovery(undefined);
    // `host` scenarios do not depend on discovery, so they are planned, and stay unfinished, even without it.
    if (!this.#isPlanned) this.#createPlan([]);
    for (const [role, log] of this.#logs.byRole) {
      const content = log.getText();
      if (content) this.#handleEvent({ type: 'file', path: `logs/${this.target.name}-${role}.log`, content });
    }
  }

  /** If a process or container of the deployment exits, that is the error, not the failed requests that follow. */
  async #testUntilExit(deployment: Deployment): Promise<void> {
    const watch = new AbortController();
    const watchExit = (): Promise<ErrorDetails> | undefined => {
      const exit = deployment.waitForExit?.(watch.signal);
      void exit?.then((details) => {
        if (!watch.signal.aborted && !this.#isExecutorRunning) this.#controller.abort(new DiagnosedError(details));
      });
      return exit;
    };
    let exited = watchExit();
    this.#context.recoverServer = async (shouldRestart) => {
      const details =
        exited && (await Promise.race([exited, sleep(this.shared.settings.timeouts.containerExitMs, undefined)]));
      const exit = details && { ...details, log: details.log ?? this.#getLogTail(details.service) };
      exited = undefined;
      if (!shouldRestart || !(await deployment.restartServer?.())) return { exit, isRestarted: false };
      exited = watchExit();
      return { exit, isRestarted: true };
    };
    await this.#runPhases(deployment).catch((error) => this.#controller.abort(error));
    const { signal } = this.#controller;
    const delayMs = signal.aborted && !this.shared.signal.aborted ? this.shared.settings.timeouts.containerExitMs : 0;
    const exit = exited && (await Promise.race([exited, sleep(delayMs)]));
    watch.abort();
    if (exit || signal.aborted) this.#recordError(exit || toErrorDetails(signal.reason));
  }

  async #runPhases(deployment: Deployment): Promise<void> {
    await using executor = deployment.createExecutor(this.#context);
    const discovery = await executor.discoverTarget();
    this.#resolveDiscovery(discovery);
    Object.assign(this.#info, discovery.info);
    for (const { key, finding } of discovery.failures ?? []) this.results.recordMandatoryFailure(key, finding);

    const plan = this.#createPlan(discovery.revisions);
    if (plan.length > 0)
      this.shared.reportProgress({ type: 'planned', target: this.target.name, scenarios: plan.length });
    const { targets, waitForDiscovery } = this.shared;
    const context = {
      ...this.#context,
      target: this.target,
      targets,
      deployment,
      executor,
      discovery,
      waitForDiscovery,
    };
    for (const phase of PHASES) {
      await this.#runPlan(
        plan.filter(({ definition }) => (definition.phase ?? 'main') === phase),
        context,
      );
      // Attribution sends requests, so it precedes the phases that may change the server.
      if (phase === 'traffic') this.results.updateChecks(await executor.reviewChecks(this.results.getResult().checks));
    }
  }

  /** Runs the sources concurrently. The first error aborts the others, and is thrown once all have ended. */
  async #runPlan(plan: Plan, context: HostContext): Promise<void> {
    const networkKeys = plan.filter(({ source }) => source.location === 'network').map(({ key }) => key);
    const work = HOST_SOURCES.map(async (hostSource) => {
      const keys = plan.filter(({ source }) => source === hostSource).map(({ key }) => key);
      if (keys.length > 0) await hostSource.runScenarios(keys, context);
    });
    if (networkKeys.length > 0) work.push(this.#runOnExecutor(networkKeys, context));
    await Promise.all(work.map((promise) => promise.catch((error) => this.#controller.abort(error))));
    context.signal.throwIfAborted();
  }

  async #runOnExecutor(keys: ScenarioKey[], { executor }: HostContext): Promise<void> {
    this.#isExecutorRunning = true;
    await executor.runScenarios(keys).finally(() => {
      this.#isExecutorRunning = false;
    });
  }

  #createPlan(revisions: Revision[]): Plan {
    const { sources, targets } = this.shared;
    this.#isPlanned = true;
    return planScenarios(sources, this.target, targets, revisions).filter(({ key }) => this.results.planScenario(key));
  }

  #handleEvent(event: RunEvent): void {
    const { results, shared } = this;
    switch (event.type) {
      case 'result':
        shared.reportProgress({
          type: 'finished',
          key: event.key,
          checks: results.recordResult(event.key, event.findings),
        });
        break;
      case 'status':
        shared.reportProgress(event);
        break;
      case 'note':
        results.summary.notCovered.push(event.text);
        break;
      case 'error':
        results.summary.errors.push(event.error);
        break;
      case 'abort':
        this.#controller.abort(new DiagnosedError(event.error));
        break;
      case 'file':
        shared.writeFile(event.path, event.content);
    }
  }

  #getLogTail(service = 'server'): string | undefined {
    const { byRole } = this.#logs;
    return (byRole.get(service) ?? byRole.get(`${service}-1`))?.getTail() || undefined;
  }

  #recordError({ service, log, ...details }: ErrorDetails): void {
    // An interruption is reported once, for the whole run.
    if (this.shared.signal.aborted) return;
    const error = { target: this.target.name, ...details, log: log ?? this.#getLogTail(service) };
    this.results.summary.errors.push(error);
  }
}
