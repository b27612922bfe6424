import { createPublicKey, verify } from 'node:crypto';
import { parseJson } from './dispatch.js';
import type { Behavior, HttpCall, HttpReply, Json } from './types.js';

export const PUBLIC_HOST = 'mcp.example.com';
export const PUBLIC_URL = `https://${PUBLIC_HOST}/mcp`;
export const REQUIRED_SCOPE = 'orders:read';
const METADATA_PATH = '/.well-known/oauth-protected-resource/mcp';

/** How an OAuth resource server differs from the correct one. */
export interface Authorization {
  /** The property of a token that is not verified. */
  ignores?: 'audience' | 'issuer' | 'expiry' | 'signature' | 'algorithm' | 'format' | 'scope' | 'session';
  /** Merged over the documents at these paths. Null removes the document. */
  resourceMetadata?: Json;
  serverMetadata?: Json;
  /** Merged over the parameters of the challenge of each status. Null removes the header. */
  challenges?: Record<number, Json>;
  /** Wraps the verification of each request to the endpoint, which returns the rejection, if there is one. */
  onVerify?(request: HttpCall, next: (changes?: Partial<HttpCall>) => Promise<HttpReply | undefined>): Json;
}

const decodePart = (part = ''): Json => parseJson(Buffer.from(part, 'base64url').toString());

/** Returns the claims of a valid RS256 token. */
async function verifyToken(token: string, { server }: HttpCall, { ignores }: Authorization): Promise<Json> {
  const { issuerUrl } = server.behavior;
  const [header, payload, signature = ''] = token.split('.');
  const claims = decodePart(payload);
  if (!claims) return ignores === 'format' && { scope: REQUIRED_SCOPE };
  server.state.keys ??= fetch(`${issuerUrl}/jwks`).then((response) => response.json());
  const key = createPublicKey({ key: (await server.state.keys).keys[0], format: 'jwk' });
  const isSigned = decodePart(header)?.alg === 'RS256';
  const results = {
    algorithm: isSigned,
    signature:
      !isSigned || verify('sha256', Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, 'base64url')),
    issuer: claims.iss === issuerUrl,
    audience: claims.aud === PUBLIC_URL,
    expiry: claims.exp > Date.now() / 1000,
  };
  return Object.entries(results).every(([property, isValid]) => isValid || property === ignores) && claims;
}

function buildChallenge(status: number, { challenges = {} }: Authorization): HttpReply {
  if (challenges[status] === null) return { status };
  const parameters = Object.entries({
    error: status === 403 && 'insufficient_scope',
    scope: REQUIRED_SCOPE,
    resource_metadata: `https://${PUBLIC_HOST}${METADATA_PATH}`,
    ...challenges[status],
  }).flatMap(([name, value]) => (value ? `${name}="${value}"` : []));
  return { status, headers: { 'www-authenticate': `Bearer ${parameters.join(', ')}` } };
}

async function findRejection(request: HttpCall, options: Authorization): Promise<HttpReply | undefined> {
  const { headers, server } = request;
  const token = /^Bearer (.+)/.exec(headers.authorization ?? '')?.[1];
  const claims = token && (await verifyToken(token, request, options));
  if (!claims) return buildChallenge(401, options);
  const hasScope = String(claims.scope).split(' ').includes(REQUIRED_SCOPE);
  if (!hasScope && options.ignores !== 'scope') return buildChallenge(403, options);
  const session = server.sessions.get(headers['mcp-session-id'] as string);
  if (!session || options.ignores === 'session') return undefined;
  session.subject ??= claims.sub;
  return session.subject === claims.sub ? undefined : { status: 404 };
}

function findDocument({ path, server: { behavior } }: HttpCall, options: Authorization): Json {
  const { resourceMetadata, serverMetadata } = options;
  const { issuerUrl } = behavior;
  if (path === METADATA_PATH && resourceMetadata !== null) {
    const servers = { authorization_servers: [issuerUrl] };
    return { resource: PUBLIC_URL, ...servers, scopes_supported: [REQUIRED_SCOPE], ...resourceMetadata };
  }
  if (path !== '/.well-known/oauth-authorization-server' || serverMetadata === null) return undefined;
  const endpoints = { authorization_endpoint: `${issuerUrl}/authorize`, token_endpoint: `${issuerUrl}/token` };
  return { issuer: issuerUrl, ...endpoints, ...serverMetadata };
}

/** Builds an OAuth resource server at `PUBLIC_URL`. Its case needs `hasIssuer`. */
export function withAuthorization(options: Authorization = {}): Partial<Behavior> {
  return {
    async onHttp(request, next) {
      const json = findDocument(request, options);
      if (json) return { status: 200, json };
      if (!request.path.startsWith('/mcp')) return { status: 404 };
      const verifyRequest = (changes?: Partial<HttpCall>) => findRejection({ ...request, ...changes }, options);
      const rejection = await (options.onVerify ? options.onVerify(request, verifyRequest) : verifyRequest());
      const host = request.headers.host === PUBLIC_HOST ? 'localhost' : request.headers.host;
      return rejection ?? next({ headers: { ...request.headers, host } });
    },
  };
}
