import { isEqual } from 'es-toolkit';
import { sendHttpRequest } from '../mcp/http-response.js';
import { INVALID_PARAMS, isJson, type Json, UNSUPPORTED_PROTOCOL_VERSION } from '../mcp/json-rpc.js';
import { LIST_KINDS, type ListKind } from '../mcp/listing.js';
import { buildHandshakeRequest, McpClient, type RpcResponse, toRpcResponse } from '../mcp/session.js';
import { isStateless } from '../model/revision.js';
import {
  assertResult,
  assertThat,
  getResponseDetails,
  NotApplicable,
  quoteValue,
  requireControl,
  Skip,
} from './assertions.js';
import { openBackgroundStream } from './background-stream.js';
import { listChecks } from './capabilities.js';
import { getFullCapabilities } from './client-capabilities.js';
import { type CheckContext, getClient } from './context.js';
import { getStreamHeadersWaitMs } from './http-outcome.js';
import { listDeclaredKinds } from './listings.js';
import { type CheckDefinition, defineCheck, type Probe } from './probe.js';
import { FUTURE_REVISION, negotiation, requestUnknownRevision, UNKNOWN_REVISION } from './revisions.js';

const STATEFUL = { until: '2025-11-25' } as const;
const STATELESS = { since: '2026-07-28' } as const;
const PING_SPEC = 'basic/utilities/ping';
const VERSION_SPEC = 'basic/lifecycle#version-negotiation';
const VERSION_FIX = 'Respond to an unsupported revision with a result that names the newest supported revision.';

async function sendInitialize({ http }: CheckContext, revision: string, signal?: AbortSignal): Promise<RpcResponse> {
  const request = buildHandshakeRequest(UNKNOWN_REVISION);
  const body = { ...request.body, params: { ...request.body?.params, protocolVersion: revision } };
  return toRpcResponse(await sendHttpRequest(http, { ...request, body }, signal));
}

export function assertEmptyResult(subject: string, response: RpcResponse): void {
  const keys = Object.keys(assertResult(subject, response)).filter((key) => key !== '_meta');
  const failure = {
    subject,
    expected: 'an empty result',
    actual: 'a result with fields',
    detail: `Fields: ${quoteValue(keys)}.`,
  };
  assertThat(keys.length === 0, failure);
}

const ping = defineCheck({
  id: 'ping',
  requirement: { level: 'MUST', summary: '`ping` gets an empty result.', specPath: PING_SPEC },
  prerequisites: { revisions: STATEFUL },
  fix: 'Respond to ping with the result {}.',
  run: async (context) => assertEmptyResult('ping', await (await getClient(context)).sendRequest('ping')),
});

const pingDuringHandshake = defineCheck({
  id: 'ping-during-handshake',
  requirement: {
    level: 'MUST',
    summary: '`ping` gets a result between `initialize` and `notifications/initialized`.',
    specPath: 'basic/lifecycle#initialization',
  },
  prerequisites: { revisions: STATEFUL, once: true },
  dependsOn: [ping],
  fix: 'Respond to ping in every state of the session.',
  async run({ http, revision, transport }) {
    // With every capability and a stream, the traffic checks see any request that the server sends too early.
    const capabilities = { ...getFullCapabilities(revision), roots: { listChanged: true } };
    const client = await McpClient.startHandshake(http, revision, capabilities);
    if (transport === 'http') await openBackgroundStream(client, client.buildStreamRequest());
    assertResult('ping before notifications/initialized', await client.sendRequest('ping'));
  },
});

const versionFallback = defineCheck({
  id: 'version-fallback',
  requirement: {
    level: 'MUST',
    summary:
      '`initialize` with an unsupported revision gets a result that names a supported one. Error -32602 or -32022 is advisory.',
    specPath: VERSION_SPEC,
  },
  prerequisites: { revisions: STATEFUL, once: true },
  dependsOn: [negotiation],
  fix: VERSION_FIX,
  async run(context) {
    const responses = [
      [UNKNOWN_REVISION, await requestUnknownRevision(context)],
      [FUTURE_REVISION, await sendInitialize(context, FUTURE_REVISION)],
    ] as const;
    for (const [requested, response] of responses) {
      const subject = `initialize with protocolVersion ${requested}`;
      const failure = { subject, expected: 'a supported revision', ...getResponseDetails(response) };
      // The specification shows such an error in an example, although its text requires a result.
      const isVersionError = [INVALID_PARAMS, UNSUPPORTED_PROTOCOL_VERSION].includes(response.error?.code as number);
      assertThat(response.result, { ...failure, level: isVersionError && response.status < 500 ? 'ADVISORY' : 'MUST' });
      const offered = response.result.protocolVersion;
      const isSupported =
        typeof offered === 'string' &&
        offered !== requested &&
        (context.discovery.profiles.some(({ revision }) => revision === offered) ||
          (await sendInitialize(context, offered)).result?.protocolVersion === offered);
      assertThat(isSupported, {
        ...failure,
        actual: 'an unsupported revision',
        detail: `It offered ${quoteValue(offered)}.`,
      });
    }
  },
});

const latestVersion = defineCheck({
  id: 'latest-version',
  requirement: {
    level: 'SHOULD',
    summary: 'That revision is the newest that `initialize` accepts.',
    specPath: VERSION_SPEC,
  },
  prerequisites: { revisions: STATEFUL, once: true },
  dependsOn: [versionFallback],
  fix: VERSION_FIX,
  async run(context) {
    const { result, exchange } = await requestUnknownRevision(context);
    if (!result) throw new Skip('no-fallback', 'The server offered no revision.');
    assertThat(String(result.protocolVersion) >= context.revision, {
      subject: `initialize with protocolVersion ${UNKNOWN_REVISION}`,
      expected: `${context.revision} or newer`,
      actual: quoteValue(result.protocolVersion),
      exchanges: [exchange],
    });
  },
});

const initializeErrorVersions = defineCheck({
  id: 'initialize-error-versions',
  requirement: {
    level: 'SHOULD',
    summary: 'A server that rejects `initialize` names its supported revisions in the error.',
    specPath: 'basic/versioning#backward-compatibility-with-initialization-based-versions',
  },
  prerequisites: { revisions: STATELESS },
  fix: 'List the supported revisions in the error to initialize: it is all that an older client can show its user.',
  getWaitMs: getStreamHeadersWaitMs,
  async run(context) {
    const accepted = new NotApplicable('accepts-initialize', 'The server accepts initialize.');
    if (context.discovery.profiles.some(({ revision }) => !isStateless(revision))) throw accepted;
    const signal = AbortSignal.timeout(context.timeouts.streamHeadersMs);
    const response = await sendInitialize(context, STATEFUL.until, signal).catch((error) => {
      throw signal.aborted ? new Skip('no-response', 'initialize got no response.') : error;
    });
    if (response.result) throw accepted;
    assertThat(JSON.stringify(response.error ?? response.exchange.response?.body ?? '').includes(context.revision), {
      subject: 'initialize',
      expected: `an error that names ${context.revision}`,
      ...getResponseDetails(response),
    });
  },
});

/** Reads the identities on the first page. On stdio, `sendRaw` uses another process, which has had no handshake. */
async function readIdentities(context: CheckContext, kind: ListKind, isRaw: boolean): Promise<unknown[]> {
  const client = await getClient(context);
  const { headers, body } = client.buildRequest(kind.method, {}, { headers: { Connection: 'close' } });
  let response: RpcResponse;
  if (isRaw) {
    const { status, exchange, responses } = await client.sendRaw({
      body: JSON.stringify(body),
      headers,
      responseCount: 1,
    });
    response = { status, exchange, result: responses[0]?.result, error: responses[0]?.error };
  } else response = await client.sendRequest(kind.method);
  const items = assertResult(`${kind.method} on a new connection`, response)[kind.key];
  return [items]
    .flat()
    .map((item) => isJson(item) && item[kind.identity])
    .sort();
}

export const statelessLists: CheckDefinition = defineCheck({
  id: 'stateless-lists',
  requirement: {
    level: 'MUST',
    summary: 'A list needs no earlier request, and does not vary by connection or process.',
    specPath: 'basic#statelessness',
  },
  prerequisites: { revisions: STATELESS, someCapability: ['tools', 'prompts', 'resources'] },
  dependsOn: listChecks.filter(({ id }) => id !== 'resources-templates-list'),
  fix: 'Derive each list from the request and its credentials only, not from the connection or earlier requests.',
  async run(context) {
    for (const kind of listDeclaredKinds(context.profile).filter(({ key }) => !context.profile[key].error)) {
      // A list may change over time, so only a difference between every two consecutive reads counts.
      let previous = await readIdentities(context, kind, false);
      let changeCount = 0;
      for (const isRaw of [true, false, true, false]) {
        const current = await readIdentities(context, kind, isRaw);
        if (isEqual(current, previous)) break;
        previous = current;
        changeCount++;
      }
      const subject = `${kind.method} on alternating connections`;
      assertThat(changeCount < 4, { subject, expected: 'the same items', actual: 'different items each time' });
    }
  },
});

const undeclaredCapabilities = defineCheck({
  id: 'undeclared-capabilities',
  requirement: {
    level: 'MUST',
    summary: 'A server that lists tools, prompts or resources declares that capability.',
    specPath: 'server/tools#capabilities',
  },
  fix: 'Declare the capability in the handshake: clients do not use a feature that is not declared.',
  getWaitMs: (context) => LIST_KINDS.length * getStreamHeadersWaitMs(context),
  async run(context) {
    const declared = listDeclaredKinds(context.profile);
    for (const { method, key, capability } of LIST_KINDS.filter((kind) => !declared.includes(kind))) {
      const client = await getClient(context);
      // A missing or malformed response to an unknown method is the subject of other checks.
      const signal = AbortSignal.timeout(context.timeouts.streamHeadersMs);
      const response = await client.sendRequest(method, undefined, { signal }).catch(() => undefined);
      if (!response) throw new Skip('no-response', `${method} got no valid response.`);
      assertThat(!(response.result?.[key] as Json[] | undefined)?.length, {
        subject: `${method}, without the ${capability} capability`,
        expected: 'an error or an empty list',
        actual: 'a list with items',
        specPath: `server/${capability}#capabilities`,
      });
    }
  },
});

const cancellationIgnored = defineCheck({
  id: 'cancellation-ignored',
  requirement: {
    level: 'SHOULD',
    summary:
      'A cancellation of an unknown or completed request is ignored. One without a `requestId` causes no crash or 5xx status.',
    specPath: { '2025-03-26': 'basic/utilities/cancellation', '2026-07-28': 'basic/patterns/cancellation' },
  },
  fix: 'Ignore notifications/cancelled unless its requestId is that of a request in progress.',
  async run(context) {
    if (isStateless(context.revision) && context.transport === 'http') {
      throw new NotApplicable('no-cancellation', 'At this revision an HTTP client cancels by closing the stream.');
    }
    const client = await getClient(context);
    const method = client.wireFormat.controlMethod;
    // Raw messages keep their ids on stdio, where the bridge would replace them.
    const sendMessage = async (name: string, params?: Json, id?: string): Promise<RpcResponse> => {
      const body = JSON.stringify(client.buildRequest(name, params, { id }).body);
      const { status, exchange, responses } = await client.sendRaw({ body, responseCount: id ? 1 : 0 });
      return { status, exchange, result: responses[0]?.result, error: responses[0]?.error };
    };
    const completedId = `completed-${context.revision}-${context.lane}`;
    requireControl(method, await sendMessage(method, undefined, completedId));
    for (const [kind, requestId] of [
      ['a completed', completedId],
      ['an unknown', `unknown-${completedId}`],
    ]) {
      const subject = `notifications/cancelled for ${kind} request`;
      const response = await sendMessage('notifications/cancelled', { requestId, reason: 'Test' });
      assertThat(response.status < 400 && !response.error, {
        subject,
        expected: 'no error',
        ...getResponseDetails(response),
      });
      assertResult(`${method} after ${subject}`, await sendMessage(method, undefined, `after-${requestId}`));
    }
    const subject = 'notifications/cancelled without a requestId';
    const response = await sendMessage('notifications/cancelled');
    assertThat(response.status > 0 && response.status < 500, {
      subject,
      expected: 'no server error',
      ...getResponseDetails(response),
    });
    assertResult(`${method} after ${subject}`, await sendMessage(method, undefined, `last-${completedId}`));
  },
});

export const lifecycle: Probe = {
  name: 'probe/lifecycle',
  summary: 'Ping, version fallback, statelessness, declared capabilities and cancellation.',
  mayCrash: true,
  checks: [
    ping,
    pingDuringHandshake,
    versionFallback,
    latestVersion,
    initializeErrorVersions,
    statelessLists,
    undeclaredCapabilities,
    cancellationIgnored,
  ],
};
