import { buildHandshakeRequest } from '../mcp/session.js';
import { isLoopback } from '../util/hostnames.js';
import { NotApplicable, Skip } from './assertions.js';
import { type CheckContext, defineSetup } from './context.js';
import { buildLookalikes, FOREIGN_HOSTNAME, getHostname } from './hostnames.js';
import { assertAccepted, assertRejected, type HttpOutcome, tryRequest, withHeaders } from './http-outcome.js';
import { defineCheck, type Probe } from './probe.js';
import { DNS_REBINDING_SPEC as specPath } from './spec-paths.js';

function sendWithHost(context: CheckContext, host: string): Promise<HttpOutcome> {
  return tryRequest(context, withHeaders(buildHandshakeRequest(context.revision), { Host: host }));
}

/** Lists the `host[:port]` values by which clients address the server on this lane. */
function listConfiguredHosts({ job: { server, connection }, lane, http: { endpoint } }: CheckContext): string[] {
  if (lane === 'proxy' || !('names' in server)) return [endpoint.host];
  // With --public-host, the URL only says where to connect.
  const others = server.names.filter((name) => !connection.publicHost || name !== endpoint.url.host);
  return [...new Set([endpoint.host, ...others])];
}

const sendConfiguredHosts = defineSetup(async (context) => {
  const outcomes = new Map<string, HttpOutcome>();
  for (const host of listConfiguredHosts(context)) outcomes.set(host, await sendWithHost(context, host));
  return outcomes;
});

async function listAcceptedHosts(context: CheckContext): Promise<string[]> {
  const outcomes = await sendConfiguredHosts(context);
  const hosts = [...outcomes.keys()];
  const accepted = hosts.filter((host) => outcomes.get(host)?.verdict === 'accepted');
  if (accepted.length > 0) return accepted;
  throw new Skip('control-failed', `The server rejected every configured Host (${hosts.join(', ')}).`);
}

/** Forged hosts keep the port, so that only the hostname explains a rejection. */
const sendForeignHost = defineSetup(async (context) => {
  const port = /:\d+$/.exec((await listAcceptedHosts(context))[0] as string)?.[0] ?? '';
  return { port, outcome: await sendWithHost(context, FOREIGN_HOSTNAME + port) };
});

const ownNames = defineCheck({
  id: 'own-names',
  requirement: {
    level: 'MUST',
    summary: 'The hosts in `--url`, `--alias` and `--public-host` are accepted.',
    specPath,
  },
  fix: "Add each of the server's names to its Host allowlist, with the port if the allowlist compares ports.",
  async run(context) {
    for (const [host, outcome] of await sendConfiguredHosts(context)) assertAccepted(`POST with Host ${host}`, outcome);
  },
});

const beyondLoopback = defineCheck({
  id: 'beyond-loopback',
  requirement: {
    level: 'ADVISORY',
    summary: 'A server that is reached over a network accepts a Host other than loopback.',
    specPath,
  },
  prerequisites: { lane: 'direct' },
  fix: 'Add the deployed hostnames to the Host allowlist, and pass them with --alias or --public-host.',
  async run(context) {
    const { url } = context.http.endpoint;
    const networkHost = (await listAcceptedHosts(context)).find((host) => !isLoopback(getHostname(host)));
    if (networkHost) return `POST with Host ${networkHost} was accepted.`;
    if (isLoopback(url.hostname)) throw new NotApplicable('loopback', 'The server is reached on loopback.');
    if (listConfiguredHosts(context).includes(url.host)) {
      throw new Skip('control-failed', `The configured Host ${url.host} was rejected: see own-names.`);
    }
    return assertAccepted(`POST with the network Host ${url.host}`, await sendWithHost(context, url.host));
  },
});

const allowlist = defineCheck({
  id: 'allowlist',
  requirement: {
    level: 'ADVISORY',
    summary: "A foreign Host is rejected, with any status or with a load balancer's default page.",
    specPath,
  },
  fix: "Accept only the server's own hostnames. This is a second defense against DNS rebinding.",
  async run(context) {
    const { port, outcome } = await sendForeignHost(context);
    return assertRejected(`POST with Host ${FOREIGN_HOSTNAME}${port}`, outcome);
  },
});

const lookalikeHost = defineCheck({
  id: 'lookalike-host',
  requirement: { level: 'MUST', summary: 'A Host allowlist rejects look-alikes of the accepted hostnames.', specPath },
  fix: 'Compare the whole hostname with the allowlist, not a prefix, a suffix or an unanchored pattern.',
  async run(context) {
    const { port, outcome } = await sendForeignHost(context);
    if (outcome.verdict !== 'rejected') throw new NotApplicable('no-allowlist', 'The server has no Host allowlist.');
    const trusted = [...(await listAcceptedHosts(context)).map(getHostname), 'localhost', '127.0.0.1'];
    for (const name of new Set(trusted.flatMap(buildLookalikes))) {
      if (trusted.includes(name)) continue;
      assertRejected(`POST with Host ${name}${port}`, await sendWithHost(context, name + port));
    }
  },
});

export const host: Probe = {
  name: 'probe/host',
  summary: 'The server accepts its own hostnames, and rejects others.',
  prerequisites: { transport: 'http', once: true },
  traits: { guardHeader: 'Host' },
  checks: [ownNames, beyondLoopback, allowlist, lookalikeHost],
};
