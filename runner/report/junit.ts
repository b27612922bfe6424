import { type Check, formatScenarioName, isFailureOrWarning, type ScenarioKey } from '../model/check.js';
import type { Report } from '../model/run-result.js';
import { groupBy } from '../util/collections.js';
import { escapeWorkflowCommands, toSingleLine } from '../util/text.js';
import { formatErrorTitle, formatPlainText } from './details.js';
import { getNonGatingReason, isGating } from './failures.js';
import { type Markup, markup } from './markup.js';
import {
  describeTargets,
  formatCounts,
  formatHeadline,
  formatProblemTitle,
  listCompatibleChanges,
  listMatrixRows,
  listTargetRows,
  mergeCoverageNotes,
} from './summary.js';

interface TestCase {
  suite: string;
  classname: string;
  name: string;
  /** Absent for a pass. */
  result?: 'failure' | 'error' | 'skipped';
  message?: string;
  body?: string;
}

const RUN_SUITE = { suite: 'mcp-testbed', classname: 'mcp-testbed' };
const RESULTS_BY_VERDICT = { pass: undefined, fail: 'failure', error: 'error', untested: 'skipped' } as const;
const MAX_MESSAGE_LENGTH = 500;

function formatSuiteName({ target, lane, side, revision }: Omit<ScenarioKey, 'scenario'>): string {
  return `${target}/${lane}/${side}/${revision}`;
}

function createCheckCase(check: Check): TestCase {
  const { status } = check;
  const base = { suite: formatSuiteName(check), classname: formatScenarioName(check), name: check.id };
  if (status === 'pass') return base;
  const body = isFailureOrWarning(check) ? formatPlainText(check) : undefined;
  if (isGating(check)) return { ...base, result: 'failure', message: check.message, body };
  const reason = getNonGatingReason(check);
  return { ...base, result: 'skipped', message: `${status}${reason ? ` (${reason})` : ''}: ${check.message}`, body };
}

/** The verdict is a test case, so the file has a failure or an error whenever the run does not pass. */
function createRunCases(report: Report): TestCase[] {
  const { reason, totals } = formatHeadline(report);
  const targetRows = listTargetRows(report);
  const summary = [
    `${report.verdict}: ${reason} (${totals})`,
    ...listMatrixRows(report).map(
      (row) => `${formatSuiteName(row)}: ${[formatCounts(row.counts), ...row.notes].join('; ')}`,
    ),
    ...listCompatibleChanges(report).map((change) => `Compatible change: ${change}`),
    ...report.notices.map((notice) => `Notice: ${notice}`),
    ...mergeCoverageNotes(report).map((note) => `Not covered: ${note}`),
  ];
  return [
    // The verdict of a single target is that of the run.
    ...(targetRows.length > 1 ? targetRows : []).map(({ name, verdict, cause, counts }) => ({
      ...RUN_SUITE,
      name: `target ${name}`,
      result: RESULTS_BY_VERDICT[verdict],
      message: cause || verdict,
      body: counts,
    })),
    ...report.errors.map((error, index): TestCase => {
      const name = `${index + 1}. ${formatErrorTitle(error)}`;
      return { ...RUN_SUITE, name, result: 'error', message: error.message, body: formatPlainText(error) };
    }),
    {
      ...RUN_SUITE,
      name: 'verdict',
      result: RESULTS_BY_VERDICT[report.verdict],
      message: reason,
      body: summary.join('\n'),
    },
    ...report.problems.map((problem, index): TestCase => {
      const name = `${index + 1}. ${formatProblemTitle(problem)}`;
      return { ...RUN_SUITE, name, result: 'failure', message: problem.message, body: problem.message };
    }),
  ];
}

function renderCounts(cases: TestCase[]): Markup {
  const countResults = (expected: TestCase['result']): number =>
    cases.filter(({ result }) => result === expected).length;
  return markup`tests="${cases.length}" failures="${countResults('failure')}" errors="${countResults('error')}" skipped="${countResults('skipped')}"`;
}

function renderCase({ classname, name, result, message = '', body }: TestCase): Markup {
  const content = result
    ? markup`<${result} message="${toSingleLine(message, MAX_MESSAGE_LENGTH)}">${body}</${result}>`
    : body && markup`<system-out>${body}</system-out>`;
  return markup`    <testcase classname="${toSingleLine(classname)}" name="${toSingleLine(name)}">${content}</testcase>\n`;
}

/** Renders a test case per check. A failure that does not gate is `skipped`, with the reason. */
export function renderJunit(report: Report): string {
  const cases = [...createRunCases(report), ...report.checks.map(createCheckCase)];
  const properties = [...Object.entries(report.versions), ...describeTargets(report)].map(
    ([name, value]) => markup`      <property name="${toSingleLine(name)}" value="${toSingleLine(value)}"/>\n`,
  );
  const suites = groupBy(cases, ({ suite }) => suite).map((suiteCases, index) => {
    const head = index === 0 && markup`    <properties>\n${properties}    </properties>\n`;
    return markup`  <testsuite name="${toSingleLine(suiteCases[0].suite)}" ${renderCounts(suiteCases)} timestamp="${report.startedAt}">
${head}${suiteCases.map(renderCase)}  </testsuite>\n`;
  });
  return escapeWorkflowCommands(
    markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="mcp-testbed" ${renderCounts(cases)} time="${(report.durationMs / 1000).toFixed(3)}">
${suites}</testsuites>\n`.source,
  );
}
