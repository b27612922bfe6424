import { dirname, resolve } from 'node:path';
import { omit, uniq, uniqBy } from 'es-toolkit';
import { FLAGS, type Invocation } from '../../config/flags.js';
import { type Loaded, loadOptions } from '../../config/load-options.js';
import { toReportFile } from '../../config/report-path.js';
import { loadKnownNames } from '../../runner/execution/sources.js';
import { buildReport } from '../../runner/gate/build-report.js';
import { type GateOptions, type GateTarget, loadGate } from '../../runner/gate/load-gate.js';
import { mergeReports } from '../../runner/gate/merge.js';
import { openOutputDirectory, removeReportsUnlessLocked } from '../../runner/io/output-directory.js';
import { TestbedError } from '../../runner/model/errors.js';
import { GATE_KEYS, type GateSettings } from '../../runner/model/gate-settings.js';
import { isRevision } from '../../runner/model/revision.js';
import type { Report, RunResult } from '../../runner/model/run-result.js';
import { readReport } from '../../runner/report/read.js';
import { saveReport } from '../../runner/report/save.js';
import { printReport } from '../print-report.js';

/** A setting that neither a flag nor testbed.yaml gives keeps its value from the stored reports. */
function getGateSettings(reports: Report[], { options, given }: Loaded): GateSettings {
  const entries = GATE_KEYS.map((key) => {
    const storedValues = reports.flatMap(({ gate }) => (gate ? [gate[key]] : []));
    if (given.has(key) || storedValues.length === 0) return [key, options[key]];
    const values = uniq(storedValues.map((value) => String(value ?? '') || 'none'));
    if (values.length > 1) {
      const flag = FLAGS.find((candidate) => candidate.key === key)?.name;
      throw new TestbedError(
        `The reports have conflicting ${flag} values (${values.join('; ')}). Pass ${flag} to select one.`,
      );
    }
    return [key, storedValues[0]];
  });
  return Object.fromEntries(entries);
}

/** Takes the targets from testbed.yaml if it defines all targets of `result`, and otherwise from the stored reports. */
function getGateTargets(
  reports: Report[],
  result: RunResult,
  loaded: Loaded,
): Pick<GateOptions, 'targets' | 'configuredTargets'> {
  const { options, config, given } = loaded;
  const names = uniq([...result.targets.map(({ name }) => name), ...result.plan.map(({ target }) => target)]);
  const storedTargets: GateTarget[] = [
    ...reports.flatMap(({ gate }) => gate?.targets ?? []),
    ...names.map((name) => ({ name })),
  ];
  if (config && names.every((name) => options.targets.some((target) => target.name === name))) {
    const targets = options.targets.map((target: GateTarget) => {
      // The stored revisions reflect the --revision flags of the run.
      const revisions = storedTargets.find(({ name }) => name === target.name)?.overrides?.revisions;
      return { ...target, overrides: { ...target.overrides, revisions } };
    });
    return { targets, configuredTargets: options.configuredTargets };
  }
  const overriddenKeys = (['baseline', 'snapshot'] as const).filter((key) => given.has(key));
  const configured = reports.map(({ gate }) => gate?.configuredTargets);
  return {
    targets: storedTargets.map(({ name, overrides = {} }) => ({ name, overrides: omit(overrides, overriddenKeys) })),
    configuredTargets: configured.every(Boolean)
      ? uniqBy(
          configured.flatMap((targets) => targets ?? []),
          ({ name }) => name,
        )
      : undefined,
  };
}

/** Merges stored reports and applies the gate to them as to a single run. */
export async function executeReport(invocation: Invocation): Promise<number> {
  const loaded = loadOptions(invocation);
  const { out, update } = loaded.options;
  const files = invocation.operands.map(toReportFile);
  const isInPlace = files.some((file) => resolve(dirname(file)) === resolve(out));
  if (isInPlace && files.length > 1)
    throw new TestbedError(`--out ${out} contains one of the input reports. Use another directory.`);
  if (!isInPlace) removeReportsUnlessLocked(out);

  const storedReports = invocation.operands.map((path) => ({ path, report: readReport(toReportFile(path)) }));
  const result = mergeReports(storedReports);
  const reports = storedReports.map((stored) => stored.report);
  const { revisions, only, skip } = (reports[0] as Report).selection;
  const options: GateOptions = {
    ...getGateSettings(reports, loaded),
    ...getGateTargets(reports, result, loaded),
    revisions: revisions.filter(isRevision),
    only,
    skip,
    update,
    out,
  };
  const knownNames = await loadKnownNames();
  // `only` and `skip` were validated by the run, which may have used a suite version that is not bundled.
  knownNames.validatePatterns({ ...options, only: [], skip: [] });
  const gate = await loadGate(options, knownNames);
  using _lock = openOutputDirectory(out, 'reports');
  const startedAt = new Date(Math.min(...reports.map((stored) => Date.parse(stored.startedAt))));
  const durationMs = Math.max(...reports.map((stored) => stored.durationMs));
  return printReport(await saveReport(await buildReport(result, gate, { startedAt, durationMs }), out));
}
