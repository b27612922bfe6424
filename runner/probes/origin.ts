import type { HttpRequest } from '../mcp/http-response.js';
import { buildHandshakeRequest, type McpClient } from '../mcp/session.js';
import type { Revision } from '../model/revision.js';
import { assertThat, NotApplicable, Skip } from './assertions.js';
import { type CheckContext, defineSetup, openClient } from './context.js';
import { buildLookalikes, FOREIGN_HOSTNAME } from './hostnames.js';
import {
  assertAccepted,
  assertRejected,
  getStreamHeadersWaitMs,
  type HttpOutcome,
  tryRequest,
  withHeaders,
} from './http-outcome.js';
import { defineCheck, type Probe } from './probe.js';
import { DNS_REBINDING_SPEC as specPath } from './spec-paths.js';
import { listFeatureRequests } from './wire/raw-requests.js';

const FOREIGN_ORIGIN = `http://${FOREIGN_HOSTNAME}`;
const STATUS_403_SINCE: Revision = '2025-11-25';
const EXACT_MATCH_FIX = 'Compare the whole Origin with a list of trusted origins, and reject all others and `null`.';

const getSessionHolder = defineSetup(async (): Promise<{ client?: McpClient }> => ({}));

/** Defines one kind of request on which the server must validate Origin. Without `build`, it is the handshake. */
function defineVariant(name: string, build?: (client: McpClient) => HttpRequest) {
  const sendWithOrigin = async (context: CheckContext, origin?: string): Promise<HttpOutcome> => {
    const holder = await getSessionHolder(context);
    if (build) holder.client ??= await openClient(context);
    const request = build?.(holder.client as McpClient) ?? buildHandshakeRequest(context.revision);
    const outcome = await tryRequest(context, withHeaders(request, origin ? { Origin: origin } : {}));
    // An accepted GET or DELETE cannot be repeated in the same session.
    if (!request.body && outcome.verdict !== 'rejected') holder.client = undefined;
    // 409 reports a stream that is already open, and says nothing about Origin.
    return request.method === 'GET' && outcome.status === 409 ? { ...outcome, verdict: 'inconclusive' } : outcome;
  };
  /** `control` is the same request without Origin. It is sent only if the foreign Origin was rejected. */
  const sendForeignOrigin = defineSetup(async (context) => {
    const foreign = await sendWithOrigin(context, FOREIGN_ORIGIN);
    return { foreign, control: foreign.verdict === 'rejected' ? await sendWithOrigin(context) : undefined };
  });
  return { name, sendWithOrigin, sendForeignOrigin };
}
type RequestVariant = ReturnType<typeof defineVariant>;

const POST = defineVariant('POST');
const SESSION_POST = defineVariant('POST in a session', (client) => client.buildRequest('ping'));
const GET = defineVariant('GET', (client) => client.buildStreamRequest());
const DELETE = defineVariant('DELETE', (client) => client.buildDeleteRequest());
const STATEFUL = { revisions: { until: '2025-11-25' } } as const;

/** Asserts that the guard also covers a notification, a subscription and the methods of the declared capabilities. */
async function assertMethodsGuarded(context: CheckContext): Promise<void> {
  const holder = await getSessionHolder(context);
  holder.client ??= await openClient(context);
  const { client } = holder;
  const requests = [
    ...listFeatureRequests(context).map(({ method, params }) => client.buildRequest(method, params)),
    client.wireFormat.hasSessions ? client.buildRequest('notifications/initialized') : client.buildStreamRequest(),
  ];
  for (const request of requests) {
    const { status, exchanges } = await tryRequest(context, withHeaders(request, { Origin: FOREIGN_ORIGIN }));
    assertThat(status < 200 || status >= 300, {
      subject: `${request.body?.method} with Origin ${FOREIGN_ORIGIN}`,
      expected: 'a rejection',
      actual: `HTTP ${status}`,
      exchanges,
    });
  }
}

const foreignOriginChecks = (
  [
    ['post', POST, 'A handshake', {}],
    ['session', SESSION_POST, 'A POST in a session', { session: true }],
    ['get', GET, 'The GET that opens a stream', STATEFUL],
    ['delete', DELETE, 'The DELETE that ends a session', STATEFUL],
  ] as const
).map(([suffix, { name, sendForeignOrigin }, description, prerequisites]) =>
  defineCheck({
    id: `foreign-origin-${suffix}`,
    requirement: { level: 'MUST', summary: `${description} with a foreign Origin is rejected.`, specPath },
    prerequisites,
    fix: 'Validate Origin on every method of the endpoint, before the MCP handler. A Host allowlist alone does not.',
    getWaitMs: (context) => 2 * getStreamHeadersWaitMs(context),
    async run(context) {
      const { foreign, control } = await sendForeignOrigin(context);
      if (control && control.verdict !== 'accepted') {
        const message = `The control request (${name} without Origin) got ${control.actual}.`;
        throw new (control.status === 405 ? NotApplicable : Skip)('control-failed', message);
      }
      const message = assertRejected(`${name} with Origin ${FOREIGN_ORIGIN}`, foreign);
      if (suffix === (context.profile.hasSessions ? 'session' : 'post') && foreign.status >= 400)
        await assertMethodsGuarded(context);
      return message;
    },
  }),
);

/** Lists the variants that the server accepts without Origin, and rejects with a foreign one. */
async function listGuardedVariants(context: CheckContext): Promise<(RequestVariant & { foreign: HttpOutcome })[]> {
  const { profile, revision } = context;
  const sessionVariants = profile.hasSessions ? [SESSION_POST] : [];
  const guarded = [];
  for (const variant of [POST, ...sessionVariants, ...(revision <= STATEFUL.revisions.until ? [GET, DELETE] : [])]) {
    const { foreign, control } = await variant.sendForeignOrigin(context);
    if (control?.verdict === 'accepted') guarded.push({ ...variant, foreign });
  }
  if (guarded.length === 0) throw new Skip('no-origin-guard', `No request with Origin ${FOREIGN_ORIGIN} was rejected.`);
  return guarded;
}

async function assertOriginsRejected(context: CheckContext, origins: string[]): Promise<void> {
  for (const { name, sendWithOrigin, foreign } of await listGuardedVariants(context)) {
    // A wrong status for every Origin is the failure of refusal-status.
    const status = context.revision >= STATUS_403_SINCE && foreign.status === 403 ? 403 : undefined;
    for (const origin of origins)
      assertRejected(`${name} with Origin ${origin}`, await sendWithOrigin(context, origin), status);
  }
}

/** Builds origins that resemble those that the server is likely to trust. */
function buildLookalikeOrigins({ http: { endpoint }, job: { connection }, discovery }: CheckContext): string[] {
  const own = `${connection.publicHost ? 'https:' : endpoint.url.protocol}//${endpoint.host}`;
  const trusted = ['http://localhost', 'http://127.0.0.1', own, discovery.origin ?? own, ...connection.allowedOrigins];
  const lookalikes = trusted.flatMap((origin) => {
    const { protocol, hostname } = new URL(origin);
    return hostname ? buildLookalikes(hostname).map((name) => `${protocol}//${name}`) : [];
  });
  return [...new Set(lookalikes)].filter((origin) => !trusted.includes(origin));
}

const nullOrigin = defineCheck({
  id: 'null-origin',
  requirement: { level: 'MUST', summary: '`Origin: null` is rejected wherever a foreign Origin is.', specPath },
  fix: EXACT_MATCH_FIX,
  getWaitMs: getStreamHeadersWaitMs,
  run: (context) => assertOriginsRejected(context, ['null']),
});

const lookalikeOrigin = defineCheck({
  id: 'lookalike-origin',
  requirement: {
    level: 'MUST',
    summary: "Look-alikes of loopback, the server's name and each `--allowed-origin` are rejected.",
    specPath,
  },
  fix: EXACT_MATCH_FIX,
  getWaitMs: getStreamHeadersWaitMs,
  run: (context) => assertOriginsRejected(context, buildLookalikeOrigins(context)),
});

const refusalStatus = defineCheck({
  id: 'refusal-status',
  requirement: { level: 'MUST', summary: 'An invalid Origin gets HTTP 403.', specPath },
  prerequisites: { revisions: { since: STATUS_403_SINCE } },
  fix: 'Respond to an invalid Origin with 403 Forbidden.',
  getWaitMs: getStreamHeadersWaitMs,
  async run(context) {
    for (const { name, foreign } of await listGuardedVariants(context)) {
      assertRejected(`${name} with Origin ${FOREIGN_ORIGIN}`, foreign, 403);
    }
  },
});

const allowedOrigin = defineCheck({
  id: 'allowed-origin',
  requirement: { level: 'MUST', summary: 'Each `--allowed-origin` is accepted.', specPath },
  fix: "Add the origin to the server's trusted origins, or remove it from --allowed-origin.",
  async run(context) {
    const { allowedOrigins } = context.job.connection;
    if (allowedOrigins.length === 0) throw new NotApplicable('no-allowed-origin', 'No --allowed-origin was given.');
    for (const origin of allowedOrigins) {
      assertAccepted(`POST with the allowed Origin ${origin}`, await POST.sendWithOrigin(context, origin));
    }
  },
});

export const origin: Probe = {
  name: 'probe/origin',
  summary: 'The server validates `Origin` on every request.',
  prerequisites: { transport: 'http' },
  traits: { guardHeader: 'Origin' },
  checks: [...foreignOriginChecks, nullOrigin, lookalikeOrigin, refusalStatus, allowedOrigin],
};
