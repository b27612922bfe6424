import { decodeJwt } from 'jose';
import { findHeader } from '../mcp/headers.js';
import type { HttpRequest } from '../mcp/http-response.js';
import { fetchResourceMetadata, isWebUrl, type ResourceMetadata } from '../mcp/resource-metadata.js';
import { buildHandshakeRequest } from '../mcp/session.js';
import type { Issuer } from '../model/oauth.js';
import { isLoopback } from '../util/hostnames.js';
import { AssertionFailure, NotApplicable, Skip } from './assertions.js';
import { buildForwardedHeaders } from './auth-address.js';
import { type CheckContext, defineSetup, getClient } from './context.js';
import { getHostname } from './hostnames.js';
import {
  assertAccepted,
  assertRejected,
  type HttpOutcome,
  omitHeaders,
  tryRequest,
  withHeaders,
} from './http-outcome.js';
import { listDeclaredKinds } from './listings.js';
import { type CheckDefinition, defineCheck, type Level } from './probe.js';

export const TOKEN_HANDLING_SPEC = 'basic/authorization#token-handling';
export const VERIFY_FIX =
  'Verify the bearer token before the MCP handler, and respond with 401 if it is missing or invalid.';
const STATUS_FIX = 'Respond to a missing or invalid token with 401, which makes a client sign in again.';

/** A request that succeeds with the run's credentials, and its outcome without them. */
export interface Challenge {
  request: HttpRequest;
  /** The header overrides that remove the credentials. */
  anonymousHeaders: HttpRequest['headers'];
  outcome: HttpOutcome;
}

export interface MetadataLookup extends ResourceMetadata {
  /** The `Host` of the requests. */
  host: string;
  /** The header overrides of the requests. */
  headers: HttpRequest['headers'];
  challenge: HttpOutcome;
}

export function getAuthorization({ http }: CheckContext): string {
  return findHeader(http.endpoint.headers, 'authorization') ?? '';
}

export const hasBearerToken = (context: CheckContext): boolean => /^bearer /i.test(getAuthorization(context));

export function requireIssuer({ issuer }: CheckContext): Issuer {
  if (!issuer) throw new NotApplicable('no-issuer', 'The check needs tokens from --issuer.');
  return issuer;
}

/** Asserts HTTP 401. A rejection with another status has its own fix. */
export function assertUnauthorized(subject: string, outcome: HttpOutcome, level?: Level): string {
  const { verdict, status, actual, exchanges } = outcome;
  if (verdict !== 'rejected' || status === 401) return assertRejected(subject, outcome, 401);
  throw new AssertionFailure({ subject, expected: 'HTTP 401', actual, exchanges, fix: STATUS_FIX, level });
}

/** Whether the run gets its tokens from the test issuer or an identity provider, and not from `--header`. */
export const hasOwnTokens = ({ issuer, job }: CheckContext): boolean => Boolean(issuer ?? job.clientCredentials);

/**
 * Finds the request at which the server demands credentials: some servers allow an anonymous handshake. Headers other
 * than `Authorization` may only route the request, so they are removed last.
 */
async function findChallenge(context: CheckContext): Promise<Challenge | undefined> {
  const { http, revision, profile } = context;
  const names = Object.keys(http.endpoint.headers);
  if (names.length === 0) return undefined;
  const [kind] = listDeclaredKinds(profile);
  const listRequests = kind ? [(await getClient(context)).buildRequest(kind.method)] : [];
  const removals = [
    ...(getAuthorization(context) ? [['Authorization']] : []),
    ...(hasOwnTokens(context) ? [] : [names]),
  ];
  let firstAccepted: Challenge | undefined;
  for (const anonymousHeaders of removals.map(omitHeaders)) {
    for (const request of [buildHandshakeRequest(revision), ...listRequests]) {
      const outcome = await tryRequest(context, withHeaders(request, anonymousHeaders));
      if (outcome.verdict !== 'accepted') return { request, anonymousHeaders, outcome };
      firstAccepted ??= { request, anonymousHeaders, outcome };
    }
  }
  return firstAccepted;
}

export const getChallenge: (context: CheckContext) => Promise<Challenge> = defineSetup(async (context) => {
  const challenge = await findChallenge(context);
  if (challenge) {
    const { status, verdict } = challenge.outcome;
    // A missing routing header gets some other status. If the run gets tokens, a server that demands none must fail.
    const isChallenge = [401, 403].includes(status) || (verdict !== 'accepted' && getAuthorization(context) !== '');
    if (hasOwnTokens(context) || isChallenge) return challenge;
  }
  throw new NotApplicable('no-credentials', 'The server requires no credentials.');
});

export const validToken: CheckDefinition = defineCheck({
  id: 'valid-token',
  requirement: { level: 'MUST', summary: "The run's credentials are accepted.", specPath: TOKEN_HANDLING_SPEC },
  fix: 'Accept a valid token on every request.',
  async run(context) {
    const { request } = await getChallenge(context);
    return assertAccepted(`${request.body?.method} with valid credentials`, await tryRequest(context, request));
  },
});

async function lookUpMetadata(
  { http, job }: CheckContext,
  challenge: HttpOutcome,
  headers: HttpRequest['headers'] & { Host: string },
): Promise<MetadataLookup> {
  const header = challenge.headers['www-authenticate'];
  const metadata = await fetchResourceMetadata(http, header, headers, job.connection.publicUrl);
  return { ...metadata, host: headers.Host, headers, challenge };
}

export const getMetadataLookup: (context: CheckContext) => Promise<MetadataLookup> = defineSetup(async (context) => {
  const { request, anonymousHeaders, outcome } = await getChallenge(context);
  if (outcome.verdict === 'accepted') throw new Skip('no-challenge', 'The server demands no token: see no-token.');
  const { url, host } = context.http.endpoint;
  // A container that is addressed as loopback is asked again by its network name, for which localhost URLs are wrong.
  const isAliased = isLoopback(getHostname(host)) && !isLoopback(url.hostname);
  const useNetworkName = context.lane === 'direct' && !context.job.connection.publicHost && isAliased;
  const forwardedHeaders = buildForwardedHeaders(context);
  if (useNetworkName || Object.keys(forwardedHeaders).length > 0) {
    const headers = { ...anonymousHeaders, ...forwardedHeaders, Host: useNetworkName ? url.host : host };
    const publicOutcome = await tryRequest(context, withHeaders(request, headers));
    if (publicOutcome.status === outcome.status) return lookUpMetadata(context, publicOutcome, headers);
  }
  return lookUpMetadata(context, outcome, { ...anonymousHeaders, Host: host });
});

export function readIssuerClaim(authorization: string): string | undefined {
  try {
    return decodeJwt(authorization.replace(/^bearer +/i, '')).iss;
  } catch {
    return undefined;
  }
}

/**
 * The specification's rules are for OAuth, which is optional. A server with a static key shows no sign of it. Such a
 * key may be a JWT too, but only an authorization server names itself by a URL.
 */
export async function usesOAuth(context: CheckContext): Promise<boolean> {
  if (hasOwnTokens(context) || isWebUrl(readIssuerClaim(getAuthorization(context)))) return true;
  if ((await getChallenge(context)).outcome.verdict === 'accepted') return false;
  const { parameters, document } = await getMetadataLookup(context);
  return Boolean(parameters?.resource_metadata || document?.resource);
}

export async function requireOAuth(context: CheckContext): Promise<void> {
  if (!(await usesOAuth(context))) throw new NotApplicable('no-oauth', 'The server shows no sign of OAuth.');
}

export const noToken: CheckDefinition = defineCheck({
  id: 'no-token',
  requirement: {
    level: 'MUST',
    summary: 'Without credentials, the handshake or else the first list request gets HTTP 401.',
    specPath: TOKEN_HANDLING_SPEC,
  },
  dependsOn: [validToken],
  fix: VERIFY_FIX,
  async run(context) {
    const { request, outcome } = await getChallenge(context);
    const level = hasBearerToken(context) || (await usesOAuth(context)) ? 'MUST' : 'ADVISORY';
    return assertUnauthorized(`${request.body?.method} without a token`, outcome, level);
  },
});
