import type { CheckTraits } from '../model/check-traits.js';
import { auth } from './auth.js';
import { capabilities } from './capabilities.js';
import { catalogue } from './catalogue.js';
import { compatibility } from './compatibility/index.js';
import { cors } from './cors.js';
import { calls, features } from './features/index.js';
import { host } from './host.js';
import { lifecycle } from './lifecycle.js';
import { minimalClient } from './minimal-client.js';
import { origin } from './origin.js';
import type { CheckDefinition, Probe } from './probe.js';
import { redirects } from './redirects.js';
import { replicas } from './replicas.js';
import { revisions } from './revisions.js';
import { sessions } from './sessions.js';
import { stdio } from './stdio.js';
import { streaming } from './streaming.js';
import { traffic } from './traffic/index.js';
import { jsonRpc, streamableHttp } from './wire/index.js';

/** The probes that the runner executes, in the order of the reports. */
export const PROBES: Probe[] = [
  origin,
  host,
  capabilities,
  catalogue,
  revisions,
  redirects,
  cors,
  streaming,
  replicas,
  stdio,
  auth,
  streamableHttp,
  jsonRpc,
  lifecycle,
  sessions,
  features,
  calls,
  minimalClient,
  traffic,
  compatibility,
];

export function findProbeOfCheck(check: CheckDefinition): Probe {
  const probe = PROBES.find(({ checks }) => checks.includes(check));
  if (!probe) throw new Error(`The check ${check.id} is in no probe.`);
  return probe;
}

/** Returns the position of `check` among the checks of all probes. */
export function getCheckIndex(check: CheckDefinition): number {
  return PROBES.flatMap(({ checks }) => checks).indexOf(check);
}

export function mayCrashServer(scenario: string): boolean {
  return PROBES.some(({ name, mayCrash }) => mayCrash && name === scenario);
}

export function hasSideEffects(scenario: string): boolean {
  return PROBES.some((probe) => probe.hasSideEffects && probe.name === scenario);
}

/** Returns the traits of a probe's check, or undefined if `scenario` is not a probe. */
export function getCheckTraits({ scenario, id }: { scenario: string; id: string }): CheckTraits | undefined {
  const probe = PROBES.find(({ name }) => name === scenario);
  return probe && { ...probe.traits, ...probe.checks.find((check) => check.id === id)?.traits };
}
