import type { Prerequisites } from '../engine/prerequisites.js';
import type { Phase } from '../engine/scenario-source.js';
import type { CheckTraits } from '../model/check-traits.js';
import { REVISIONS, type Revision } from '../model/revision.js';
import type { CheckContext } from './context.js';

/** A violated MUST is a `fail`, a SHOULD is a `warn`, and an ADVISORY is a `warn` with `scored: false`. */
export type Level = 'MUST' | 'SHOULD' | 'ADVISORY';

/** One value, or a table in which each value applies from its revision on. The first also covers older revisions. */
export type ByRevision<Value extends string> = Value | Partial<Record<Revision, Value>>;

export interface Requirement {
  level: ByRevision<Level>;
  /** One sentence that states the correct behavior. It is the default message of a pass, and the text in the manual. */
  summary: string;
  /** A page of the specification, such as `basic/transports#stdio`, or an absolute URL. */
  specPath: ByRevision<string>;
}

export interface CheckDescription {
  id: string;
  requirement: Requirement;
  /** If one is not met, the check is `not-applicable` and sends nothing. */
  prerequisites?: Prerequisites;
  /** The default remedy. An `AssertionFailure` may override it. */
  fix: string;
  traits?: CheckTraits;
}

export interface CheckDefinition extends CheckDescription {
  /**
   * Checks, of any probe, that run first. If one fails, this check is a `skip` and sends nothing, so that one fault
   * gives one failure. An advisory failure does not count, and a dependency that is not selected does not run.
   */
  dependsOn?: CheckDefinition[];
  /** Milliseconds that the check waits deliberately, which are added to `--timeout`. */
  getWaitMs?(context: Pick<CheckContext, 'job' | 'lane'>): number;
  /** In a `concurrent` probe: it calls `startPassiveWait`, after which the probes that run alone may start. */
  endsPassively?: true;
  /** Throws `AssertionFailure`, `Skip` or `NotApplicable`. A returned string replaces the summary as the message. */
  run(context: CheckContext): Promise<string | undefined> | Promise<void>;
}

/** A scenario of our own: a named list of checks, which share one context and run in order. */
export interface Probe {
  name: `probe/${string}`;
  /** One line for the manual. */
  summary: string;
  /** Default: `main`. */
  phase?: Phase;
  /** If one is not met, the probe has the single result `scenario`. */
  prerequisites?: Prerequisites;
  /** A prerequisite that needs requests or options: throws `NotApplicable` or `Skip` for the whole probe. */
  verifyApplicable?(context: CheckContext): Promise<unknown>;
  /** Starts all checks at once. For checks that mostly wait, and that pass their own `exchanges` to a failure. */
  concurrent?: true;
  /** Sends invalid or unusual input, so it runs after the other scenarios, and alone. */
  mayCrash?: true;
  /** Uses the product's own tools, which may not tolerate overlapping calls, so it runs at one revision at a time. */
  hasSideEffects?: true;
  /** Defaults for the traits of the checks. */
  traits?: CheckTraits;
  checks: CheckDefinition[];
  /** Checks that discovery reports under this probe's name, and only when they fail. */
  discoveryChecks?: CheckDescription[];
}

export function defineCheck(definition: CheckDefinition): CheckDefinition {
  return definition;
}

export function resolveByRevision<Value extends string>(value: ByRevision<Value>, revision: Revision): Value {
  if (typeof value === 'string') return value;
  const keys = REVISIONS.filter((key) => key in value);
  return value[keys.findLast((key) => key <= revision) ?? (keys[0] as Revision)] as Value;
}

/** Whether some check of `probe` waits deliberately, so that it should start early and not occupy a slot. */
export function hasDeliberateWait(probe: Probe): boolean {
  return probe.checks.some((check) => check.getWaitMs);
}

export function listCheckDescriptions({ checks, discoveryChecks = [] }: Probe): CheckDescription[] {
  return [...checks, ...discoveryChecks];
}
