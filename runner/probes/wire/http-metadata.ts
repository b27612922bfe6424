import type { HttpRequest } from '../../mcp/http-response.js';
import {
  HEADER_MISMATCH,
  INVALID_REQUEST,
  METHOD_NOT_FOUND,
  UNSUPPORTED_PROTOCOL_VERSION,
} from '../../mcp/json-rpc.js';
import { encodeBase64Header } from '../../mcp/wire-format.js';
import { REVISIONS, STATELESS_SINCE } from '../../model/revision.js';
import { SDK_DEVIATIONS, type SdkDeviation } from '../../model/sdk-deviations.js';
import { assertThat } from '../assertions.js';
import type { CheckContext } from '../context.js';
import { getStreamHeadersWaitMs, requireConclusive, tryRequest } from '../http-outcome.js';
import { defineCheck } from '../probe.js';
import { createUnknownName } from '../unknown-names.js';
import { supportsRevision } from './http-messages.js';
import {
  assertServed,
  buildMessage,
  getWorkingClient,
  listFeatureRequests,
  listNamedMethods,
  type RawOutcome,
  sendRawRequest,
  toRawRequest,
} from './raw-requests.js';

const revisions = { since: STATELESS_SINCE };
const specPath = 'basic/transports/streamable-http#server-validation';
const COMPATIBILITY_SPEC = 'basic/transports/streamable-http#earlier-streamable-http-revisions';
const NAMED_CAPABILITIES = ['tools', 'prompts', 'resources'];
const buildFix = (header: string): string =>
  `Compare ${header} with the body before dispatching. If it is missing or differs, respond with HTTP 400 and error -32020.`;

function assertMismatchError(
  { status, response, evidence }: RawOutcome,
  otherCodes: number[] = [],
  deviation?: SdkDeviation,
): void {
  const hasCode = [HEADER_MISMATCH, ...otherCodes].includes(response?.error?.code as number);
  assertThat(status === 400 && hasCode, { ...evidence, expected: `HTTP 400 with error ${HEADER_MISMATCH}`, deviation });
}

/** Returns the SDK behavior that matches a `server/discover` which was rejected as a request of its header's revision. */
function findOlderHeaderDeviation({ status, response }: RawOutcome): SdkDeviation | undefined {
  const code = response?.error?.code;
  if (status === 200 && code === METHOD_NOT_FOUND) return SDK_DEVIATIONS.olderHeaderUnknownMethod;
  const needsSession = status === 400 && response?.id === null && code === INVALID_REQUEST;
  return needsSession ? SDK_DEVIATIONS.olderHeaderNeedsSession : undefined;
}

async function sendWithHeaders(
  context: CheckContext,
  subject: string,
  headers: HttpRequest['headers'],
): Promise<RawOutcome> {
  const body = JSON.stringify(buildMessage(await getWorkingClient(context)));
  return sendRawRequest(context, subject, { body, headers, responseCount: 1 });
}

async function supportsStatefulRevision(context: CheckContext): Promise<boolean> {
  for (const revision of REVISIONS.filter((candidate) => candidate < STATELESS_SINCE).reverse()) {
    if (await supportsRevision(context, revision)) return true;
  }
  return false;
}

export const methodHeader = defineCheck({
  id: 'method-header',
  requirement: {
    level: 'MUST',
    summary: 'A missing `Mcp-Method`, or one that differs from the body, gets HTTP 400 and error -32020.',
    specPath,
  },
  prerequisites: { revisions },
  fix: buildFix('Mcp-Method'),
  async run(context) {
    for (const value of [null, 'tools/list', 'SERVER/DISCOVER']) {
      const subject = `server/discover ${value ? `with Mcp-Method ${value}` : 'without Mcp-Method'}`;
      assertMismatchError(await sendWithHeaders(context, subject, { 'Mcp-Method': value }));
    }
    const client = await getWorkingClient(context);
    for (const { method, params } of listFeatureRequests(context)) {
      for (const value of [null, 'server/discover']) {
        const request = toRawRequest(client.buildRequest(method, params, { headers: { 'Mcp-Method': value } }));
        const subject = `${method} ${value ? `with Mcp-Method ${value}` : 'without Mcp-Method'}`;
        assertMismatchError(await sendRawRequest(context, subject, request));
      }
    }
  },
});

export const nameHeader = defineCheck({
  id: 'name-header',
  requirement: {
    level: 'MUST',
    summary: 'A missing `Mcp-Name`, or one that differs from the body, gets HTTP 400 and error -32020.',
    specPath,
  },
  prerequisites: { revisions, someCapability: NAMED_CAPABILITIES },
  dependsOn: [methodHeader],
  fix: buildFix('Mcp-Name'),
  async run(context) {
    const client = await getWorkingClient(context);
    for (const { method, key, prefix } of listNamedMethods(context)) {
      const name = prefix + createUnknownName();
      const variants = {
        'without Mcp-Name': null,
        'with another Mcp-Name': `${name}-other`,
        'with Mcp-Name in upper case': name.toUpperCase(),
        'with another Mcp-Name in Base64': encodeBase64Header(`${name}-other`),
      };
      for (const [variant, value] of Object.entries(variants)) {
        const request = client.buildRequest(method, { [key]: name }, { headers: { 'Mcp-Name': value } });
        assertMismatchError(await sendRawRequest(context, `${method} ${variant}`, toRawRequest(request)));
      }
    }
  },
});

export const encodedName = defineCheck({
  id: 'encoded-name',
  requirement: {
    level: 'MUST',
    summary: 'An `Mcp-Name` in the Base64 format is decoded before it is compared with the body.',
    specPath: 'basic/transports/streamable-http#value-encoding',
  },
  prerequisites: { revisions, someCapability: NAMED_CAPABILITIES },
  fix: 'Decode a value of the form =?base64?...?= as UTF-8, and compare the result with the body.',
  async run(context) {
    const client = await getWorkingClient(context);
    for (const { method, key, prefix } of listNamedMethods(context)) {
      const request = toRawRequest(client.buildRequest(method, { [key]: `${prefix}${createUnknownName()}/é` }));
      const { response, evidence } = await sendRawRequest(context, `${method} with Mcp-Name in Base64`, request);
      assertThat(response?.error?.code !== HEADER_MISMATCH, { ...evidence, expected: 'no header mismatch' });
    }
  },
});

export const versionHeaderMatch = defineCheck({
  id: 'version-header-match',
  requirement: {
    level: 'MUST',
    summary: 'A missing `MCP-Protocol-Version`, or one that differs from `_meta`, gets HTTP 400 and error -32020.',
    specPath: 'basic/transports/streamable-http#protocol-version-header',
  },
  prerequisites: { revisions },
  dependsOn: [methodHeader],
  fix: buildFix('MCP-Protocol-Version'),
  async run(context) {
    const older = '2025-11-25';
    const subject = `server/discover with MCP-Protocol-Version ${older}`;
    const mismatch = await sendWithHeaders(context, subject, { 'MCP-Protocol-Version': older });
    const candidate = findOlderHeaderDeviation(mismatch);
    const deviation = candidate && (await supportsRevision(context, older)) ? candidate : undefined;
    // The server may test the version of the header first.
    if (!deviation) assertMismatchError(mismatch, [UNSUPPORTED_PROTOCOL_VERSION]);
    const missing = await sendWithHeaders(context, 'server/discover without MCP-Protocol-Version', {
      'MCP-Protocol-Version': null,
    });
    // A server that supports 2025-03-26 may assume that revision, in which server/discover is an error of another kind.
    if (missing.response?.result || !(await supportsRevision(context, '2025-03-26'))) assertMismatchError(missing);
    // This advisory finding comes last, so that it cannot hide one that gates.
    if (deviation) assertMismatchError(mismatch, [], deviation);
  },
});

export const legacyMethods = defineCheck({
  id: 'legacy-methods',
  requirement: {
    level: 'SHOULD',
    summary:
      'A server without a stateful revision responds to GET and DELETE with HTTP 405. Any other server gives no 5xx, and no 2xx to GET but an event stream.',
    specPath: COMPATIBILITY_SPEC,
  },
  prerequisites: { revisions },
  getWaitMs: getStreamHeadersWaitMs,
  fix: 'Respond to GET and DELETE with status 405.',
  async run(context) {
    const isStatelessOnly = !(await supportsStatefulRevision(context));
    for (const method of ['GET', 'DELETE']) {
      const headers = {
        Accept: 'text/event-stream',
        ...(!isStatelessOnly && { 'MCP-Protocol-Version': context.revision }),
      };
      const outcome = await tryRequest(context, { method, headers });
      const { status, verdict, actual, exchanges } = outcome;
      requireConclusive(method, outcome);
      // A server that also has sessions may treat the request as one of an older client that lacks its session id.
      const isOlderReply = !isStatelessOnly && (verdict === 'accepted' || (status >= 400 && status < 500));
      assertThat(status === 405 || isOlderReply, { subject: method, expected: 'HTTP 405', actual, exchanges });
    }
  },
});

export const legacyHeaders = defineCheck({
  id: 'legacy-headers',
  requirement: {
    level: 'SHOULD',
    summary:
      'No response has `Mcp-Session-Id`. A server without a stateful revision ignores that header and `Last-Event-ID`.',
    specPath: COMPATIBILITY_SPEC,
  },
  prerequisites: { revisions },
  fix: 'At this revision, ignore Mcp-Session-Id and Last-Event-ID, and assign no session id.',
  async run(context) {
    const verifyRequest = async (subject: string, headers: HttpRequest['headers']): Promise<void> => {
      const body = JSON.stringify(buildMessage(await getWorkingClient(context)));
      const outcome = await assertServed(context, subject, { body, headers });
      const failure = { ...outcome.evidence, expected: 'no Mcp-Session-Id in the response', actual: 'that header' };
      assertThat(!outcome.headers['mcp-session-id'], failure);
    };
    await verifyRequest('server/discover', {});
    if (await supportsStatefulRevision(context)) return;
    for (const name of ['Mcp-Session-Id', 'Last-Event-ID']) {
      await verifyRequest(`server/discover with ${name}`, { [name]: createUnknownName() });
    }
  },
});
