import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect } from 'vitest';
import { isFailureOrWarning } from '../../runner/model/check.js';
import type { AccessPolicy, ConnectionOptions, RunSettings, ServerJob } from '../../runner/model/job.js';
import type { RunResult } from '../../runner/model/run-result.js';
import { TIMEOUTS } from '../../runner/model/timeouts.js';
import { createScratchDirectory, listFailures } from './cli.js';
import { runServer } from './run-server.js';
import { startProduct } from './servers/http.js';

export interface ProbeOptions
  extends Partial<ConnectionOptions>,
    Partial<RunSettings>,
    Pick<ServerJob, 'issuer' | 'proxy'> {
  access?: Partial<AccessPolicy>;
}

export const NO_ACCESS: AccessPolicy = {
  requireFixtures: false,
  allowTools: [],
  allowResources: [],
  allowPrompts: [],
  toolArguments: {},
  promptArguments: {},
};

/** Runs the probes that do not wait, by default at one revision. */
export async function runProbes(server: ServerJob['server'], options: ProbeOptions = {}) {
  const { headers = {}, publicHost, publicUrl, allowedOrigins = [], ca, issuer, proxy, access, ...settings } = options;
  const outcome = await runServer({
    target: 'orders',
    server,
    issuer,
    proxy,
    connection: { headers, publicHost, publicUrl, allowedOrigins, ca },
    access: { ...NO_ACCESS, ...access },
    secrets: [],
    settings: {
      revisions: ['2025-11-25'],
      only: ['probe/*'],
      skip: ['probe/streaming', 'probe/replicas'],
      suiteVersion: '0.2.0-alpha.12',
      out: createScratchDirectory(),
      timeout: 60,
      concurrency: 2,
      idle: 1,
      timeouts: { ...TIMEOUTS, unsolicitedMessageMs: 10 },
      ...settings,
    },
  });
  expect(outcome.errors).toEqual([]);
  return summarizeResult(outcome);
}

function summarizeResult(outcome: RunResult) {
  const findChecks = (name: string) =>
    outcome.checks.filter(({ scenario, id }) => `${scenario}:${id}` === `probe/${name}`);
  return {
    outcome,
    /** Names such as `origin:null-origin`, advisory warnings included. */
    failures: listFailures(outcome).map((name) => name.replace('probe/', '')),
    /** Returns the check with that name, preferring a failure or warning. */
    getCheck: (name: string) => findChecks(name).find(isFailureOrWarning) ?? findChecks(name)[0],
  };
}

/** Starts a product server, probes it, and asserts that no tool, prompt or resource of it was used. */
export async function probeProduct(
  productOptions: Parameters<typeof startProduct>[0],
  options: ProbeOptions & { names?: string[] } = {},
) {
  await using product = await startProduct(productOptions);
  const { names = [], ...rest } = options;
  const result = await runProbes({ url: product.url, names: [new URL(product.url).host, ...names] }, rest);
  expect(product.uses).toEqual([]);
  return { ...result, product };
}

/** Returns a `probeProduct` that runs only `probe/<name>`. */
export function createProductProber(name: string): typeof probeProduct {
  return (productOptions, options) => probeProduct(productOptions, { only: [`probe/${name}`], ...options });
}

/** Finds a free port below the ephemeral range, so that no other test is assigned it before it is used. */
export async function findFreePort(): Promise<number> {
  const port = randomInt(20_000, 32_000);
  const listener = createServer().listen(port, '127.0.0.1');
  try {
    await once(listener, 'listening');
  } catch {
    return findFreePort();
  }
  await once(listener.close(), 'close');
  return port;
}

/** Settings for an issuer on a free port, and those of a server that trusts it. */
export async function createIssuerSettings() {
  const url = `http://127.0.0.1:${await findFreePort()}`;
  const audience = 'https://mcp.example.com/mcp';
  return { issuer: { url, audience }, auth: { issuer: url, jwks: `${url}/jwks`, audience } };
}
