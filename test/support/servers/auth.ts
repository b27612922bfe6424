import { type Request, Router } from 'express';
import { createRemoteJWKSet, decodeJwt, decodeProtectedHeader, errors, type JWTPayload, jwtVerify } from 'jose';
import type { ProductOptions } from './options.js';

const WELL_KNOWN_PATH = '/.well-known/oauth-protected-resource';

/** Returns a function that resolves to the claims of an accepted token. */
function createVerifier({ auth, apiKey, fault }: ProductOptions): (token: string) => Promise<JWTPayload | false> {
  if (!auth) return async (token) => token === apiKey && {};
  const keys = createRemoteJWKSet(new URL(auth.jwks));
  return async (token) => {
    try {
      if (fault === 'auth-unsigned' && decodeProtectedHeader(token).alg === 'none') return decodeJwt(token);
      const { payload } = await jwtVerify(token, keys, {
        issuer: fault === 'auth-any-issuer' ? undefined : auth.issuer,
        audience: fault === 'auth-any-audience' ? undefined : auth.audience,
      });
      return payload;
    } catch (error) {
      if (fault === 'auth-expired') return error instanceof errors.JWTExpired && decodeJwt(token);
      return (
        fault === 'auth-bad-signature' && error instanceof errors.JWSSignatureVerificationFailed && decodeJwt(token)
      );
    }
  };
}

function getPublicOrigin({ protocol, host, hostname }: Request, { fault }: ProductOptions, isPointer = false) {
  if (fault === 'auth-localhost-metadata') return 'http://localhost:8000';
  if (fault === 'auth-internal-port' || (isPointer && fault === 'auth-pointer-port'))
    return `${protocol}://${hostname}:8000`;
  return `${fault === 'auth-http-urls' ? 'http' : protocol}://${host}`;
}

function listAuthorizationServers({ auth, fault }: ProductOptions) {
  const faultyLists = {
    'auth-no-servers': [],
    'auth-other-issuer': ['https://login.invalid'],
    'auth-http-issuer': [auth.issuer, 'http://login.invalid'],
  };
  return faultyLists[fault] ?? [auth.issuer];
}

/** An OAuth resource server with `auth`, a static bearer key with `apiKey`, and no protection with neither. */
export function createAuthRouter(options: ProductOptions): Router {
  const { auth, apiKey, fault, path = '/mcp' } = options;
  const router = Router();
  if (!auth && !apiKey) return router;
  const requiredScopes = auth?.scopes ?? [];
  const advertisedCount = { 'auth-scope-unadvertised': 0, 'auth-scope-incomplete': 1 }[fault];
  const advertisedScopes = requiredScopes.slice(0, advertisedCount);

  if (auth && fault !== 'auth-no-metadata') {
    router.get(WELL_KNOWN_PATH + path, (request, response) => {
      response.json({
        resource:
          getPublicOrigin(request, options) +
          ({ 'auth-other-resource': '/billing', 'auth-origin-resource': '' }[fault] ?? path),
        authorization_servers: listAuthorizationServers(options),
        scopes_supported:
          {
            'auth-offline-access': [...advertisedScopes, 'offline_access'],
            'auth-scopes-string': advertisedScopes.join(' '),
          }[fault] ?? advertisedScopes,
      });
    });
  }

  const verifyToken = createVerifier(options);
  const subjectsBySession = new Map<string, unknown>();
  return router.all(path, async (request, response, next) => {
    const authorization = request.get('authorization');
    const sessionId = request.get('mcp-session-id');
    const queryToken = fault === 'auth-query-token' ? (request.query.access_token as string) : undefined;
    const token = /^Bearer (.+)$/i.exec(authorization ?? '')?.[1] ?? queryToken;
    const sendChallenge = (status: number, scopes: string[], error?: string) => {
      const hasPointer = auth && fault !== 'auth-no-challenge';
      const parameters = Object.entries({
        realm: 'orders',
        error,
        scope: scopes.join(' '),
        resource_metadata: hasPointer && getPublicOrigin(request, options, true) + WELL_KNOWN_PATH + path,
      }).flatMap(([name, value]) => (value ? `${name}="${value}"` : []));
      if (fault !== 'auth-no-bearer-challenge') response.set('WWW-Authenticate', `Bearer ${parameters.join(', ')}`);
      // Echoing the token gives the tests something to keep out of the reports.
      response.status(status).json({ error: 'invalid_token', token });
    };

    if (fault === 'auth-initialize-only' && sessionId) return next();
    if (fault === 'auth-other-scheme' && authorization && !token) return sendChallenge(500, []);
    if (!token && fault === 'auth-optional') return next();
    const claims = token && (await verifyToken(token));
    if (!claims) {
      const status = fault === 'auth-403' && !token ? 403 : fault === 'auth-500' && token ? 500 : 401;
      return sendChallenge(status, advertisedScopes);
    }
    const grantedScopes = String(claims.scope).split(' ');
    if (fault !== 'auth-scope-ignored' && !requiredScopes.every((scope) => grantedScopes.includes(scope))) {
      return sendChallenge(
        fault === 'auth-scope-401' ? 401 : 403,
        fault === 'auth-scope-no-parameter' ? [] : requiredScopes,
        fault === 'auth-scope-no-error' ? undefined : 'insufficient_scope',
      );
    }
    if (sessionId && fault !== 'auth-shared-sessions') {
      if (!subjectsBySession.has(sessionId)) subjectsBySession.set(sessionId, claims.sub);
      if (subjectsBySession.get(sessionId) !== claims.sub) return void response.sendStatus(404);
    }
    next();
  });
}
