import { createAgent } from '../mcp/agent.js';
import { sendFetchRequest } from '../mcp/fetch.js';
import { RecordingHttpClient } from '../mcp/http-client.js';
import { getAdvertisedScopes, isWebUrl, toEndpointPath } from '../mcp/resource-metadata.js';
import { getErrorMessage } from '../model/errors.js';
import type { Issuer } from '../model/oauth.js';
import { AssertionFailure, assertThat, NotApplicable, quoteValue, Skip } from './assertions.js';
import { getPublicAddress } from './auth-address.js';
import { getChallenge, getMetadataLookup, type MetadataLookup, noToken, requireIssuer } from './auth-challenge.js';
import { METADATA_SINCE, metadataChecks } from './auth-metadata.js';
import { scopeAdvertised } from './auth-scopes.js';
import type { CheckContext } from './context.js';
import { requireConclusive, tryRequest, withHeaders } from './http-outcome.js';
import { type CheckDefinition, defineCheck } from './probe.js';

/** Returns the URL that a user would give a client. Where that is unknown, the server's own claim is used. */
function getServerUrl(context: CheckContext, { host, document }: MetadataLookup): URL {
  const address = getPublicAddress(context);
  if (address?.isSchemeKnown && address.isPathKnown) return address.url;
  const { protocol, pathname } = context.http.endpoint.url;
  const resource = new URL(isWebUrl(document?.resource) ? document.resource : `${protocol}//${host}`);
  return pathname.startsWith(resource.pathname) ? new URL(pathname, resource) : resource;
}

/** The SDK refuses a plain HTTP token endpoint, which is the test issuer's trait and not the server's fault. */
async function fetchFromIssuer(issuerHttp: RecordingHttpClient, request: Request): Promise<Response> {
  const response = await sendFetchRequest(issuerHttp, request);
  const text = (await response.text()).replace('"token_endpoint":"http:', '"token_endpoint":"https:');
  return new Response(text, response);
}

function createIssuerClient({ url, settings }: Issuer, signal: AbortSignal): RecordingHttpClient {
  const { host, hostname } = new URL(url);
  // The issuer runs in this process.
  const localUrl = Object.assign(new URL(url), { hostname: '127.0.0.1' });
  const agent = createAgent(localUrl, hostname, settings.tls?.ca);
  return new RecordingHttpClient({ url: localUrl, host, headers: {}, agent }, signal);
}

const signIn = defineCheck({
  id: 'sign-in',
  requirement: {
    level: 'MUST',
    summary:
      "With `--issuer`, the SDK's client, given only the URL, discovers the issuer, completes the authorization code flow with PKCE, and lists tools.",
    specPath: 'basic/authorization#authorization-flow-steps',
  },
  prerequisites: { revisions: { since: METADATA_SINCE } },
  dependsOn: [noToken, ...metadataChecks, scopeAdvertised],
  fix: 'Make the challenge and the resource metadata lead to the issuer, and accept the token that it grants for the advertised resource and scopes.',
  async run(context) {
    const issuer = requireIssuer(context);
    const { http, revision, secrets } = context;
    const lookup = await getMetadataLookup(context);
    const serverUrl = getServerUrl(context, lookup);
    const pointer = lookup.document && lookup.parameters?.resource_metadata;
    const serverOrigins = [serverUrl.origin, isWebUrl(pointer) && new URL(pointer).origin];
    const issuerHttp = createIssuerClient(issuer, http.signal);
    const isOwnAuthorizationServer = [lookup.document?.authorization_servers]
      .flat()
      .some((url) => isWebUrl(url) && new URL(url).origin === serverUrl.origin);
    let externalOrigin: string | undefined;
    /** The status of the last POST to the endpoint that had a token. */
    let authorizedStatus: number | undefined;

    const fetchForClient = async (input: string | URL, init?: RequestInit): Promise<Response> => {
      const request = new Request(input, init);
      const url = new URL(request.url);
      if (url.host === issuerHttp.endpoint.host) return fetchFromIssuer(issuerHttp, request);
      if (!serverOrigins.includes(url.origin)) {
        externalOrigin = url.origin;
        throw new Error(`${url.origin} is not contacted.`);
      }
      const authorization = request.headers.get('authorization');
      if (authorization) secrets.add(authorization);
      const isEndpoint = url.pathname === serverUrl.pathname;
      // Without metadata the SDK posts to /register, which may be a route of the product.
      if (!isEndpoint && request.method !== 'GET' && !isOwnAuthorizationServer) {
        throw new Error(`The client found no usable metadata, and fell back to ${request.method} ${url.pathname}.`);
      }
      const path = toEndpointPath(
        isEndpoint ? http.endpoint.url : url,
        http.endpoint.url,
        isEndpoint ? undefined : serverUrl.href,
      );
      // A Host guard behind the token check may reject the network name under which the metadata was read.
      const headers = { ...lookup.headers, ...(authorization && { Host: http.endpoint.host }) };
      const response = await sendFetchRequest(http, request, { path, headers });
      if (isEndpoint && authorization && request.method === 'POST') authorizedStatus = response.status;
      return response;
    };

    try {
      const { signInAndListTools } = await import('../oauth/sign-in.js');
      await signInAndListTools(serverUrl, revision, fetchForClient);
    } catch (error) {
      http.signal.throwIfAborted();
      const detail = `The client's error: ${quoteValue(getErrorMessage(error))}.`;
      if (externalOrigin)
        throw new Skip('external-host', `The flow leads to ${externalOrigin}, which is not contacted.`);
      if (authorizedStatus !== undefined && ![401, 403].includes(authorizedStatus)) {
        throw new Skip('not-authorization', `The client signed in, and then failed for another reason. ${detail}`);
      }
      if (authorizedStatus === 403 && getAdvertisedScopes(lookup).length === 0) {
        throw new Skip('scope-not-advertised', 'The server requires a scope that it does not advertise.');
      }
      if (isOwnAuthorizationServer && authorizedStatus === undefined) {
        throw new Skip('own-authorization-server', `The server is its own authorization server. ${detail}`);
      }
      throw new AssertionFailure({
        subject: `The SDK's client, given ${serverUrl.origin}${serverUrl.pathname}`,
        expected: 'a completed sign-in',
        actual: authorizedStatus ? `HTTP ${authorizedStatus} for its token` : 'no token',
        detail,
      });
    } finally {
      await issuerHttp.close();
      issuerHttp.endpoint.agent.destroy();
    }
    if (authorizedStatus === undefined) throw new Skip('no-challenge', 'The server let the client in without a token.');
  },
});

/** Advisory, because a provider may map the requested resource to another audience, as the test issuer does. */
const resourceAudience = defineCheck({
  id: 'resource-audience',
  requirement: {
    level: 'ADVISORY',
    summary: 'With `--issuer` and a known public host, a token whose `aud` is the advertised `resource` is accepted.',
    specPath: 'basic/authorization#resource-parameter-implementation',
  },
  prerequisites: { revisions: { since: METADATA_SINCE } },
  dependsOn: [signIn],
  fix: 'Use one value for `resource` and for the expected audience. If your provider sets another, pass it as --issuer-claim aud=VALUE.',
  async run(context) {
    const issuer = requireIssuer(context);
    if (issuer.settings.claims?.aud) throw new NotApplicable('own-audience', '--issuer-claim sets the audience.');
    if (!context.job.connection.publicHost) throw new NotApplicable('no-public-host', 'The check needs --public-url.');
    const audience = (await getMetadataLookup(context)).document?.resource;
    if (!isWebUrl(audience)) throw new Skip('no-resource', 'The metadata names no usable resource.');
    const headers = { Authorization: `Bearer ${await issuer.createToken({ audience })}` };
    const outcome = await tryRequest(context, withHeaders((await getChallenge(context)).request, headers));
    const subject = `A token for the advertised resource ${quoteValue(audience)}`;
    requireConclusive(subject, outcome);
    assertThat(outcome.verdict === 'accepted', { subject, expected: 'a successful response', actual: outcome.actual });
  },
});

export const signInChecks: CheckDefinition[] = [signIn, resourceAudience];
