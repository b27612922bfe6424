import { intersection, uniq } from 'es-toolkit';
import { type Discovered, toOffer } from '../mcp/discovery.js';
import { getServerInfo } from '../mcp/server-info.js';
import type { Check } from '../model/check.js';
import { FEATURES } from '../model/fixture-features.js';
import type { ServerJob } from '../model/job.js';
import { REVISIONS } from '../model/revision.js';
import type { TargetInfo } from '../model/run-result.js';
import { listDefinitions } from './definitions.js';

/** The fields of the report's target that discovery provides. */
export function describeTarget({ proxy, server }: ServerJob, { profiles }: Discovered): Partial<TargetInfo> {
  const info = profiles.map(getServerInfo).at(-1);
  return {
    implementation: info && `${info.name} ${info.version}`.slice(0, 200),
    transport: 'url' in server ? 'http' : 'stdio',
    proxy: proxy && (proxy.replicas > 1 ? `${proxy.kind}, ${proxy.replicas} replicas` : proxy.kind),
    offers: profiles.map(toOffer),
    definitions: listDefinitions(profiles),
  };
}

/** An idle period of this length exceeds the default timeout of common proxies. */
const CONCLUSIVE_IDLE_SECONDS = 65;

function listRevisionNotes(
  { target, settings }: ServerJob,
  { unsupportedRevisions, failedRevisions }: Discovered,
): string[] {
  const notes = [...failedRevisions].map(
    (revision) => `${target} was not tested at ${revision}: ${unsupportedRevisions.get(revision)?.message}.`,
  );
  const isSelected = settings.revisions.length > 0;
  const omitted = REVISIONS.filter((revision) =>
    isSelected
      ? !settings.revisions.includes(revision)
      : unsupportedRevisions.has(revision) && !failedRevisions.has(revision),
  );
  if (omitted.length === 0) return notes;
  return [
    `${isSelected ? `Revisions not selected for ${target}:` : `${target} does not support`} ${omitted.join(', ')}.`,
    ...notes,
  ];
}

/** Returns what a pass does not show about this server. `proxyIdleSeconds` is the idle period on the proxy lane. */
export function listCoverageNotes(
  job: ServerJob,
  discovery: Discovered,
  checks: Check[],
  proxyIdleSeconds: number,
): string[] {
  const { target } = job;
  const { profiles } = discovery;
  const listSubjects = (code: string): string[] =>
    uniq(checks.flatMap(({ reason }) => (reason?.code === code && reason.subject) || []));
  const notes = listRevisionNotes(job, discovery);

  // Most features belong to only some revisions, so only those that a check required are named.
  const missingFeatures = intersection(Object.keys(FEATURES), listSubjects('no-fixtures'));
  if (profiles.length > 0 && profiles.every(({ features }) => features.length === 0)) {
    const unexercised = job.access.allowTools.length > 0 ? 'sampling' : 'results, progress, sampling';
    notes.push(
      `${target} has no fixtures, so ${unexercised} and elicitation were not exercised. Its own tools run only with --allow-tool or in a contract.`,
    );
  } else if (missingFeatures.length > 0) notes.push(`${target} has no fixtures for: ${missingFeatures.join(', ')}.`);
  const allowFlags = listSubjects('not-allowed');
  if (allowFlags.length > 0) {
    notes.push(
      `Some checks of ${target} require a tool or resource that is not a fixture. They run with: ${allowFlags.join(' ')}`,
    );
  }
  const hasIdlePass = checks.some(
    ({ lane, id, status }) => lane === 'proxy' && id === 'quiet-stream' && status === 'pass',
  );
  if (hasIdlePass && proxyIdleSeconds < CONCLUSIVE_IDLE_SECONDS) {
    notes.push(
      `Streams through the proxy of ${target} were idle for only ${proxyIdleSeconds} s. To test a longer period, pass --idle ${CONCLUSIVE_IDLE_SECONDS}.`,
    );
  }
  return notes;
}
