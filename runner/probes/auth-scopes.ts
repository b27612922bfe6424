import { parseBearerChallenge, parseScopes } from '../mcp/bearer-challenge.js';
import type { HttpRequest } from '../mcp/http-response.js';
import { getAdvertisedScopes } from '../mcp/resource-metadata.js';
import { SDK_DEVIATIONS } from '../model/sdk-deviations.js';
import { AssertionFailure, assertThat, NotApplicable, quoteValue, Skip } from './assertions.js';
import { getChallenge, getMetadataLookup, noToken, requireIssuer, requireOAuth } from './auth-challenge.js';
import { bearerChallenge, metadata } from './auth-metadata.js';
import { type CheckContext, defineSetup, getClient } from './context.js';
import { assertRejected, type HttpOutcome, requireConclusive, tryRequest, withHeaders } from './http-outcome.js';
import { listDeclaredKinds } from './listings.js';
import { type CheckDefinition, defineCheck } from './probe.js';

const SCOPES_SINCE = '2025-11-25';
/** Replaces the real scopes, because a server may also reject a token that has no `scope` claim at all. */
const UNRELATED_SCOPE = 'mcp-testbed:unrelated';
const SUBJECT = 'A request with a token that lacks the scope';

/** The outcome of `request`, which is the first one that was not accepted, if there was any. */
type ScopeOutcome = HttpOutcome & { request: HttpRequest };

async function sendWithScopes(context: CheckContext, request: HttpRequest, scopes: string[]): Promise<ScopeOutcome> {
  const token = await requireIssuer(context).createToken({ scopes });
  const outcome = await tryRequest(context, withHeaders(request, { Authorization: `Bearer ${token}` }));
  requireConclusive(SUBJECT, outcome);
  return { ...outcome, request };
}

/** Finds a request that requires a scope: the challenged request, or else a list request. */
async function findScopedRequest(context: CheckContext): Promise<ScopeOutcome> {
  if (requireIssuer(context).scopes.length === 0) throw new NotApplicable('no-scope', 'The server requires no scope.');
  const outcome = await sendWithScopes(context, (await getChallenge(context)).request, [UNRELATED_SCOPE]);
  for (const { method } of outcome.verdict === 'accepted' ? listDeclaredKinds(context.profile) : []) {
    const request = (await getClient(context)).buildRequest(method);
    const listOutcome = await sendWithScopes(context, request, [UNRELATED_SCOPE]);
    // A list that also fails with the valid token says nothing about scopes.
    if (listOutcome.verdict === 'rejected' && (await tryRequest(context, request)).verdict === 'accepted')
      return listOutcome;
  }
  return outcome;
}

const getUnscopedOutcome = defineSetup(findScopedRequest);

async function requireScopeRejection(context: CheckContext): Promise<ScopeOutcome> {
  const outcome = await getUnscopedOutcome(context);
  if (outcome.verdict !== 'accepted') return outcome;
  throw new NotApplicable('no-scope', 'The handshake and the list requests require no scope.');
}

const insufficientScope = defineCheck({
  id: 'insufficient-scope',
  requirement: {
    level: 'MUST',
    summary: 'With `--issuer`, a token that lacks the required scope gets HTTP 403.',
    specPath: 'basic/authorization#error-handling',
  },
  dependsOn: [noToken],
  fix: 'Respond with 403 to a valid token that lacks a required scope. After a 401, a client would request the same scopes again.',
  async run(context) {
    const outcome = await getUnscopedOutcome(context);
    if (outcome.verdict !== 'accepted') return assertRejected(SUBJECT, outcome, 403);
    // A server may check scopes only when a tool is called. Its challenge, though, names what this request requires.
    const isDeclared = parseScopes((await getMetadataLookup(context)).parameters?.scope).length > 0;
    if (!isDeclared && !context.issuer?.settings.scopes?.length) await requireScopeRejection(context);
    throw new AssertionFailure({
      subject: SUBJECT,
      expected: 'HTTP 403',
      actual: outcome.actual,
      exchanges: outcome.exchanges,
      level: isDeclared && context.revision >= SCOPES_SINCE ? 'SHOULD' : 'ADVISORY',
      fix: "Verify the token's scopes. If only tool calls require them, leave them out of the 401 challenge, and list them in scopes_supported.",
    });
  },
});

export const scopeAdvertised: CheckDefinition = defineCheck({
  id: 'scope-advertised',
  requirement: {
    level: 'SHOULD',
    summary:
      'The 401 challenge, or else `scopes_supported`, names the required scopes. Without `--issuer` it is advisory.',
    specPath: 'basic/authorization#scope-selection-strategy',
  },
  prerequisites: { revisions: { since: SCOPES_SINCE } },
  dependsOn: [noToken, metadata],
  fix: 'Add scope="<required scopes>" to the challenge of each 401, and list the scopes in scopes_supported.',
  async run(context) {
    await requireOAuth(context);
    if (context.issuer) await requireScopeRejection(context);
    const lookup = await getMetadataLookup(context);
    const scopes = getAdvertisedScopes(lookup);
    if (scopes.length === 0 && !lookup.document) throw new Skip('no-metadata', 'The resource metadata was not read.');
    assertThat(scopes.length > 0, {
      subject: 'The 401 challenge and the resource metadata',
      expected: 'the required scope',
      actual: 'no scope',
      exchanges: [...lookup.challenge.exchanges, ...lookup.exchanges],
      ...(!context.issuer && { level: 'ADVISORY', detail: 'Only --issuer can show whether the server requires one.' }),
    });
    if (!context.issuer) return;
    const { verdict, actual } = await sendWithScopes(context, (await getChallenge(context)).request, scopes);
    const subject = `A token with the advertised scopes ${quoteValue(scopes.join(' '))}`;
    assertThat(verdict === 'accepted', { subject, expected: 'a successful response', actual });
  },
});

const scopeChallenge = defineCheck({
  id: 'scope-challenge',
  requirement: {
    level: 'SHOULD',
    summary:
      'That 403 has a Bearer challenge with `error="insufficient_scope"`, `resource_metadata` and a sufficient `scope`.',
    specPath: 'basic/authorization#runtime-insufficient-scope-errors',
  },
  prerequisites: { revisions: { since: SCOPES_SINCE } },
  dependsOn: [insufficientScope, scopeAdvertised, bearerChallenge],
  fix: 'Send WWW-Authenticate: Bearer error="insufficient_scope", scope="<all required scopes>", resource_metadata="<URL>" with the 403.',
  async run(context) {
    const { request, headers, exchanges } = await requireScopeRejection(context);
    const { error, scope, resource_metadata } = parseBearerChallenge(headers['www-authenticate']) ?? {};
    const details = { subject: 'WWW-Authenticate, for a token that lacks the scope', exchanges };
    assertThat(error === 'insufficient_scope', {
      ...details,
      expected: 'Bearer error="insufficient_scope"',
      actual: error ? 'another error' : 'no Bearer error',
    });
    const { parameters, document } = await getMetadataLookup(context);
    // The parameter is there for consistency with the 401, which may rely on the well-known path instead.
    assertThat(resource_metadata || !parameters?.resource_metadata, {
      ...details,
      expected: 'resource_metadata',
      actual: 'none',
    });
    assertThat(scope, {
      ...details,
      expected: 'a scope parameter',
      actual: 'none',
      deviation:
        resource_metadata && !parameters?.scope && document?.scopes_supported
          ? SDK_DEVIATIONS.challengeWithoutScope
          : undefined,
    });
    const outcome = await sendWithScopes(context, request, parseScopes(scope));
    assertThat(outcome.verdict === 'accepted', {
      subject: `A token with the challenged scope ${quoteValue(scope)}`,
      expected: 'a successful response',
      actual: outcome.actual,
      exchanges: [...exchanges, ...outcome.exchanges],
    });
  },
});

const noOfflineAccess = defineCheck({
  id: 'no-offline-access',
  requirement: {
    level: 'SHOULD',
    summary: 'Neither the challenge nor `scopes_supported` names `offline_access`.',
    specPath: 'basic/authorization#refresh-tokens',
  },
  prerequisites: { revisions: { since: '2026-07-28' } },
  dependsOn: [noToken],
  fix: 'Remove offline_access: refresh tokens are a matter between the client and the authorization server.',
  async run(context) {
    await requireOAuth(context);
    const { parameters, document, challenge, exchanges } = await getMetadataLookup(context);
    assertThat(!parseScopes([parameters?.scope, document?.scopes_supported].flat()).includes('offline_access'), {
      subject: 'The advertised scopes',
      expected: 'no offline_access',
      actual: 'offline_access',
      exchanges: [...challenge.exchanges, ...exchanges],
    });
  },
});

export const scopeChecks: CheckDefinition[] = [insufficientScope, scopeAdvertised, scopeChallenge, noOfflineAccess];
