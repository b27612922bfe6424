import { setImmediate } from 'node:timers/promises';
import { attempt, uniq } from 'es-toolkit';
import { includeComparison } from '../contracts/compare-to.js';
import type { TargetConfig } from '../engine/deployment.js';
import { planScenarios } from '../engine/planner.js';
import { ResultStore } from '../engine/result-store.js';
import { Scheduler } from '../engine/scheduler.js';
import { createSelector } from '../engine/selector.js';
import { writeResultFile } from '../io/output-directory.js';
import { DiagnosedError, getErrorMessage, TestbedError } from '../model/errors.js';
import type { ProgressEvent, RunSettings } from '../model/job.js';
import { mergeRunResults, type RunResult } from '../model/run-result.js';
import type { Secrets } from '../model/secrets.js';
import { stopIdleWorkers } from '../suite/server/worker-pool.js';
import { getVersions, loadSuite } from '../suite/suite.js';
import { combineSignals } from '../util/signals.js';
import { listSources } from './sources.js';
import { type SharedContext, TargetRun } from './target-run.js';

export interface TestRequest {
  targets: TargetConfig[];
  settings: RunSettings;
  secrets: Secrets;
  /** Receives raw results and logs. Without it, none is written. */
  outputDirectory?: string;
  /** Aborting ends the run with the results so far. The reason becomes a run error. */
  signal?: AbortSignal;
  onProgress?(event: ProgressEvent): void;
}

function redactProgress(event: ProgressEvent, secrets: Secrets): ProgressEvent {
  if (event.type === 'status') return { ...event, message: secrets.redactMessage(event.message) };
  if (event.type === 'planned') return event;
  return { ...event, checks: event.checks.map((check) => secrets.redactCheck(check)) };
}

/** A target without a selected scenario is not started, unless another may be compared with it under a contract. */
function isSelected(target: TargetConfig, { sources, targets, settings }: SharedContext): boolean {
  if (settings.only.length + settings.skip.length === 0 || target.contracts.length > 0) return true;
  const { includesScenario } = createSelector(settings);
  return planScenarios(sources, target, targets).some(({ key }) => includesScenario(key));
}

function scheduleTarget(run: TargetRun, { scheduler }: SharedContext): Promise<void> {
  const { side, exclusiveKey } = run.target;
  const execute = (): Promise<void> =>
    exclusiveKey ? scheduler.getQueue('exclusive', exclusiveKey)(() => run.execute()) : run.execute();
  // Servers take their slots in order, so one that waits for an earlier target's discovery cannot block that target.
  return side === 'server' ? scheduler.getQueue('target')(execute) : execute();
}

/** Tests every selected target. Progress events, files and the result all leave the engine here, and are redacted. */
export async function testTargets(request: TestRequest): Promise<RunResult> {
  const { targets, settings, secrets, outputDirectory, onProgress } = request;
  const suite = await loadSuite(settings);
  const store = new ResultStore();
  const controller = new AbortController();
  let pendingAbort: Promise<void> | undefined;
  const shared: SharedContext = {
    targets,
    settings,
    secrets,
    sources: listSources(suite),
    scheduler: new Scheduler(settings.concurrency),
    signal: combineSignals(request.signal, controller.signal),
    waitForDiscovery: async (name) => runs.find(({ target }) => target.name === name)?.discovery,
    reportProgress: (event) => onProgress?.(redactProgress(event, secrets)),
    writeFile(path, content) {
      if (!outputDirectory) return;
      const data = secrets.redactData(content);
      try {
        writeResultFile(outputDirectory, path, typeof data === 'string' ? data : JSON.stringify(data, null, 2));
      } catch (error) {
        // The delay lets the scenario whose raw result this is be recorded.
        pendingAbort = setImmediate().then(() => controller.abort(error));
      }
    },
  };
  const runs: TargetRun[] = targets.flatMap((target) => {
    const context = { ...shared, settings: { ...settings, ...target.overrides } };
    if (!isSelected(target, context)) return [];
    return new TargetRun(target, store.addTarget(includeComparison(target, context.settings)), context);
  });
  const problems = runs.flatMap(({ target }) => attempt(() => target.validate?.())[0] ?? []);
  // If some target can be tested, each problem is the error of its own target instead.
  if (problems.length > 0 && problems.length === runs.length)
    throw new TestbedError(uniq(problems.map(getErrorMessage)).join('\n'));
  await Promise.all(runs.map((run) => scheduleTarget(run, shared)));
  const releases = [stopIdleWorkers(), ...runs.map(({ target }) => target.releaseSharedResources?.())];
  await Promise.all(releases).catch((error) => controller.abort(error));
  await pendingAbort;

  const { aborted, reason } = shared.signal;
  const errors = aborted
    ? [reason instanceof DiagnosedError ? reason.details : { message: getErrorMessage(reason) }]
    : [];
  return secrets.redactOutcome(mergeRunResults([{ errors, versions: getVersions(suite) }, store.getResult()]));
}
