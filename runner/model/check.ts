import type { Report } from './run-result.js';

/** Ordered by precedence: repeated findings of one id get the first of their statuses. */
export const STATUSES = ['fail', 'warn', 'pass', 'skip', 'not-applicable'] as const;

/** The id of a check that represents a whole scenario: one that did not apply, was aborted or checked nothing. */
export const WHOLE_SCENARIO = 'scenario';

/** The scenario of --compare-to. Its results depend on the release, so snapshots omit them. */
export const COMPARE_TO = 'contract/compare-to';
/** The reason code of a passing check of COMPARE_TO whose item has changed. */
export const COMPATIBLE_CHANGE = 'compatible-change';

/** The passive validator. Its results depend on the other scenarios of the run, so every shard has its own. */
export const TRAFFIC_SCENARIO = 'probe/traffic';

/** One result in a report. report-schema.ts defines each field. */
export type Check = Report['checks'][number];
export type Status = Check['status'];
export type Lane = Check['lane'];
export type Side = Check['side'];
/** Identifies one execution of one scenario. */
export type ScenarioKey = Pick<Check, 'target' | 'lane' | 'side' | 'revision' | 'scenario'>;
export type Exchange = NonNullable<Check['exchanges']>[number];
export type HttpMessage = Pick<Exchange['request'], 'headers' | 'body'>;
/** The cause of a status other than `pass`. Code and snapshots read it, never `message`. */
export type Reason = NonNullable<Check['reason']>;
export type Cause = NonNullable<Check['cause']>;

/** The fields of a check that a scenario supplies. `scored` defaults to true. */
export type Finding = Pick<
  Check,
  'id' | 'status' | 'message' | 'reason' | 'spec' | 'fix' | 'exchanges' | 'log' | 'layer'
> &
  Partial<Pick<Check, 'scored'>>;

export function formatScenarioName({ target, lane, side, revision, scenario }: ScenarioKey): string {
  return `${target}/${lane}/${side}/${revision}/${scenario}`;
}

export function formatCheckName(check: ScenarioKey & { id: string }): string {
  return `${formatScenarioName(check)}:${check.id}`;
}

export function isFailureOrWarning({ status }: { status: Status }): boolean {
  return status === 'fail' || status === 'warn';
}

/** Tests whether the check was run to a result, and so is evidence about its target. */
export function isEvaluated({ status }: { status: Status }): boolean {
  return status !== 'skip' && status !== 'not-applicable';
}

/** Converts the findings of one scenario into one check per id, with the worst status of that id. */
export function toChecks(key: ScenarioKey, findings: Iterable<Finding>): Check[] {
  const worst = new Map<string, Finding>();
  for (const finding of findings) {
    const previous = worst.get(finding.id);
    if (!previous || STATUSES.indexOf(finding.status) < STATUSES.indexOf(previous.status))
      worst.set(finding.id, finding);
  }
  const { target, lane, side, revision, scenario } = key;
  return [...worst.values()].map(({ fix, exchanges, log, ...finding }) => ({
    target,
    lane,
    side,
    revision,
    scenario,
    ...finding,
    scored: finding.scored ?? true,
    expected: false,
    ...(isFailureOrWarning(finding) && { layer: finding.layer ?? side, fix, exchanges, log }),
  }));
}
