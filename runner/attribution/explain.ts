import { isEqual, maxBy } from 'es-toolkit';
import { type Check, type Exchange, formatScenarioName, isFailureOrWarning, WHOLE_SCENARIO } from '../model/check.js';
import type { TraitLookup } from '../model/check-traits.js';
import type { ConnectivityFailure } from './connectivity-check.js';
import { findDifference, getMethod, pairExchanges } from './difference.js';
import type { HeaderGuard } from './guards.js';
import {
  BUFFERS_EVENTS,
  BUFFERS_GZIP_EVENTS,
  CLOSES_IDLE_STREAMS,
  ISSUES_NO_SESSION,
  NO_SESSION_AFFINITY,
  type ProxyFault,
} from './proxy-faults.js';

/** The scenarios that require a session at the revisions that have sessions. */
const SESSION_SCENARIOS = /session|server-sse-|sampling|elicitation/;
/** The suite's scenario that forges Host and Origin together. */
const REBINDING_SCENARIO = 'dns-rebinding-protection';

/** What is known about the proxy at one revision. */
export interface ProxyEvidence {
  connectivityFailure?: ConnectivityFailure;
  bypassedGuards: HeaderGuard[];
  /** The checks of the proxy lane. */
  checks: Check[];
  traces: Map<string, Exchange[]>;
  replicaCount: number;
  getCheckTraits: TraitLookup;
}

export function traceHasStatus(check: Check, status: number | undefined, traces: ProxyEvidence['traces']): boolean {
  const trace = traces.get(formatScenarioName(check)) ?? check.exchanges ?? [];
  return trace.some(({ response }) => response?.status === status);
}

/** If events are delayed only for a client that accepts gzip, the compression is the cause. */
function selectBufferingFault({ checks, getCheckTraits }: ProxyEvidence): ProxyFault {
  const failedProperties = checks.filter(isFailureOrWarning).map((check) => getCheckTraits(check)?.stream);
  const isGzipOnly = failedProperties.includes('compressed-delivery') && !failedProperties.includes('delivery');
  return isGzipOnly ? BUFFERS_GZIP_EVENTS : BUFFERS_EVENTS;
}

function findStreamFault(check: Check, evidence: ProxyEvidence): ProxyFault | undefined {
  const property = evidence.getCheckTraits(check)?.stream;
  const exchange = check.exchanges?.[0];
  if (!property || check.id === WHOLE_SCENARIO || !exchange) return undefined;
  const status = exchange.response?.status ?? 200;
  if (exchange.error || status === 502 || status === 504) return CLOSES_IDLE_STREAMS;
  // A stream that was rejected, or that ended with its response, was neither buffered nor closed early.
  if (status !== 200 || /"(result|error)":/.test(exchange.response?.body ?? '')) return undefined;
  return property === 'idle' ? CLOSES_IDLE_STREAMS : selectBufferingFault(evidence);
}

/** Returns the difference between the lanes' traces that is most likely the cause of this check's failure. */
function findTraceFault(check: Check, evidence: ProxyEvidence): ProxyFault | undefined {
  const [directTrace = [], proxiedTrace = []] = (['direct', 'proxy'] as const).map((lane) =>
    evidence.traces.get(formatScenarioName({ ...check, lane })),
  );
  const differences = [...pairExchanges(directTrace, proxiedTrace)].flatMap(([exchange, directExchange]) => {
    const fault = findDifference(directExchange, exchange, evidence.replicaCount);
    if (!fault) return [];
    const matches = [
      check.exchanges?.some((other) => isEqual(other.request, exchange.request)),
      check.exchanges?.some((other) => getMethod(other) === getMethod(exchange)),
      check.exchanges?.some(({ response }) => response?.status === exchange.response?.status),
      // The suite's ids spell resources/directory/read as directory-read.
      check.id.includes(getMethod(exchange).split('/').slice(-2).join('-')),
      // Every compressed stream has this difference, even if the compression flushes.
      fault !== BUFFERS_GZIP_EVENTS,
    ];
    return [{ fault, score: matches.filter(Boolean).length }];
  });
  // A missing session is a difference in every scenario, but it is the cause only in those that require a session.
  const otherDifferences = differences.filter(({ fault }) => fault !== ISSUES_NO_SESSION);
  const requiresSession = SESSION_SCENARIOS.test(check.scenario) || evidence.getCheckTraits(check)?.stream;
  if (otherDifferences.length < differences.length && requiresSession) return ISSUES_NO_SESSION;
  const fault = maxBy(otherDifferences, ({ score }) => score)?.fault;
  return fault === BUFFERS_EVENTS ? selectBufferingFault(evidence) : fault;
}

/** Returns why a check fails behind the proxy, from the strongest evidence first, or undefined if none applies. */
export function findProxyFault(check: Check, evidence: ProxyEvidence): ProxyFault | undefined {
  const { connectivityFailure: failure, bypassedGuards, traces, getCheckTraits } = evidence;
  const guard = bypassedGuards.find(
    ({ header }) => check.scenario === REBINDING_SCENARIO || getCheckTraits(check)?.guardHeader === header,
  );
  if (guard) return guard.fault;
  if (failure && (failure.scope === 'handshake' || traceHasStatus(check, failure.status, traces))) return failure.fault;
  const isSessionLost =
    check.id === 'sessions-survive' && [400, 404].includes(check.exchanges?.[0]?.response?.status ?? 0);
  return findStreamFault(check, evidence) ?? (isSessionLost ? NO_SESSION_AFFINITY : findTraceFault(check, evidence));
}
