import { compilePattern } from '../engine/pattern.js';
import type { HostContext, ScenarioSource, TargetOutline } from '../engine/scenario-source.js';
import { COMPARE_TO, type Finding, WHOLE_SCENARIO } from '../model/check.js';
import { TestbedError } from '../model/errors.js';
import type { RunSettings } from '../model/job.js';
import { REVISIONS } from '../model/revision.js';
import { compareReleases, type Release } from './release-diff.js';

async function compareWithRelease(context: HostContext): Promise<Finding[]> {
  const { target, discovery, settings, secrets, emit } = context;
  const release = await target.loadRelease?.(context);
  if (!release) {
    const message = `${target.name} is not in the report of --compare-to, so it was not compared with a release.`;
    emit({ type: 'note', text: message });
    return [{ id: WHOLE_SCENARIO, status: 'not-applicable', message, reason: { code: 'new-target' } }];
  }
  // A stored report is redacted, so the current definitions must be too.
  const [previous, current] = [release, discovery.info].map((info) =>
    secrets.redactTarget({ offers: [], ...info }),
  ) as [Release, Release];
  const isOffered = ({ offers }: Release, revision: string): boolean =>
    offers.some((offer) => offer.revision === revision);
  const selectedRevisions = settings.revisions.length > 0 ? settings.revisions : [...REVISIONS];
  if (!selectedRevisions.some((revision) => isOffered(previous, revision))) {
    throw new TestbedError(
      `--compare-to: the release of ${target.name} has no results at ${selectedRevisions.join(', ')}.`,
    );
  }
  const revisions = selectedRevisions.filter(
    (revision) => isOffered(previous, revision) || isOffered(current, revision),
  );
  const findings = compareReleases(previous, current, revisions);
  if (previous.definitions) return findings;
  const message = `The schemas and annotations of ${target.name} were not compared: the report of --compare-to has only names.`;
  emit({ type: 'note', text: message });
  return [...findings, { id: 'definitions', status: 'skip', message, reason: { code: 'no-definitions' } }];
}

/** --compare-to applies to every selected target, so only --skip excludes it, and --only can narrow it to some ids. */
export function includeComparison({ name, loadRelease }: TargetOutline, settings: RunSettings): RunSettings {
  const key = { target: name, lane: 'direct', side: 'server', revision: 'any', scenario: COMPARE_TO } as const;
  const isIncluded =
    settings.only.length === 0 || settings.only.some((text) => compilePattern(text).matchesScenario(key));
  return loadRelease && !isIncluded ? { ...settings, only: [...settings.only, COMPARE_TO] } : settings;
}

/** It runs after the other scenarios, so that a released image does not compete with the target. */
export const compareToSource: ScenarioSource<HostContext> = {
  location: 'host',
  listScenarios: ({ loadRelease }) =>
    loadRelease ? [{ name: COMPARE_TO, side: 'server', revisions: ['any'], scoredAt: ['any'], phase: 'after' }] : [],
  async runScenarios([key], context) {
    if (key) context.emit({ type: 'result', key, findings: await compareWithRelease(context) });
  },
};
