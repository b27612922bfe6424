import { createSelector } from '../engine/selector.js';
import { ClientConflictError } from '../mcp/concurrent-clients.js';
import type { Discovered } from '../mcp/discovery.js';
import type { Endpoint } from '../mcp/http-client.js';
import { type HttpRequest, sendHttpRequest } from '../mcp/http-response.js';
import {
  buildHandshakeRequest,
  McpClient,
  type RpcResponse,
  toRpcResponse,
  UnexpectedResponseError,
} from '../mcp/session.js';
import type { Finding, ScenarioKey } from '../model/check.js';
import type { ServerJob } from '../model/job.js';
import { isRevision, isStateless, REVISIONS, type Revision } from '../model/revision.js';
import {
  AssertionFailure,
  assertThat,
  type FailureDetails,
  formatTruncatedList,
  getRequestErrorDetails,
  NotApplicable,
  quoteValue,
  Skip,
} from './assertions.js';
import { buildErrorFinding } from './build-finding.js';
import { type CheckContext, getClient } from './context.js';
import {
  assertNotServed,
  assertRejected,
  getStreamHeadersWaitMs,
  type HttpOutcome,
  tryRequest,
  withHeaders,
} from './http-outcome.js';
import { getErrorDetails, getFirstPage, isUnimplemented, listDeclaredKinds } from './listings.js';
import { type ByRevision, type CheckDefinition, type CheckDescription, defineCheck, type Probe } from './probe.js';
import { buildConflictFailure, concurrentClients, sessions } from './sessions.js';
import { createUnknownName } from './unknown-names.js';

/** A date from before the protocol existed. */
export const UNKNOWN_REVISION = '1999-01-01';
export const FUTURE_REVISION = '2099-01-01';
const specPath: ByRevision<string> = {
  '2025-03-26': 'basic/lifecycle#version-negotiation',
  '2026-07-28': 'basic/versioning#protocol-version-negotiation',
};

/** The response is the same at every revision, and on stdio each request starts a process. */
const unknownRevisionResponses = new WeakMap<Endpoint, Promise<RpcResponse>>();

/** Sends `initialize` with a revision that does not exist. A server should respond with its newest. */
export function requestUnknownRevision({ http }: CheckContext): Promise<RpcResponse> {
  const sendRequest = async (): Promise<RpcResponse> =>
    toRpcResponse(await sendHttpRequest(http, buildHandshakeRequest(UNKNOWN_REVISION)));
  // The client that sent the earlier request may have been closed before its response.
  const response = unknownRevisionResponses.get(http.endpoint)?.catch(sendRequest) ?? sendRequest();
  unknownRevisionResponses.set(http.endpoint, response);
  return response;
}

function buildHandshakeFailure(revision: Revision, expected: string, error: Error): FailureDetails {
  const subject = `${isStateless(revision) ? 'server/discover' : 'initialize'} at ${revision}`;
  const result = error instanceof UnexpectedResponseError ? error.answer.result : undefined;
  const offered = result && {
    actual: 'a result without that revision',
    detail: `The server offers ${quoteValue(result.supportedVersions ?? result.protocolVersion)}.`,
  };
  return { subject, expected, ...getRequestErrorDetails(error), ...offered };
}

const covered = defineCheck({
  id: 'covered',
  requirement: {
    level: 'ADVISORY',
    summary: 'A pinned suite covers each revision that the server offers, except those of 2024.',
    specPath,
  },
  fix: 'Update mcp-testbed to test that revision.',
  async run(context) {
    const fallback = isStateless(context.revision) ? undefined : (await requestUnknownRevision(context)).result;
    // The 2024 revisions predate Streamable HTTP and the suite, and every SDK still accepts them.
    const uncovered = [...new Set([...context.discovery.offered, fallback?.protocolVersion])].filter(
      (it) => typeof it === 'string' && !isRevision(it) && !it.startsWith('2024-') && it !== UNKNOWN_REVISION,
    );
    assertThat(uncovered.length === 0, {
      subject: 'The offered revisions',
      expected: 'only revisions that a pinned suite covers',
      actual: formatTruncatedList(uncovered.map(quoteValue)),
      exchanges: [],
    });
  },
});

const handshake = defineCheck({
  id: 'handshake',
  requirement: {
    level: 'MUST',
    summary:
      '`initialize` or `server/discover` accepts the revision, or rejects it cleanly. A 5xx, a crash or no response is a failure.',
    specPath,
  },
  fix: 'Serve the revision, or reject it with a JSON-RPC error or a 4xx status, so that a client can fall back to another.',
  async run({ lane, http, revision }) {
    // On the direct lane, the profile is the record of a successful handshake.
    if (lane === 'proxy') {
      await McpClient.open(http, revision).catch((error) => {
        throw new AssertionFailure(buildHandshakeFailure(revision, 'a successful handshake', error));
      });
    }
    return `The handshake succeeds at ${revision}.`;
  },
});

const listing = defineCheck({
  id: 'listing',
  requirement: { level: 'MUST', summary: 'After the handshake, at least one list method succeeds.', specPath },
  dependsOn: [handshake],
  fix: 'Serve every revision that the handshake accepts, or stop accepting it.',
  async run(context) {
    let failure: FailureDetails | undefined;
    for (const kind of listDeclaredKinds(context.profile)) {
      const { error } = await getFirstPage(context, kind);
      if (!error) return `${kind.method} succeeds at ${context.revision}.`;
      const subject = `${kind.method} after a successful handshake at ${context.revision}`;
      if (!isUnimplemented(error)) failure ??= { subject, expected: 'a list', ...getErrorDetails(error) };
    }
    if (failure) throw new AssertionFailure(failure);
    throw new NotApplicable('no-listing', 'The server implements no list method.');
  },
});

const versionHeader = defineCheck({
  id: 'version-header',
  requirement: {
    level: 'MUST',
    summary: 'An unknown or malformed `MCP-Protocol-Version` gets HTTP 400, with each HTTP method.',
    specPath: 'basic/transports#protocol-version-header',
  },
  // From 2026-07-28, the suite checks the header.
  prerequisites: { transport: 'http', revisions: { since: '2025-06-18', until: '2025-11-25' } },
  dependsOn: [handshake],
  fix: 'Respond with 400 to a request whose MCP-Protocol-Version the server does not implement.',
  getWaitMs: getStreamHeadersWaitMs,
  async run(context) {
    const client = await getClient(context);
    const { verdict, actual } = await tryRequest(context, client.buildRequest('ping'));
    if (verdict !== 'accepted') throw new Skip('control-failed', `The control request (ping) got ${actual}.`);
    const sendWithVersion = (request: HttpRequest, version: string): Promise<HttpOutcome> =>
      tryRequest(context, withHeaders(request, { 'MCP-Protocol-Version': version }));
    const outcome = await sendWithVersion(client.buildRequest('ping'), UNKNOWN_REVISION);
    const message = assertRejected(`ping with MCP-Protocol-Version ${UNKNOWN_REVISION}`, outcome, 400);
    const variants: [name: string, request: HttpRequest, version: string][] = [
      ['ping', client.buildRequest('ping'), FUTURE_REVISION],
      ['ping', client.buildRequest('ping'), 'invalid'],
      [
        'A notification',
        client.buildRequest('notifications/cancelled', { requestId: createUnknownName() }),
        UNKNOWN_REVISION,
      ],
      ['GET', client.buildStreamRequest(), UNKNOWN_REVISION],
      ['DELETE', client.buildDeleteRequest(), UNKNOWN_REVISION],
    ];
    // Without a session, DELETE has nothing to reject.
    for (const [name, request, version] of variants.filter(([name]) => client.id || name !== 'DELETE')) {
      assertNotServed(`${name} with MCP-Protocol-Version ${version}`, await sendWithVersion(request, version));
    }
    return message;
  },
});

export const negotiation: CheckDefinition = defineCheck({
  id: 'negotiation',
  requirement: { level: 'MUST', summary: '`initialize` does not accept a revision that does not exist.', specPath },
  prerequisites: { revisions: { until: '2025-11-25' } },
  dependsOn: [handshake],
  fix: 'Respond to an unsupported revision with the newest revision that the server implements.',
  async run(context) {
    const { result, exchange } = await requestUnknownRevision(context);
    assertThat(result?.protocolVersion !== UNKNOWN_REVISION, {
      subject: `initialize with protocolVersion ${UNKNOWN_REVISION}`,
      expected: 'a supported revision',
      actual: UNKNOWN_REVISION,
      exchanges: [exchange],
    });
  },
});

const spoken: CheckDescription = {
  id: 'spoken',
  requirement: {
    level: 'MUST',
    summary: 'The server supports each revision that `--revision` names. Reported only when it fails.',
    specPath,
  },
  fix: 'Upgrade to an SDK that supports the revision, remove it from --revision, or use --report-only meanwhile.',
};

export const revisions: Probe = {
  name: 'probe/revisions',
  summary: 'Version negotiation.',
  checks: [covered, handshake, listing, versionHeader, negotiation],
  discoveryChecks: [spoken],
};

/**
 * Lists the revisions that could not be tested and that fail the run, whichever scenarios were selected: those that
 * `--revision` names, those whose handshake did not end in a clean rejection, and those that serve only one client.
 */
export function listDiscoveryFailures(
  { target, settings }: ServerJob,
  { unsupportedRevisions, failedRevisions, clientConflicts }: Discovered,
): { key: ScenarioKey; finding: Finding }[] {
  const selector = createSelector({ ...settings, only: [] });
  const conflictFailures = clientConflicts.map((conflict) => ({
    key: { target, lane: 'direct', side: 'server', revision: conflict.revision, scenario: sessions.name } as const,
    finding: buildErrorFinding(concurrentClients, conflict.revision, buildConflictFailure(conflict)),
  }));
  const handshakeFailures = [...unsupportedRevisions].flatMap(([revision, error]) => {
    if (error instanceof ClientConflictError) return [];
    const key: ScenarioKey = { target, lane: 'direct', side: 'server', revision, scenario: revisions.name };
    const buildFailures = (check: CheckDescription, expected: string): { key: ScenarioKey; finding: Finding }[] => {
      const failure = new AssertionFailure(buildHandshakeFailure(revision, expected, error));
      return [{ key, finding: buildErrorFinding(check, revision, failure) }];
    };
    if (settings.revisions.length > 0) return buildFailures(spoken, 'support for the revision that --revision names');
    const namesOtherRevision = (pattern: string): boolean =>
      REVISIONS.some((other) => other !== revision && pattern.includes(other));
    const isExcluded =
      !selector.includesCheck({ ...key, id: handshake.id }) ||
      (settings.only.length > 0 && settings.only.every(namesOtherRevision));
    return failedRevisions.has(revision) && !isExcluded
      ? buildFailures(handshake, 'a result or a clean rejection')
      : [];
  });
  return [...conflictFailures, ...handshakeFailures];
}
