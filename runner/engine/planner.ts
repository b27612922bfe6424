import type { Lane, ScenarioKey } from '../model/check.js';
import { REVISIONS, type Revision } from '../model/revision.js';
import type { ScenarioDefinition, ScenarioSource, TargetOutline } from './scenario-source.js';

export interface PlanEntry<Source> {
  key: ScenarioKey;
  definition: ScenarioDefinition;
  source: Source;
}

/** Every scenario that `target` has at `revisions`, before selection: by lane, then revision, then source. */
export function planScenarios<Source extends ScenarioSource<never>>(
  sources: Source[],
  target: TargetOutline,
  targets: TargetOutline[],
  revisions: readonly Revision[] = REVISIONS,
): PlanEntry<Source>[] {
  const lanes: Lane[] = target.hasProxy ? ['direct', 'proxy'] : ['direct'];
  const scenarios = sources
    .filter(({ isForAuthorizationServer }) => isForAuthorizationServer === target.isAuthorizationServer)
    // A network scenario at revision `any` uses the newest supported revision, so it needs one.
    .filter(({ location }) => location === 'host' || revisions.length > 0)
    .flatMap((source) => source.listScenarios(target, targets).map((definition) => ({ source, definition })))
    .filter(({ definition }) => definition.side === target.side);
  return lanes.flatMap((lane) =>
    [...revisions, 'any' as const].flatMap((revision) =>
      scenarios
        .filter(({ source }) => lane === 'direct' || source.location === 'network')
        .filter(({ definition }) => definition.revisions.includes(revision))
        .map((scenario) => ({
          ...scenario,
          key: { target: target.name, lane, side: target.side, revision, scenario: scenario.definition.name },
        })),
    ),
  );
}
