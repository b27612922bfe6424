import picocolors from 'picocolors';
import wrapAnsi from 'wrap-ansi';
import { truncateLines } from '../util/text.js';
import type { Detail } from './details.js';

const MIN_WIDTH = 40;
const LABEL_WIDTH = 10;
const STACK_FRAME = /^\s+at /;

/** The terminal shows at most this much. The report files have everything. */
export interface Limits {
  /** Groups of failures that are shown with their message and fix. */
  groupCount: number;
  /** Of these, the groups that are also shown with their exchanges and log. */
  evidenceGroupCount: number;
  /** Further failures of a group. */
  memberCount: number;
  /** Items of a list of failures, errors, problems or notes. */
  itemCount: number;
  /** Lines of one message, exchange or log. */
  lineCount: number;
}

export interface Style {
  colors: ReturnType<typeof picocolors.createColors>;
  /** Infinite for a pipe, whose reader wraps lines itself. A message then stays searchable. */
  width: number;
  limits: Limits;
}

/** From most to least detailed. A report on many targets uses the first that fits its line budget. */
export const LIMIT_LEVELS: [Limits, ...Limits[]] = [
  { groupCount: 10, evidenceGroupCount: 10, memberCount: 8, itemCount: 30, lineCount: 30 },
  { groupCount: 5, evidenceGroupCount: 1, memberCount: 3, itemCount: 5, lineCount: 8 },
  { groupCount: 3, evidenceGroupCount: 0, memberCount: 3, itemCount: 3, lineCount: 3 },
  { groupCount: 2, evidenceGroupCount: 0, memberCount: 1, itemCount: 2, lineCount: 2 },
  { groupCount: 1, evidenceGroupCount: 0, memberCount: 0, itemCount: 1, lineCount: 1 },
];

export function createStyle(
  useColor: boolean,
  width = Number.POSITIVE_INFINITY,
  limits: Limits = LIMIT_LEVELS[0],
): Style {
  return { colors: picocolors.createColors(useColor), width: Math.max(width, MIN_WIDTH), limits };
}

export function indentLines(lines: string[], columnCount = 2): string[] {
  return lines.map((line) => `${' '.repeat(columnCount)}${line}`.trimEnd());
}

/** Wraps printable `text` to fit after `margin` columns. Words, and therefore URLs, are not split. */
export function wrapText(text: string, { width }: Style, margin: number): string[] {
  return text
    .split('\n')
    .flatMap((line) => (line.length > width - margin ? wrapAnsi(line, width - margin).split('\n') : line));
}

/** Returns the last `count` lines. At a reduced limit, which a stack trace would fill, starts at its error message. */
function selectLogLines(lines: string[], count: number): string[] {
  const tailIndex = Math.max(lines.length - count, 0);
  const errorIndex = lines.findLastIndex(
    (line, index) => !STACK_FRAME.test(line) && STACK_FRAME.test(lines[index + 1] ?? ''),
  );
  const isDisplaced = count < LIMIT_LEVELS[0].lineCount && errorIndex >= 0 && errorIndex < tailIndex;
  return lines.slice(isDisplaced ? errorIndex : tailIndex).slice(0, count);
}

/** Formats `details` in two columns: labels and text. */
export function formatDetails(details: Detail[], style: Style, margin: number): string[] {
  const { colors, limits } = style;
  return details.flatMap(({ label, text }) => {
    let lines = label === 'Fix' ? wrapText(text, style, margin + LABEL_WIDTH) : text.split('\n');
    if (label === 'Exchange') lines = truncateLines(lines, limits.lineCount).map(colors.dim);
    if (label === 'Log') lines = selectLogLines(lines, limits.lineCount).map(colors.dim);
    return lines.map(
      (line, index) => (index === 0 ? colors.dim(label.padEnd(LABEL_WIDTH)) : ' '.repeat(LABEL_WIDTH)) + line,
    );
  });
}

/** Joins the non-empty blocks with blank lines. */
export function joinBlocks(blocks: string[][]): string {
  return blocks.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n');
}
