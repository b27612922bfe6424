import { INVALID_PARAMS, type Json, UNSUPPORTED_PROTOCOL_VERSION } from '../../mcp/json-rpc.js';
import { STATELESS_SINCE } from '../../model/revision.js';
import { SDK_DEVIATIONS } from '../../model/sdk-deviations.js';
import { assertThat } from '../assertions.js';
import type { CheckContext } from '../context.js';
import { type CheckDefinition, defineCheck } from '../probe.js';
import { FUTURE_REVISION } from '../revisions.js';
import { META_PREFIX } from '../traffic/connection.js';
import { getWorkingClient, listFeatureRequests, sendRawRequest, toRawRequest } from './raw-requests.js';

/** The suite sends its invalid requests as `server/discover` only. */
const prerequisites = { revisions: { since: STATELESS_SINCE }, someCapability: ['tools', 'prompts', 'resources'] };

/** Asserts that each request of a feature with `_meta` merged over its own gets the error `code` and, on HTTP, status 400. */
async function assertRequestsRejected(context: CheckContext, defect: string, _meta: Json, code: number): Promise<void> {
  const client = await getWorkingClient(context);
  const version = _meta[`${META_PREFIX}protocolVersion`] ?? context.revision;
  const isHttp = context.transport === 'http';
  // An unknown name gets error -32602 in any case.
  const requests = listFeatureRequests(context).filter(({ params }) => !params || code !== INVALID_PARAMS);
  for (const { method, params } of requests) {
    const request = client.buildRequest(
      method,
      { ...params, _meta },
      { headers: { 'MCP-Protocol-Version': String(version) } },
    );
    const { status, response, evidence } = await sendRawRequest(context, `${method} ${defect}`, toRawRequest(request));
    const isIgnored = !isHttp && code === UNSUPPORTED_PROTOCOL_VERSION && response?.error?.code !== code && !!response;
    const expected = `${isHttp ? 'HTTP 400 with ' : ''}error ${code}`;
    assertThat(response?.error?.code === code && (!isHttp || status === 400), {
      ...evidence,
      expected,
      deviation: isIgnored ? SDK_DEVIATIONS.laterVersionIgnored : undefined,
    });
  }
}

export const requiredMeta: CheckDefinition = defineCheck({
  id: 'required-meta',
  requirement: {
    level: 'MUST',
    summary: 'A list request without `clientCapabilities` gets error -32602, also after valid requests.',
    specPath: 'basic#meta',
  },
  prerequisites,
  fix: 'Validate _meta before dispatching any method, and take no value from an earlier request.',
  run: (context) =>
    assertRequestsRejected(
      context,
      'without clientCapabilities',
      { [`${META_PREFIX}clientCapabilities`]: undefined },
      INVALID_PARAMS,
    ),
});

export const unsupportedVersion: CheckDefinition = defineCheck({
  id: 'unsupported-version',
  requirement: {
    level: 'MUST',
    summary: 'A request with an unsupported `protocolVersion` gets error -32022, also after valid requests.',
    specPath: 'basic/versioning#protocol-version-negotiation',
  },
  prerequisites,
  fix: 'Validate the version of every request, and respond with error -32022 and the supported versions.',
  run: (context) =>
    assertRequestsRejected(
      context,
      `at ${FUTURE_REVISION}`,
      { [`${META_PREFIX}protocolVersion`]: FUTURE_REVISION },
      UNSUPPORTED_PROTOCOL_VERSION,
    ),
});
