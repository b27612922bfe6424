import { compareToSource } from '../contracts/compare-to.js';
import { contractSource } from '../contracts/source.js';
import { KnownNames } from '../engine/known-names.js';
import type { HostContext, ScenarioSource } from '../engine/scenario-source.js';
import { SUITE_VERSIONS } from '../model/versions.js';
import { containerSource } from '../probes/container.js';
import { shutdownSource } from '../probes/shutdown.js';
import { probeSource } from '../probes/source.js';
import { createAuthorizationSource } from '../suite/authorization/source.js';
import { createClientSuiteSource } from '../suite/client/source.js';
import { createServerSuiteSource } from '../suite/server/source.js';
import { loadSuite, type Suite } from '../suite/suite.js';

export const HOST_SOURCES: ScenarioSource<HostContext>[] = [
  containerSource,
  shutdownSource,
  contractSource,
  compareToSource,
];

/** Every source of scenarios, in report order. */
export function listSources(suite: Suite): ScenarioSource<never>[] {
  return [
    createServerSuiteSource(suite),
    createClientSuiteSource(suite),
    createAuthorizationSource(suite),
    probeSource,
    ...HOST_SOURCES,
  ];
}

/** The names that a selector may use. They include every bundled suite, so that one file serves them all. */
export async function loadKnownNames(suite?: Suite): Promise<KnownNames> {
  const bundled = await Promise.all(SUITE_VERSIONS.map((suiteVersion) => loadSuite({ suiteVersion })));
  const target = { name: '', side: 'server' as const, hasProxy: true, isContainer: true, contracts: [] };
  const sources = new Set([...(suite ? [suite] : []), ...bundled].flatMap(listSources));
  return new KnownNames([...sources].flatMap((source) => source.listScenarios(target, [])));
}
