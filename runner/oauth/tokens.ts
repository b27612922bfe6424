import { randomBytes, randomUUID } from 'node:crypto';
import { base64url, exportJWK, generateKeyPair, type JWK, type JWTPayload, SignJWT } from 'jose';
import type { IssuerSettings, TokenOptions } from '../model/oauth.js';

/** The one signature algorithm that RFC 9068 requires every resource server to support. */
export const ALGORITHM = 'RS256';
/** How long a token is valid, or has been expired: longer than any run and any clock skew. */
export const LIFETIME_SECONDS = 7 * 24 * 3600;
/** Claims by which a server may identify a user. */
const IDENTITY_CLAIMS = ['sub', 'oid', 'uid', 'email', 'upn', 'username', 'preferred_username'];

export interface TokenFactory {
  publicKey: JWK;
  createToken(options: TokenOptions & { scopes: string[] }): Promise<string>;
  /** Returns the RFC 7662 response for `token`. */
  introspectToken(token: string): object;
}

/** A flawed token differs from the valid one only in its flaw, so nothing else can explain a rejection. */
function buildClaims(
  { url, audience: defaultAudience, claims }: IssuerSettings,
  {
    flaw,
    scopes,
    isOtherUser,
    audience = (claims?.aud as string | undefined) ?? defaultAudience,
  }: TokenOptions & { scopes: string[] },
): JWTPayload {
  const now = Math.floor(Date.now() / 1000);
  const expiresAt = now + (flaw === 'expired' ? -LIFETIME_SECONDS : LIFETIME_SECONDS);
  const payload: JWTPayload = {
    sub: 'mcp-testbed',
    client_id: 'mcp-testbed',
    ...claims,
    ...(scopes.length > 0 && { scope: scopes.join(' ') }),
    iss: flaw === 'issuer' ? 'https://another-issuer.invalid' : url,
    aud: flaw === 'audience' ? 'https://another-service.invalid/mcp' : audience,
    iat: Math.min(now - 60, expiresAt - 3600),
    exp: expiresAt,
    jti: randomUUID(),
  };
  // Entra ID and Okta put the scopes in `scp`, as a string and as an array.
  if ('scp' in payload) payload.scp = Array.isArray(payload.scp) ? scopes : scopes.join(' ');
  if (isOtherUser) for (const name of IDENTITY_CLAIMS) payload[name] &&= `other-${payload[name]}`;
  return payload;
}

/** Generates a key pair, whose private key never leaves this process. */
export async function createTokenFactory(settings: IssuerSettings): Promise<TokenFactory> {
  const { publicKey, privateKey } = await generateKeyPair(ALGORITHM);
  const { tokenType } = settings;
  const header = { alg: ALGORITHM, typ: tokenType === 'at+jwt' ? tokenType : 'JWT', kid: randomUUID() };
  const activeTokens = new Map<string, JWTPayload>();
  const signClaims = (claims: JWTPayload): Promise<string> =>
    new SignJWT(claims).setProtectedHeader(header).sign(privateKey);

  return {
    publicKey: { ...(await exportJWK(publicKey)), alg: ALGORITHM, use: 'sig', kid: header.kid },
    async createToken(options) {
      const { flaw } = options;
      const claims = buildClaims(settings, options);
      const jwt = await signClaims(claims);
      const [encodedHeader, encodedClaims] = jwt.split('.');
      if (flaw === 'unsigned') {
        return `${base64url.encode(JSON.stringify({ ...header, alg: 'none' }))}.${encodedClaims}.`;
      }
      if (flaw === 'signature') return `${encodedHeader}.${encodedClaims}.${(await signClaims({})).split('.')[2]}`;
      const token = tokenType === 'opaque' ? randomBytes(32).toString('base64url') : jwt;
      // A token for another audience is active: comparing `aud` is the resource server's job.
      if (!flaw || flaw === 'audience') activeTokens.set(token, claims);
      return token;
    },
    introspectToken(token) {
      const claims = activeTokens.get(token);
      return claims ? { ...claims, active: true, token_type: 'Bearer' } : { active: false };
    },
  };
}
