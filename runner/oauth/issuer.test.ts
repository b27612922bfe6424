import { createHash } from 'node:crypto';
import { get } from 'node:https';
import { createRemoteJWKSet, decodeJwt, decodeProtectedHeader, jwtVerify } from 'jose';
import { expect, it, onTestFinished } from 'vitest';
import { TestbedError } from '../model/errors.js';
import { startIssuer } from './issuer.js';
import { createIssuerSettings, getIssuerEndpoints, type IssuerOptions } from './issuer-settings.js';

const AUDIENCE = 'https://mcp.example.com/mcp';
const DEFAULTS = { issuerScopes: [], issuerClaims: {}, issuerTls: false };

async function startTestIssuer(options: Partial<IssuerOptions> = {}, path = '') {
  const issuer = await startIssuer(
    await createIssuerSettings({ ...DEFAULTS, ...options }, `127.0.0.1:0${path}`, AUDIENCE),
  );
  onTestFinished(issuer.close);
  return Object.assign(issuer, getIssuerEndpoints(issuer.url));
}

const postForm = async (url: string, form: Record<string, string>) =>
  (await fetch(url, { method: 'POST', body: new URLSearchParams(form) })).json();

it('signs a token that outlasts a run, and flawed tokens that fail only for their flaw', async () => {
  const issuer = await startTestIssuer();
  const keys = createRemoteJWKSet(new URL(issuer.jwks_uri));
  const verifyToken = async (flaw?) =>
    jwtVerify(await issuer.createToken({ flaw }), keys, { issuer: issuer.url, audience: AUDIENCE });
  expect((await verifyToken()).protectedHeader).toMatchObject({ alg: 'RS256', typ: 'JWT' });
  expect(decodeJwt(await issuer.createToken()).exp).toBeGreaterThan(Date.now() / 1000 + 86_400);
  await expect(verifyToken('audience')).rejects.toThrow('"aud"');
  await expect(verifyToken('issuer')).rejects.toThrow('"iss"');
  await expect(verifyToken('expired')).rejects.toThrow('"exp"');
  await expect(verifyToken('signature')).rejects.toThrow('signature verification failed');
  await expect(verifyToken('unsigned')).rejects.toThrow('"alg"');
});

it('puts the scopes, claims and typ in the valid token and in the flawed ones', async () => {
  const issuerClaims = { tid: '123', roles: '["admin"]', verified: 'true', aud: 'api://orders', oid: 'ada' };
  const issuer = await startTestIssuer({ issuerScopes: ['a b', 'c'], issuerClaims, issuerTokenType: 'at+jwt' });
  for (const flaw of [undefined, 'expired', 'issuer'] as const) {
    const token = await issuer.createToken({ flaw });
    expect(decodeProtectedHeader(token).typ).toBe('at+jwt');
    expect(decodeJwt(token)).toMatchObject({
      scope: 'a b c',
      tid: '123',
      roles: ['admin'],
      verified: true,
      aud: 'api://orders',
    });
  }
  expect(decodeJwt(await issuer.createToken({ flaw: 'audience' })).aud).not.toBe('api://orders');
  expect(decodeJwt(await issuer.createToken({ isOtherUser: true }))).toMatchObject({ oid: 'other-ada', tid: '123' });
});

it('treats an scp claim as the scopes', async () => {
  const issuer = await startTestIssuer({ issuerClaims: { scp: ['read'] } });
  expect(decodeJwt(await issuer.createToken()).scp).toEqual(['read']);
  expect(decodeJwt(await issuer.createToken({ scopes: ['other'] })).scp).toEqual(['other']);
});

it('rejects a claim that starts like JSON and is not', async () => {
  await expect(startTestIssuer({ issuerClaims: { roles: '[admin]' } })).rejects.toThrow('--issuer-claim roles');
});

it.each(['jwt', 'opaque'] as const)('introspects %s tokens', async (issuerTokenType) => {
  const issuer = await startTestIssuer({ issuerTokenType, issuerScopes: ['read'] });
  const introspectToken = async (flaw?) =>
    postForm(issuer.introspection_endpoint, { token: await issuer.createToken({ flaw }) });
  expect((await issuer.createToken()).includes('.')).toBe(issuerTokenType === 'jwt');
  expect(await introspectToken()).toMatchObject({ active: true, scope: 'read', aud: AUDIENCE, iss: issuer.url });
  expect(await introspectToken('audience')).toMatchObject({ active: true, aud: expect.not.stringContaining(AUDIENCE) });
  for (const flaw of ['issuer', 'expired', 'signature', 'unsigned'])
    expect(await introspectToken(flaw)).toEqual({ active: false });
});

it('exchanges a code once, and only with its PKCE verifier', async () => {
  const issuer = await startTestIssuer();
  const redirect_uri = 'http://127.0.0.1/callback';
  const body = JSON.stringify({ redirect_uris: [redirect_uri] });
  const { client_id } = await (await fetch(issuer.registration_endpoint, { method: 'POST', body })).json();
  const verifier = 'v'.repeat(43);
  const pkce = {
    code_challenge: createHash('sha256').update(verifier).digest('base64url'),
    code_challenge_method: 'S256',
  };
  const requestCode = async (parameters: object) => {
    const query = new URLSearchParams({ response_type: 'code', client_id, redirect_uri, scope: 'read', ...parameters });
    const { headers } = await fetch(`${issuer.authorization_endpoint}?${query}`, { redirect: 'manual' });
    return Object.fromEntries(new URL(headers.get('location')).searchParams);
  };
  const exchangeCode = (code: string, code_verifier: string) =>
    postForm(issuer.token_endpoint, { grant_type: 'authorization_code', client_id, redirect_uri, code, code_verifier });

  expect((await requestCode({})).error).toBe('invalid_request');
  expect((await exchangeCode((await requestCode(pkce)).code, 'w'.repeat(43))).error).toBe('invalid_grant');
  const { code } = await requestCode(pkce);
  expect(decodeJwt((await exchangeCode(code, verifier)).access_token)).toMatchObject({ scope: 'read', aud: AUDIENCE });
  expect((await exchangeCode(code, verifier)).error).toBe('invalid_grant');
});

it('serves HTTPS with a certificate that only its own CA verifies', async () => {
  const [issuer, other] = [await startTestIssuer({ issuerTls: true }), await startTestIssuer({ issuerTls: true })];
  const getStatus = (ca: string) =>
    new Promise((resolve) =>
      get(issuer.jwks_uri, { ca, agent: false }, (response) => resolve(response.resume().statusCode)).on(
        'error',
        resolve,
      ),
    );
  expect(await getStatus(issuer.settings.tls.ca)).toBe(200);
  expect(await getStatus(other.settings.tls.ca)).toBeInstanceOf(Error);
});

it.each([
  ['', '/.well-known/oauth-authorization-server'],
  ['/', '/.well-known/openid-configuration'],
  ['/realm', '/realm/.well-known/openid-configuration'],
])('at the path %j, serves %s and only the public key', async (path, wellKnownPath) => {
  const issuer = await startTestIssuer({}, path);
  const metadata = await (await fetch(new URL(wellKnownPath, issuer.url))).json();
  expect(metadata.issuer).toBe(issuer.url);
  const { keys } = await (await fetch(metadata.jwks_uri)).json();
  expect(Object.keys(keys[0]).sort()).toEqual(['alg', 'e', 'kid', 'kty', 'n', 'use']);
});

it('names a port that is in use', async () => {
  const error = await startIssuer({ url: (await startTestIssuer()).url, audience: AUDIENCE }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(TestbedError);
  expect(error.message).toMatch(/cannot listen at http:.*EADDRINUSE/);
});
