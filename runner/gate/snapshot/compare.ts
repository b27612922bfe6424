import { difference } from 'es-toolkit';
import type { KnownNames } from '../../engine/known-names.js';
import { COMPARE_TO, formatCheckName, formatScenarioName } from '../../model/check.js';
import type { RunResult } from '../../model/run-result.js';
import { formatCount, formatList, truncateText } from '../../util/text.js';
import type { GatedChecks } from '../baseline/apply.js';
import type { Diagnostics } from '../baseline/validate.js';
import type { Coverage } from '../coverage.js';
import { compareNames, parseRowName, type Row, type Snapshot, serializeSnapshot } from './file.js';
import { findNewCheckNames, formatShortName, getInventory } from './inventory.js';
import { generateRows, getRowPrefix } from './rows.js';

const MAX_DIFF_LINE_COUNT = 1000;
const MAX_NAME_COUNT = 3;

export interface GatedRun {
  result: RunResult;
  gated: GatedChecks;
  coverage: Coverage;
  known: KnownNames;
}

/** Joins two sorted sequences by name. */
function* joinRows(left: Iterable<Row>, right: Iterable<Row>): Iterable<{ name: string; before?: Row; after?: Row }> {
  const iterator = right[Symbol.iterator]();
  let after: Row | undefined = iterator.next().value;
  for (const before of left) {
    for (; after && after.name < before.name; after = iterator.next().value) yield { name: after.name, after };
    const isMatch = after?.name === before.name;
    yield { name: before.name, before, after: isMatch ? after : undefined };
    if (isMatch) after = iterator.next().value;
  }
  for (; after; after = iterator.next().value) yield { name: after.name, after };
}

function generateRunRows({ targets }: Snapshot, { gated, result }: GatedRun): Iterable<Row> {
  const checks = gated.checks.filter(({ target, scenario }) => targets.includes(target) && scenario !== COMPARE_TO);
  return generateRows(
    { ...gated, checks },
    result.targets.filter(({ name }) => targets.includes(name)),
  );
}

/** Of an item's definition, only the changed lines are included. */
function formatDiff(before: Row | undefined, after: Row | undefined): string[] {
  const [removed = [], added = []] = [before, after].map(
    (row) => row && `${row.name}\t${row.status}${row.detail}`.split('\n'),
  );
  const [oldHead, newHead] = [removed.shift(), added.shift()];
  const lines =
    oldHead === newHead
      ? [
          `  ${oldHead}`,
          ...difference(removed, added).map((line) => `- ${line}`),
          ...difference(added, removed).map((line) => `+ ${line}`),
        ]
      : [...(oldHead ? [`- ${oldHead}`] : []), ...(newHead ? [`+ ${newHead}`] : [])];
  return lines.map((line) => truncateText(line.replaceAll('\t', '  ')));
}

/** Reports the differences between a run and `snapshot`, within the run's coverage. */
export function compareSnapshot(snapshot: Snapshot, run: GatedRun): Diagnostics {
  const { file, targets, format } = snapshot;
  const { result, coverage, known } = run;
  const newNames = findNewCheckNames(snapshot, getInventory(result, known), result);
  const executedScenarios = new Set(result.checks.map(formatScenarioName));
  const extendedScenarios = new Set(
    result.checks.filter((check) => newNames.has(formatShortName(check))).map(formatScenarioName),
  );
  const diff: string[] = [];
  const driftedTargets = new Set<string>();
  const unrecordedNames = new Set<string>();
  const counts = { recorded: 0, uncovered: 0, withoutDetail: 0, diffLines: 0 };

  for (const { name, before: recorded, after } of joinRows(snapshot.readRows(), generateRunRows(snapshot, run))) {
    const key = parseRowName(name);
    const before = recorded?.status === 'unrecorded' ? undefined : recorded;
    const row = before ?? after;
    if (before) counts.recorded++;
    if (!row) continue;
    if (!coverage.includesRow(key, targets)) {
      if (before) counts.uncovered++;
      continue;
    }
    if (before && after) {
      // Format 1 and the reports of release 0.1.0 have no details.
      const { detail } = after;
      if (before.status === after.status && (before.detail === detail || !before.detail || !detail)) {
        if (detail && !before.detail) counts.withoutDetail++;
        continue;
      }
    } else if (after && (recorded || newNames.has(formatShortName(key)))) {
      unrecordedNames.add(formatShortName(key));
      continue;
    } else if (executedScenarios.has(formatScenarioName(key))) {
      // A flaky check may be absent from one run of its scenario and present in the next.
      if (row.status === 'flaky' && key.id !== '*') continue;
      // An inapplicable check may have its own row, be part of a `scenario` row, or have none. That depends on the
      // release, and on whether the scenario has another check that applies.
      const isRestructured =
        extendedScenarios.has(formatScenarioName(key)) || (format === 1 && key.scenario.startsWith('probe/'));
      if (row.status === 'not-applicable' && isRestructured) continue;
    }
    driftedTargets.add(key.target);
    const lines = formatDiff(before, after);
    counts.diffLines += lines.length;
    diff.push(...lines.slice(0, MAX_DIFF_LINE_COUNT - diff.length));
  }

  const notices = [
    counts.uncovered > 0 &&
      `${counts.uncovered} of ${counts.recorded} rows are outside this run, and were not compared.`,
    unrecordedNames.size > 0 &&
      `the release that wrote it lacked ${formatCount(unrecordedNames.size, 'check')} (${formatList([...unrecordedNames], MAX_NAME_COUNT)}). Run with --update to record the results.`,
    counts.withoutDetail > 0 &&
      `only the status was compared in ${formatCount(counts.withoutDetail, 'row')}. Run with --update to record reasons and definitions.`,
  ].flatMap((text) => (text ? `${file}: ${text}` : []));
  if (diff.length === 0) return { problems: [], notices };
  if (counts.diffLines > diff.length) diff.push(`… and ${counts.diffLines - diff.length} more lines`);
  const summary =
    'This run (+) differs from the snapshot (-). If that is intended, run with --update and commit the file.';
  return {
    problems: [{ kind: 'snapshot', message: [summary, ...diff].join('\n'), file, targets: [...driftedTargets] }],
    notices,
  };
}

/**
 * A partial update replaces the inventory but retains rows that an older release wrote. Returns an `unrecorded` row
 * for each new check beside such rows, so that the check is still exempt when a later run covers it.
 */
function createUnrecordedRows(snapshot: Snapshot, newNames: string[], { coverage, known }: GatedRun): Row[] {
  if (newNames.length === 0) return [];
  const retainedPrefixes = new Set<string>();
  for (const { name } of snapshot.readRows()) {
    if (!coverage.includesRow(parseRowName(name), snapshot.targets)) retainedPrefixes.add(getRowPrefix(name));
  }
  const retainedTargets = [...new Set([...retainedPrefixes].map((prefix) => prefix.replace(/\/.*/s, '')))];
  return retainedTargets
    .flatMap((target) =>
      newNames.flatMap((name) =>
        known
          .findScenarios(name, target)
          .map((key) => formatCheckName({ ...key, id: name.replace(/^[^:]*:/, '') }))
          .filter((rowName) => retainedPrefixes.has(getRowPrefix(rowName))),
      ),
    )
    .sort(compareNames)
    .filter((name, index, names) => name !== names[index + 1])
    .map((name) => ({ name, status: 'unrecorded', detail: '' }));
}

export interface SnapshotUpdate {
  generateChunks(): Iterable<Buffer>;
  /** Set when the chunks have all been read. */
  rowCount: number;
}

/** Serializes the rows of the run within its coverage, and the recorded rows outside it. */
export function updateSnapshot(snapshot: Snapshot, run: GatedRun): SnapshotUpdate {
  const inventory = getInventory(run.result, run.known);
  const newNames = [...findNewCheckNames(snapshot, inventory, run.result)];
  // Format 1 may omit any inapplicable probe check.
  const unrecordedRows = createUnrecordedRows(
    snapshot,
    snapshot.format === 1 ? [...newNames, ...inventory.checkNames] : newNames,
    run,
  );
  function* generateRecordedRows(): Iterable<Row> {
    for (const { before, after } of joinRows(snapshot.readRows(), unrecordedRows)) yield (before ?? after) as Row;
  }
  function* generateUpdatedRows(): Iterable<Row> {
    update.rowCount = 0;
    for (const { name, before, after } of joinRows(generateRecordedRows(), generateRunRows(snapshot, run))) {
      const row = run.coverage.includesRow(parseRowName(name), snapshot.targets) ? after : before;
      if (!row) continue;
      update.rowCount++;
      yield row;
    }
  }
  const update = { rowCount: 0, generateChunks: () => serializeSnapshot(generateUpdatedRows(), inventory, snapshot) };
  return update;
}
