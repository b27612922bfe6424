import { decodeJwt } from 'jose';
import { expect, it } from 'vitest';
import { createIssuerSettings, createProductProber, type ProbeOptions, runProbes } from '../../test/support/probing.js';
import { startProduct } from '../../test/support/servers/http.js';
import { createCertificate } from '../oauth/certificate.js';

const probeProduct = createProductProber('auth');

const publicHost = 'mcp.example.com';
const publicUrl = `https://${publicHost}/mcp`;
const SCOPES = ['orders:read', 'orders:write'];
const INVALID_TOKEN_IDS = [
  'bad-signature',
  'expired-token',
  'made-up-token',
  'unsigned-token',
  'wrong-audience',
  'wrong-issuer',
];

async function probeOAuth(
  options: Parameters<typeof probeProduct>[0],
  probeOptions: ProbeOptions = {},
  issuerScopes: string[] = [],
) {
  const settings = await createIssuerSettings();
  const [issuer, auth] = [
    { ...settings.issuer, scopes: issuerScopes },
    { ...settings.auth, scopes: SCOPES },
  ];
  return probeProduct(
    { auth, publicHost, ...options },
    { issuer, publicHost, revisions: ['2025-06-18'], ...probeOptions },
  );
}

it('passes a correct resource server on every check', async () => {
  const { outcome, failures } = await probeOAuth({}, { revisions: ['2025-11-25'], publicUrl });
  expect(failures).toEqual([]);
  const checks = outcome.checks.filter(
    ({ scenario, id }) => scenario === 'probe/auth' && !/no-offline-access|server-metadata/.test(id),
  );
  expect(checks.map(({ status }) => status)).toEqual(Array(23).fill('pass'));
});

it.each([
  ['auth-query-token', 'query-token', 'fail', /only in \?access_token=: expected a rejection/],
  ['auth-other-scheme', 'malformed-authorization', 'fail', /expected HTTP 400 or 401, got HTTP 500/],
  ['auth-no-bearer-challenge', 'bearer-challenge', 'fail', /expected a Bearer challenge/],
  ['auth-shared-sessions', 'session-binding', 'advisory', /another user's token: expected a rejection/],
  ['auth-other-issuer', 'authorization-servers', 'fail', /only other issuers.*login\.invalid/],
  ['auth-http-issuer', 'authorization-servers', 'fail', /expected https URLs/],
  ['auth-http-urls', 'metadata-resource', 'fail', /expected the public scheme/],
  ['auth-internal-port', 'metadata-resource', 'fail', /expected the public port/],
  ['auth-pointer-port', 'public-urls', 'fail', /resource_metadata.*expected the public port/],
  ['auth-scopes-string', 'sign-in', 'fail', /expected a completed sign-in, got no token/],
  ['auth-origin-resource', 'resource-audience', 'advisory', /advertised resource.*got HTTP 401/],
  ['auth-scope-ignored', 'insufficient-scope', 'warn', /expected HTTP 403, got HTTP 200/],
  ['auth-scope-401', 'insufficient-scope', 'fail', /expected HTTP 403, got HTTP 401/],
  ['auth-scope-no-error', 'scope-challenge', 'warn', /expected Bearer error="insufficient_scope"/],
  ['auth-scope-no-parameter', 'scope-challenge', 'warn', /expected a scope parameter/],
  ['auth-scope-unadvertised', 'scope-advertised', 'warn', /expected the required scope/],
  ['auth-scope-incomplete', 'scope-advertised', 'warn', /advertised scopes "orders:read".*got HTTP 403/],
] as const)('for the fault %s, reports only %s, as %s', async (fault, id, level, message) => {
  const { failures, getCheck, outcome } = await probeOAuth({ fault }, { revisions: ['2025-11-25'], publicUrl });
  expect(failures).toEqual([`auth:${id}`]);
  expect(getCheck(failures[0])).toMatchObject({
    status: level === 'fail' ? 'fail' : 'warn',
    scored: level !== 'advisory',
    message: expect.stringMatching(message),
  });
  expect(JSON.stringify(outcome)).not.toContain('eyJ');
});

it('warns of offline_access, and signs in, at 2026-07-28', async () => {
  const { failures, getCheck } = await probeOAuth(
    { kind: 'sdk2', fault: 'auth-offline-access' },
    { revisions: ['2026-07-28'] },
  );
  expect([failures, getCheck('auth:sign-in').status]).toEqual([['auth:no-offline-access'], 'pass']);
});

it('signs in by step-up at 2025-06-18, where only the 403 names the scope', async () => {
  const { failures, getCheck } = await probeOAuth({ fault: 'auth-scope-unadvertised' }, {}, SCOPES);
  expect([failures, getCheck('auth:sign-in').status]).toEqual([[], 'pass']);
});

it('gets a scope that only the 403 of a list request names', async () => {
  const front = (request, response, next) => {
    const token = request.get('authorization')?.slice('Bearer '.length);
    if (request.body?.method !== 'tools/list' || !token || decodeJwt(token).scope === 'tools') return next();
    response.set('WWW-Authenticate', 'Bearer error="insufficient_scope", scope="tools"').sendStatus(403);
  };
  const { issuer, auth } = await createIssuerSettings();
  const { failures, getCheck } = await probeProduct({ auth, front }, { issuer, revisions: ['2025-06-18'] });
  expect(failures).toEqual([]);
  expect([getCheck('auth:insufficient-scope').status, getCheck('auth:sign-in').status]).toEqual(['pass', 'pass']);
});

it('applies no scope check to a server that requires no scope', async () => {
  const { issuer, auth } = await createIssuerSettings();
  const { failures, getCheck } = await probeProduct({ auth }, { issuer });
  const ids = ['insufficient-scope', 'scope-advertised', 'scope-challenge', 'sign-in'];
  expect(failures).toEqual([]);
  expect(ids.map((id) => getCheck(`auth:${id}`).status)).toEqual([...Array(3).fill('not-applicable'), 'pass']);
});

it.each([
  ['auth-http-urls', true, { status: 'fail' }],
  ['auth-internal-port', true, { status: 'fail' }],
  ['auth-internal-port', false, { status: 'fail' }],
  ['auth-http-urls', false, { status: 'warn', scored: false }],
] as const)('with only --public-host, reports %s (TLS: %s) as %o', async (fault, hasTls, expected) => {
  const { ca, ...tls } = await createCertificate([publicHost]);
  const { failures, getCheck } = await probeOAuth({ fault, tls: hasTls ? tls : undefined }, { ca });
  // An advisory does not skip the checks that depend on it, and the server rejects tokens for its http:// resource.
  expect(failures).toEqual(['auth:metadata-resource', ...('scored' in expected ? ['auth:resource-audience'] : [])]);
  for (const name of failures) expect(getCheck(name)).toMatchObject(expected);
});

it('fails a resource that lacks the path prefix of --public-url', async () => {
  const { failures } = await probeOAuth({}, { publicUrl: `https://${publicHost}/orders/mcp` });
  expect(failures).toEqual(['auth:metadata-resource']);
});

it.each([
  ['auth-optional', ['no-token'], /without a token: expected HTTP 401, got HTTP 200/],
  ['auth-403', ['no-token'], /expected HTTP 401, got HTTP 403/],
  ['auth-initialize-only', ['no-token-in-session'], /a session id and no token: expected a rejection/],
  ['auth-no-challenge', ['metadata-pointer'], /no resource_metadata/],
  ['auth-no-metadata', ['metadata'], /oauth-protected-resource\/mcp got HTTP 404/],
  ['auth-no-servers', ['metadata'], /authorization_servers/],
  ['auth-localhost-metadata', ['public-urls'], /advertises http:\/\/localhost:8000/],
  ['auth-other-resource', ['metadata-resource'], /\/billing/],
  ['auth-any-audience', ['wrong-audience'], /another audience: expected HTTP 401, got HTTP 200/],
  ['auth-any-issuer', ['wrong-issuer'], /another issuer: expected HTTP 401, got HTTP 200/],
  ['auth-expired', ['expired-token'], /expired token: expected HTTP 401, got HTTP 200/],
  ['auth-bad-signature', ['bad-signature'], /invalid signature: expected HTTP 401, got HTTP 200/],
  ['auth-unsigned', ['unsigned-token'], /unsigned token: expected HTTP 401, got HTTP 200/],
  ['auth-500', INVALID_TOKEN_IDS, /got HTTP 500/],
] as const)('reports only the matching check for the fault %s', async (fault, ids, message) => {
  const { failures, getCheck, outcome } = await probeOAuth({ fault });
  expect(failures).toEqual(ids.map((id) => `auth:${id}`));
  expect(getCheck(failures[0])).toMatchObject({
    status: 'fail',
    scored: true,
    message: expect.stringMatching(message),
  });
  expect(JSON.stringify(outcome)).not.toContain('eyJ');
});

it.each([
  ['auth-no-metadata', '2025-03-26'],
  ['auth-no-challenge', '2025-11-25'],
  ['auth-no-challenge', '2026-07-28'],
] as const)('allows %s at %s', async (fault, revision) => {
  const { failures, getCheck } = await probeOAuth({ kind: 'sdk2', fault }, { revisions: [revision] });
  // That revision asks for the metadata of the authorization server instead.
  expect(failures).toEqual(revision === '2025-03-26' ? ['auth:server-metadata'] : []);
  expect(getCheck('auth:metadata').status).toBe(revision === '2025-03-26' ? 'not-applicable' : 'pass');
});

it('finds localhost in the metadata of a container that is addressed as loopback', async () => {
  const { issuer, auth } = await createIssuerSettings();
  await using product = await startProduct({
    auth,
    fault: 'auth-localhost-metadata',
    allowedHosts: ['0.0.0.0'],
  });
  const { failures } = await runProbes(
    { url: `http://0.0.0.0:${product.port}/mcp`, names: [] },
    { issuer, only: ['probe/auth'] },
  );
  expect(failures).toEqual(['auth:public-urls']);
});

it("fails metadata that gives a public client the container's name", async () => {
  const front = (request, _response, next) => {
    request.headers['x-forwarded-host'] = 'orders:8000';
    next();
  };
  const { failures, getCheck } = await probeOAuth({ front });
  expect(failures).toEqual(['auth:public-urls']);
  expect(getCheck(failures[0]).message).toContain('https://orders:8000/');
});

it.each(['GET', 'DELETE'])('finds that only a %s in a session needs no token', async (method) => {
  const front = (request, _response, next) => {
    if (request.method === method) request.headers.authorization ??= 'Bearer key-of-orders';
    next();
  };
  const probeOptions = { headers: { Authorization: 'Bearer key-of-orders' }, revisions: ['2025-03-26' as const] };
  const { failures, getCheck } = await probeProduct({ front, apiKey: 'key-of-orders' }, probeOptions);
  expect(failures).toEqual(['auth:no-token-in-session']);
  expect(getCheck(failures[0]).message).toContain(`${method} with a session id and no token: expected a rejection`);
});

it('fails a valid token that works only some of the time', async () => {
  const { issuer, auth } = await createIssuerSettings();
  // With a configured scope, no request without a token precedes the probe.
  issuer.scopes = ['orders:read'];
  let wasChallenged = 0;
  let refusals = 0;
  // The probe sends one request without a token. The next request is the one with a valid token.
  const front = (request, response, next) => {
    if (!request.get('authorization')) wasChallenged++;
    else if (wasChallenged > 0 && request.method === 'POST' && refusals++ === 0) return response.sendStatus(401);
    next();
  };
  const { failures } = await probeProduct({ auth, front }, { issuer, only: ['probe/auth'] });
  expect(failures).toEqual(['auth:valid-token']);
});

it('lets a server on loopback advertise loopback', async () => {
  const { failures, getCheck } = await probeOAuth({ publicHost: undefined }, { publicHost: undefined });
  expect(failures).toEqual([]);
  expect(getCheck('auth:public-urls').status).toBe('not-applicable');
});

it('reports missing metadata as advisory for a server with a static key', async () => {
  const headers = { authorization: 'Bearer key-of-orders' };
  const { failures, getCheck } = await probeProduct({ apiKey: 'key-of-orders' }, { headers });
  expect(failures).toEqual(['auth:metadata']);
  expect(getCheck('auth:metadata')).toMatchObject({ status: 'warn', scored: false });
  expect([getCheck('auth:no-token').status, getCheck('auth:wrong-audience').status]).toEqual([
    'pass',
    'not-applicable',
  ]);
});

it('fails a server that takes any bearer token', async () => {
  const front = (request, response, next) => (request.get('authorization') ? next() : response.sendStatus(401));
  const probeOptions = { headers: { Authorization: 'Bearer key-of-orders' }, revisions: ['2025-03-26' as const] };
  expect((await probeProduct({ front }, probeOptions)).failures).toEqual(['auth:made-up-token']);
});

it('does not apply to a server that ignores its headers, or only routes by them', async () => {
  const front = (request, response, next) => (request.get('x-tenant') ? next() : response.sendStatus(404));
  for (const options of [{}, { front }]) {
    const { getCheck } = await probeProduct(options, { headers: { 'X-Tenant': 'acme-orders' } });
    expect(getCheck('auth:scenario').status).toBe('not-applicable');
  }
});

it('never calls the host that a challenge names', async () => {
  let calls = 0;
  await using other = await startProduct({ front: (_request, response) => response.json({ calls: ++calls }) });
  const challengeWith = (url: string) => (request, response, next) => {
    if (request.get('authorization') || request.path !== '/mcp') return next();
    response.set('WWW-Authenticate', `Bearer resource_metadata="${url}"`).sendStatus(401);
  };
  expect((await probeOAuth({ front: challengeWith(other.url) })).failures).toEqual([
    'auth:metadata',
    'auth:public-urls',
  ]);
  expect(calls).toBe(0);
  const { failures, getCheck } = await probeOAuth({ front: challengeWith('https://login.invalid/metadata') });
  expect(failures).toEqual([]);
  expect(getCheck('auth:metadata').status).toBe('skip');
});
