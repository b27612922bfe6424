import { memoize } from 'es-toolkit';
import { compilePattern } from '../engine/pattern.js';
import { createSelector } from '../engine/selector.js';
import { COMPARE_TO, formatScenarioName, type ScenarioKey, TRAFFIC_SCENARIO } from '../model/check.js';
import type { Revision } from '../model/revision.js';
import type { RunResult } from '../model/run-result.js';
import type { FindUncovered } from './baseline/entries.js';
import { isInScope } from './baseline/parse.js';
import type { Gate } from './load-gate.js';

/** Describes what a run has evidence about. Nothing outside it is stale, compared with a snapshot, or updated. */
export interface Coverage {
  findUncovered: FindUncovered;
  /** Tests whether a snapshot row of one of `targets`, the snapshot's users, is compared and updated. */
  includesRow(row: ScenarioKey & { id: string }, targets: string[]): boolean;
}

const includesRevision = (revisions: Revision[], { revision }: ScenarioKey): boolean =>
  revision === 'any' || revisions.length === 0 || revisions.includes(revision);

const formatLane = ({ target, lane, side }: Pick<ScenarioKey, 'target' | 'lane' | 'side'>): string =>
  `${target}/${lane}/${side}`;

/** Only a container has probe/shutdown and probe/container, and only a target with contracts has contract scenarios. */
const getOptionalGroup = ({ scenario }: ScenarioKey): string =>
  /^(probe\/(?:shutdown|container)$|contract\/)/.exec(scenario)?.[0] ?? '';

export function createCoverage(result: RunResult, { options, known }: Gate): Coverage {
  const selector = createSelector({ ...options, revisions: [] });
  const only = options.only.map(compilePattern);
  const skip = options.skip.map(compilePattern);
  const reportOnly = options.reportOnly.map(compilePattern);
  const erroredTargets = new Set(result.errors.map(({ target }) => target));
  const getSelectedRevisions = memoize(
    (target: string) => options.targets.find(({ name }) => name === target)?.overrides?.revisions ?? options.revisions,
  );
  const isRevisionSelected = (key: ScenarioKey): boolean => includesRevision(getSelectedRevisions(key.target), key);
  // A revision whose handshake fails is not among the offers, but its scenarios would run after a fix.
  const failedRevisions = new Set(
    result.checks.flatMap(({ target, revision, status, id }) =>
      status === 'fail' && id !== 'spoken' ? `${target}/${revision}` : [],
    ),
  );
  const testedRevisions = new Set([
    ...result.targets.flatMap(({ name, offers }) => offers.map(({ revision }) => `${name}/${revision}`)),
    ...result.checks.flatMap(({ target, side, revision, scenario }) =>
      side === 'server' && scenario !== 'probe/revisions' ? `${target}/${revision}` : [],
    ),
  ]);

  /** The results of probe/traffic depend on the other scenarios, so they are complete only if none is deselected. */
  const hasPartialTraffic = (key: ScenarioKey): boolean =>
    key.scenario === TRAFFIC_SCENARIO && (skip.length > 0 || only.length > 0);

  /** Tests whether --only and --skip select every check of the scenario that the glob `id` matches. */
  const isSelected = (key: ScenarioKey, id: string): boolean => {
    if (hasPartialTraffic(key)) return false;
    if (id && !id.includes('*')) return selector.includesCheck({ ...key, id });
    const isIncluded = only.length === 0 || only.some((pattern) => !pattern.hasId && pattern.matchesScenario(key));
    return isIncluded && !skip.some((pattern) => pattern.matchesScenario(key));
  };

  /** Tests whether a complete run could have a result for `key` and `id` that this run lacks. */
  const isUncovered = (key: ScenarioKey, id: string): boolean => {
    const { target, side, lane, revision } = key;
    const infos = result.targets.filter(({ name }) => name === target);
    const kinds = options.targets.flatMap(({ name, kind }) => (name === target && kind) || []);
    const info = infos.find((candidate) => candidate.side === side);
    if (!info) {
      if (kinds.length === 0) return infos.length === 0;
      return kinds.some((kind) => (kind === 'client') === (side === 'client'));
    }
    if (erroredTargets.has(target)) return true;
    if (lane === 'proxy' && !info.proxy) return false;
    if (!isRevisionSelected(key)) {
      // The revisions that testbed.yaml sets define a complete run. Those of a flag select a part of it.
      return includesRevision(options.configuredTargets?.find(({ name }) => name === target)?.revisions ?? [], key);
    }
    const isTested = side === 'client' || revision === 'any' || testedRevisions.has(`${target}/${revision}`);
    return isTested ? !isSelected(key, id) : failedRevisions.has(`${target}/${revision}`);
  };

  const testedGroups = new Set([
    ...result.plan
      .filter(({ scenario }) => scenario !== COMPARE_TO)
      .flatMap((key) => [formatLane(key), formatLane(key) + getOptionalGroup(key)]),
    ...result.targets.flatMap(({ name: target, side, proxy }) => [
      formatLane({ target, lane: 'direct', side }),
      ...(proxy ? [formatLane({ target, lane: 'proxy', side })] : []),
    ]),
  ]);

  return {
    findUncovered(entry) {
      const id = entry.pattern.text.replace(/^[^:]*:?/, '');
      for (const target of entry.targets ?? []) {
        const keys = known.findScenarios(entry.pattern.text, target);
        const uncovered = keys.find((key) => isInScope(entry, key) && isUncovered(key, id));
        if (uncovered) return formatScenarioName(uncovered);
      }
      return undefined;
    },
    includesRow(row, targets) {
      if (!selector.includesCheck(row) || reportOnly.some((pattern) => pattern.matches(row))) return false;
      if (hasPartialTraffic(row)) return false;
      // The row's target was removed from testbed.yaml, or now has another snapshot.
      if (!targets.includes(row.target)) return options.configuredTargets !== undefined;
      const isTested = testedGroups.has(formatLane(row) + getOptionalGroup(row));
      return isTested && !erroredTargets.has(row.target) && isRevisionSelected(row);
    },
  };
}
