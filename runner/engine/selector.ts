import { createHash } from 'node:crypto';
import { type ScenarioKey, TRAFFIC_SCENARIO } from '../model/check.js';
import type { Selection } from '../model/job.js';
import { compilePattern } from './pattern.js';

export interface Selector {
  /** Whether any check of this scenario is selected, in any shard. */
  includesScenario(key: ScenarioKey): boolean;
  includesCheck(check: ScenarioKey & { id: string }): boolean;
  /** Whether the scenario belongs to this shard. Both lanes of a scenario share a shard, so that they can be compared. */
  isInShard(key: ScenarioKey): boolean;
}

export function createSelector({ revisions, only, skip, shard }: Selection): Selector {
  const included = only.map(compilePattern);
  const skipped = skip.map(compilePattern);
  const isRevisionSelected = ({ revision }: ScenarioKey): boolean =>
    revision === 'any' || revisions.length === 0 || revisions.includes(revision);
  return {
    includesScenario: (key) =>
      isRevisionSelected(key) &&
      (included.length === 0 || included.some((pattern) => pattern.matchesScenario(key))) &&
      !skipped.some((pattern) => !pattern.hasId && pattern.matchesScenario(key)),
    includesCheck: (check) =>
      isRevisionSelected(check) &&
      (included.length === 0 || included.some((pattern) => pattern.matches(check))) &&
      !skipped.some((pattern) => pattern.matches(check)),
    isInShard: ({ target, side, revision, scenario }) =>
      !shard ||
      scenario === TRAFFIC_SCENARIO ||
      createHash('sha256').update(`${target}/${side}/${revision}/${scenario}`).digest().readUInt32BE() % shard.count ===
        shard.index - 1,
  };
}
