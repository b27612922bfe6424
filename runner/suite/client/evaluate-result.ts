import { chunk } from 'es-toolkit';
import { type Exchange, type Finding, isFailureOrWarning, WHOLE_SCENARIO } from '../../model/check.js';
import { LIMITS } from '../../model/limits.js';
import { REDACTED, type Secrets } from '../../model/secrets.js';
import { type RawCheck, toFinding, WIRE_SCHEMA_CHECK } from '../results.js';
import { applyPreconditions } from './preconditions.js';
import { getCheckFix, getExitFix } from './remediations.js';
import type { ClientResult } from './run-scenario.js';
import { ERROR_EXIT_SCENARIOS, usesExtension } from './scenarios.js';
import type { ClientScenario } from './schedule.js';
import type { RecordedRequest } from './traffic.js';

/** The number of the client's last requests that a failure shows. */
const REPORTED_REQUEST_COUNT = 4;

export function describeExit({ exit, traffic }: ClientResult): string {
  const isSilent = traffic.length === 0 && exit.kind !== 'not-started';
  return `The client ${exit.description}${isSilent ? ', and sent no request to the server' : ''}.`;
}

/** Only the status of the mock server's response is known. */
function toExchange(request: RecordedRequest, secrets: Secrets): Exchange {
  const { method = '', path = '', rawHeaders = [], body = '', status } = request;
  const headers = chunk(rawHeaders, 2).map(([name = '', value = '']) => [
    name,
    // The scheme is kept, because Bearer instead of DPoP is a fault.
    /^(authorization|cookie|dpop)$/i.test(name) ? value.replace(/^(\w+ )?.*/, `$1${REDACTED}`) : value,
  ]);
  return {
    request: {
      method,
      path,
      headers: Object.fromEntries(headers),
      body: secrets.redact(body).slice(0, LIMITS.excerptBytes),
    },
    response: status === undefined ? undefined : { status, headers: {}, body: '' },
  };
}

/** Many client failures of the suite state only the requirement, so their `details` are added to the message. */
function toFindings(raws: RawCheck[], secrets: Secrets): Finding[] {
  return raws.flatMap((raw) => {
    const finding = toFinding(raw);
    if (!finding || !isFailureOrWarning(finding) || raw.errorMessage || !raw.details || raw.details.message)
      return finding ?? [];
    const details = JSON.stringify(secrets.redactData(raw.details)).slice(0, LIMITS.excerptBytes);
    return { ...finding, message: `${finding.message} ${details}` };
  });
}

/**
 * A client that did not complete the scenario passes no check. Failures observed before its exit are kept, because one
 * is often the cause. Later failures are consequences, so they are only named in the message.
 */
function evaluateIncomplete(key: ClientScenario, result: ClientResult, secrets: Secrets): Finding[] {
  const raws = result.traffic.length > 0 ? result.raws : [];
  const listFailures = (predicate: (raw: RawCheck) => boolean): Finding[] =>
    toFindings(raws.filter(predicate), secrets).filter(isFailureOrWarning);
  const isBeforeExit = ({ id, timestamp = '' }: RawCheck): boolean =>
    id === WIRE_SCHEMA_CHECK || Date.parse(timestamp) < result.exitedAt;
  const unmetIds = [...new Set(listFailures((raw) => !isBeforeExit(raw)).map(({ id }) => id))];
  const { kind } = result.exit;
  const scenarioFailure: Finding = {
    id: WHOLE_SCENARIO,
    status: 'fail',
    message: describeExit(result) + (unmetIds.length > 0 ? ` It had not passed ${unmetIds.join(', ')}.` : ''),
    reason: { code: kind === 'clean' ? 'client-sent-nothing' : `client-${kind}` },
    fix: getExitFix(key, result, unmetIds[0]),
  };
  return [scenarioFailure, ...listFailures(isBeforeExit)];
}

function evaluateComplete(key: ClientScenario, result: ClientResult, secrets: Secrets): Finding[] {
  const findings = applyPreconditions(toFindings(result.raws, secrets), result);
  // The suite skips the checks of an extension that the client does not use. That is acceptable only if it is optional.
  if (findings.some(({ status }) => status !== 'skip' || !key.scored)) return findings;
  const message = 'The client sent requests, but none that this scenario checks.';
  return [{ id: WHOLE_SCENARIO, status: 'fail', message, reason: { code: 'nothing-checked' } }, ...findings];
}

/** Returns the findings of one client scenario, from the suite's checks and the client's exit. */
export function evaluateClientResult(key: ClientScenario, result: ClientResult, secrets: Secrets): Finding[] {
  const { exit, traffic, log } = result;
  const isExpectedExit = exit.kind === 'clean' || (exit.kind === 'error' && ERROR_EXIT_SCENARIOS.has(key.scenario));
  const findings = (traffic.length > 0 && isExpectedExit ? evaluateComplete : evaluateIncomplete)(key, result, secrets);
  const exchanges = traffic.slice(-REPORTED_REQUEST_COUNT).map((request) => toExchange(request, secrets));
  const evidence = findings.some(isFailureOrWarning) && {
    log: log.getTail() || undefined,
    exchanges: exchanges.length > 0 ? exchanges : undefined,
  };
  const isScored = key.scored || usesExtension(key.scenario, result);
  return findings.map((finding) => ({
    ...finding,
    ...evidence,
    // An invalid message breaks a MUST in any scenario.
    scored: isScored || (finding.id === WIRE_SCHEMA_CHECK && finding.reason?.code === 'suite-failure'),
    fix: finding.fix ?? getCheckFix(key.scenario, finding.id),
  }));
}
