import { sendHttpRequest } from '../mcp/http-response.js';
import { isWebUrl } from '../mcp/resource-metadata.js';
import { SDK_DEVIATIONS } from '../model/sdk-deviations.js';
import { assertThat, Skip } from './assertions.js';
import { getMetadataLookup, noToken, requireOAuth } from './auth-challenge.js';
import { type CheckDefinition, defineCheck } from './probe.js';
import { parseJson, toJson } from './traffic/connection.js';

const PATH = '/.well-known/oauth-authorization-server';

export const serverMetadata: CheckDefinition = defineCheck({
  id: 'server-metadata',
  requirement: {
    level: 'SHOULD',
    summary: "The server's own origin serves authorization server metadata (RFC 8414).",
    specPath: 'basic/authorization#server-metadata-discovery',
  },
  prerequisites: { revisions: { until: '2025-03-26' } },
  dependsOn: [noToken],
  fix: `Serve your authorization server's metadata at ${PATH} without a token, or stop offering 2025-03-26.`,
  async run(context) {
    await requireOAuth(context);
    const { headers, document } = await getMetadataLookup(context);
    const request = { method: 'GET', path: PATH, headers: { ...headers, Accept: 'application/json' } };
    const response = await sendHttpRequest(context.http, request);
    const metadata = toJson(parseJson(response.isStream ? '' : await response.readText()));
    response.close();
    if (response.headers.location) throw new Skip('external-metadata', `GET ${PATH} is redirected.`);
    assertThat(response.ok && isWebUrl(metadata.token_endpoint), {
      subject: `GET ${PATH}`,
      expected: 'metadata with a token_endpoint',
      actual: response.ok ? 'another document' : `HTTP ${response.status}`,
      deviation: document && !response.ok ? SDK_DEVIATIONS.resourceMetadataOnly : undefined,
    });
  },
});
