import { uniq, uniqBy } from 'es-toolkit';
import type { GateProblem, Report, RunError } from '../model/run-result.js';
import { escapeWorkflowCommands, formatCount, toPrintable, toSingleLine, truncateLines } from '../util/text.js';
import { formatErrorTitle, formatMessage, listDetails } from './details.js';
import { type Failure, type FailureGroup, groupGatingFailures, mergeErrors } from './failures.js';
import { formatHeadline, formatProblemTitle } from './summary.js';
import { createStyle, formatDetails, indentLines, joinBlocks, type Style, wrapText } from './terminal-layout.js';

const MAX_EXCHANGE_COUNT = 2;
/** If there are more groups than `limits.groupCount`, at least this many are shown. */
const MIN_GROUP_COUNT = 5;

function formatMark({ check }: Failure, { colors }: Style): string {
  return check.status === 'fail' ? colors.red('✗') : colors.yellow('!');
}

/** Formats `label` and as much of the message as fits in the line. */
export function formatFailureLine(label: string, { check }: Failure, { colors, width }: Style): string {
  const maxLength = Math.max((Number.isFinite(width) ? width : 200) - label.length - 8, 30);
  return `${toSingleLine(label)}  ${colors.dim(toSingleLine(check.message, maxLength))}`;
}

/** Formats the name of a failure with its targets, or with their number. */
export function formatFailureLabel({ name, occurrences }: Failure): string {
  const targets = uniq(occurrences.map(({ target }) => target));
  return `${name} (${targets.length > 2 ? `${targets.length} targets` : targets.join(', ')})`;
}

function formatFailureList(failures: Failure[], style: Style, maxCount: number): string[] {
  return truncateLines(
    failures.map(
      (failure) => `${formatMark(failure, style)} ${formatFailureLine(formatFailureLabel(failure), failure, style)}`,
    ),
    maxCount,
  );
}

function formatFailure(failure: Failure, style: Style, margin: number): string[] {
  const { colors, limits } = style;
  const { name, location, check } = failure;
  return [
    `${formatMark(failure, style)} ${colors.bold(toSingleLine(name))}${check.status === 'warn' ? ' (warning)' : ''}`,
    ...indentLines([
      colors.dim(toSingleLine(location)),
      ...truncateLines(wrapText(formatMessage(check), style, margin + 2), limits.lineCount),
    ]),
  ];
}

function formatGroup({ cause, fix, failures }: FailureGroup, style: Style, hasEvidence: boolean): string[] {
  const { colors, limits } = style;
  const [first, ...others] = failures;
  const { check } = first;
  const subject = hasEvidence
    ? { ...check, exchanges: check.exchanges?.slice(0, MAX_EXCHANGE_COUNT) }
    : { fix: check.fix, rerun: check.rerun };
  const margin = cause ? 2 : 0;
  const firstLines = [
    ...formatFailure(first, style, margin),
    ...indentLines(formatDetails(listDetails(subject, { isBrief: true }), style, margin + 2)),
  ];
  if (!cause) {
    const detailedCount = limits.evidenceGroupCount > 1 ? limits.memberCount : 0;
    const otherLines = [
      ...others.slice(0, detailedCount).flatMap((failure) => formatFailure(failure, style, 2)),
      ...formatFailureList(others.slice(detailedCount), style, limits.memberCount),
    ];
    return [
      ...firstLines,
      ...indentLines(others.length > 0 ? [colors.dim(fix ? 'With the same fix:' : 'Also:'), ...otherLines] : []),
    ];
  }
  const checkCount = failures.flatMap(({ occurrences }) => occurrences).length;
  return [
    `${colors.red(colors.bold('Cause:'))} ${colors.bold(toSingleLine(cause.summary))} ${colors.dim(`(${formatCount(checkCount, 'check')})`)}`,
    ...indentLines([
      ...formatDetails(listDetails({ fix }), style, 2),
      '',
      ...firstLines,
      ...(others.length > 0 ? ['', ...formatFailureList(others, style, limits.memberCount)] : []),
    ]),
  ];
}

function formatError(error: RunError, style: Style): string[] {
  const { bold, red } = style.colors;
  return [
    red(bold(toSingleLine(formatErrorTitle(error)))),
    ...indentLines([...wrapText(formatMessage(error), style, 2), ...formatDetails(listDetails(error), style, 2)]),
  ];
}

function formatProblem(problem: GateProblem, style: Style): string[] {
  const { bold, red, green } = style.colors;
  const text = toPrintable(problem.message.trimEnd());
  const lines = text.includes('\n') ? text.split('\n') : wrapText(text, style, 2);
  const colored = lines.map((line) => (/^\s*\+/.test(line) ? green(line) : /^\s*-/.test(line) ? red(line) : line));
  return [
    `${red('✗')} ${bold(toSingleLine(formatProblemTitle(problem)))}`,
    ...indentLines(truncateLines(colored, 2 * style.limits.lineCount)),
  ];
}

/** If there are more than `maxCount` groups, selects the diagnosed causes, and then the first group with each fix. */
function selectGroups(groups: FailureGroup[], maxCount: number): FailureGroup[] {
  if (groups.length <= maxCount) return groups;
  const causeCount = groups.findLastIndex(({ cause }) => cause) + 1;
  return uniqBy(groups, ({ cause, fix }) => cause?.summary ?? fix).slice(
    0,
    Math.min(Math.max(causeCount, MIN_GROUP_COUNT), maxCount),
  );
}

/** Formats the run errors, the gating failures and the gate problems, as blocks of lines. */
export function formatFailureBlocks({ errors, checks, problems }: Report, style: Style): string[][] {
  const { groupCount, evidenceGroupCount, itemCount } = style.limits;
  const groups = groupGatingFailures(checks);
  const selected = selectGroups(groups, groupCount);
  const remaining = groups.filter((group) => !selected.includes(group)).flatMap(({ failures }) => failures);
  const formatItems = <Item>(
    items: Item[],
    noun: string,
    format: (item: Item, style: Style) => string[],
  ): string[][] => [
    ...items.slice(0, itemCount).map((item) => format(item, style)),
    items.length > itemCount ? [`… and ${formatCount(items.length - itemCount, `more ${noun}`)}`] : [],
  ];
  return [
    ...formatItems(mergeErrors(errors), 'run error', formatError),
    ...selected.map((group, index) => formatGroup(group, style, index < evidenceGroupCount)),
    remaining.length > 0
      ? [
          style.colors.bold(`${remaining.length} more, in full in the report files`),
          ...formatFailureList(remaining, style, itemCount),
        ]
      : [],
    ...formatItems(problems, 'gate problem', formatProblem),
  ];
}

/** Renders the verdict and its causes as plain text, for an assertion message. */
export function renderFailures(report: Report): string {
  const { reason, totals } = formatHeadline(report);
  const verdict = `mcp-testbed: ${report.verdict.toUpperCase()}, ${reason} (${totals})`;
  return escapeWorkflowCommands(joinBlocks([[verdict], ...formatFailureBlocks(report, createStyle(false))]));
}
