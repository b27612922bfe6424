import { partition } from 'es-toolkit';
import { get } from 'es-toolkit/compat';
import { getExchangeError } from '../../mcp/exchange-recording.js';
import { findHeader } from '../../mcp/headers.js';
import { isJson, METHOD_NOT_FOUND } from '../../mcp/json-rpc.js';
import type { Exchange } from '../../model/check.js';
import type { RawCheck } from '../results.js';
import { FIXTURE_SCENARIOS, HTTP, useFixtures } from './fixture-rules.js';
import type { Rule, ScenarioRule } from './rule.js';
import { rejectsUndeclaredSubscription } from './stream-checks.js';

const INVALID_PARAMS = -32602;

const LISTABLE: Rule = { someCapability: ['tools', 'prompts', 'resources'] };
const SKILLS: Rule = { capabilities: ['extensions.io.modelcontextprotocol/skills'], mayBeUntestable: true };

const useProduct = (method: string): Rule => ({ getProductMethod: () => method });
const requireCapability = (capability: string): Rule => ({ capabilities: [capability] });

const getErrorCode = (body: unknown): unknown => (isJson(body) && isJson(body.error) ? body.error.code : undefined);

/** Descriptions are optional in every revision. */
const OPTIONAL_DESCRIPTION: Rule = {
  isStricterThanSpec: ({ errorMessage = '' }) =>
    errorMessage.split('; ').every((problem) => /^(Tool|Prompt) \d+: missing description$/.test(problem)),
};
/** Any result may have `_meta`. */
const OPTIONAL_META: Rule = {
  isStricterThanSpec: ({ details }) => isJson(details?.result) && Object.keys(details.result).join() === '_meta',
};
/** The `Mcp-Name` cases call the first listed tool. They share their ids with the `Mcp-Method` cases. */
const NAME_HEADER_CASES: Rule = {
  getProductMethod: ({ details }) => (details?.mcpNameHeader === undefined ? undefined : 'tools/call'),
};

/** The suite excuses only error -32601. SDK 2 sends -32603 when `maxSubscriptions` is 0. */
const SUBSCRIPTION: Rule = {
  isUndeclared: ({ details }, capabilities) =>
    rejectsUndeclaredSubscription(details?.firstFrame ?? [details?.streamFrames].flat()[0], capabilities),
  fix: "Acknowledge subscriptions/listen first, and put the request's id in the _meta of each notification. Or declare neither listChanged nor subscribe, and respond with an error.",
};

/** The suite makes up the tool's arguments. A server that rejects only those has accepted the headers. */
function rejectsOnlyArguments({ name = '', details }: RawCheck): boolean {
  return /^Server(Accepts|Literal)/.test(name) && getErrorCode(details?.responseBody) === INVALID_PARAMS;
}

/** The suite takes an empty name or version, which the schema allows, for a missing one. */
function hasServerInfo({ details }: RawCheck): boolean {
  const info: unknown = get(details, ['result', '_meta', 'io.modelcontextprotocol/serverInfo']);
  return isJson(info) && typeof info.name === 'string' && typeof info.version === 'string';
}

/** Returns true if the request with the forged Host was not served, while the one with the valid Host was. */
function isRejectedWithoutResult({ details }: RawCheck, exchanges: Exchange[]): boolean {
  const [[forged], controls] = partition(
    exchanges,
    ({ request }) => findHeader(request.headers, 'host') === details?.hostHeader,
  );
  if (!forged || !controls.some(({ response }) => response && response.status < 500)) return false;
  if (!forged.response) return (getExchangeError(forged) as NodeJS.ErrnoException | undefined)?.code === 'ECONNRESET';
  const { status, headers, body } = forged.response;
  // The suite reads only JSON, and a recorded body may be compressed or incomplete.
  const mayHaveResult =
    /"result"\s*:/.test(body) ||
    /^text\/event-stream/i.test(findHeader(headers, 'content-type') ?? '') ||
    findHeader(headers, 'mcp-session-id') !== undefined ||
    (isJson(details?.body) && 'result' in details.body) ||
    (findHeader(headers, 'content-encoding') !== undefined && /json/i.test(findHeader(headers, 'content-type') ?? ''));
  return status >= 300 || !mayHaveResult;
}

/** Checks that the suite adds to any scenario. */
export const COMMON_CHECKS: Record<string, Rule> = {
  'wire-schema-valid': { fix: "Send only messages that the revision's JSON Schema allows." },
  'wire-schema-harness-error': {},
};

/** The rules for each server scenario of the pinned suites. A scenario is scored unless its rule says otherwise. */
export const SCENARIOS: Record<string, ScenarioRule> = {
  'server-initialize': {
    fix: 'Respond to every initialize request with protocolVersion, capabilities and serverInfo.',
    checks: {
      'server-initialize': {},
      'server-session-id-visible-ascii': {
        ...HTTP,
        session: true,
        fix: 'Use only visible ASCII characters in Mcp-Session-Id.',
      },
    },
  },
  'server-session-lifecycle': {
    ...HTTP,
    session: true,
    fix: 'End the session on DELETE, or respond with 405. Respond with 404 to an unknown or ended Mcp-Session-Id.',
    checks: {
      // The specification sets no status for DELETE, so only a server error gates.
      'server-session-delete-accepted': { isStricterThanSpec: ({ details }) => Number(details?.statusCode) < 500 },
      'server-session-terminated-returns-404': {
        fix: "Respond with 404 to an unknown or ended Mcp-Session-Id: a client starts a new session only on 404. The example in SDK 1's README responds with 400.",
      },
      'server-session-*': {},
    },
  },
  'server-stateless': {
    waitSeconds: 2,
    waitSecondsWithoutFixtures: 0.8,
    // The suite waits 0.5 to 1.5 s for the messages of a stream.
    isSuiteTimeout: ({ errorMessage = '' }) =>
      /^(Failed to (open|receive)|Logging target endpoint|Strict subscription filtering) .*frame|^Mutated the \w+ list but no /.test(
        errorMessage,
      ),
    fix: 'Serve 2026-07-28 through an SDK that implements it, with no middleware that alters its errors or statuses.',
    checks: {
      'sep-2575-request-meta-*': {},
      'sep-2575-server-implements-discover': {},
      'sep-2575-server-identifies-in-result-meta': { isConforming: hasServerInfo },
      'sep-2575-server-declares-prompts-in-discover': {},
      'sep-2575-discover-capabilities-match-handlers': {},
      'sep-2575-server-unsupported-version-error': {},
      'sep-2575-server-sends-subscription-ack': SUBSCRIPTION,
      'sep-2575-server-tags-subscription-id': SUBSCRIPTION,
      'sep-2575-http-server-error-jsonrpc-id': HTTP,
      'sep-2575-http-server-meta-invalid-400': HTTP,
      'sep-2575-http-server-unsupported-version-400': HTTP,
      'sep-2575-http-server-header-mismatch-400': HTTP,
      'sep-2575-http-server-method-not-found-404*': HTTP,
      'sep-2575-server-rejects-undeclared-capability': useFixtures('test_missing_capability'),
      'sep-2575-missing-capability-http-400': { ...HTTP, ...useFixtures('test_missing_capability') },
      'sep-2575-http-server-no-independent-requests-on-stream': useFixtures('test_streaming_elicitation'),
      'sep-2575-server-no-log-without-loglevel': useFixtures('test_logging_tool'),
      'sep-2575-server-honors-notification-filter': { ...useFixtures('test_trigger_tool_change'), sharedMemory: true },
      'sep-2575-server-sends-tools-list-changed-on-subscription': {
        ...useFixtures('test_trigger_tool_change'),
        sharedMemory: true,
      },
      'sep-2575-server-sends-prompts-list-changed-on-subscription': {
        ...useFixtures('test_trigger_prompt_change'),
        sharedMemory: true,
      },
    },
  },
  ping: { fix: 'Respond to ping with an empty result.', checks: { ping: OPTIONAL_META } },
  'logging-set-level': {
    capabilities: ['logging'],
    fix: 'Respond to logging/setLevel with an empty result, or do not declare logging.',
    checks: { 'logging-set-level': OPTIONAL_META },
  },
  'tools-list': {
    capabilities: ['tools'],
    fix: 'Give each tool a name, a description and an object inputSchema, and list them in a fixed order.',
    checks: {
      'tools-list': OPTIONAL_DESCRIPTION,
      'tools-name-format': { fix: 'Name tools with 1 to 128 letters, digits, "_", "-" and ".".' },
      'tools-list-deterministic-order': {},
    },
  },
  'resources-list': {
    capabilities: ['resources'],
    fix: 'Give each resource a uri and a name.',
    checks: { 'resources-list': {} },
  },
  'prompts-list': {
    capabilities: ['prompts'],
    fix: 'Give each prompt a name and a description.',
    checks: { 'prompts-list': OPTIONAL_DESCRIPTION },
  },
  'server-sse-multiple-streams': {
    ...HTTP,
    capabilities: ['tools'],
    fix: "Send the response to each concurrent request in that request's own HTTP response.",
    checks: {
      'server-sse-multiple-streams-session': { session: true },
      'server-sse-multiple-streams-error': {},
      'server-accepts-multiple-post-streams': {},
      'server-sse-streams-functional': {},
    },
  },
  'dns-rebinding-protection': {
    ...HTTP,
    expectsOnlyRejections: true,
    checks: {
      'localhost-host-rebinding-rejected': {
        // The specification sets no status. A proxy may respond to an unknown Host with an empty page, or disconnect.
        isConforming: isRejectedWithoutResult,
        fix: 'Validate Host and Origin against allowlists. The SDKs stop doing so by default once a server binds 0.0.0.0: pass allowedHosts.',
      },
      'localhost-host-valid-accepted': { origin: true, fix: 'Accept the Origin given with --allowed-origin.' },
    },
  },
  'sep-2164-resource-not-found': {
    capabilities: ['resources'],
    fix: 'Respond to resources/read for an unknown URI with error -32602.',
    checks: {
      'sep-2164-no-empty-contents': {},
      'sep-2164-error-code': {},
      // The specification shows data.uri in an example, and does not require it.
      'sep-2164-data-uri': { isStricterThanSpec: () => true, fix: "Name the URI in the error's data.uri." },
    },
  },
  caching: {
    ...LISTABLE,
    fix: 'Give each list and read result a ttlMs and a cacheScope.',
    checks: {
      'sep-2549-caching-connection': {},
      'sep-2549-tools-list-caching-hints': requireCapability('tools'),
      'sep-2549-prompts-list-caching-hints': requireCapability('prompts'),
      'sep-2549-resources-list-caching-hints': requireCapability('resources'),
      'sep-2549-resources-read-caching-hints': { ...requireCapability('resources'), ...useProduct('resources/read') },
      // A server with no templates need not have the method.
      'sep-2549-resources-templates-list-caching-hints': {
        ...requireCapability('resources'),
        isStricterThanSpec: ({ details }) => getErrorCode(details) === METHOD_NOT_FOUND,
      },
      'sep-2549-ttl-non-negative': {},
      'sep-2549-cache-scope-valid': {},
    },
  },
  'http-header-validation': {
    ...HTTP,
    capabilities: ['tools'],
    mayBeUntestable: true,
    fix: 'Compare Mcp-Method and Mcp-Name with the body, and reject a mismatch with 400 and error -32020.',
    checks: {
      'sep-2243-server-standard-setup': {},
      'sep-2243-server-reject-invalid-headers': NAME_HEADER_CASES,
      'sep-2243-server-reject-error-code': { ...NAME_HEADER_CASES, isMust: true },
      'sep-2243-server-accepts-whitespace-header-value': {
        ...useProduct('tools/call'),
        isConforming: rejectsOnlyArguments,
      },
      'sep-2243-header-name-case-insensitive': {},
    },
  },
  // The suite calls the first tool that has an x-mcp-header parameter, whatever its name.
  'http-custom-header-server-validation': {
    ...HTTP,
    capabilities: ['tools'],
    mayBeUntestable: true,
    fix: 'Decode each Mcp-Param header, compare it with its argument, and reject a mismatch with 400 and error -32020.',
    isConforming: rejectsOnlyArguments,
    // The specification does not require a decoder to reject Base64 without padding.
    isStricterThanSpec: ({ name = '' }) => name.startsWith('ServerRejectsInvalidBase64Padding'),
    checks: { 'sep-2243-server-*': useProduct('tools/call') },
  },
  'input-required-result-unsupported-methods': {
    someCapability: ['tools', 'prompts'],
    fix: 'Return input_required only from tools/call, prompts/get and resources/read.',
    checks: { 'sep-2322-not-on-unsupported-requests': {} },
  },
  'sep-2640-skills-directory': {
    ...SKILLS,
    checks: {
      'sep-2640-capability-directory-read-flag': {},
      'sep-2640-directory-read-*': useProduct('resources/directory/read'),
    },
  },
  'sep-2640-skills-enumeration': {
    ...SKILLS,
    checks: {
      'sep-2640-capability-commits-to-methods': useProduct('skills/get'),
      'sep-2640-skills-get-*': useProduct('skills/get'),
      'sep-2640-skillmd-*': useProduct('resources/read'),
      'sep-2640-entry-frontmatter-identical': useProduct('resources/read'),
      'sep-2640-*': {},
    },
  },
  'sep-2640-skills-manifest': {
    ...SKILLS,
    checks: {
      'sep-2640-skillmd-*': useProduct('resources/read'),
      'sep-2640-final-segment-equals-name': useProduct('resources/read'),
      'sep-2640-meta-prefix': useProduct('resources/read'),
    },
  },
  ...FIXTURE_SCENARIOS,
};
