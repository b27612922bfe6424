import { join } from 'node:path';
import { countBy } from 'es-toolkit';
import { isFailureOrWarning } from '../model/check.js';
import type { Report, TargetVerdict } from '../model/run-result.js';
import { escapeWorkflowCommands, toSingleLine, truncateLines } from '../util/text.js';
import { renderAnnotations } from './annotations.js';
import { groupNonGatingFailures } from './failures.js';
import {
  COLUMNS,
  describeTargets,
  formatHeadline,
  listCompatibleChanges,
  listMatrixRows,
  listTargetRows,
  MAX_DETAILED_TARGET_COUNT,
  type MatrixRow,
  mergeCoverageNotes,
  type TargetRow,
} from './summary.js';
import { formatFailureBlocks, formatFailureLabel, formatFailureLine } from './terminal-failures.js';
import { createStyle, indentLines, joinBlocks, LIMIT_LEVELS, type Style, wrapText } from './terminal-layout.js';

export interface TerminalOptions {
  color: boolean;
  /** The output directory, if the report files were written. */
  out?: string;
  /** The column at which text wraps. Default: the terminal's width, and no wrapping for a pipe. */
  width?: number;
  /** Whether to add GitHub annotations. Default: true in GitHub Actions. */
  annotations?: boolean;
}

const MAX_NON_GATING_COUNT = 5;
const MAX_WIDTH = 120;
/** The budget of a report on more than MAX_DETAILED_TARGET_COUNT targets, in addition to their rows. */
const LINE_BUDGET = 46;

function getVerdictColor(verdict: TargetVerdict, { colors }: Style): (text: string) => string {
  return { pass: colors.green, fail: colors.red, error: colors.red, untested: colors.dim }[verdict];
}

function formatMark(verdict: TargetVerdict, style: Style): string {
  return getVerdictColor(verdict, style)({ pass: '✓', fail: '✗', error: '?', untested: '-' }[verdict]);
}

function formatTargetRows(rows: TargetRow[], style: Style): string[] {
  const { colors } = style;
  const nameWidth = Math.max(...rows.map(({ name }) => toSingleLine(name).length));
  const labelWidth = Math.max('error'.length, ...rows.map(({ verdict }) => verdict.length));
  return rows.map(({ name, verdict, counts, cause }) => {
    const label = getVerdictColor(verdict, style)(verdict.padEnd(labelWidth));
    const text = toSingleLine(
      cause || counts,
      Math.max(Math.min(style.width, MAX_WIDTH) - nameWidth - labelWidth - 6, 30),
    );
    return `${formatMark(verdict, style)} ${colors.bold(toSingleLine(name).padEnd(nameWidth))}  ${label}  ${text}`;
  });
}

function formatMatrix(rows: MatrixRow[], style: Style): string[] {
  if (rows.length === 0) return [];
  const { dim, red, yellow } = style.colors;
  const keyColumns = (['target', 'side', 'lane', 'revision'] as const).map((key) => ({
    key,
    width: Math.max(key.length, ...rows.map((row) => toSingleLine(row[key]).length)),
  }));
  const headings = [
    ...keyColumns.map(({ key, width }) => key.padEnd(width)),
    ...COLUMNS.map(([, heading]) => heading.padStart(4)),
  ];
  const lines = rows.map((row) => {
    const counts = COLUMNS.map(([status, heading]) => {
      const cell = String(row.counts[status]).padStart(Math.max(heading.length, 4));
      if (row.counts[status] === 0) return dim(cell);
      if (status === 'fail' && row.state === 'fail') return red(cell);
      return status === 'warn' ? yellow(cell) : cell;
    });
    const cells = [...keyColumns.map(({ key, width }) => toSingleLine(row[key]).padEnd(width)), ...counts];
    return `${formatMark(row.state, style)} ${cells.join('  ')}${row.notes.length > 0 ? `  ${dim(row.notes.join(', '))}` : ''}`;
  });
  return [dim(`  ${headings.join('  ')}`), ...lines];
}

function formatSection(title: string, items: string[], style: Style): string[] {
  const lines = truncateLines(items, style.limits.itemCount).flatMap((item) =>
    wrapText(toSingleLine(item), style, 4).map((line, index) => `  ${index === 0 ? '-' : ' '} ${line}`),
  );
  return items.length > 0 ? [style.colors.bold(title), ...lines] : [];
}

function formatNonGatingBlocks({ checks }: Report, style: Style, isDetailed: boolean): string[][] {
  const countsByName: Record<string, number> = countBy(
    checks.filter(isFailureOrWarning),
    ({ scenario, id }) => `${scenario}:${id}`,
  );
  return groupNonGatingFailures(checks).map(({ title, failures }) => {
    const lines = failures.map((failure) => {
      const { name, location, occurrences } = failure;
      // The same check may gate at another revision or on another target.
      const isUnique =
        countsByName[name] === occurrences.length && checks.every(({ target }) => target === failure.check.target);
      const label = isDetailed ? `${name} (${location})` : formatFailureLabel(failure);
      return `- ${formatFailureLine(isUnique ? name : label, failure, style)}`;
    });
    return [
      style.colors.bold(title),
      ...indentLines(truncateLines(lines, Math.min(MAX_NON_GATING_COUNT, style.limits.itemCount))),
    ];
  });
}

function formatVersions(report: Report, style: Style, isDetailed: boolean): string[] {
  const targets = isDetailed ? describeTargets(report).map(([label, description]) => `${label}: ${description}`) : [];
  const versions = Object.entries(report.versions).map(([name, version]) => `${name} ${version}`);
  return [...targets, versions.join(' · ')]
    .filter(Boolean)
    .flatMap((line) => wrapText(toSingleLine(line), style, 0))
    .map(style.colors.dim);
}

function formatVerdict(report: Report, style: Style, outputDirectory: string | undefined): string[] {
  const { colors } = style;
  const { reason, totals } = formatHeadline(report);
  const label = report.verdict.toUpperCase();
  const path = outputDirectory ? [colors.dim(toSingleLine(join(outputDirectory, 'report.html')))] : [];
  return [
    `${colors.bold(getVerdictColor(report.verdict, style)(label))}  ${reason}`,
    ...indentLines([totals, ...path], label.length + 2),
  ];
}

/** Renders a row per target, the causes, the coverage notes and, on the last lines, the verdict. */
export function renderTerminal(report: Report, options: TerminalOptions): string {
  const {
    color,
    out,
    width = process.stdout.columns ? Math.min(process.stdout.columns, MAX_WIDTH) : undefined,
    annotations = process.env.GITHUB_ACTIONS === 'true',
  } = options;
  const targetRows = listTargetRows(report);
  const isDetailed = targetRows.length <= MAX_DETAILED_TARGET_COUNT;
  let text = '';
  for (const limits of LIMIT_LEVELS) {
    const style = createStyle(color, width, limits);
    text = joinBlocks([
      formatTargetRows(targetRows, style),
      ...formatFailureBlocks(report, style),
      ...formatNonGatingBlocks(report, style, isDetailed),
      formatSection('Compatible changes', listCompatibleChanges(report), style),
      formatSection('Notices', report.notices, style),
      formatVersions(report, style, isDetailed),
      isDetailed ? formatMatrix(listMatrixRows(report), style) : [],
      formatSection('Not covered', mergeCoverageNotes(report), style),
      formatVerdict(report, style, out),
    ]);
    if (isDetailed || text.split('\n').length <= targetRows.length + LINE_BUDGET) break;
  }
  return [...(annotations ? renderAnnotations(report) : []), escapeWorkflowCommands(text), ''].join('\n');
}
