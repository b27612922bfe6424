import { buildHandshakeRequest } from '../mcp/session.js';
import { isStateless } from '../model/revision.js';
import { assertThat, NotApplicable, Skip } from './assertions.js';
import { type CheckContext, defineSetup, getClient, openClient } from './context.js';
import { type HttpOutcome, omitHeaders, requireConclusive, tryRequest, withHeaders } from './http-outcome.js';
import { listDeclaredKinds } from './listings.js';
import { defineCheck, type Probe } from './probe.js';
import { STREAMABLE_HTTP_SPEC as specPath } from './spec-paths.js';

const ALLOW_ORIGIN = 'access-control-allow-origin';
const ALLOW_ORIGIN_FIX = 'Handle CORS once, before authentication, for both OPTIONS and the actual request.';
/** Headers that a browser sets itself, or sends without a preflight. */
const BROWSER_HEADERS = /^(accept(-.+)?|content-language|cookie|origin|referer|user-agent|proxy-.+|sec-.+)$/i;

interface CorsExchange {
  origin: string;
  preflight: HttpOutcome;
  post: HttpOutcome;
}

/** Sends a preflight as a browser does, without any `--header`. */
function sendPreflight(context: CheckContext, origin: string, method: string, names: string[]): Promise<HttpOutcome> {
  const headers = {
    ...omitHeaders(Object.keys(context.http.endpoint.headers)),
    Origin: origin,
    'Access-Control-Request-Method': method,
    'Access-Control-Request-Headers': names.join(',').toLowerCase(),
  };
  return tryRequest(context, { method: 'OPTIONS', headers });
}

function isOriginAllowed({ verdict, headers }: HttpOutcome, origin: string): boolean {
  return verdict === 'accepted' && (headers[ALLOW_ORIGIN] === '*' || headers[ALLOW_ORIGIN] === origin);
}

function isListed({ headers }: HttpOutcome, header: string, name: string, allowWildcard = true): boolean {
  const values = `${headers[header] ?? ''}`.toLowerCase().split(/\s*,\s*/);
  return (allowWildcard && values.includes('*')) || values.includes(name.toLowerCase());
}

/** Returns no exchange if CORS is disabled for `origin`. */
async function sendFromOrigin(context: CheckContext, origin: string, isGuess: boolean): Promise<CorsExchange[]> {
  const preflight = await sendPreflight(context, origin, 'POST', ['Content-Type']);
  const post = await tryRequest(context, withHeaders(buildHandshakeRequest(context.revision), { Origin: origin }));
  const allowed = preflight.headers[ALLOW_ORIGIN] ?? post.headers[ALLOW_ORIGIN];
  // A server with one fixed origin returns it to every caller.
  if (isGuess && allowed && allowed !== origin && /^https?:\/\/[\w.:-]+$/.test(allowed)) {
    return sendFromOrigin(context, allowed, false);
  }
  return allowed === undefined || post.verdict !== 'accepted' ? [] : [{ origin, preflight, post }];
}

const getCorsExchanges = defineSetup(async (context) => {
  const { allowedOrigins } = context.job.connection;
  const isGuess = allowedOrigins.length === 0;
  const origins = isGuess ? [context.discovery.origin ?? 'http://localhost'] : allowedOrigins;
  const exchanges: CorsExchange[] = [];
  for (const origin of origins) exchanges.push(...(await sendFromOrigin(context, origin, isGuess)));
  if (exchanges.length > 0) return exchanges;
  const message = `CORS is disabled for ${origins.join(', ')}. Pass a browser client's Origin with --allowed-origin.`;
  throw new NotApplicable('cors-disabled', message);
});

/** Returns the exchanges in which `step` allows the origin. The others fail `preflight` or `allows-origin`. */
async function listAllowedExchanges(context: CheckContext, step: 'preflight' | 'post'): Promise<CorsExchange[]> {
  const allowed = (await getCorsExchanges(context)).filter((it) => isOriginAllowed(it[step], it.origin));
  if (allowed.length === 0) throw new Skip('origin-not-allowed', `No ${step} response allows the Origin.`);
  return allowed;
}

const allowOriginChecks = (
  [
    ['preflight', 'preflight', 'A preflight'],
    ['allows-origin', 'post', 'A POST'],
  ] as const
).map(([id, step, name]) =>
  defineCheck({
    id,
    requirement: { level: 'MUST', summary: `${name} succeeds, and its response allows the Origin.`, specPath },
    fix: ALLOW_ORIGIN_FIX,
    async run(context) {
      for (const { origin, [step]: outcome } of await getCorsExchanges(context)) {
        const subject = `${name} from ${origin}`;
        requireConclusive(subject, outcome);
        const allowed = outcome.headers[ALLOW_ORIGIN];
        assertThat(isOriginAllowed(outcome, origin), {
          subject,
          expected: 'a 2xx response that allows the Origin',
          actual: `${outcome.actual} with ${allowed ? 'an' : 'no'} Access-Control-Allow-Origin`,
          detail: allowed && `Its value is ${allowed}.`,
          exchanges: outcome.exchanges,
        });
      }
    },
  }),
);

/** Lists the `--header` names that a browser client must send: Authorization, and any that the server requires. */
async function listRequiredUserHeaders(context: CheckContext): Promise<string[]> {
  const required: string[] = [];
  for (const name of Object.keys(context.http.endpoint.headers).filter((it) => !BROWSER_HEADERS.test(it))) {
    if (/^authorization$/i.test(name)) {
      required.push('Authorization');
      continue;
    }
    const [kind] = listDeclaredKinds(context.profile);
    const listRequests = kind ? [(await getClient(context)).buildRequest(kind.method)] : [];
    for (const request of [buildHandshakeRequest(context.revision), ...listRequests]) {
      if ((await tryRequest(context, withHeaders(request, { [name]: null }))).verdict === 'rejected')
        required.push(name);
    }
  }
  return [...new Set(required)];
}

const allowsHeaders = defineCheck({
  id: 'allows-headers',
  requirement: {
    level: 'MUST',
    summary:
      'The preflight allows `Content-Type`, the MCP headers of the revision, and each `--header` that the server requires. `*` in place of `Authorization` is a warning.',
    specPath,
  },
  fix: 'List the request headers in Access-Control-Allow-Headers.',
  async run(context) {
    const { revision, profile } = context;
    const exchanges = await listAllowedExchanges(context, 'preflight');
    const names = [
      ...(await listRequiredUserHeaders(context)),
      'Content-Type',
      ...(isStateless(revision) ? ['Mcp-Method', 'Mcp-Name'] : []),
      ...(revision >= '2025-06-18' ? ['Mcp-Protocol-Version'] : []),
      ...(profile.hasSessions ? ['Mcp-Session-Id'] : []),
    ];
    for (const { origin } of exchanges) {
      const outcome = await sendPreflight(context, origin, 'POST', names);
      const subject = `A preflight from ${origin} for ${names.join(', ')}`;
      const fix = `List ${names.join(', ')} in Access-Control-Allow-Headers.`;
      const failure = { subject, expected: 'a response that allows each header', fix };
      requireConclusive(subject, outcome);
      const missing = names.filter((name) => !isListed(outcome, 'access-control-allow-headers', name));
      const actual = `${outcome.actual}${missing.length > 0 ? ` without ${missing.join(', ')}` : ''}`;
      assertThat(missing.length === 0 && isOriginAllowed(outcome, origin), { ...failure, actual });
      if (!names.includes('Authorization')) continue;
      assertThat(isListed(outcome, 'access-control-allow-headers', 'Authorization', false), {
        ...failure,
        actual: '* without Authorization',
        detail: 'The Fetch standard excludes Authorization from the wildcard, although some browsers still accept it.',
        level: 'SHOULD',
      });
    }
    return `The preflight allows ${names.join(', ')}.`;
  },
});

const allowsDelete = defineCheck({
  id: 'allows-delete',
  requirement: { level: 'ADVISORY', summary: 'The preflight allows the DELETE that ends a session.', specPath },
  prerequisites: { session: true },
  fix: 'List DELETE in Access-Control-Allow-Methods.',
  async run(context) {
    for (const { origin } of await listAllowedExchanges(context, 'preflight')) {
      const outcome = await sendPreflight(context, origin, 'DELETE', ['Content-Type']);
      if (outcome.verdict === 'accepted' && isListed(outcome, 'access-control-allow-methods', 'DELETE')) continue;
      const subject = `A preflight from ${origin} for DELETE`;
      requireConclusive(subject, outcome);
      if ((await tryRequest(context, (await openClient(context)).buildDeleteRequest())).status === 405) {
        throw new NotApplicable('no-delete', 'The server does not let clients end sessions.');
      }
      const { actual, exchanges } = outcome;
      assertThat(false, { subject, expected: 'DELETE to be allowed', actual: `${actual} without DELETE`, exchanges });
    }
  },
});

const exposesSession = defineCheck({
  id: 'exposes-session',
  requirement: { level: 'MUST', summary: 'A browser client can read `Mcp-Session-Id`.', specPath },
  prerequisites: { session: true },
  fix: 'List Mcp-Session-Id in Access-Control-Expose-Headers.',
  async run(context) {
    for (const { origin, post } of await listAllowedExchanges(context, 'post')) {
      assertThat(isListed(post, 'access-control-expose-headers', 'Mcp-Session-Id'), {
        subject: `initialize from ${origin}`,
        expected: 'Mcp-Session-Id in Access-Control-Expose-Headers',
        actual: 'a response that does not expose it',
        exchanges: post.exchanges,
      });
    }
  },
});

export const cors: Probe = {
  name: 'probe/cors',
  summary: 'Where CORS is enabled, a browser client can send and read the headers of the transport.',
  prerequisites: { transport: 'http' },
  traits: { guardHeader: 'Origin' },
  verifyApplicable: getCorsExchanges,
  checks: [...allowOriginChecks, allowsHeaders, allowsDelete, exposesSession],
};
