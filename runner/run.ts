import { loadKnownNames } from './execution/sources.js';
import { type TestRequest, testTargets } from './execution/test-targets.js';
import { buildReport, type RunMetadata } from './gate/build-report.js';
import { type GateOptions, loadGate } from './gate/load-gate.js';
import { openOutputDirectory } from './io/output-directory.js';
import { type SavedReport, saveReport } from './report/save.js';
import { loadSuite } from './suite/suite.js';

export interface RunRequest extends TestRequest, Pick<RunMetadata, 'notices' | 'rerun'> {
  gate: GateOptions;
}

/**
 * The entry point of every interface. It throws for invalid settings or files, before any target is started. Any
 * later error is in the report.
 */
export async function runTests(request: RunRequest): Promise<SavedReport> {
  const { settings, outputDirectory, notices, rerun } = request;
  const startedAt = new Date();
  const knownNames = await loadKnownNames(await loadSuite(settings));
  knownNames.validatePatterns(request.gate);
  const gate = await loadGate(request.gate, knownNames);
  using _lock = outputDirectory === undefined ? undefined : openOutputDirectory(outputDirectory, 'results');
  const result = await testTargets(request);
  const report = await buildReport(result, gate, { startedAt, notices, rerun });
  return outputDirectory === undefined ? { report } : await saveReport(report, outputDirectory);
}
