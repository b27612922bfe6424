import { sortBy, uniq, uniqBy } from 'es-toolkit';
import { type Check, COMPATIBLE_CHANGE, isEvaluated, type ScenarioKey, STATUSES, type Status } from '../model/check.js';
import { type GateProblem, getTargetVerdict, type Report, type TargetVerdict } from '../model/run-result.js';
import { groupBy } from '../util/collections.js';
import { formatCount, formatDuration, formatList } from '../util/text.js';
import { formatTargetNames, getNonGatingReason, isGating, toNamePattern } from './failures.js';

/** With more targets, the reports omit or collapse the matrix of lanes and revisions. */
export const MAX_DETAILED_TARGET_COUNT = 3;

type StatusCounts = Record<Status, number>;

/** Every status with its column heading, in column order. */
export const COLUMNS: [Status, string][] = [
  ['pass', 'passed'],
  ['fail', 'failed'],
  ['warn', 'warned'],
  ['skip', 'skipped'],
  ['not-applicable', 'n/a'],
];

const PROBLEM_TITLES: Record<GateProblem['kind'], string> = {
  stale: 'Stale baseline entry',
  lapsed: 'Expired baseline entry',
  metadata: 'Baseline metadata',
  snapshot: 'Snapshot drift',
};

export interface TargetRow {
  name: string;
  verdict: TargetVerdict;
  /** Such as "12 passed, 1 failed". */
  counts: string;
  /** The error, the diagnosed causes, the gating checks or the gate problems behind a verdict other than `pass`. */
  cause: string;
}

/** One side of one target, on one lane, at one revision. */
export interface MatrixRow extends Omit<ScenarioKey, 'scenario'> {
  counts: StatusCounts;
  state: TargetVerdict;
  /** Such as "probes only" and "2 expected". */
  notes: string[];
}

function countStatuses(checks: Check[]): StatusCounts {
  const counts = Object.fromEntries(STATUSES.map((status) => [status, 0])) as StatusCounts;
  for (const { status } of checks) counts[status]++;
  return counts;
}

export function formatCounts(counts: StatusCounts): string {
  return (
    COLUMNS.flatMap(([status, heading]) => (counts[status] > 0 ? `${counts[status]} ${heading}` : [])).join(', ') ||
    'no checks'
  );
}

export function formatProblemTitle({ kind, file, line }: GateProblem): string {
  return file ? `${PROBLEM_TITLES[kind]} (${file}${line ? `:${line}` : ''})` : PROBLEM_TITLES[kind];
}

/** Returns a row for every target, including one that never started. Errors come first, then failures. */
export function listTargetRows(report: Report): TargetRow[] {
  const { targets, errors, checks, problems } = report;
  const names = uniq([
    ...targets.map(({ name }) => name),
    ...[...checks, ...errors].flatMap(({ target }) => target ?? []),
  ]);
  const rows = names.map((name) => {
    const ownChecks = checks.filter(({ target }) => target === name);
    const error = errors.find(({ target }) => target === name) ?? errors.find(({ target }) => target === undefined);
    const causes = uniq([
      ...sortBy(ownChecks.filter(isGating), [({ cause }) => Number(!cause), 'status']).map(
        ({ scenario, id, cause }) => cause?.summary ?? `${scenario}:${id}`,
      ),
      ...problems.flatMap((problem) => (problem.targets?.includes(name) ? PROBLEM_TITLES[problem.kind] : [])),
    ]);
    const cause = error?.message.replace(/\n.*/s, '') ?? formatList(causes, 1);
    return { name, verdict: getTargetVerdict(report, name), counts: formatCounts(countStatuses(ownChecks)), cause };
  });
  return sortBy(rows, ['verdict']);
}

function createMatrixRow(
  { target, side, lane, revision }: ScenarioKey,
  checks: Check[],
  unfinishedCount: number,
): MatrixRow {
  const evaluated = checks.filter(isEvaluated);
  const sources = new Set(evaluated.map(({ scenario }) => /^(probe|contract)\//.exec(scenario)?.[1] ?? 'suite'));
  const hasProbesOnly = revision !== 'any' && sources.has('probe') && !sources.has('suite');
  const notes = [
    ...(unfinishedCount > 0
      ? [`${formatCount(unfinishedCount, 'scenario')} unfinished`]
      : hasProbesOnly
        ? ['probes only']
        : []),
    ...groupBy(
      checks.flatMap((check) => getNonGatingReason(check) ?? []),
      String,
    ).map((group) => `${group.length} ${group[0]}`),
  ];
  const state = checks.some(isGating)
    ? 'fail'
    : unfinishedCount > 0
      ? 'error'
      : evaluated.length > 0
        ? 'pass'
        : 'untested';
  return { target, side, lane, revision, counts: countStatuses(checks), state, notes };
}

/** Targets keep their order. Within one, the server precedes the client, and the direct lane precedes the proxy lane. */
export function listMatrixRows({ checks, plan }: Report): MatrixRow[] {
  const entries = [...checks, ...plan.filter(({ state }) => state === 'unfinished')];
  const getSortKey = ({ side, lane, revision }: ScenarioKey): string =>
    `${Number(side === 'client')} ${lane} ${revision}`;
  return groupBy(entries, ({ target }) => target).flatMap((targetEntries) =>
    sortBy(groupBy(targetEntries, getSortKey), [([first]) => getSortKey(first)]).map((group) => {
      const finished = group.filter((entry) => 'status' in entry);
      return createMatrixRow(group[0], finished, group.length - finished.length);
    }),
  );
}

export function formatHeadline(report: Report): { reason: string; totals: string } {
  const { verdict, checks, errors, problems, durationMs } = report;
  const gating = countStatuses(checks.filter(isGating));
  const nonGatingCount = checks.filter(getNonGatingReason).length;
  const reasons = [
    verdict === 'error' && formatCount(errors.length, 'run error'),
    gating.fail > 0 && formatCount(gating.fail, 'gating failure'),
    gating.warn > 0 && formatCount(gating.warn, 'gating warning'),
    problems.length > 0 && formatCount(problems.length, 'gate problem'),
  ].filter(Boolean);
  const passReason = `no gating failures${nonGatingCount > 0 ? `; ${formatCount(nonGatingCount, 'non-gating finding')}` : ''}`;
  const targetRows = listTargetRows(report);
  const passedCount = targetRows.filter((row) => row.verdict === 'pass').length;
  const targetTotals = targetRows.length > 1 ? `${passedCount} of ${targetRows.length} targets passed; checks: ` : '';
  return {
    reason: reasons.join(', ') || (verdict === 'pass' ? passReason : 'the gate failed'),
    totals: `${targetTotals}${formatCounts(countStatuses(checks))} in ${formatDuration(durationMs)}`,
  };
}

/** Returns a label and a description of what was tested for each target. */
export function describeTargets({ targets }: Report): [string, string][] {
  const descriptions = targets.map(({ name, side, source, implementation, digest, proxy }): [string, string] => [
    side === name ? name : `${name} (${side})`,
    [source, implementation, digest, proxy && `behind ${proxy}`].filter(Boolean).join(' · '),
  ]);
  return uniqBy(descriptions, String);
}

/** Lists the additions and other compatible changes that --compare-to found, each once with its targets. */
export function listCompatibleChanges({ checks }: Report): string[] {
  const changed = checks.filter(({ reason }) => reason?.code === COMPATIBLE_CHANGE);
  return groupBy(changed, ({ message }) => message).map(
    (group) => `${formatTargetNames(group.map(({ target }) => target))}: ${group[0].message}`,
  );
}

/** Returns one note for each server, with the number of requirements that were verified at each revision. */
function listRequirementNotes({ requirements = [] }: Report): string[] {
  return groupBy(requirements, ({ target }) => target).map((revisions) => {
    const counts = revisions.map(({ verified, applicable, revision }) => `${verified} of ${applicable} at ${revision}`);
    return `Applicable requirements verified for ${revisions[0].target}: ${counts.join(', ')}.`;
  });
}

/** Merges the coverage notes that differ only in the name of a target. */
export function mergeCoverageNotes(report: Report): string[] {
  const { notCovered, targets } = report;
  const pattern = new RegExp(`^(.*?)${toNamePattern(targets.map(({ name }) => name))}(.*)$`, 's');
  const notes = [...notCovered, ...listRequirementNotes(report)].map((note) => {
    const [, prefix = note, name = '', suffix = ''] = pattern.exec(note) ?? [];
    return { prefix, name, suffix };
  });
  return groupBy(notes, ({ prefix, suffix }) => `${prefix}\0${suffix}`).map((group) => {
    const [{ prefix, name, suffix }] = group;
    if (group.length === 1) return prefix + name + suffix;
    return `${prefix}${prefix ? 'each' : 'Each'} of ${formatTargetNames(group.map((note) => note.name))}${suffix}`;
  });
}
