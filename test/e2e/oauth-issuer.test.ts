import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../runner/util/paths.js';
import { listFailures, runCli } from '../support/cli.js';
import { listOutputsMatching } from '../support/outputs.js';
import { findFreePort } from '../support/probing.js';

const SERVER_PATH = join(packageRoot, 'test/support/oauth/server.mjs');

async function runStartedServer(env: string, flags: string[]) {
  const port = await findFreePort();
  const command = `${env} PORT=${port} ISSUER={{issuer}} AUDIENCE='{{audience}}' exec node ${SERVER_PATH}`;
  const url = `http://127.0.0.1:${port}/mcp`;
  return runCli([
    'server',
    '--url',
    url,
    '--start',
    command,
    '--only',
    'probe/auth',
    '--revision',
    '2025-11-25',
    ...flags,
  ]);
}

test.concurrent('a started server gets an HTTPS issuer, a claim and at+jwt tokens, and no output has a token', async () => {
  const run = await runStartedServer('SDK=2 NODE_EXTRA_CA_CERTS={{ca}} TENANT=acme TOKEN_TYPE=at+jwt', [
    ...['--issuer-tls', '--issuer-claim', 'tenant=acme', '--issuer-token-type', 'at+jwt'],
    ...['--public-url', 'https://mcp.example.com/mcp'],
  ]);
  expect([run.code, listFailures(run.report)], run.output).toEqual([0, []]);
  const passedIds = run.report.checks.filter(({ status }) => status === 'pass').map(({ id }) => id);
  expect(passedIds).toEqual(
    expect.arrayContaining(['expired-token', 'insufficient-scope', 'metadata-resource', 'sign-in']),
  );
  expect(listOutputsMatching(run, /Rejected /)).toEqual(['server-server.log']);
  expect(listOutputsMatching(run, /eyJ/)).toEqual([]);
});

test.concurrent.each([
  ['SDK=1 TENANT=acme', ['--issuer'], /rejects the credentials.*--issuer-claim/s],
  [
    'SDK=1',
    ['--issuer-scope', 'billing'],
    /requires a scope that the token does not have: orders:read.*--issuer-scope/s,
  ],
  ['SDK=1 CA={{ca}}', ['--issuer'], /\{\{ca\}\} requires --issuer-tls/],
])('with %s and %j, it exits with 2 and names the option', async (env, flags, expected) => {
  const { code, report } = await runStartedServer(env, flags);
  expect(code).toBe(2);
  expect(`${report.errors[0].message} ${report.errors[0].fix}`).toMatch(expected);
});
