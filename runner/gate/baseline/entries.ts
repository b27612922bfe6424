import { sortBy } from 'es-toolkit';
import { compilePattern } from '../../engine/pattern.js';
import { type Check, isFailureOrWarning, WHOLE_SCENARIO } from '../../model/check.js';
import { formatSuggestion } from '../../util/suggestions.js';
import { createCheckFinder, type GatedChecks } from './apply.js';
import type { NewEntry } from './edit.js';
import { type Entry, type FileScope, formatEntry, isFlaky, isInScope, type ScopedPattern } from './parse.js';
import { createProblem, type Diagnostics } from './validate.js';

const MAX_NOTICE_COUNT = 20;

/** Returns the name of a scenario that the pattern matches and the run did not cover completely, if there is one. */
export type FindUncovered = (pattern: ScopedPattern) => string | undefined;

/** Finds the entries that the run covered completely, with at least one passing match and no failing match. */
export function findStaleEntries(
  { matches, reportOnlyChecks }: GatedChecks,
  findUncovered: FindUncovered,
): Diagnostics & { staleEntries: Set<Entry> } {
  const staleEntries = new Set<Entry>();
  const notices: string[] = [];
  for (const [entry, checks] of matches) {
    const passed = checks.filter(({ status }) => status === 'pass');
    if (passed.length === 0 || isFlaky(entry) || checks.some(isFailureOrWarning)) continue;
    const uncovered = findUncovered(entry);
    if (uncovered) {
      notices.push(`${formatEntry(entry)} passed, but is not stale: this run did not cover all of ${uncovered}.`);
    } else if (passed.every((check) => reportOnlyChecks.has(check))) {
      notices.push(`${formatEntry(entry)} passed, but is not stale: it matches --report-only.`);
    } else staleEntries.add(entry);
  }
  const text = 'no longer fails. Remove the entry, or run with --update.';
  return {
    staleEntries,
    notices,
    problems: [...staleEntries].map((entry) => createProblem('stale', entry, text, matches)),
  };
}

/** Returns notices for entries whose scenario ran without producing their check id. */
export function findUnknownIds({ matches, checks }: GatedChecks, findUncovered: FindUncovered): string[] {
  const findChecks = createCheckFinder(checks.filter(({ id }) => id !== WHOLE_SCENARIO));
  const notices: string[] = [];
  for (const [entry, matched] of matches) {
    if (notices.length === MAX_NOTICE_COUNT) break;
    const [, path, id] = /^([^:*]+):(.+)/s.exec(entry.pattern.text) ?? [];
    if (matched.length > 0 || !path || !id || id === WHOLE_SCENARIO) continue;
    const ids = findChecks(compilePattern(path)).flatMap((check) => (isInScope(entry, check) ? check.id : []));
    if (ids.length === 0 || findUncovered(entry)) continue;
    notices.push(`${formatEntry(entry)} matched no check, although its scenario ran.${formatSuggestion(id, ids)}`);
  }
  return notices;
}

export interface NewEntryOptions extends Pick<FileScope, 'targets'> {
  /** True for a baseline directory, where the file name restricts the revision. */
  isPerRevision: boolean;
  /** True when several targets share the baseline. Each new entry then matches exactly one of them. */
  isShared: boolean;
  findUncovered: FindUncovered;
}

/** For each gating check, returns the shortest entry that matches no passing check and nothing outside the run. */
export function createEntries(checks: Check[], options: NewEntryOptions): NewEntry[] {
  const { targets, isPerRevision, isShared, findUncovered } = options;
  const findPassed = createCheckFinder(checks.filter(({ status }) => status === 'pass'));
  const entries = new Map<string, NewEntry>();
  for (const check of checks.filter(({ gates, target }) => gates && (targets?.includes(target) ?? true))) {
    const { target, lane, side, revision, scenario, id } = check;
    const scope = { side, targets, revision: isPerRevision ? revision : undefined };
    // The id of a contract's check may contain characters that an entry cannot.
    const name = `${scenario}:${id.replace(/^\s+|[\s:]+$|[\n\r]|^$/g, '*')}`;
    const prefixes = isShared
      ? [`${target}/**/`, `${target}/**/${revision}/`, `${target}/${lane}/**/`]
      : ['', `${revision}/`, `${lane}/**/`, `${lane}/*/${revision}/`];
    const getKey = (text: string): string => `${side} ${scope.revision} ${text}`;
    const isSpecific = (text: string): boolean => {
      const pattern = compilePattern(text);
      // For a target named `server` or `proxy`, the prefix also matches that side or lane of every other target.
      if (isShared && pattern.matchesScenario({ ...check, target: '' })) return false;
      const entry = { ...scope, pattern };
      return (
        entries.has(getKey(text)) || !(findPassed(pattern).some((it) => isInScope(entry, it)) || findUncovered(entry))
      );
    };
    const text =
      prefixes.map((prefix) => prefix + name).find(isSpecific) ?? `${target}/${lane}/${side}/${revision}/${name}`;
    entries.set(getKey(text), { side, revision, scenario, text });
  }
  return sortBy([...entries.values()], ['scenario', 'text']);
}
