import { PUBLIC_HOST, withAuthorization } from '../authorization.js';
import { STATELESS_REVISION } from '../defaults.js';
import type { Behavior, Case, HttpCall } from '../types.js';
import { type FaultRow, toCases } from './builders.js';

const DEFAULTS = { hasIssuer: true, options: { only: ['probe/auth'] } };

/** Builds a behavior that does not verify the requests that match `isAffected`. */
const admitIf = (isAffected: (request: HttpCall) => unknown): Partial<Behavior> =>
  withAuthorization({ onVerify: (request, next) => (isAffected(request) ? undefined : next()) });

const lockAfterAnonymousRequest = withAuthorization({
  async onVerify({ headers, server: { state } }, next) {
    const { isLocked } = state;
    state.isLocked = isLocked === undefined && !headers.authorization ? true : isLocked && false;
    return isLocked ? { status: 401 } : next();
  },
});

const readQueryToken = withAuthorization({
  onVerify({ path, headers }, next) {
    const token = new URL(path, 'http://localhost').searchParams.get('access_token');
    return next(token ? { headers: { ...headers, authorization: `Bearer ${token}` } } : {});
  },
});

// biome-ignore format: one row for each fault
const ROWS: FaultRow[] = [
  ['rejects the request that follows an anonymous one', 'auth:valid-token', 'fail', lockAfterAnonymousRequest, { issuerScopes: ['orders:read'] }],
  ['serves a client without a token', 'auth:no-token', 'fail', admitIf(({ headers }) => !headers.authorization), { issuerScopes: ['orders:read'] }],
  ['takes a session id for a token', 'auth:no-token-in-session', 'fail', admitIf(({ headers }) => headers['mcp-session-id'] && !headers.authorization)],
  ['accepts a token that is not a JWT', 'auth:made-up-token', 'fail', withAuthorization({ ignores: 'format' })],
  ['ignores the audience', 'auth:wrong-audience', 'fail', withAuthorization({ ignores: 'audience' })],
  ['ignores the issuer', 'auth:wrong-issuer', 'fail', withAuthorization({ ignores: 'issuer' })],
  ['ignores the expiry', 'auth:expired-token', 'fail', withAuthorization({ ignores: 'expiry' })],
  ['ignores the signature', 'auth:bad-signature', 'fail', withAuthorization({ ignores: 'signature' })],
  ['accepts the algorithm none', 'auth:unsigned-token', 'fail', withAuthorization({ ignores: 'algorithm' })],
  ['ignores the scope', 'auth:insufficient-scope', 'warn', withAuthorization({ ignores: 'scope' })],
  ['shares a session between users', 'auth:session-binding', 'advisory', withAuthorization({ ignores: 'session' })],
  ['responds to another scheme with 500', 'auth:malformed-authorization', 'fail', withAuthorization({ onVerify: ({ headers }, next) => (headers.authorization?.startsWith('Unknown') ? { status: 500 } : next()) })],
  ['reads a token from the query', 'auth:query-token', 'fail', readQueryToken],
  ['has no resource_metadata in its challenge', 'auth:metadata-pointer', 'fail', withAuthorization({ challenges: { 401: { resource_metadata: '' } } }), { revision: '2025-06-18' }],
  ['has no resource metadata', 'auth:metadata', 'fail', withAuthorization({ resourceMetadata: null })],
  ['advertises localhost', 'auth:public-urls', 'fail', withAuthorization({ resourceMetadata: { resource: 'http://localhost:8000/mcp' } })],
  ['advertises another resource', 'auth:metadata-resource', 'fail', withAuthorization({ resourceMetadata: { resource: `https://${PUBLIC_HOST}/billing` } })],
  ['advertises another issuer', 'auth:authorization-servers', 'fail', withAuthorization({ resourceMetadata: { authorization_servers: ['https://login.invalid'] } })],
  ['has a 401 without a challenge', 'auth:bearer-challenge', 'fail', withAuthorization({ challenges: { 401: null } })],
  ['advertises no scope', 'auth:scope-advertised', 'warn', withAuthorization({ challenges: { 401: { scope: '' } }, resourceMetadata: { scopes_supported: undefined } })],
  ['has a 403 without an error code', 'auth:scope-challenge', 'warn', withAuthorization({ challenges: { 403: { error: '' } } })],
  ['advertises offline_access', 'auth:no-offline-access', 'warn', withAuthorization({ resourceMetadata: { scopes_supported: ['offline_access'] } }), { revision: STATELESS_REVISION }],
  ['has a string in scopes_supported', 'auth:sign-in', 'fail', withAuthorization({ resourceMetadata: { scopes_supported: 'orders:read' } })],
  ['advertises a resource other than its audience', 'auth:resource-audience', 'advisory', withAuthorization({ resourceMetadata: { resource: `https://${PUBLIC_HOST}` } })],
  ['has no metadata at 2025-03-26', 'auth:server-metadata', 'warn', withAuthorization({ resourceMetadata: null, serverMetadata: null }), { revision: '2025-03-26' }],
  ['has only resource metadata at 2025-03-26', 'auth:server-metadata', 'advisory', withAuthorization({ serverMetadata: null }), { revision: '2025-03-26' }],
];

/** Builds a server that accepts one fixed key, which is a JWT with `claims`. */
function createFixedKeyCase(claims: object): Pick<Case, 'behavior' | 'options'> {
  const parts = [{ alg: 'HS256' }, claims, 'signature'];
  const authorization = `Bearer ${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}`;
  return {
    behavior: { onHttp: ({ headers }, next) => (headers.authorization === authorization ? next() : { status: 401 }) },
    options: { ...DEFAULTS.options, headers: { authorization } },
  };
}

export const AUTHORIZATION_CASES: Case[] = [
  { name: 'requires OAuth', behavior: withAuthorization(), hasIssuer: true },
  { name: 'requires OAuth at 2025-03-26', behavior: withAuthorization(), revision: '2025-03-26', ...DEFAULTS },
  ...toCases(ROWS, DEFAULTS),
  {
    name: 'has a fixed key in the form of a JWT, and no metadata',
    ...createFixedKeyCase({ iss: 'orders' }),
    expected: { 'auth:metadata': 'advisory' },
  },
  {
    name: "accepts an authorization server's JWT, and has no metadata",
    ...createFixedKeyCase({ iss: 'https://login.example.com' }),
    expected: { 'auth:metadata': 'fail' },
  },
];
