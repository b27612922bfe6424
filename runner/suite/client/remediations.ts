import { isStateless } from '../../model/revision.js';
import type { ClientResult } from './run-scenario.js';
import { BASIC_SCENARIOS } from './scenarios.js';
import type { ClientScenario } from './schedule.js';

/** The usual fixes, by `scenario:id` pattern. The first match applies. */
const FIXES: [RegExp, string][] = [
  [/:wire-schema-valid$/, 'Correct the message named here, so that it matches the schema of the revision in use.'],
  [/^initialize:/, 'Begin with `initialize`, with a known protocolVersion and a clientInfo with name and version.'],
  [/^tools_call:/, 'Call the tool add_numbers, with numbers for a and b.'],
  [/^elicitation-/, 'Call the listed tool, accept its form, and fill each omitted field from its `default`.'],
  [/:client-sse-retry-timing$/, 'Wait for the milliseconds in the last `retry:` field, instead of your own backoff.'],
  [/^sse-retry:/, 'Call test_reconnection. When its stream closes early, resume it by GET with Last-Event-ID.'],
  [/:sep-2575-client-retry-supported-version$/, 'On error -32022, retry with a version from `data.supported`.'],
  [/^request-metadata:/, 'Send version, capabilities and client info in `_meta`, and the same version in the header.'],
  [
    /^sep-2322-/,
    'Call all four tools. Respond to `input_required` with a new id, echoing `requestState` only if the server sent one. ' +
      'The last tool omits `resultType`: if your SDK throws on that, catch it.',
  ],
  [
    /^http-standard-headers:/,
    'Send Mcp-Method on each POST, and Mcp-Name on tools/call, resources/read and prompts/get.',
  ],
  [
    /^http-custom-headers:/,
    'List the tools, make the `toolCalls` of the context, and mirror `x-mcp-header` arguments.',
  ],
  [/^http-invalid-tool-headers:/, 'Drop each tool whose `x-mcp-header` is invalid, and call those that remain.'],
  [/^json-schema-ref-no-deref:/, 'List the tools, and never fetch a `$ref` that points to the network.'],
  [/^json-schema-2020-12-/, 'Keep every keyword of an input schema, and pass it to json_schema_echo as `schema`.'],
  [/^sep-2640-client-no-prefetch:/, 'List the skills, and read none of their files until one is loaded.'],
  [/^sep-2640-/, 'Read SKILL.md, compare its size, digest and frontmatter with the listing, and stop on a difference.'],
  [/:pkce-/, 'Use PKCE with S256: send code_challenge when authorizing and code_verifier for the token.'],
  [
    /:resource-parameter-/,
    'Send the canonical URL of the server as `resource`, both when authorizing and for the token.',
  ],
  [/:sep-837-/, 'Set application_type when registering: `native` for a loopback redirect.'],
  [
    /^auth\/resource-mismatch:/,
    'Fetch the resource metadata, and stop if its `resource` is not the URL that you called.',
  ],
  [
    /^auth\/iss-/,
    'Compare `iss` with the recorded issuer, as a plain string. Require it when the metadata declares it.',
  ],
  [/^auth\/metadata-issuer-mismatch:/, 'Reject metadata whose `issuer` is not the one that it was fetched for.'],
  [/^auth\/scope-retry-limit:/, 'Authorize when challenged, and stop after at most three attempts.'],
  [/^auth\/scope-step-up:/, 'On 403 insufficient_scope, authorize again for the scopes held plus those required.'],
  [/^auth\/scope-/, 'Request the scope in WWW-Authenticate, or else all of scopes_supported, or else none.'],
  [/^auth\/offline-access-/, 'List the refresh_token grant, and request offline_access only if the issuer offers it.'],
  [/^auth\/token-endpoint-auth-/, 'Authenticate by a method in token_endpoint_auth_methods_supported.'],
  [/^auth\/basic-cimd:/, 'If the issuer accepts metadata documents, use the URL that this check expects as client_id.'],
  [/^auth\/authorization-server-migration:/, 'Keep credentials by issuer. On a new 401, discover and register again.'],
  [/^auth\/dpop/, 'Send a new DPoP proof with each request, under the DPoP scheme, with the last nonce given.'],
  [/^auth\/(pre-reg|client-cred|enterprise|cross-app|wif)/, 'Use the credentials in MCP_CONFORMANCE_CONTEXT.'],
  [/^auth\//, 'On 401, discover the issuer, register, follow the authorization redirect and fetch a token.'],
];

export function getCheckFix(scenario: string, id: string): string | undefined {
  return FIXES.find(([pattern]) => pattern.test(`${scenario}:${id}`))?.[1];
}

/** Returns the fix for a scenario that the client did not complete. `unmetId` is the first check that it did not pass. */
export function getExitFix({ scenario, revision }: ClientScenario, result: ClientResult, unmetId?: string): string {
  const { exit, traffic } = result;
  if (exit.kind === 'not-started') return 'Check that the program exists and is executable. It is started by /bin/sh.';
  if (traffic.length === 0) {
    const connectFix =
      'The client must connect to the URL in its last argument (from a container, with `--network host`).';
    const skipFix = BASIC_SCENARIOS.has(scenario)
      ? ''
      : ' If it does not support this scenario, exclude it with --skip.';
    return `${result.log.getTail() ? "See the client's output. " : ''}${connectFix}${skipFix}`;
  }
  if (exit.kind === 'crash') return "See the client's output before the crash.";
  if (exit.kind === 'timeout' && !unmetId) {
    return 'Close the connection and exit when the scenario is complete. If the client is only slow, raise --timeout.';
  }
  if (traffic.at(-1)?.status === 401 && !traffic.some(({ path }) => path?.includes('/.well-known/'))) {
    return "The server requires OAuth. For a client without OAuth, add --skip 'auth/*'.";
  }
  if (isStateless(revision) && traffic.some(({ body }) => /"method":\s*"initialize"/.test(body ?? ''))) {
    return `There is no \`initialize\` at ${revision}. Name the revisions that the client supports with --revision.`;
  }
  return getCheckFix(scenario, unmetId ?? '') ?? "See the client's output.";
}
