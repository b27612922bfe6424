import { pick, uniq, uniqBy } from 'es-toolkit';
import { type Check, isFailureOrWarning } from '../model/check.js';
import { getErrorMessage } from '../model/errors.js';
import { GATE_KEYS } from '../model/gate-settings.js';
import { getTargetVerdict, haveAllErrored, type Report, type RunResult } from '../model/run-result.js';
import { measureRequirementCoverage } from '../requirements/coverage.js';
import { findCompletenessErrors } from './completeness.js';
import { evaluateGate } from './evaluate-gate.js';
import type { Gate } from './load-gate.js';
import { updateGate } from './update.js';

export interface RunMetadata {
  startedAt: Date;
  /** Default: the time since `startedAt`. */
  durationMs?: number;
  notices?: string[];
  /** Returns the command that reruns a failed check. */
  rerun?(check: Check): string;
}

/** Applies the gate to `runResult`. With `--update`, first updates the baselines and the snapshots. */
export async function buildReport(runResult: RunResult, loadedGate: Gate, metadata: RunMetadata): Promise<Report> {
  const { options } = loadedGate;
  const errors = [...runResult.errors, ...findCompletenessErrors(runResult, options)];
  const result = { ...runResult, errors };
  const updateNotices: string[] = [];
  let gate = loadedGate;
  const targetNames = result.targets.map(({ name }) => name);
  if (options.update && !haveAllErrored(errors, targetNames)) {
    try {
      gate = await updateGate(result, gate);
      const erroredNames = uniq(errors.map(({ target }) => target));
      if (errors.length > 0)
        updateNotices.push(`--update skipped the targets with errors: ${erroredNames.join(', ')}.`);
    } catch (error) {
      errors.push({ message: getErrorMessage(error) });
    }
  }
  if (options.update && gate === loadedGate)
    updateNotices.push('--update changed nothing, because the run has errors.');

  const { checks, problems, notices } = evaluateGate(result, gate);
  for (const check of checks) if (metadata.rerun && isFailureOrWarning(check)) check.rerun = metadata.rerun(check);
  const hasFailed = problems.length > 0 || checks.some(({ gates }) => gates);
  return {
    schemaVersion: 1,
    verdict: errors.length > 0 ? 'error' : hasFailed ? 'fail' : 'pass',
    errors,
    problems,
    notices: [...(metadata.notices ?? []), ...gate.notices, ...updateNotices, ...notices],
    notCovered: result.notCovered,
    startedAt: metadata.startedAt.toISOString(),
    durationMs: metadata.durationMs ?? Date.now() - metadata.startedAt.getTime(),
    versions: result.versions,
    selection: pick(options, ['revisions', 'only', 'skip', 'shard']),
    gate: {
      ...pick(options, [...GATE_KEYS, 'configuredTargets']),
      targets: uniqBy(options.targets, ({ name }) => name).map(({ name, overrides = {} }) => ({
        name,
        overrides: pick(overrides, ['revisions', 'baseline', 'snapshot']),
      })),
    },
    targets: result.targets.map((target) => ({
      ...target,
      verdict: getTargetVerdict({ errors, checks, problems }, target.name),
    })),
    requirements: measureRequirementCoverage(result),
    checks,
    plan: result.plan,
  };
}
