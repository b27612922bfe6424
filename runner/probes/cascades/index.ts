import { type Check, formatCheckName, isFailureOrWarning } from '../../model/check.js';
import { CAUSE_RULES, type CauseContext, isProbeCheck } from './rules.js';

/** A check of probe/json-rpc sends unusual input, so a check with a valid request describes a shared fault better. */
function getRank(check: Check): number {
  if (!isProbeCheck(check)) return 2;
  return check.scenario === 'probe/json-rpc' ? 1 : 0;
}

/** A leading failure must gate whenever the other would, and be about the same deployment. */
function mayLead(leader: Check, check: Check): boolean {
  return (
    leader !== check &&
    (leader.scored || !check.scored) &&
    (leader.status === 'fail' || check.status === 'warn') &&
    (leader.lane === check.lane || leader.lane === 'direct') &&
    (leader.revision === check.revision || [leader.revision, check.revision].includes('any'))
  );
}

/**
 * Sets `causedBy` on each failure that another failure of the same target explains. No status changes, so a wrong
 * link cannot change a verdict: the gate counts the failure again as soon as its leading failure does not gate.
 */
export function linkCascades(checks: Check[], context: CauseContext): Check[] {
  const failures = checks
    .filter((check) => isFailureOrWarning(check) && check.layer === 'server' && !check.cause)
    .toSorted((a, b) => getRank(a) - getRank(b));
  const leaders = new Map<Check, Check>();
  const findRoot = (check: Check): Check => (leaders.has(check) ? findRoot(leaders.get(check) as Check) : check);
  for (const isCausedBy of CAUSE_RULES) {
    // In reverse, so that of two failures that explain each other, the earlier one leads.
    for (const check of failures.toReversed().filter((failure) => !leaders.has(failure))) {
      const leader = failures.find(
        (other) => mayLead(other, check) && findRoot(other) !== check && isCausedBy(check, other, context),
      );
      if (leader) leaders.set(check, leader);
    }
  }
  return checks.map((check) => (leaders.has(check) ? { ...check, causedBy: formatCheckName(findRoot(check)) } : check));
}
