import { uniq } from 'es-toolkit';
import type { KnownNames } from '../../engine/known-names.js';
import { WHOLE_SCENARIO } from '../../model/check.js';
import type { RunResult } from '../../model/run-result.js';
import { TESTBED_VERSION } from '../../model/versions.js';
import { type Inventory, parseRowName, type Snapshot } from './file.js';
import { FORMAT_1_CHECK_NAMES } from './format-1.js';

export const formatShortName = ({ scenario, id }: { scenario: string; id: string }): string => `${scenario}:${id}`;

/** Returns the inventory of the release that produced `result`. For `report`, that may be an older release. */
export function getInventory({ checks, versions }: RunResult, known: KnownNames): Inventory {
  const declaredNames = known.checkNames;
  const declared = new Set(declaredNames);
  const observedNames = checks
    .filter((check) => check.id !== WHOLE_SCENARIO)
    .map(formatShortName)
    .filter((name) => /^probe\/[\w-]+:[\w-]+$/.test(name) || declared.has(name));
  const releaseNames = versions['mcp-testbed'] === TESTBED_VERSION ? declaredNames : FORMAT_1_CHECK_NAMES;
  return {
    checkNames: uniq([...releaseNames, ...observedNames]),
    suiteVersions: versions.suite ? [versions.suite] : [],
  };
}

/** Returns the `scenario:id` of each check in `result` or `current` that the writer of `snapshot` did not have. */
export function findNewCheckNames(snapshot: Snapshot, current: Inventory, result: RunResult): Set<string> {
  // A file without an inventory, such as an empty one, exempts no check.
  if (snapshot.checkNames.length === 0) return new Set();
  const toScenarioNames = (names: string[]): string[] => [
    ...names,
    ...names.map((name) => name.replace(/:.*/s, `:${WHOLE_SCENARIO}`)),
  ];
  const recordedNames = new Set(toScenarioNames(snapshot.checkNames));
  const isSameSuite = current.suiteVersions.every((version) => snapshot.suiteVersions.includes(version));
  // Users define the contract checks. The checks of another suite version are known only from the recorded rows.
  const suiteNames = isSameSuite
    ? []
    : result.checks.map(formatShortName).filter((name) => !name.startsWith('contract/'));
  const newNames = new Set(
    [...toScenarioNames(current.checkNames), ...suiteNames].filter((name) => !recordedNames.has(name)),
  );
  if (newNames.size === 0) return newNames;
  for (const { name, status } of snapshot.readRows()) {
    if (status === 'offered' || status === 'unrecorded') continue;
    const { scenario, id } = parseRowName(name);
    newNames.delete(`${scenario}:${id}`);
    newNames.delete(`${scenario}:${WHOLE_SCENARIO}`);
  }
  return newNames;
}
