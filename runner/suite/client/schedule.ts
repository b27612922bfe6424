import { difference, partition, sortBy } from 'es-toolkit';
import type { ScenarioKey } from '../../model/check.js';
import type { Revision } from '../../model/revision.js';
import { BASIC_SCENARIOS, EXPIRING_TOKEN_SCENARIOS, TIMING_SCENARIOS } from './scenarios.js';

export interface ClientScenario extends ScenarioKey {
  revision: Revision;
  /** The scenario's requirements bind every client. */
  scored: boolean;
}

/** The number of scenarios in which the client must fail to work before the run is aborted. */
export const SMOKE_TEST_COUNT = 4;

export interface ClientSchedule {
  /** The simplest scenarios, all different and spread over the revisions. They show whether the client works at all. */
  smokeTests: ClientScenario[];
  /** These follow the smoke tests, as slots become free. */
  concurrent: ClientScenario[];
  /** These run last, one at a time. */
  serial: ClientScenario[];
}

export function scheduleClientScenarios(keys: ClientScenario[]): ClientSchedule {
  const newestFirst = keys.toSorted((a, b) => b.revision.localeCompare(a.revision));
  const [serial, untimed] = partition(newestFirst, ({ scenario }) => TIMING_SCENARIOS.has(scenario));
  const simplestFirst = sortBy(untimed, [({ scenario }) => !BASIC_SCENARIOS.has(scenario), ({ scored }) => !scored]);
  const smokeTests: ClientScenario[] = [];
  while (smokeTests.length < SMOKE_TEST_COUNT) {
    const candidates = simplestFirst.filter((key) => !smokeTests.some(({ scenario }) => scenario === key.scenario));
    const next =
      candidates.find((key) => !smokeTests.some(({ revision }) => revision === key.revision)) ?? candidates[0];
    if (!next) break;
    smokeTests.push(next);
  }
  const concurrent = sortBy(difference(untimed, smokeTests), [
    ({ scenario }) => !EXPIRING_TOKEN_SCENARIOS.has(scenario),
  ]);
  return { smokeTests, concurrent, serial };
}
