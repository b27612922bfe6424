import { randomUUID } from 'node:crypto';
import OAuth2Server, { type AuthorizationCode, type Client } from '@node-oauth/oauth2-server';
import * as z from 'zod';
import { LIFETIME_SECONDS } from './tokens.js';

export interface IssuerRequest {
  method: string;
  headers: Record<string, string>;
  query: Record<string, string>;
  body: string;
}

export interface IssuerResponse {
  status?: number;
  headers?: Record<string, string>;
  body?: object;
}

export type IssuerHandler = (request: IssuerRequest) => IssuerResponse | Promise<IssuerResponse>;

const registrationSchema = z.looseObject({ redirect_uris: z.array(z.url()).min(1) });

/**
 * Creates the endpoints of dynamic client registration and of the authorization code grant with PKCE. Every
 * authorization request is approved at once, with the scopes that it names.
 */
export function createCodeFlowHandlers(
  createToken: (scopes: string[]) => Promise<string>,
): Record<'register' | 'authorize' | 'token', IssuerHandler> {
  const clients = new Map<string, Client>();
  const codes = new Map<string, AuthorizationCode>();
  const server = new OAuth2Server({
    requirePKCE: true,
    allowEmptyState: true,
    accessTokenLifetime: LIFETIME_SECONDS,
    requireClientAuthentication: { authorization_code: false },
    authenticateHandler: { handle: () => ({}) },
    model: {
      getClient: async (id) => clients.get(id),
      async saveAuthorizationCode(code, client, user) {
        codes.set(code.authorizationCode, { ...code, client, user });
        return codes.get(code.authorizationCode);
      },
      getAuthorizationCode: async (code) => codes.get(code),
      revokeAuthorizationCode: async ({ authorizationCode }) => codes.delete(authorizationCode),
      generateAccessToken: (_client, _user, scopes) => createToken(scopes ?? []),
      saveToken: async ({ accessToken, accessTokenExpiresAt, scope }, client, user) => ({
        accessToken,
        accessTokenExpiresAt,
        scope,
        client,
        user,
      }),
      getAccessToken: async () => undefined,
    },
  });

  const createHandler =
    (endpoint: 'authorize' | 'token'): IssuerHandler =>
    async ({ body, ...request }) => {
      const response = new OAuth2Server.Response();
      const form = Object.fromEntries(new URLSearchParams(body));
      try {
        await server[endpoint](new OAuth2Server.Request({ ...request, body: form }), response);
      } catch (error) {
        if (!(error instanceof OAuth2Server.OAuthError)) throw error;
        const errorBody = { error: error.name, error_description: error.message };
        if (response.status !== 302) return { status: error.code, body: errorBody };
      }
      return response;
    };

  return {
    register({ body }) {
      const metadata = registrationSchema.parse(JSON.parse(body));
      const id = randomUUID();
      clients.set(id, { id, redirectUris: metadata.redirect_uris, grants: ['authorization_code'] });
      return { status: 201, body: { ...metadata, client_id: id, token_endpoint_auth_method: 'none' } };
    },
    authorize: createHandler('authorize'),
    token: createHandler('token'),
  };
}
