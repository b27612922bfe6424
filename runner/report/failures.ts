import { escapeRegExp, sortBy, uniq } from 'es-toolkit';
import { type Cause, type Check, isFailureOrWarning } from '../model/check.js';
import type { RunError } from '../model/run-result.js';
import { groupBy } from '../util/collections.js';
import { normalizeValue } from '../util/normalize.js';
import { formatList } from '../util/text.js';

const MAX_TARGET_NAME_COUNT = 5;
const MAX_LOCATION_COUNT = 3;

/** The reasons for which a failure or warning does not gate, with their headings. */
const NON_GATING_TITLES = {
  consequent: 'Caused by another failure (these gate only if it does not)',
  expected: 'Expected by the baseline',
  flaky: 'Flaky by the baseline',
  unscored: 'Unscored (these gate only under --gate all)',
  'not gated': 'Not gated (--report-only or --fail-on)',
} as const;
type NonGatingReason = keyof typeof NON_GATING_TITLES;

/** Returns undefined unless `check` is a failure or warning that does not gate. */
export function getNonGatingReason(check: Check): NonGatingReason | undefined {
  if (!isFailureOrWarning(check) || check.gates) return undefined;
  if (check.flaky) return 'flaky';
  if (check.expected) return 'expected';
  if (!check.scored) return 'unscored';
  return check.causedBy ? 'consequent' : 'not gated';
}

export function isGating(check: Check): boolean {
  return isFailureOrWarning(check) && check.gates === true;
}

/** One check that fails with one message, on any number of targets, lanes and revisions. */
export interface Failure {
  /** `scenario:id`. */
  name: string;
  /** The targets, lanes and revisions of `occurrences`. */
  location: string;
  /** The occurrence whose details are shown: the one at the newest revision, preferably with an exchange. */
  check: Check;
  occurrences: Check[];
}

/** Gating failures with one cause: the same diagnosed `cause`, or else the same scenario, layer and fix. */
export interface FailureGroup {
  cause?: Cause;
  fix?: string;
  failures: [Failure, ...Failure[]];
}

export function formatTargetNames(names: string[]): string {
  const list = formatList(names, MAX_TARGET_NAME_COUNT);
  return names.length > MAX_TARGET_NAME_COUNT ? `${names.length} targets (${list})` : list;
}

export function listAffectedTargets({ failures }: FailureGroup): string[] {
  return uniq(failures.flatMap(({ occurrences }) => occurrences.map(({ target }) => target)));
}

/** Returns the source of a regular expression that captures one of `names` as a whole word. */
export function toNamePattern(names: string[]): string {
  return `(?<![\\w.-])(${uniq(names).map(escapeRegExp).join('|')})(?![\\w-]|\\.\\w)`;
}

/**
 * Returns a function that removes what differs between the targets and the revisions on which one fault occurs. It
 * removes the names of all targets from every text, because a name may also be a word of the text.
 */
function createNormalizer(items: { target?: string }[]): (text: string, revision?: string) => string {
  const namePattern = new RegExp(toNamePattern(items.flatMap(({ target }) => target ?? [])), 'g');
  return (text, revision = 'any') =>
    normalizeValue(text.replaceAll(revision === 'any' ? '' : revision, '').replace(namePattern, ''));
}

function formatLanes(checks: [Check, ...Check[]]): string {
  const lanes = groupBy(checks, ({ lane }) => lane).map((laneChecks) => ({
    lane: checks[0].side === 'client' ? 'client' : laneChecks[0].lane,
    revisions: uniq(laneChecks.map(({ revision }) => (revision === 'any' ? 'any revision' : revision)))
      .sort()
      .join(', '),
  }));
  return groupBy(lanes, ({ revisions }) => revisions)
    .map((group) => `${group.map(({ lane }) => lane).join(' and ')} · ${group[0].revisions}`)
    .join('; ');
}

function formatLocation(occurrences: Check[]): string {
  const targets = groupBy(occurrences, ({ target }) => target).map((checks) => ({
    name: checks[0].target,
    lanes: formatLanes(checks),
  }));
  const groups = groupBy(targets, ({ lanes }) => lanes);
  if (groups.length > MAX_LOCATION_COUNT) return formatTargetNames(targets.map(({ name }) => name));
  return groups.map((group) => `${formatTargetNames(group.map(({ name }) => name))} · ${group[0].lanes}`).join('; ');
}

function toFailures(checks: Check[]): Failure[] {
  const normalizeText = createNormalizer(checks);
  const getKey = (check: Check): string => {
    const { side, scenario, id, status, layer, cause, message, fix = '', revision } = check;
    return JSON.stringify([
      side,
      scenario,
      id,
      status,
      layer,
      cause?.summary,
      normalizeText(message, revision),
      normalizeText(fix, revision),
    ]);
  };
  return groupBy(checks, getKey).map((occurrences) => {
    const newestFirst = occurrences.toSorted((a, b) => b.revision.localeCompare(a.revision));
    const check = newestFirst.find(({ exchanges }) => exchanges?.length) ?? (newestFirst[0] as Check);
    return { name: `${check.scenario}:${check.id}`, location: formatLocation(occurrences), check, occurrences };
  });
}

/** Order: faults of the proxy, diagnosed causes, failures before warnings, then by the number of targets. */
export function groupGatingFailures(checks: Check[]): FailureGroup[] {
  const failures = sortBy(toFailures(checks.filter(isGating)), [
    ({ check }) => Number(check.layer !== 'proxy'),
    ({ check }) => Number(!check.cause),
    ({ check }) => Number(check.status !== 'fail'),
    ({ occurrences }) => -new Set(occurrences.map(({ target }) => target)).size,
  ]);
  const normalizeText = createNormalizer(checks);
  const getCauseKey = ({ check }: Failure): string => {
    const { cause, side, scenario, layer, fix, id, revision } = check;
    return JSON.stringify(cause?.summary ?? [side, scenario, layer, fix ? normalizeText(fix, revision) : [id]]);
  };
  return groupBy(failures, getCauseKey).map((group) => {
    const { cause, fix } = group[0].check;
    return { cause, fix: cause ? cause.fix : fix, failures: group };
  });
}

export function groupNonGatingFailures(checks: Check[]): { title: string; failures: Failure[] }[] {
  return Object.entries(NON_GATING_TITLES)
    .map(([reason, title]) => ({
      title,
      failures: toFailures(checks.filter((check) => getNonGatingReason(check) === reason)),
    }))
    .filter(({ failures }) => failures.length > 0);
}

/** Merges run errors that differ only in their target. The merged error's `target` lists all of them. */
export function mergeErrors(errors: RunError[]): RunError[] {
  const normalizeText = createNormalizer(errors);
  return groupBy(errors, (error) =>
    JSON.stringify([!error.target, normalizeText(error.message), normalizeText(error.log ?? '')]),
  ).map((group) => ({
    ...group[0],
    target: formatTargetNames(uniq(group.flatMap(({ target }) => target ?? []))),
  }));
}
