import { isRecord, type Settings } from './coerce.js';
import type { ValidationIssue } from './options.js';
import { DEFINITIONS } from './schema.js';
import type { Target } from './targets.js';

/** Returns whether no target can be run, listed or gated without the setting at `issue.path`. */
export function affectsWholeRun({ path }: ValidationIssue, isOffline: boolean): boolean {
  // `list` and `report` apply the selection and gate settings of every target.
  const key = isOffline && path[0] === 'targets' ? path[2] : path[0];
  return DEFINITIONS.get(String(key))?.scope === 'run';
}

/** Returns whether `target`, whose own settings are `own`, uses the setting at `issue.path`. */
export function affectsTarget({ path }: ValidationIssue, target: Target, own: Settings): boolean {
  const [key = '', name] = path.map(String);
  if (key === 'targets') return name === target.name;
  // A map is merged with the top-level map, and any other value replaces it.
  const isInherited = own[key] === undefined || isRecord(own[key]);
  return isInherited && key in target && !(target.kind === 'stdio' && DEFINITIONS.get(key)?.scope === 'image');
}
