import { memoize } from 'es-toolkit';
import { isFailureOrWarning, TRAFFIC_SCENARIO } from '../../../runner/model/check.js';
import { TIMEOUTS } from '../../../runner/model/timeouts.js';
import { createCertificate } from '../../../runner/oauth/certificate.js';
import { createIssuerSettings, type ProbeOptions, runProbes } from '../probing.js';
import { startTestProxy } from '../proxy.js';
import { PUBLIC_HOST, PUBLIC_URL } from './authorization.js';
import { startSpecServer } from './http.js';
import { createSpecStdioServer } from './stdio.js';
import type { Case } from './types.js';

type Server = Omit<Case, 'name'>;

// The server is in this process, so it reads each chunk of a request within one turn of the event loop.
TIMEOUTS.chunkIntervalMs = 2;
const timeouts = { ...TIMEOUTS, controlRequestIntervalMs: 10, unsolicitedMessageMs: 10 };
const getCertificate = memoize(() => createCertificate(['127.0.0.1']));

async function probeHttpServer(server: Server, options: ProbeOptions) {
  const { hasIssuer, hasTls, hostname = '127.0.0.1', aliases, replica } = server;
  const { issuer } = hasIssuer ? await createIssuerSettings() : {};
  const tls = hasTls ? await getCertificate() : undefined;
  const behavior = { ...server.behavior, issuerUrl: issuer?.url, tls };
  using first = await startSpecServer(behavior);
  using second = replica && (await startSpecServer({ ...behavior, ...replica }));
  using proxy = second && (await startTestProxy(server.isBalanced ? [first.url, second.url] : [first.url]));
  const url = first.url.replace('127.0.0.1', hostname);
  return await runProbes(
    { url, names: aliases ?? [new URL(url).host] },
    {
      ...(issuer && {
        issuer: { ...issuer, scopes: server.issuerScopes },
        publicHost: PUBLIC_HOST,
        publicUrl: PUBLIC_URL,
      }),
      ...(proxy && { proxy: { ...proxy.lane, replicas: 2, replicaUrls: [first.url, second.url] } }),
      ca: tls?.ca,
      ...options,
    },
  );
}

/** Runs the probes against the server of a case. `actual` has the form of `Case.expected`. */
export async function runCase(server: Server) {
  const options = { revisions: [server.revision ?? '2025-11-25'], timeouts, ...server.options };
  const { outcome } = await (server.transport === 'stdio'
    ? runProbes(createSpecStdioServer(server.behavior), options)
    : probeHttpServer(server, options));
  const failures = outcome.checks.filter(isFailureOrWarning);
  // A passive rule also observes the fault that another check causes, which the cases need not list.
  const entries = failures
    .filter(({ scenario, causedBy }) => !causedBy || scenario !== TRAFFIC_SCENARIO)
    .map(({ scenario, id, status, scored, causedBy }) => [
      `${scenario.replace('probe/', '')}:${id}`,
      causedBy ? 'consequent' : scored ? status : 'advisory',
    ]);
  const messages = failures.map(({ id, message }) => `${id}: ${message}`).join('\n');
  return { checks: outcome.checks, actual: Object.fromEntries(entries), messages };
}
