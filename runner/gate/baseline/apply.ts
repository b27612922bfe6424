import { compilePattern, type Pattern } from '../../engine/pattern.js';
import { type Check, isFailureOrWarning, WHOLE_SCENARIO } from '../../model/check.js';
import type { GateSettings } from '../../model/gate-settings.js';
import { groupBy } from '../../util/collections.js';
import { type Entry, isFlaky, isInScope } from './parse.js';

/** Matches entries whose id is reported only on failure. A pass of another check of the scenario makes them stale. */
const FAILURE_ONLY_ENTRY = new RegExp(`^([^:]+):(?:${WHOLE_SCENARIO}|spoken)$`);

export interface GatedChecks {
  /** Copies of the checks, in order, with `expected`, `flaky` and `gates` set. */
  checks: Check[];
  /** For each entry, the checks that determine whether it is stale. */
  matches: Map<Entry, Check[]>;
  reportOnlyChecks: Set<Check>;
}

/** Returns a function that lists the checks that match a pattern. It tests only scenarios with the pattern's suffix. */
export function createCheckFinder(checks: Check[]): (pattern: Pattern) => Check[] {
  const groups = groupBy(checks, ({ scenario }) => scenario).map((group) => ({
    scenario: group[0].scenario.toUpperCase(),
    group,
  }));
  return (pattern) => {
    const suffix = pattern.text
      .replace(/:.*/s, '')
      .replace(/.*[*/]/s, '')
      .toUpperCase();
    return groups.flatMap(({ scenario, group }) => (scenario.endsWith(suffix) ? group.filter(pattern.matches) : []));
  };
}

/** Determines which failures and warnings gate. Overwrites the result of an earlier gate. */
export function applyBaseline(
  results: Check[],
  entries: Entry[],
  settings: Pick<GateSettings, 'gate' | 'failOn' | 'reportOnly'>,
): GatedChecks {
  const checks = results.map(({ flaky: _flaky, gates: _gates, ...check }): Check => ({ ...check, expected: false }));
  const findChecks = createCheckFinder(checks);
  const reportOnlyChecks = new Set(settings.reportOnly.map(compilePattern).flatMap(findChecks));
  const matches = new Map<Entry, Check[]>();
  for (const entry of entries) {
    const findInScope = (pattern: Pattern): Check[] => findChecks(pattern).filter((check) => isInScope(entry, check));
    const matched = findInScope(entry.pattern);
    for (const check of matched) {
      check.expected = isFailureOrWarning(check);
      if (isFlaky(entry)) check.flaky = true;
    }
    const path = FAILURE_ONLY_ENTRY.exec(entry.pattern.text)?.[1];
    const passed = path ? findInScope(compilePattern(path)).filter(({ status }) => status === 'pass') : [];
    matches.set(entry, [...matched, ...passed]);
  }
  for (const check of checks.filter(isFailureOrWarning)) {
    const isScored = check.scored || settings.gate === 'all' || check.layer === 'proxy';
    const isSevere = check.status === 'fail' || settings.failOn === 'warn';
    check.gates = isScored && isSevere && !check.expected && !reportOnlyChecks.has(check);
  }
  return { checks, matches, reportOnlyChecks };
}
