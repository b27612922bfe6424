import type { Endpoint, RecordingHttpClient } from '../mcp/http-client.js';
import type { RevisionProfile, ServerInfo } from '../mcp/server-info.js';
import { runWithTimeout } from '../mcp/timeout.js';
import { type Check, type Exchange, formatCheckName, isFailureOrWarning } from '../model/check.js';
import type { TraitLookup } from '../model/check-traits.js';
import type { ProxyLane } from '../model/job.js';
import { TIMEOUTS } from '../model/timeouts.js';
import { createFailureClassifier, type FaultLayer } from './classify-failure.js';
import { findConnectivityFailure } from './connectivity-check.js';
import { findProxyFault, type ProxyEvidence, traceHasStatus } from './explain.js';
import { findBypassedGuards } from './guards.js';
import { type ProxyFault, toCause } from './proxy-faults.js';

export interface AttributionInput {
  /** The checks of both lanes. */
  checks: Check[];
  direct: Endpoint;
  proxied: Endpoint;
  proxy: ProxyLane;
  discovery: ServerInfo;
  /** The latest exchanges of each scenario on either lane, by `formatScenarioName`. */
  traces: Map<string, Exchange[]>;
  signal: AbortSignal;
  getCheckTraits: TraitLookup;
}

async function collectEvidence(
  input: AttributionInput,
  profile: RevisionProfile,
  checks: Check[],
): Promise<ProxyEvidence> {
  const { proxy, traces, signal, getCheckTraits } = input;
  const runOnLane = <Result>(
    endpoint: Endpoint,
    work: (client: RecordingHttpClient) => Promise<Result>,
  ): Promise<Result> => runWithTimeout(TIMEOUTS.attributionMs / 1000, endpoint, signal, work);
  const [connectivityFailure, bypassedGuards] = await runOnLane(input.direct, (direct) =>
    runOnLane(input.proxied, (proxied) => {
      const clients = { direct, proxied, profile, replicaCount: proxy.replicas };
      return Promise.all([
        findConnectivityFailure(clients),
        checks.some(isFailureOrWarning) ? findBypassedGuards(clients) : [],
      ]);
    }),
  );
  signal.throwIfAborted();
  return { connectivityFailure, bypassedGuards, checks, traces, replicaCount: proxy.replicas, getCheckTraits };
}

function attributeFailure(check: Check, layer: FaultLayer, evidence: ProxyEvidence[], input: AttributionInput): Check {
  if (layer === 'server') return check;
  const knownFault = evidence.map((revisionEvidence) => findProxyFault(check, revisionEvidence)).find(Boolean);
  if (!knownFault && layer === 'unknown') return { ...check, layer: undefined };
  const fault: ProxyFault = knownFault ?? {
    behavior: `changes the responses in ${check.scenario}`,
    fixKey: 'transparency',
  };
  // A check's own fix is for the server. A probe's fix also applies to a gateway that generates its own responses.
  const keepsFix = input.getCheckTraits(check) && ['transparency', 'responseHeader'].includes(fault.fixKey);
  return { ...check, layer: 'proxy', cause: toCause(fault, input.proxy.kind), fix: keepsFix ? check.fix : undefined };
}

/**
 * A check that expects a rejection also passes when the proxy rejects every request. Such a result becomes a skip if
 * another check reports the connectivity failure, and otherwise a failure.
 */
function invalidateResult(check: Check, evidence: ProxyEvidence, proxyKind: string, isReported: boolean): Check {
  const { connectivityFailure: failure, traces } = evidence;
  if (!failure?.status || failure.scope === 'some-requests' || !traceHasStatus(check, failure.status, traces))
    return check;
  const cause = toCause(failure.fault, proxyKind);
  const invalidated = {
    ...check,
    message: `The result is inconclusive, because valid requests also fail: ${cause.summary}.`,
    reason: { code: 'proxy-rejects-valid-requests' },
  };
  return isReported ? { ...invalidated, status: 'skip' } : { ...invalidated, status: 'fail', layer: 'proxy', cause };
}

/** Returns the checks in the same order, with `layer` and `cause` set on those that fail because of the proxy. */
export async function attributeFailures(input: AttributionInput): Promise<Check[]> {
  const { checks, discovery, proxy } = input;
  const classifyFailure = createFailureClassifier(checks, input.getCheckTraits);
  const passedNames = new Set(
    checks.filter(({ status }) => status === 'pass').map((check) => formatCheckName({ ...check, lane: 'proxy' })),
  );
  const proxyChecks = checks.filter(
    (check) => check.lane === 'proxy' && (isFailureOrWarning(check) || passedNames.has(formatCheckName(check))),
  );
  const evidenceByRevision = new Map<string, ProxyEvidence>();
  await Promise.all(
    discovery.profiles.map(async (profile) => {
      const revisionChecks = proxyChecks.filter(({ revision }) => revision === profile.revision || revision === 'any');
      if (revisionChecks.length > 0)
        evidenceByRevision.set(profile.revision, await collectEvidence(input, profile, revisionChecks));
    }),
  );

  const replacements = new Map<Check, Check>();
  for (const check of proxyChecks.filter(isFailureOrWarning)) {
    const evidence = discovery.profiles
      .filter(({ revision }) => check.revision === revision || check.revision === 'any')
      .flatMap(({ revision }) => evidenceByRevision.get(revision) ?? []);
    replacements.set(check, attributeFailure(check, classifyFailure(check), evidence, input));
  }
  const reportedRevisions = new Set(
    [...replacements.values()].filter(({ cause }) => cause).map(({ revision }) => revision),
  );
  for (const check of proxyChecks.filter((other) => !isFailureOrWarning(other))) {
    const evidence = evidenceByRevision.get(
      check.revision === 'any' ? (discovery.profiles.at(-1)?.revision ?? '') : check.revision,
    );
    if (evidence)
      replacements.set(check, invalidateResult(check, evidence, proxy.kind, reportedRevisions.has(check.revision)));
  }
  return checks.map((check) => replacements.get(check) ?? check);
}
