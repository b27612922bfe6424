/** Properties of the suite's client scenarios that its `list` command does not print. */
import type { RawCheck } from '../results.js';
import type { MockResult } from './mock-server.js';

/** Scenarios in which a correct client aborts, so a non-zero exit code is not a failure. */
export const ERROR_EXIT_SCENARIOS: ReadonlySet<string> = new Set([
  'auth/iss-normalized',
  'auth/iss-supported-missing',
  'auth/iss-unexpected',
  'auth/iss-wrong-issuer',
  'auth/metadata-issuer-mismatch',
  'auth/resource-mismatch',
  'auth/scope-retry-limit',
  'http-invalid-tool-headers',
  'sep-2640-client-verify-digest',
  'sep-2640-client-verify-frontmatter',
  'sep-2640-client-verify-size',
]);

/** Scenarios that every client supports. */
export const BASIC_SCENARIOS: ReadonlySet<string> = new Set(['initialize', 'tools_call']);

/** Scenarios whose context has a token that is issued when the mock server starts, and lasts five minutes or more. */
export const EXPIRING_TOKEN_SCENARIOS: ReadonlySet<string> = new Set([
  'auth/wif-jwt-bearer',
  'auth/enterprise-managed-authorization',
]);

/** Scenarios that measure the client's timing. */
export const TIMING_SCENARIOS: ReadonlySet<string> = new Set(['sse-retry']);

/** Scenarios that test a MUST at every revision at which they run, although a requirement set omits them. */
export const REQUIRED_SCENARIOS: ReadonlySet<string> = new Set(['auth/resource-mismatch']);

function requestsGrant(grantType: RegExp): (result: MockResult) => boolean {
  const getGrantType = ({ details }: RawCheck): unknown => (details?.body as { grant_type?: unknown })?.grant_type;
  return ({ raws }) => raws.some((raw) => grantType.test(String(getGrantType(raw))));
}

/** The scenarios of each extension, with the test for a client's use of it. */
const EXTENSIONS: [scenarios: RegExp, isUsed: (result: MockResult) => boolean][] = [
  [/^sep-2640-/, ({ traffic }) => traffic.some(({ body = '' }) => /"method":\s*"skills\//.test(body))],
  [
    /^auth\/dpop/,
    ({ traffic }) => traffic.some(({ rawHeaders = [] }) => rawHeaders.some((text) => /^dpop( |$)/i.test(text))),
  ],
  [/^auth\/client-credentials-/, requestsGrant(/^client_credentials$/)],
  [/^auth\/(enterprise-managed|cross-app|wif)-/, requestsGrant(/:(jwt-bearer|token-exchange)$/)],
];

/** An extension is optional, but its requirements bind a client that uses it. */
export function usesExtension(scenario: string, result: MockResult): boolean {
  return EXTENSIONS.some(([scenarios, isUsed]) => scenarios.test(scenario) && isUsed(result));
}
