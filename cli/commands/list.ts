import type { Invocation } from '../../config/flags.js';
import { loadOptions } from '../../config/load-options.js';
import { configureTargets } from '../../deployment/index.js';
import { planScenarios } from '../../runner/engine/planner.js';
import { isInRevisionRange, type Prerequisites } from '../../runner/engine/prerequisites.js';
import { createSelector, type Selector } from '../../runner/engine/selector.js';
import { listSources, loadKnownNames } from '../../runner/execution/sources.js';
import { formatCheckName, formatScenarioName, type ScenarioKey } from '../../runner/model/check.js';
import { TestbedError } from '../../runner/model/errors.js';
import { REVISIONS, type Revision } from '../../runner/model/revision.js';
import { CONTAINER_PROBE } from '../../runner/probes/container.js';
import { CONTAINER_CHECKS } from '../../runner/probes/container-checks.js';
import { PROBES } from '../../runner/probes/index.js';
import { listCheckDescriptions, resolveByRevision } from '../../runner/probes/probe.js';
import { SHUTDOWN_CHECKS } from '../../runner/probes/shutdown.js';
import { loadSuite } from '../../runner/suite/suite.js';

/** Formats the selected checks of a probe that exist at the revision of `key`: name, level and requirement. */
function formatChecks(key: ScenarioKey, selector: Selector): string[] {
  const revision = key.revision === 'any' ? (REVISIONS.at(-1) as Revision) : key.revision;
  const probe = PROBES.find(({ name }) => name === key.scenario);
  const checks = probe
    ? listCheckDescriptions(probe)
    : key.scenario === CONTAINER_PROBE
      ? CONTAINER_CHECKS
      : SHUTDOWN_CHECKS;
  const existsAtRevision = (prerequisites?: Prerequisites): boolean =>
    key.revision === 'any' || isInRevisionRange(revision, prerequisites?.revisions);
  return checks
    .filter(({ prerequisites }) => existsAtRevision(probe?.prerequisites) && existsAtRevision(prerequisites))
    .filter(({ id }) => selector.includesCheck({ ...key, id }))
    .map(({ id, requirement: { level, summary } }) =>
      [formatCheckName({ ...key, id }), resolveByRevision(level, revision), summary].join('\t'),
    );
}

/** Prints the full name of each selected scenario or check on a line, without contacting any target. */
export async function executeList(invocation: Invocation): Promise<number> {
  const { options } = loadOptions(invocation);
  const suite = await loadSuite(options);
  (await loadKnownNames(suite)).validatePatterns(options);

  const selector = createSelector({ ...options, revisions: [] });
  const targets = configureTargets(options);
  const selected = targets.flatMap((target) => {
    const { includesScenario } = createSelector({ ...options, ...target.overrides });
    return planScenarios(listSources(suite), target, targets).filter(({ key }) => includesScenario(key));
  });
  if (selected.length === 0) throw new TestbedError('Nothing is selected.');

  const entries = selected.filter(({ key }) => selector.isInShard(key));
  for (const { key, definition } of entries) {
    const scenarioLine = `${formatScenarioName(key)}${definition.scoredAt.includes(key.revision) ? '' : '\tunscored'}`;
    const lines = options.checks && definition.checkIds ? formatChecks(key, selector) : [scenarioLine];
    for (const line of lines) process.stdout.write(`${line}\n`);
  }
  console.error(
    `\n${entries.length} scenarios, with suite ${suite.version}. A server is tested at the revisions that it supports.`,
  );
  return 0;
}
