import type { Side } from '../model/check.js';
import { isRevision, REVISIONS, type Revision } from '../model/revision.js';

export interface SuiteScenario {
  name: string;
  side: Side;
  /** The revisions at which the scenario runs. */
  revisions: Revision[];
  /** The revisions at which the suite itself scores the scenario. Our own rules take precedence. */
  scoredAt: Revision[];
}

/** A file in the suite's `requirements` directory. */
export interface RequirementSet {
  server?: string[];
  client?: string[];
  not_scored?: { scenario: string; leg: Side }[];
}

export interface ScenarioList {
  scenarios: SuiteScenario[];
  /** The scenarios for an authorization server. */
  authorizationScenarios: Pick<SuiteScenario, 'name' | 'revisions'>[];
  /** Every revision that the suite names, including those that mcp-testbed does not support. */
  revisions: string[];
}

const isDate = (tag: string): boolean => /^\d{4}-/.test(tag);

/** Parses the output of the suite's `list` command. `requirementSets` is indexed by revision. */
export function parseScenarioList(
  output: string,
  requirementSets: Partial<Record<string, RequirementSet>>,
): ScenarioList {
  const entries: { name: string; side: Side; tags: string[] }[] = [];
  const authorizationScenarios: ScenarioList['authorizationScenarios'] = [];
  let side: Side | 'authorization' | undefined;
  for (const line of output.split(/\r?\n/)) {
    const [, name, tags] = /^\s+- (\S+) \[(.*)\]/.exec(line) ?? [];
    if (name && side === 'authorization') {
      authorizationScenarios.push({ name, revisions: REVISIONS.filter((revision) => tags?.includes(revision)) });
    } else if (name && side && side !== 'authorization') entries.push({ name, side, tags: tags?.split(',') ?? [] });
    else if (/^\S/.test(line))
      side = (['server', 'client', 'authorization'] as const).find((prefix) => line.toLowerCase().startsWith(prefix));
  }
  const revisions = [...new Set(entries.flatMap(({ tags }) => tags).filter(isDate))].sort();
  const newestRevision = revisions.findLast(isRevision);

  const scenarios = entries.map(({ name, side, tags }): SuiteScenario => {
    // Extensions and drafts have no revision tag. They run at the newest revision, and where a requirement set has them.
    const isUndated = !tags.some(isDate);
    const scenarioRevisions = REVISIONS.filter((revision) =>
      isUndated
        ? revision === newestRevision ||
          (revisions.includes(revision) &&
            requirementSets[revision]?.not_scored?.some(({ scenario, leg }) => scenario === name && leg === side))
        : tags.includes(revision),
    );
    const scoredAt = scenarioRevisions.filter((revision) => {
      const requirementSet = requirementSets[revision];
      return requirementSet ? requirementSet[side]?.includes(name) : !isUndated;
    });
    return { name, side, revisions: scenarioRevisions, scoredAt };
  });
  return { scenarios, authorizationScenarios, revisions };
}
