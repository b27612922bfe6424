import { sortBy } from 'es-toolkit';
import type { Check } from '../model/check.js';
import type { Report, RunError } from '../model/run-result.js';
import { escapeWorkflowCommands, isSafeUrl, toPrintable, toSingleLine } from '../util/text.js';
import { type Detail, formatErrorTitle, formatMessage, listDetails } from './details.js';
import { type FailureGroup, groupGatingFailures, groupNonGatingFailures, mergeErrors } from './failures.js';
import {
  COLUMNS,
  describeTargets,
  formatHeadline,
  formatProblemTitle,
  listCompatibleChanges,
  listMatrixRows,
  listTargetRows,
  MAX_DETAILED_TARGET_COUNT,
  mergeCoverageNotes,
} from './summary.js';

const MARKS = { pass: '✅', fail: '❌', error: '⚠️', untested: '➖' };
const TRUNCATION_NOTE = '_Shortened to fit. The report files have everything._';

/** Returns `text` on one line, with markup, links, mentions and emoji names escaped. */
function escapeText(text: string, maxLength?: number): string {
  return toSingleLine(text, maxLength).replace(
    /[\\`*_[\]<>&|~#$@]|:(?=\S)|(?<=www)\.|^[-+]|(?<=^\d{1,9})[.)]/gi,
    '\\$&',
  );
}

/** Returns at least `minLength` backticks, and more than the longest run of backticks in `text`. */
function createDelimiter(text: string, minLength: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), minLength));
}

function formatCode(text: string, maxLength?: number): string {
  const line = toSingleLine(text, maxLength);
  const delimiter = createDelimiter(line, 1);
  return line && (delimiter.length > 1 ? `${delimiter} ${line} ${delimiter}` : `\`${line}\``);
}

function formatCodeBlock(text: string, language = 'text'): string {
  const fence = createDelimiter(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

function formatCollapsed(summary: string, content: string): string {
  return `<details><summary>${summary}</summary>\n\n${content}\n\n</details>`;
}

function formatTable(headings: string[], rows: (string | number)[][]): string[] {
  const alignments = headings.map((_, index) => (typeof rows[0]?.[index] === 'number' ? '--:' : '---'));
  return rows.length > 0 ? [[headings, alignments, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')] : [];
}

function formatSection(title: string, items: string[]): string[] {
  return items.length > 0 ? [`### ${title}\n\n${items.map((item) => `- ${item}`).join('\n')}`] : [];
}

function formatDetail({ label, text }: Detail): string {
  if (label === 'Exchange' || label === 'Log') return formatCollapsed(label, formatCodeBlock(text));
  if (label === 'Rerun') return formatCodeBlock(text, 'sh');
  if (label === 'Fix' && text.includes('\n')) return `**Fix:**\n\n${formatCodeBlock(text)}`;
  return `**${label}:** ${label === 'Spec' && isSafeUrl(text) ? `<${text}>` : escapeText(text)}`;
}

function formatFinding(heading: string, subject: Check | RunError): string {
  return [heading, formatCodeBlock(formatMessage(subject)), ...listDetails(subject).map(formatDetail)].join('\n\n');
}

function formatGroup({ cause, fix, failures }: FailureGroup): string[] {
  const causeBlocks = cause
    ? [[`### Cause: ${escapeText(cause.summary)}`, ...listDetails({ fix }).map(formatDetail)].join('\n\n')]
    : [];
  return causeBlocks.concat(
    failures.map(({ name, location, check }, index) => {
      const hasSameFix = !cause && index > 0 && !!fix;
      const title = `${check.status === 'fail' ? 'Failed' : 'Warned'}${hasSameFix ? ', with the same fix' : ''}`;
      const heading = `${cause || hasSameFix ? '####' : '###'} ${title}: ${formatCode(name)}\n\n${escapeText(location)}`;
      return formatFinding(heading, hasSameFix ? { ...check, fix: undefined } : check);
    }),
  );
}

function formatMatrix(report: Report): string[] {
  const rows = listMatrixRows(report).map(({ state, target, side, lane, revision, counts, notes }) => [
    MARKS[state],
    ...[target, side, lane, revision].map((text) => escapeText(text)),
    ...COLUMNS.map(([status]) => counts[status]),
    notes.join(', '),
  ]);
  return formatTable(['', 'target', 'side', 'lane', 'revision', ...COLUMNS.map(([, heading]) => heading), ''], rows);
}

/** Lists the blocks in document order. If they do not all fit, those with the lowest rank are kept. */
function listBlocks(report: Report): { rank: number; text: string }[] {
  const { reason, totals } = formatHeadline(report);
  const targetRows = listTargetRows(report).map(({ name, verdict, counts, cause }) => [
    MARKS[verdict],
    escapeText(name),
    verdict,
    counts,
    escapeText(cause, 200),
  ]);
  const problems = report.problems.map(
    (problem) =>
      `### ${escapeText(formatProblemTitle(problem))}\n\n${formatCodeBlock(toPrintable(problem.message.trimEnd()), 'diff')}`,
  );
  const nonGating = groupNonGatingFailures(report.checks).map(({ title, failures }) => {
    const items = failures.map(
      ({ name, location, check }) =>
        `- ${formatCode(name)} (${escapeText(location)}) ${formatCode(check.message, 200)}`,
    );
    return formatCollapsed(`${title}: ${failures.length}`, items.join('\n'));
  });
  const isDetailed = targetRows.length <= MAX_DETAILED_TARGET_COUNT;
  const versions = [...describeTargets(report), ...Object.entries(report.versions)];
  const blocksByRank: [number, string[]][] = [
    [0, [`## ${MARKS[report.verdict]} mcp-testbed: ${report.verdict.toUpperCase()}\n\n**${reason}** · ${totals}`]],
    [1, formatTable(['', 'target', 'verdict', 'checks', 'cause'], targetRows)],
    [1, mergeErrors(report.errors).map((error) => formatFinding(`### ${escapeText(formatErrorTitle(error))}`, error))],
    [3, groupGatingFailures(report.checks).flatMap(formatGroup)],
    [2, problems],
    [4, nonGating],
    [
      4,
      formatSection(
        'Compatible changes',
        listCompatibleChanges(report).map((change) => escapeText(change)),
      ),
    ],
    [
      1,
      formatMatrix(report).map((table) =>
        isDetailed ? `### Lanes and revisions\n\n${table}` : formatCollapsed('Lanes and revisions', table),
      ),
    ],
    [
      1,
      formatSection(
        'Notices',
        report.notices.map((notice) => escapeText(notice)),
      ),
    ],
    [
      1,
      formatSection(
        'Versions',
        versions.map(([name, value]) => `${escapeText(name)}: ${formatCode(value)}`),
      ),
    ],
    [
      1,
      formatSection(
        'Not covered',
        mergeCoverageNotes(report).map((note) => escapeText(note)),
      ),
    ],
  ];
  return blocksByRank.flatMap(([rank, texts]) =>
    texts.map((text) => ({ rank, text: `${escapeWorkflowCommands(text)}\n\n` })),
  );
}

/** Renders GitHub Flavored Markdown of at most `maxBytes`. Only whole blocks are omitted, and a note says so. */
export function renderMarkdown(report: Report, maxBytes: number = Number.POSITIVE_INFINITY): string {
  const blocks = listBlocks(report);
  let remainingBytes = maxBytes - TRUNCATION_NOTE.length - 2;
  const included = new Set(
    sortBy(blocks, ['rank']).filter(({ text }) => {
      const size = Buffer.byteLength(text);
      if (size > remainingBytes) return false;
      remainingBytes -= size;
      return true;
    }),
  );
  const markdown = blocks.flatMap((block) => (included.has(block) ? block.text : [])).join('');
  return included.size === blocks.length || included.size === 0 ? markdown : `${markdown}${TRUNCATION_NOTE}\n\n`;
}
