import { groupBy } from 'es-toolkit';
import { type Check, isFailureOrWarning, WHOLE_SCENARIO } from '../model/check.js';
import { isRevision, type Revision } from '../model/revision.js';
import type { RequirementCoverage, RunResult, TargetInfo } from '../model/run-result.js';
import { REQUIREMENTS } from './index.js';
import { listRevisions, type Requirement } from './requirement.js';

/** Whether the results show that the server does not use that part of the protocol. */
const IS_UNUSED: Record<NonNullable<Requirement['condition']>, (check: Check) => boolean> = {
  authorization: ({ scenario, id, status }) =>
    scenario === 'probe/auth' && id === WHOLE_SCENARIO && status === 'not-applicable',
  sessions: ({ reason }) => reason?.code === 'no-sessions',
};

function measureRevision(target: TargetInfo, revision: Revision, checks: Check[]): RequirementCoverage {
  const capabilities = target.offers.find((offer) => offer.revision === revision)?.capabilities ?? [];
  const applicable = REQUIREMENTS.filter((requirement) => {
    const { transport = target.transport, capability, condition } = requirement;
    return (
      listRevisions(requirement).includes(revision) &&
      transport === target.transport &&
      (!capability || capabilities.includes(capability)) &&
      !(condition && checks.some(IS_UNUSED[condition]))
    );
  });
  const checksByName = groupBy(checks, ({ scenario, id }): string => `${scenario}:${id}`);
  const observable = applicable.filter((requirement) => !('unobservable' in requirement));
  const unverified = observable.filter((requirement) => {
    const results = 'checks' in requirement ? requirement.checks.flatMap((name) => checksByName[name] ?? []) : [];
    return results.some(isFailureOrWarning) || !results.some(({ status }) => status === 'pass');
  });
  return {
    target: target.name,
    revision,
    applicable: applicable.length,
    verified: observable.length - unverified.length,
    unobservable: applicable.length - observable.length,
    unverified: unverified.map(({ id }) => id),
  };
}

/** Counts, for each server and tested revision, the requirements with a check that passed and none that did not. */
export function measureRequirementCoverage({
  targets,
  checks,
}: Pick<RunResult, 'targets' | 'checks'>): RequirementCoverage[] {
  // A report from an older release does not record the transport.
  return targets
    .filter(({ side, transport }) => side === 'server' && transport)
    .flatMap((target) => {
      const own = checks.filter((check) => check.target === target.name && check.side === 'server');
      return target.offers
        .map(({ revision }) => revision)
        .filter(isRevision)
        .map((revision) =>
          measureRevision(
            target,
            revision,
            own.filter((check) => [revision, 'any'].includes(check.revision)),
          ),
        );
    });
}
