import { isEvaluated } from './check.js';
import type { parseReport } from './parse-report.js';

/** The content of report.json, from which every other format is rendered. report-schema.ts defines each field. */
export type Report = ReturnType<typeof parseReport>;

/** The result of a run before the gate is applied. It is serializable, so a container can return it. */
export type RunResult = Pick<Report, 'checks' | 'errors' | 'plan' | 'targets' | 'notCovered' | 'versions'>;

export type RunError = Report['errors'][number];
export type PlannedScenario = Report['plan'][number];
export type TargetInfo = Report['targets'][number];
/** The capabilities and catalogue of a server at one revision, each sorted. */
export type Offer = TargetInfo['offers'][number];
export type Definition = NonNullable<TargetInfo['definitions']>[number];
export type RequirementCoverage = NonNullable<Report['requirements']>[number];
export type GateProblem = Report['problems'][number];
export type Verdict = Report['verdict'];
export type TargetVerdict = NonNullable<TargetInfo['verdict']>;

export const EXIT_CODES: Record<Verdict, number> = { pass: 0, fail: 1, error: 2 };

/** Maps `kind=name` to the content of each item that is defined at `revision`. */
export function indexDefinitions(
  { definitions = [] }: Pick<TargetInfo, 'definitions'>,
  revision: string,
): Map<string, Definition['content']> {
  return new Map(
    definitions
      .filter(({ revisions }) => revisions.includes(revision))
      .map(({ kind, name, content }) => [`${kind}=${name}`, content]),
  );
}

/** An error without a target applies to every target. */
export function getTargetVerdict(
  { errors, checks, problems }: Pick<Report, 'errors' | 'checks' | 'problems'>,
  name: string,
): TargetVerdict {
  if (errors.some(({ target = name }) => target === name)) return 'error';
  const hasFailed =
    checks.some(({ target, gates }) => gates && target === name) ||
    problems.some(({ targets }) => targets?.includes(name) ?? true);
  if (hasFailed) return 'fail';
  return checks.some((check) => check.target === name && isEvaluated(check)) ? 'pass' : 'untested';
}

/** Returns whether `errors` apply to every one of `targets`, so that none of them has complete results. */
export function haveAllErrored(errors: RunError[], targets: string[]): boolean {
  return errors.length > 0 && targets.every((name) => errors.some(({ target = name }) => target === name));
}

/** Concatenates complete or partial results, in order. */
export function mergeRunResults(parts: Partial<RunResult>[]): RunResult {
  return {
    checks: parts.flatMap((part) => part.checks ?? []),
    errors: parts.flatMap((part) => part.errors ?? []),
    plan: parts.flatMap((part) => part.plan ?? []),
    targets: parts.flatMap((part) => part.targets ?? []),
    notCovered: [...new Set(parts.flatMap((part) => part.notCovered ?? []))],
    versions: Object.assign({}, ...parts.map((part) => part.versions)),
  };
}
