import { type Check, formatCheckName } from '../model/check.js';
import { haveAllErrored, type RunResult } from '../model/run-result.js';
import { applyBaseline, type GatedChecks } from './baseline/apply.js';
import { findStaleEntries, findUnknownIds } from './baseline/entries.js';
import type { Baseline } from './baseline/read.js';
import { type Diagnostics, validateMetadata } from './baseline/validate.js';
import { createCoverage } from './coverage.js';
import type { Gate } from './load-gate.js';
import { compareSnapshot } from './snapshot/compare.js';

export function gateChecks({ checks }: RunResult, baselines: Baseline[], { options }: Gate): GatedChecks {
  const entries = baselines.flatMap(({ files }) => files.flatMap((file) => file.entries));
  return applyBaseline(checks, entries, options);
}

/** A failure does not gate while the one that explains it does, so the verdict is the same with and without the link. */
function ungateConsequences(checks: Check[]): Check[] {
  const leaderNames = new Set(checks.filter(({ gates, causedBy }) => gates && !causedBy).map(formatCheckName));
  return checks.map((check) => (leaderNames.has(check.causedBy ?? '') ? { ...check, gates: false } : check));
}

/** Applies the baselines and the snapshots of `gate` to `result`. */
export function evaluateGate(result: RunResult, gate: Gate): Diagnostics & Pick<GatedChecks, 'checks'> {
  const { options, baselines, snapshots, known } = gate;
  const gated = gateChecks(result, baselines, gate);
  const today = new Date().toISOString().slice(0, 10);
  const diagnostics = baselines.flatMap(({ files }) =>
    files.map((file) => validateMetadata(file, options.requireMetadata, today, gated.matches)),
  );

  // Stale entries and snapshot drift are inferred from absent results, which requires a complete run.
  if (options.shard && options.shard.count > 1) {
    const notices = ['Stale entries and the snapshot are evaluated when `report` merges the shards.'];
    if (gated.matches.size + snapshots.length > 0) diagnostics.push({ problems: [], notices });
  } else if (
    !haveAllErrored(
      result.errors,
      result.targets.map(({ name }) => name),
    )
  ) {
    const coverage = createCoverage(result, gate);
    diagnostics.push(
      findStaleEntries(gated, coverage.findUncovered),
      { problems: [], notices: findUnknownIds(gated, coverage.findUncovered) },
      ...snapshots.map((snapshot) => compareSnapshot(snapshot, { result, gated, coverage, known })),
    );
  }
  return {
    checks: ungateConsequences(gated.checks),
    problems: diagnostics.flatMap(({ problems }) => problems),
    notices: diagnostics.flatMap(({ notices }) => notices),
  };
}
