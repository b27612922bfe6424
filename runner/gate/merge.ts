import { minBy, range, sortBy, uniqBy } from 'es-toolkit';
import { formatCheckName, formatScenarioName, STATUSES } from '../model/check.js';
import { TestbedError } from '../model/errors.js';
import { mergeRunResults, type PlannedScenario, type Report, type RunResult } from '../model/run-result.js';
import { groupBy } from '../util/collections.js';

export interface StoredReport {
  /** The path from which `report` was read, for error messages. */
  path: string;
  report: Report;
}

/** Accessors of report properties, by their names in error messages. */
type Properties = Record<string, (report: Report) => string | undefined>;

const MAX_VALUE_LENGTH = 200;
const STATE_PRECEDENCE: PlannedScenario['state'][] = ['unfinished', 'done', 'other-shard'];

const formatSet = (values: string[]): string => values.toSorted().join(' ') || 'none';

/** Must be equal in all reports. */
const RUN_PROPERTIES: Properties = {
  'number of shards': ({ selection }) => String(selection.shard?.count ?? 'none'),
  '--revision': ({ selection }) => formatSet(selection.revisions),
  '--only': ({ selection }) => formatSet(selection.only),
  '--skip': ({ selection }) => formatSet(selection.skip),
  suite: ({ versions }) => versions.suite,
  'version of mcp-testbed': ({ versions }) => versions['mcp-testbed'],
};

/** Must also be equal in all shards, except those with errors, where discovery may not have finished. */
const SHARD_PROPERTIES: Properties = {
  targets: ({ targets }) =>
    formatSet(targets.map(({ name, side, implementation }) => `${name}(${implementation ?? side})`)),
  'offered revisions, capabilities or catalogue': ({ targets }) =>
    formatSet(targets.map(({ offers }) => JSON.stringify(offers))),
  plan: ({ plan }) => formatSet(plan.map(formatScenarioName)),
};

function assertEqualProperties([first, ...others]: StoredReport[], properties: Properties): void {
  if (!first) return;
  for (const [name, getValue] of Object.entries(properties)) {
    const expected = getValue(first.report);
    const mismatch = others.find(({ report }) => getValue(report) !== expected);
    if (!mismatch) continue;
    const values = ` (expected ${expected}, actual ${getValue(mismatch.report)})`;
    throw new TestbedError(
      `${mismatch.path} is not from the same run as ${first.path}: they differ in their ${name}${values.length > MAX_VALUE_LENGTH ? '' : values}.`,
    );
  }
}

/** Returns the keys of all reports. Throws a TestbedError if two reports have the same key. */
function collectUniqueKeys(reports: StoredReport[], getKeys: (report: Report) => string[]): Set<string> {
  const pathsByKey = new Map<string, string>();
  for (const { path, report } of reports) {
    for (const key of getKeys(report)) {
      const otherPath = pathsByKey.get(key);
      if (otherPath !== undefined)
        throw new TestbedError(`${otherPath} and ${path} both contain ${key}. Pass it once.`);
      pathsByKey.set(key, path);
    }
  }
  return new Set(pathsByKey.keys());
}

/** Keeps the item with the lowest rank for each key, in order of first appearance. */
function deduplicateItems<Item>(
  items: Item[],
  getKey: (item: Item) => string,
  getRank: (item: Item) => number,
): Item[] {
  return groupBy(items, getKey).map((group) => minBy(group, getRank));
}

/** Merges all shards of one run, or complete runs of different targets. Rejects a missing, duplicate or unrelated report. */
export function mergeReports(storedReports: StoredReport[]): RunResult {
  const reports = sortBy(storedReports, [({ report }) => report.selection.shard?.index ?? 0]);
  assertEqualProperties(reports, RUN_PROPERTIES);
  const shardCount = reports[0]?.report.selection.shard?.count;
  if (shardCount) {
    const formatShard = (index?: number): string => `shard ${index}/${shardCount}`;
    const present = collectUniqueKeys(reports, ({ selection }) => [formatShard(selection.shard?.index)]);
    const missing = range(1, shardCount + 1)
      .map(formatShard)
      .filter((shard) => !present.has(shard));
    if (missing.length > 0) {
      throw new TestbedError(
        `The run is incomplete: ${missing.join(', ')} ${missing.length > 1 ? 'are' : 'is'} missing.`,
      );
    }
    assertEqualProperties(
      reports.filter(({ report }) => report.errors.length === 0),
      SHARD_PROPERTIES,
    );
  } else {
    collectUniqueKeys(reports, ({ targets }) => targets.map(({ name, side }) => `the ${side} side of ${name}`));
  }

  const merged = mergeRunResults(reports.map(({ report }) => report));
  const plan = deduplicateItems(merged.plan, formatScenarioName, ({ state }) => STATE_PRECEDENCE.indexOf(state));
  const planIndexes = new Map(plan.map((key, index) => [formatScenarioName(key), index]));
  // Every shard reports a requested revision that the server does not support.
  const checks = deduplicateItems(merged.checks, formatCheckName, ({ status }) => STATUSES.indexOf(status));
  return {
    ...merged,
    plan,
    checks: sortBy(checks, [(check) => planIndexes.get(formatScenarioName(check)) ?? plan.length]),
    errors: uniqBy(merged.errors, ({ target, message }) => `${target} ${message}`),
    targets: deduplicateItems(
      merged.targets,
      ({ name, side }) => `${name}/${side}`,
      ({ offers }) => -offers.length,
    ),
  };
}
