import { memoize, once } from 'es-toolkit';
import { raceSignal } from 'race-signal';
import type { Replica, Restriction, ServerContainer } from '../engine/replica.js';
import type { HostContext, ScenarioSource } from '../engine/scenario-source.js';
import { createSelector } from '../engine/selector.js';
import type { Finding, ScenarioKey } from '../model/check.js';
import { DiagnosedError, type ErrorDetails } from '../model/errors.js';
import { AssertionFailure, Skip } from './assertions.js';
import { buildErrorFinding, buildPassFinding } from './build-finding.js';
import { CONTAINER_CHECKS, type ContainerCheck, type ContainerContext } from './container-checks.js';

export const CONTAINER_PROBE = 'probe/container';
/** The revision of the specification that findings link to. The checks themselves apply to every revision. */
const SPEC_REVISION = '2025-11-25';

/** Returns why `replica` does not serve, or undefined if it does. */
async function findStartupError(replica: Replica): Promise<ErrorDetails | undefined> {
  try {
    return void (await replica.waitUntilReady());
  } catch (error) {
    if (error instanceof DiagnosedError) return { ...error.details, log: replica.readLog() };
    throw error;
  }
}

function createContext(container: ServerContainer, replicas: Replica[], selected: Restriction[]): ContainerContext {
  const { requiredRestrictions, restrictionError } = container;
  const getReplica = once(async () => {
    const replica = await container.startReplica();
    replicas.push(replica);
    const error = await findStartupError(replica);
    if (!error) return replica;
    throw new Skip('replica-unavailable', `A copy of the container did not serve beside the first. ${error.message}`);
  });
  const tryRestrictions = memoize(
    async (restrictions: Restriction[]) => {
      await using replica = await container.startReplica(restrictions);
      return await findStartupError(replica);
    },
    { getCacheKey: String },
  );
  // These share one copy unless it fails. The UID has its own, because an entrypoint may need a capability only as root.
  const combined: Restriction[] = selected.filter((restriction) => restriction !== 'non-root');
  const testRestriction = async (restriction: Restriction): Promise<ErrorDetails | undefined> => {
    if (combined.includes(restriction) && !(await tryRestrictions(combined))) return undefined;
    return tryRestrictions([restriction]);
  };
  return {
    container,
    getReplica,
    async findRestrictionError(restriction) {
      const isRequired = requiredRestrictions.includes(restriction);
      if (isRequired && !restrictionError) return undefined;
      const error = await testRestriction(restriction);
      if (!isRequired) return error && (await getReplica()) && error;
      // If no single restriction reproduces the error, their combination is the cause.
      const errors = await Promise.all(requiredRestrictions.map(testRestriction));
      return errors.some(Boolean) ? error : restrictionError;
    },
  };
}

async function runCheck(check: ContainerCheck, context: ContainerContext): Promise<Finding> {
  const isRequired = check.restriction && context.container.requiredRestrictions.includes(check.restriction);
  const description = isRequired ? { ...check, requirement: { ...check.requirement, level: 'MUST' as const } } : check;
  try {
    await check.run(context);
    return buildPassFinding(description, SPEC_REVISION);
  } catch (error) {
    if (error instanceof Skip) return buildErrorFinding(description, SPEC_REVISION, error);
    if (!(error instanceof AssertionFailure)) throw error;
    return { ...buildErrorFinding(description, SPEC_REVISION, error), layer: 'container' };
  }
}

async function runChecks(key: ScenarioKey, { deployment, settings }: HostContext): Promise<Finding[]> {
  const selector = createSelector(settings);
  const checks = CONTAINER_CHECKS.filter(({ id }) => selector.includesCheck({ ...key, id }));
  const replicas: Replica[] = [];
  const restrictions = checks.flatMap(({ restriction }) => restriction ?? []);
  const context = createContext(deployment.container as ServerContainer, replicas, restrictions);
  const runOnce = memoize((check: ContainerCheck) => runCheck(check, context));
  const readOnlyChecks = checks.filter(({ restriction, stopsReplica }) => !restriction && !stopsReplica);
  try {
    return await Promise.all(
      checks.map(async (check) => {
        if (check.stopsReplica) await Promise.all(readOnlyChecks.map((other) => runOnce(other)));
        return runOnce(check);
      }),
    );
  } finally {
    await Promise.all(replicas.map((replica) => replica[Symbol.asyncDispose]()));
  }
}

/** `probe/container` runs on the host, on disposable copies of the server's container. */
export const containerSource: ScenarioSource<HostContext> = {
  location: 'host',
  listScenarios: ({ isContainer }) =>
    isContainer
      ? [
          {
            name: CONTAINER_PROBE,
            side: 'server',
            revisions: ['any'],
            scoredAt: ['any'],
            checkIds: CONTAINER_CHECKS.map(({ id }) => id),
          },
        ]
      : [],
  async runScenarios(plan, context) {
    for (const key of plan) {
      const findings = await raceSignal(runChecks(key, context), context.signal);
      const skipped = findings.filter(({ status }) => status === 'skip');
      if (skipped[0]) {
        const ids = skipped.map(({ id }) => id).join(', ');
        context.emit({
          type: 'note',
          text: `${CONTAINER_PROBE} did not test ${ids} on ${key.target}. ${skipped[0].message}`,
        });
      }
      context.emit({ type: 'result', key, findings });
    }
  },
};
