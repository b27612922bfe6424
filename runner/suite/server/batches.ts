import { difference, groupBy, sumBy } from 'es-toolkit';
import type { ServerScenario } from '../../engine/server-run.js';
import type { Suite } from '../suite.js';
import { SCENARIOS } from './scenario-rules.js';

/** A shorter batch would not repay the start of another process, so it is not split, and waits for a loaded one. */
const MIN_BATCH_SECONDS = 0.85;
/** The duration of a scenario that does not wait. */
const BASE_SECONDS = 0.05;

/** Estimates the duration of a scenario on a correct server. */
export function estimateSeconds({ scenario, applicability }: ServerScenario): number {
  const { waitSeconds = 0, waitSecondsWithoutFixtures = waitSeconds } = SCENARIOS[scenario] ?? {};
  return (
    BASE_SECONDS + (applicability.profile.features.includes('list-changes') ? waitSeconds : waitSecondsWithoutFixtures)
  );
}

const sumSeconds = (batch: ServerScenario[]): number => sumBy(batch, estimateSeconds);

export function isShortBatch(batch: ServerScenario[]): boolean {
  return sumSeconds(batch) < MIN_BATCH_SECONDS;
}

/** `server-stateless` changes the server's lists, which would affect `tools-list` and another run's subscription. */
export function changesLists({ scenario }: ServerScenario): boolean {
  return scenario === 'server-stateless';
}

function packBatches(tasks: ServerScenario[], maxSeconds: number): ServerScenario[][] {
  const listReaders = tasks.some(changesLists) ? tasks.filter(({ scenario }) => scenario === 'tools-list') : [];
  const firstBatch = [...listReaders, ...tasks.filter(changesLists)];
  const batches = [firstBatch];
  for (const task of difference(tasks, firstBatch).sort((a, b) => estimateSeconds(b) - estimateSeconds(a))) {
    const shortest = batches.reduce((a, b) => (sumSeconds(b) < sumSeconds(a) ? b : a));
    if (shortest.length === 0 || sumSeconds(shortest) + estimateSeconds(task) <= maxSeconds) shortest.push(task);
    else batches.push([task]);
  }
  return batches;
}

/**
 * Distributes scenarios among suite processes, and returns the longest batch first. A process serves one lane at one
 * revision. Such a group is split only until no batch is longer than the slowest scenario.
 */
export function toBatches(tasks: ServerScenario[], suite: Suite, isSerial: boolean): ServerScenario[][] {
  const groups = Object.values(groupBy(tasks, ({ lane, revision }) => `${lane} ${revision}`));
  const maxSeconds = isSerial ? Number.POSITIVE_INFINITY : Math.max(MIN_BATCH_SECONDS, ...tasks.map(estimateSeconds));
  const batches = groups.flatMap((group) => {
    if (suite.acceptsScenarioList) return packBatches(group, maxSeconds);
    // Without a scenario list, a process runs either one scenario or every scenario of a revision.
    const revisionScenarios = suite.scenarios.filter(
      ({ side, revisions }) => side === 'server' && revisions.some((revision) => revision === group[0]?.revision),
    );
    return group.length === revisionScenarios.length ? [group] : group.map((task) => [task]);
  });
  return batches.sort((a, b) => sumSeconds(b) - sumSeconds(a));
}
