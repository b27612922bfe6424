import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadKnownNames } from '../../runner/execution/sources.js';
import { buildReport } from '../../runner/gate/build-report.js';
import { type GateOptions, loadGate } from '../../runner/gate/load-gate.js';
import { type Check, formatCheckName, formatScenarioName } from '../../runner/model/check.js';
import { EXIT_CODES, type Report, type TargetInfo } from '../../runner/model/run-result.js';
import { createScratchDirectory, runCli } from '../support/cli.js';
import { createFailedCheck, createPassedCheck, createReport } from '../support/reports.js';

export const METADATA = '# owner: @orders  reason: not yet  review-by: 2999-01-01';
export const ORDERS: TargetInfo = {
  name: 'orders',
  side: 'server',
  source: 'orders:dev',
  offers: [{ revision: '2025-11-25', capabilities: ['tools'], tools: ['find'], prompts: [], resources: [] }],
};
export const ORIGIN = 'probe/origin:foreign-origin-post';

export const createPassedOriginCheck = (fields: Partial<Check> = {}) =>
  createFailedCheck({ status: 'pass', gates: undefined, reason: undefined, ...fields });

/** Returns the report of a finished run with `checks`. */
export function createRun(checks: Check[], fields: Partial<Report> = {}) {
  const keys = checks.map(({ target, lane, side, revision, scenario }) => ({ target, lane, side, revision, scenario }));
  const plan = [...new Map(keys.map((key) => [formatScenarioName(key), { ...key, state: 'done' as const }])).values()];
  return createReport(checks, { plan, ...fields });
}

export function writeFiles(files: Record<string, string>, cwd = createScratchDirectory()) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  return cwd;
}

const summarizeGate = (cwd: string, report: Report) => ({
  gating: report?.checks.filter(({ gates }) => gates).map(formatCheckName),
  problems: report?.problems.map(({ kind, file, line }) => [kind, file, line].filter(Boolean).join(' ')),
  readFile: (file: string) => readFileSync(join(cwd, file), 'utf8'),
});

/** Runs the built CLI in `cwd`. */
export async function runGateCli(cwd: string, args: string[], env = {}) {
  const result = await runCli(args, { cwd, env });
  return { ...result, ...summarizeGate(cwd, result.report) };
}

export const known = await loadKnownNames();

/**
 * Applies the gate in process, in a new working directory with `files`, so it cannot run concurrently.
 * An array of checks is extended with a passing one.
 */
export async function applyGate(run: Report | Check[], options: Partial<GateOptions> = {}, files = {}, names = known) {
  const result = Array.isArray(run) ? createRun([createPassedCheck(), ...run]) : run;
  const [previousCwd, cwd] = [process.cwd(), writeFiles(files)];
  const defaults = { gate: 'scored', failOn: 'warn', reportOnly: [], requireMetadata: false, update: false };
  const targets = result.targets.map(({ name }) => ({ name }));
  process.chdir(cwd);
  try {
    const gate = await loadGate({ ...defaults, ...result.selection, targets, ...options }, names);
    const report = await buildReport(result, gate, { startedAt: new Date() });
    const messages = [...report.errors, ...report.problems].map(({ message }) => message);
    const output = [...messages, ...report.notices].join('\n');
    return { code: EXIT_CODES[report.verdict], report, output, cwd, ...summarizeGate(cwd, report) };
  } finally {
    process.chdir(previousCwd);
  }
}

export const formatServerList = (...lines: string[]) => `server:\n${lines.map((line) => `  ${line}\n`).join('')}`;

/** Calls `applyGate` with `baseline` as the content of known.yml. */
export const applyBaselineText = (baseline: string, run: Report | Check[], options: Partial<GateOptions> = {}) =>
  applyGate(run, { baseline: 'known.yml', ...options }, { 'known.yml': baseline });
