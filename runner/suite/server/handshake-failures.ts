import type { Attempt } from '../../engine/retry-queue.js';
import { findRpcMethod } from '../../mcp/json-rpc.js';
import { type Finding, isFailureOrWarning } from '../../model/check.js';
import { SCENARIOS } from './scenario-rules.js';

/** The scenario, and its check, that reports an `initialize` result which the suite's client rejects. */
export const HANDSHAKE_CHECK = 'server-initialize';

/** Returns true if a scenario failed because the suite's client got an `initialize` result and then sent nothing. */
export function failsAtHandshake(scenario: string, { findings, exchanges }: Attempt): boolean {
  if (scenario === HANDSHAKE_CHECK || SCENARIOS[scenario]?.expectsOnlyRejections) return false;
  const posts = exchanges.filter(({ request }) => request.method === 'POST');
  return (
    posts.length > 0 &&
    findings.some(isFailureOrWarning) &&
    posts.every(({ request, response }) => findRpcMethod(request.body) === 'initialize' && response?.status === 200)
  );
}

/** Replaces every result that the rejected handshake decided by a skip. */
export function skipAfterHandshakeFailure(findings: Finding[]): Finding[] {
  const subject = `${HANDSHAKE_CHECK}:${HANDSHAKE_CHECK}`;
  const message = `The suite's client rejected the initialize result: see ${subject}.`;
  return findings.map((finding) =>
    finding.status === 'not-applicable'
      ? finding
      : { id: finding.id, spec: finding.spec, status: 'skip', message, reason: { code: 'dependency-failed', subject } },
  );
}
