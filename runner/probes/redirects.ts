import { buildHandshakeRequest } from '../mcp/session.js';
import { isLoopback } from '../util/hostnames.js';
import { assertThat, NotApplicable } from './assertions.js';
import { type CheckContext, defineSetup } from './context.js';
import { getHostname } from './hostnames.js';
import { type HttpOutcome, requireConclusive, tryRequest, withHeaders } from './http-outcome.js';
import { defineCheck, type Probe } from './probe.js';
import { STREAMABLE_HTTP_SPEC as specPath } from './spec-paths.js';

const fix = 'Serve the path with and without its trailing slash, or redirect with 307 or 308 and a relative Location.';

const getLastSegment = ({ pathname }: URL): string | undefined => pathname.split('/').findLast(Boolean);

/** Returns the target of a trailing-slash redirect. A redirect to another page, such as a login, is ignored. */
function getRedirectTarget({ status, headers: { location } }: HttpOutcome, from: URL): URL | undefined {
  if (status < 300 || status >= 400 || location === undefined || !URL.canParse(location, from)) return undefined;
  const to = new URL(location, from);
  return getLastSegment(to) === getLastSegment(from) ? to : undefined;
}

/** Sends a handshake to the endpoint's path with its trailing slash added or removed. */
const requestAlternatePath = defineSetup(async (context: CheckContext) => {
  const { url, host } = context.http.endpoint;
  const path = url.pathname.endsWith('/') ? url.pathname.slice(0, -1) : `${url.pathname}/`;
  const from = new URL(`${url.protocol}//${host}${path}`);
  const request = { ...buildHandshakeRequest(context.revision), path: path + url.search };
  const outcome = await tryRequest(context, request);
  const subject = `POST ${from.href}`;
  requireConclusive(subject, outcome);
  const to = getRedirectTarget(outcome, from);
  const target = to ? ` to ${to.origin}${to.pathname}` : ', with no redirect to the endpoint';
  const message = `${subject} got ${outcome.actual}${target}.`;
  const isUpgrade = from.protocol === 'http:' && to?.protocol === 'https:';
  const evidence = { subject, detail: `Location: ${to?.origin}${to?.pathname}`, exchanges: outcome.exchanges };
  return { request, outcome, from, to, isUpgrade, message, evidence };
});

const keepsMethod = defineCheck({
  id: 'keeps-method',
  requirement: { level: 'MUST', summary: 'The redirect has status 307 or 308, so a POST stays a POST.', specPath },
  fix,
  async run(context) {
    const { to, outcome, message, evidence } = await requestAlternatePath(context);
    const { status, actual } = outcome;
    assertThat(!to || status === 307 || status === 308, { ...evidence, expected: 'HTTP 307 or 308', actual });
    return message;
  },
});

const keepsScheme = defineCheck({
  id: 'keeps-scheme',
  requirement: { level: 'MUST', summary: 'The redirect does not change https to http.', specPath },
  fix,
  async run(context) {
    const { from, to, isUpgrade, message, evidence } = await requestAlternatePath(context);
    const failure = { ...evidence, expected: 'a redirect to the same scheme', actual: 'a redirect to another scheme' };
    assertThat(!to || isUpgrade || to.protocol === from.protocol, failure);
    return message;
  },
});

const keepsHost = defineCheck({
  id: 'keeps-host',
  requirement: { level: 'MUST', summary: 'The redirect keeps the requested host and port.', specPath },
  fix,
  async run(context) {
    const { from, to, isUpgrade, message, evidence } = await requestAlternatePath(context);
    const failure = { ...evidence, expected: 'a redirect to the same host', actual: 'a redirect to another host' };
    assertThat(!to || (isUpgrade ? to.hostname === from.hostname : to.host === from.host), failure);
    return message;
  },
});

const removeTrailingSlash = (path: string): string => path.replace(/\/$/, '');

const keepsPath = defineCheck({
  id: 'keeps-path',
  requirement: {
    level: 'MUST',
    summary: 'The redirect keeps the path prefix by which clients reach the server.',
    specPath,
  },
  fix: 'Serve the path with and without its trailing slash, configure the public prefix in the server (root_path, basePath), or add it to Location in the proxy (proxy_redirect).',
  async run(context) {
    const { from, to, outcome, message, evidence } = await requestAlternatePath(context);
    const { connection, proxy } = context.job;
    if (!to) return message;
    const isDirect = context.lane === 'direct';
    const publicPath = removeTrailingSlash(
      isDirect && connection.publicUrl ? new URL(connection.publicUrl).pathname : from.pathname,
    );
    // A client resolves Location against the public URL.
    const publicFrom = new URL(publicPath + (from.pathname.endsWith('/') ? '/' : ''), from);
    const keepsPrefix =
      removeTrailingSlash(new URL(outcome.headers.location ?? '', publicFrom).pathname) === publicPath;
    // A proxy may add the prefix to Location, which its own lane shows.
    const isLeftToProxy = isDirect && proxy && removeTrailingSlash(to.pathname) === removeTrailingSlash(from.pathname);
    assertThat(keepsPrefix || isLeftToProxy, {
      ...evidence,
      expected: 'a redirect to the public path',
      actual: 'a redirect to another path',
      detail: `${evidence.detail}. The public path is ${publicPath}.`,
    });
    return message;
  },
});

const forwardedScheme = defineCheck({
  id: 'forwarded-scheme',
  requirement: {
    level: 'MUST',
    summary:
      'A plain HTTP server that receives `X-Forwarded-Proto: https` does not redirect to http. Advisory without an https `--public-url`, or a `--public-host` on the default port.',
    specPath,
  },
  // A real proxy replaces the header, so it cannot be simulated on the proxy lane.
  prerequisites: { lane: 'direct' },
  fix: 'Redirect with a relative Location, serve both paths, or trust X-Forwarded-Proto from the proxy.',
  async run(context) {
    const { request, from, to } = await requestAlternatePath(context);
    if (!to || from.protocol !== 'http:') {
      throw new NotApplicable('no-http-redirect', 'Applies only to a plain HTTP server that redirects.');
    }
    const outcome = await tryRequest(context, withHeaders(request, { 'X-Forwarded-Proto': 'https' }));
    // Without a public URL, only a public name on the default port shows that the server is deployed behind TLS.
    const { publicHost = 'localhost', publicUrl } = context.job.connection;
    const isBehindTls = publicUrl
      ? new URL(publicUrl).protocol === 'https:'
      : !isLoopback(getHostname(publicHost)) && !/:(?!443$)\d+$/.test(publicHost);
    const subject = `POST ${from.pathname} with X-Forwarded-Proto: https`;
    assertThat(getRedirectTarget(outcome, new URL(from.href.replace(/^http:/, 'https:')))?.protocol !== 'http:', {
      subject,
      expected: 'a redirect to https',
      actual: 'a redirect to http',
      level: isBehindTls ? 'MUST' : 'ADVISORY',
    });
    return `${subject} was not redirected to http.`;
  },
});

export const redirects: Probe = {
  name: 'probe/redirects',
  summary: 'A trailing-slash redirect keeps the method, scheme, host and path.',
  prerequisites: { transport: 'http', once: true },
  traits: { guardHeader: 'Host' },
  async verifyApplicable({ http }) {
    if (http.endpoint.url.pathname === '/') {
      throw new NotApplicable('root-path', 'The endpoint path is /, which has no form without a trailing slash.');
    }
  },
  checks: [keepsMethod, keepsScheme, keepsHost, keepsPath, forwardedScheme],
};
