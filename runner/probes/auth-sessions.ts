import type { HttpRequest } from '../mcp/http-response.js';
import { buildHandshakeRequest } from '../mcp/session.js';
import { NotApplicable, Skip } from './assertions.js';
import { getChallenge, requireIssuer, TOKEN_HANDLING_SPEC, validToken } from './auth-challenge.js';
import { type CheckContext, openClient } from './context.js';
import { assertRejected, getStreamHeadersWaitMs, tryRequest, withHeaders } from './http-outcome.js';
import { listDeclaredKinds } from './listings.js';
import { type CheckDefinition, defineCheck } from './probe.js';

/** Opens a session with the valid token, and asserts that POST, GET and DELETE in it are rejected with `headers`. */
async function assertSessionRejects(
  context: CheckContext,
  headers: HttpRequest['headers'],
  description: string,
): Promise<void> {
  const { request: challenged, outcome: challenge } = await getChallenge(context);
  if (challenge.verdict === 'accepted') throw new Skip('no-challenge', 'The server demands no token: see no-token.');
  if (challenged.body?.method !== buildHandshakeRequest(context.revision).body?.method) {
    throw new NotApplicable('anonymous-sessions', 'A client can open a session without a token.');
  }
  const client = await openClient(context);
  const post = client.buildRequest(listDeclaredKinds(context.profile)[0]?.method ?? 'ping');
  let isVerified = false;
  for (const request of [post, client.buildStreamRequest(), client.buildDeleteRequest()]) {
    const outcome = await tryRequest(context, withHeaders(request, headers));
    if (outcome.verdict === 'inconclusive') continue;
    // The status of the rejection is the subject of no-token.
    assertRejected(`${request.method} with a session id and ${description}`, outcome);
    isVerified ||= (await tryRequest(context, request)).verdict === 'accepted';
  }
  if (!isVerified)
    throw new Skip('control-failed', 'Every request in the session is rejected even with its own token.');
}

const noTokenInSession = defineCheck({
  id: 'no-token-in-session',
  requirement: {
    level: 'MUST',
    summary: 'A session id does not replace the token on POST, GET or DELETE.',
    specPath: TOKEN_HANDLING_SPEC,
  },
  prerequisites: { session: true },
  dependsOn: [validToken],
  fix: 'Verify the token on every request and every HTTP method.',
  getWaitMs: getStreamHeadersWaitMs,
  run: async (context) => assertSessionRejects(context, (await getChallenge(context)).anonymousHeaders, 'no token'),
});

const sessionBinding = defineCheck({
  id: 'session-binding',
  requirement: {
    level: 'ADVISORY',
    summary: "With `--issuer`, one user's token cannot use another user's session.",
    specPath: 'basic/transports#session-management',
  },
  prerequisites: { session: true },
  dependsOn: [noTokenInSession],
  fix: "Store the token's subject with the session, and respond with 404 to a request whose token has another subject.",
  getWaitMs: getStreamHeadersWaitMs,
  async run(context) {
    const headers = { Authorization: `Bearer ${await requireIssuer(context).createToken({ isOtherUser: true })}` };
    const { verdict, actual } = await tryRequest(context, withHeaders((await getChallenge(context)).request, headers));
    if (verdict !== 'accepted') throw new Skip('control-failed', `A second user's own request got ${actual}.`);
    await assertSessionRejects(context, headers, "another user's token");
  },
});

export const sessionChecks: CheckDefinition[] = [noTokenInSession, sessionBinding];
