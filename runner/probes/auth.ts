import { isLoopback } from '../util/hostnames.js';
import { assertThat, NotApplicable } from './assertions.js';
import {
  assertUnauthorized,
  getAuthorization,
  getChallenge,
  hasBearerToken,
  hasOwnTokens,
  noToken,
  requireIssuer,
  requireOAuth,
  TOKEN_HANDLING_SPEC as specPath,
  usesOAuth,
  VERIFY_FIX,
  validToken,
} from './auth-challenge.js';
import { metadataChecks } from './auth-metadata.js';
import { scopeChecks } from './auth-scopes.js';
import { serverMetadata } from './auth-server-metadata.js';
import { sessionChecks } from './auth-sessions.js';
import { signInChecks } from './auth-sign-in.js';
import type { CheckContext } from './context.js';
import { assertRejected, type HttpOutcome, requireConclusive, tryRequest, withHeaders } from './http-outcome.js';
import { defineCheck, type Probe } from './probe.js';

async function sendWithToken(context: CheckContext, token: string): Promise<HttpOutcome> {
  const { request } = await getChallenge(context);
  return tryRequest(context, withHeaders(request, { Authorization: `Bearer ${token}` }));
}

const madeUpToken = defineCheck({
  id: 'made-up-token',
  requirement: { level: 'MUST', summary: 'An invented bearer token gets HTTP 401 or 400.', specPath },
  dependsOn: [validToken],
  fix: VERIFY_FIX,
  async run(context) {
    if (!hasBearerToken(context)) throw new NotApplicable('no-bearer-token', 'The credentials are not a bearer token.');
    const outcome = await sendWithToken(context, 'made-up-by-mcp-testbed');
    // A token that cannot be parsed may be treated as a malformed request.
    const requires401 = outcome.status !== 400 && (await usesOAuth(context));
    return (requires401 ? assertUnauthorized : assertRejected)('A request with an invented token', outcome);
  },
});

const invalidTokenChecks = (
  [
    ['wrong-audience', 'audience', 'a token for another audience', "Require the server's own URL in the token's aud."],
    ['wrong-issuer', 'issuer', 'a token from another issuer', "Compare the token's iss with the trusted issuer."],
    ['expired-token', 'expired', 'an expired token', 'Reject a token whose exp has passed.'],
    ['bad-signature', 'signature', 'a token with an invalid signature', "Verify the token with the issuer's keys."],
    ['unsigned-token', 'unsigned', 'an unsigned token', `Accept only the issuer's algorithms, and never "none".`],
  ] as const
).map(([id, flaw, description, fix]) =>
  defineCheck({
    id,
    requirement: { level: 'MUST', summary: `With \`--issuer\`, ${description} gets HTTP 401.`, specPath },
    dependsOn: [validToken],
    fix,
    async run(context) {
      const token = await requireIssuer(context).createToken({ flaw });
      return assertUnauthorized(`A request with ${description}`, await sendWithToken(context, token));
    },
  }),
);

const malformedAuthorization = defineCheck({
  id: 'malformed-authorization',
  requirement: {
    level: 'MUST',
    summary: '`Authorization: Bearer` with no token, and another scheme, get HTTP 400 or 401.',
    specPath: 'basic/authorization#error-handling',
  },
  dependsOn: [noToken, madeUpToken],
  fix: VERIFY_FIX,
  async run(context) {
    await requireOAuth(context);
    const { request } = await getChallenge(context);
    for (const value of ['Bearer', 'Unknown value']) {
      const subject = `A request with "Authorization: ${value}"`;
      const outcome = await tryRequest(context, withHeaders(request, { Authorization: value }));
      requireConclusive(subject, outcome);
      assertThat([400, 401].includes(outcome.status), { subject, expected: 'HTTP 400 or 401', actual: outcome.actual });
    }
  },
});

const queryToken = defineCheck({
  id: 'query-token',
  requirement: {
    level: 'MUST',
    summary: 'A valid token is rejected if it is sent only in the query string.',
    specPath: 'basic/authorization#token-requirements',
  },
  dependsOn: [noToken],
  fix: 'Read the token only from the Authorization header: URLs are written to logs.',
  async run(context) {
    await requireOAuth(context);
    if (!hasBearerToken(context)) throw new NotApplicable('no-bearer-token', 'The credentials are not a bearer token.');
    const { server } = context.job;
    const isRemote =
      'url' in server && server.names.includes(context.direct.url.host) && !isLoopback(context.direct.url.hostname);
    if (isRemote && !hasOwnTokens(context)) {
      throw new NotApplicable(
        'long-lived-token',
        "The token of --header would stay in a remote server's access log. Use --token-url.",
      );
    }
    const { request, anonymousHeaders } = await getChallenge(context);
    const { pathname, search } = context.http.endpoint.url;
    const token = encodeURIComponent(getAuthorization(context).replace(/^bearer +/i, ''));
    for (const name of ['access_token', 'token']) {
      const path = `${pathname}${search ? `${search}&` : '?'}${name}=${token}`;
      const outcome = await tryRequest(context, { ...withHeaders(request, anonymousHeaders), path });
      assertRejected(`A request with the token only in ?${name}=`, outcome);
    }
  },
});

export const auth: Probe = {
  name: 'probe/auth',
  summary:
    'A protected server verifies tokens and scopes, and publishes the metadata (RFC 9728) with which a client signs in.',
  prerequisites: { transport: 'http' },
  verifyApplicable: getChallenge,
  checks: [
    validToken,
    noToken,
    ...metadataChecks,
    serverMetadata,
    madeUpToken,
    ...invalidTokenChecks,
    malformedAuthorization,
    queryToken,
    ...scopeChecks,
    ...sessionChecks,
    ...signInChecks,
  ],
};
