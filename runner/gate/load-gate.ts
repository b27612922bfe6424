import { existsSync } from 'node:fs';
import { uniq } from 'es-toolkit';
import type { KnownNames } from '../engine/known-names.js';
import { createSelector } from '../engine/selector.js';
import { TestbedError } from '../model/errors.js';
import type { GateSettings } from '../model/gate-settings.js';
import type { Selection } from '../model/job.js';
import type { Revision } from '../model/revision.js';
import { groupBy } from '../util/collections.js';
import { type Baseline, readBaseline } from './baseline/read.js';
import { validateEntryNames } from './baseline/validate.js';
import { type GatePath, resolveSymlinks, validatePaths } from './paths.js';
import { readSnapshot, type Snapshot } from './snapshot/file.js';

export interface GateTarget {
  name: string;
  /** `client`, or any kind of server. */
  kind?: string;
  /** These replace the values of the run. */
  overrides?: { revisions?: Revision[]; baseline?: string; snapshot?: string };
}

export interface GateOptions extends GateSettings, Selection {
  /** All targets, including those that the selection excludes. */
  targets: GateTarget[];
  update: boolean;
  out?: string;
}

export interface Gate {
  options: GateOptions;
  known: KnownNames;
  baselines: Baseline[];
  snapshots: Snapshot[];
  /** The paths of the baselines that apply to more than one target, in this run or according to their entries. */
  sharedBaselines: Set<string>;
  notices: string[];
}

/** Tests whether --only and --skip leave any scenario of the target `name`. */
function isTargetSelected(name: string, { only, skip }: Selection, known: KnownNames): boolean {
  const { includesScenario } = createSelector({ only, skip, revisions: [] });
  const patterns = only.length > 0 ? only : ['**', 'contract/*'];
  return patterns.some((pattern) => known.findScenarios(pattern, name).some(includesScenario));
}

/** Lists each distinct baseline or snapshot with its targets. A missing one is omitted if none of them is selected. */
function groupTargets(
  options: GateOptions,
  known: KnownNames,
  key: 'baseline' | 'snapshot',
): { path: string; targets: string[] }[] {
  const usages = groupBy<GateTarget>(
    [...options.targets, ...(options.configuredTargets ?? [])],
    ({ name }) => name,
  ).flatMap((targets) => {
    const path = targets[0].overrides?.[key] ?? options[key];
    return path ? { path, name: targets[0].name } : [];
  });
  return groupBy(usages, ({ path }) => resolveSymlinks(path))
    .map((group) => ({
      path: group[0].path,
      targets: uniq(group.map(({ name }) => name)),
    }))
    .filter(({ path, targets }) => existsSync(path) || targets.some((name) => isTargetSelected(name, options, known)));
}

/** Reads and validates the baselines and snapshots, so that an error in one is a TestbedError before the run. */
export async function loadGate(options: GateOptions, known: KnownNames): Promise<Gate> {
  const { update, out } = options;
  const baselineGroups = groupTargets(options, known, 'baseline');
  const snapshotGroups = groupTargets(options, known, 'snapshot');
  if (update && !options.baseline && !options.snapshot && baselineGroups.length + snapshotGroups.length === 0) {
    throw new TestbedError('--update needs --baseline or --snapshot.');
  }
  const snapshotPaths = snapshotGroups.map(({ path }): GatePath => ({ flag: '--snapshot', path }));
  validatePaths([...baselineGroups.map(({ path }): GatePath => ({ flag: '--baseline', path })), ...snapshotPaths], out);

  const baselines = baselineGroups.map(({ path, targets }) => readBaseline(path, targets, update));
  // Without --update nothing is written, so the files of two revisions may be links to one file.
  const baselinePaths = baselines.flatMap(({ path, isDirectory, files }): GatePath[] => [
    { flag: '--baseline', path, isDirectory },
    ...(isDirectory && update ? files.map(({ file }): GatePath => ({ flag: '--baseline', path: file })) : []),
  ]);
  validatePaths([...baselinePaths, ...snapshotPaths], out);

  const sharedBaselines = new Set<string>();
  const notices = baselines.flatMap(({ path, targets, files }) => {
    const otherTargets = validateEntryNames(
      files.flatMap(({ entries }) => entries),
      known,
      targets,
    );
    if (targets.length + otherTargets.size > 1) sharedBaselines.add(path);
    return [...otherTargets.values()];
  });
  const snapshots = snapshotGroups.map(({ path, targets }) => readSnapshot(path, targets, update));
  return { options, known, baselines, snapshots, sharedBaselines, notices };
}
