import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import Provider from 'oidc-provider';
import type { Certificate } from '../../../runner/model/oauth.js';

export const CLIENT_SECRET = 'correct-horse-battery-staple';
const SCOPE = 'orders:read';
const signingKey = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });

interface ProviderOptions {
  tokenLifetimeSeconds?: number;
  callbackPort?: number;
  /** The login page waits for `?user=NAME` instead of approving at once. */
  requiresLogin?: boolean;
  tls?: Certificate;
  /** The host in the provider's URL. It always listens on 127.0.0.1. */
  hostname?: string;
  /** Merged into the provider's configuration. */
  configuration?: object;
  /** Sees each request first, and returns true if it has responded. */
  intercept?(request: IncomingMessage, response: ServerResponse): unknown;
}

/** Starts oidc-provider with the confidential client `ci` and the public client `app`. */
export async function startProvider(options: ProviderOptions = {}) {
  const { tokenLifetimeSeconds = 600, callbackPort = 3000, tls, hostname = '127.0.0.1' } = options;
  const server = tls ? createTlsServer({ cert: tls.cert, key: tls.key }) : createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `${tls ? 'https' : 'http'}://${hostname}:${(server.address() as AddressInfo).port}`;
  const redirect_uris = [`http://127.0.0.1:${callbackPort}/callback`];
  const clients = [
    {
      client_id: 'ci',
      client_secret: CLIENT_SECRET,
      grant_types: ['client_credentials', 'authorization_code'],
      redirect_uris,
    },
    { client_id: 'app', token_endpoint_auth_method: 'none', redirect_uris },
  ];
  const provider = new Provider(url, {
    clients: options.configuration?.clientAuthMethods ? clients.slice(0, 1) : clients,
    jwks: { keys: [signingKey] },
    cookies: { keys: ['cookie-signing-key'] },
    ttl: { ClientCredentials: tokenLifetimeSeconds, AccessToken: 600, Grant: 600, Interaction: 600, Session: 600 },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    renderError: (context, { error }) => (context.body = error),
    clientBasedCORS: () => false,
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_context, audience) => ({ scope: SCOPE, audience, accessTokenFormat: 'jwt' }),
      },
    },
    ...options.configuration,
  });

  /** Every access token that was issued, with the parameters of its request. */
  const grants: { token: string; resource?: string; scope?: string }[] = [];
  provider.on('grant.success', ({ body, oidc: { params } }) => {
    grants.push({ token: body.access_token, resource: params.resource, scope: params.scope });
  });

  async function approveInteraction(request: IncomingMessage, response: ServerResponse) {
    if (options.requiresLogin && !request.url.includes('?user=')) return response.end('Log in');
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: 'ada', clientId: params.client_id });
    grant.addResourceScope(params.resource, SCOPE);
    await provider.interactionFinished(request, response, {
      login: { accountId: 'ada' },
      consent: { grantId: await grant.save() },
    });
  }

  const handleRequest = provider.callback();
  server.on('request', (request, response) => {
    if (options.intercept?.(request, response)) return;
    if (request.url.startsWith('/interaction/')) void approveInteraction(request, response);
    else handleRequest(request, response);
  });
  const close = async () => {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  };
  return { url, tokenUrl: `${url}/token`, grants, close, [Symbol.asyncDispose]: close };
}
