import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { getErrorMessage, TestbedError } from '../model/errors.js';
import { LIMITS } from '../model/limits.js';
import type { Issuer, IssuerSettings } from '../model/oauth.js';
import { isLoopback } from '../util/hostnames.js';
import { createCodeFlowHandlers, type IssuerHandler, type IssuerResponse } from './code-flow.js';
import { getIssuerEndpoints } from './issuer-settings.js';
import { ALGORITHM, createTokenFactory, type TokenFactory } from './tokens.js';

function createRoutes(issuer: Issuer, tokens: TokenFactory): Map<string, IssuerHandler> {
  const endpoints = getIssuerEndpoints(issuer.url);
  const metadata = {
    issuer: issuer.url,
    ...endpoints,
    response_types_supported: ['code'],
    grant_types_supported: ['authorization_code'],
    token_endpoint_auth_methods_supported: ['none'],
    subject_types_supported: ['public'],
    code_challenge_methods_supported: ['S256'],
    id_token_signing_alg_values_supported: [ALGORITHM],
  };
  const flow = createCodeFlowHandlers((scopes) => issuer.createToken({ scopes }));
  const sendMetadata: IssuerHandler = () => ({ body: metadata });
  const getPath = (url: string): string => new URL(url).pathname.replace(/\/$/, '');
  const issuerPath = getPath(issuer.url);
  return new Map<string, IssuerHandler>([
    [`/.well-known/oauth-authorization-server${issuerPath}`, sendMetadata],
    [`/.well-known/openid-configuration${issuerPath}`, sendMetadata],
    [`${issuerPath}/.well-known/openid-configuration`, sendMetadata],
    [getPath(endpoints.jwks_uri), () => ({ body: { keys: [tokens.publicKey] } })],
    [getPath(endpoints.registration_endpoint), flow.register],
    [getPath(endpoints.authorization_endpoint), flow.authorize],
    [getPath(endpoints.token_endpoint), flow.token],
    [
      // The caller's client credentials are ignored, so a server can keep whichever it is configured with.
      getPath(endpoints.introspection_endpoint),
      ({ body }) => ({ body: tokens.introspectToken(new URLSearchParams(body).get('token') ?? '') }),
    ],
  ]);
}

async function routeRequest(routes: Map<string, IssuerHandler>, request: IncomingMessage): Promise<IssuerResponse> {
  // A server that appends a path to an issuer URL with a trailing slash sends a double slash.
  const { pathname, searchParams } = new URL(request.url?.replace(/^\/+/, '/') ?? '/', 'http://issuer');
  const handler = routes.get(pathname);
  if (!handler) return { status: 404, body: { error: 'not_found' } };
  let bytes = 0;
  request.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > LIMITS.configBytes) request.destroy();
  });
  const body = await text(request);
  const headers = request.headers as Record<string, string>;
  return handler({ method: request.method ?? '', headers, query: Object.fromEntries(searchParams), body });
}

/** Starts the test issuer. `onToken` receives every token before it is used, so that outputs can redact it. */
export async function startIssuer(settings: IssuerSettings, onToken?: (token: string) => void): Promise<Issuer> {
  const server = settings.tls ? createTlsServer({ cert: settings.tls.cert, key: settings.tls.key }) : createServer();
  // Closing an idle connection could race with the server's next introspection request, and fail a valid token.
  server.keepAliveTimeout = 0;
  const { hostname, port } = new URL(settings.url);
  const bindAddress = isLoopback(hostname) ? hostname.replace(/^\[|\]$/g, '') : undefined;
  await once(server.listen(Number(port || (settings.tls ? 443 : 80)), bindAddress), 'listening').catch((error) => {
    throw new TestbedError(`The token issuer cannot listen at ${settings.url}: ${getErrorMessage(error)}`);
  });
  const url = settings.url.replace(/:0(?=\/|$)/, `:${(server.address() as AddressInfo).port}`);
  const tokens = await createTokenFactory({ ...settings, url });
  const tokensByOptions = new Map<string, Promise<string>>();

  const issuer: Issuer = {
    url,
    settings,
    scopes: settings.scopes ?? [],
    async createToken({ flaw, scopes = issuer.scopes, audience, isOtherUser } = {}) {
      const key = JSON.stringify([flaw, scopes, audience, isOtherUser]);
      const pendingToken = tokensByOptions.get(key) ?? tokens.createToken({ flaw, scopes, audience, isOtherUser });
      tokensByOptions.set(key, pendingToken);
      const token = await pendingToken;
      onToken?.(token);
      return token;
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
  const routes = createRoutes(issuer, tokens);
  server.on('request', async (request, response) => {
    const {
      status = 200,
      headers,
      body,
    } = await routeRequest(routes, request).catch(
      (error): IssuerResponse => ({
        status: 400,
        body: { error: 'invalid_request', error_description: getErrorMessage(error) },
      }),
    );
    response.writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store', ...headers });
    response.end(JSON.stringify(body ?? {}));
  });
  return issuer;
}
