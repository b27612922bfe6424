import type { Finding } from '../../model/check.js';
import type { MockResult } from './mock-server.js';

/** A condition for checks that the suite also passes when the client did not reach the tested step. */
interface Precondition {
  id: RegExp;
  isMet(result: MockResult): boolean;
  /** Completes "the client …" when the condition is not met. */
  failure: string;
}

const hasCheck =
  (id: string, status: string) =>
  ({ raws }: MockResult): boolean =>
    raws.some((raw) => raw.id === id && raw.status === status);

const PRECONDITIONS: Precondition[] = [
  {
    id: /^wire-schema-valid$/,
    isMet: ({ traffic }) => traffic.some(({ method, body }) => method === 'POST' && body?.includes('"jsonrpc"')),
    failure: 'sent no JSON-RPC message',
  },
  {
    id: /^resource-mismatch-rejected$/,
    isMet: hasCheck('prm-pathbased-requested', 'SUCCESS'),
    failure: 'did not fetch the resource metadata that it should reject',
  },
  {
    id: /^scope-retry-limit$/,
    isMet: ({ traffic }) => traffic.some(({ status }) => status === 403),
    failure: 'sent no request with a token that the server could reject',
  },
  {
    id: /^sep-2352-no-/,
    isMet: hasCheck('sep-2352-reregister-on-as-change', 'SUCCESS'),
    failure: 'did not register with the second issuer',
  },
  {
    id: /^sep-2243-x-mcp-header-/,
    isMet: hasCheck('sep-2243-client-reject-invalid-tool', 'SUCCESS'),
    failure: 'did not call the valid tool either',
  },
  {
    id: /^client-sse-graceful-reconnect$/,
    isMet: hasCheck('outgoing-stream-close', 'INFO'),
    failure: 'did not call the tool whose stream the server closes',
  },
];

/** Replaces each pass whose precondition is not met by a failure, or by a skip if another check already fails. */
export function applyPreconditions(findings: Finding[], result: MockResult): Finding[] {
  const status = findings.some((finding) => finding.status === 'fail') ? 'skip' : 'fail';
  return findings.map((finding) => {
    const precondition = PRECONDITIONS.find(({ id }) => id.test(finding.id));
    if (finding.status !== 'pass' || !precondition || precondition.isMet(result)) return finding;
    const message = `The check was not exercised: the client ${precondition.failure}.`;
    return { ...finding, status, message, reason: { code: 'not-exercised' } };
  });
}
