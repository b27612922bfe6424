import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { describe, expect, test } from 'vitest';
import { createCertificate } from '../../runner/oauth/certificate.js';
import { packageRoot } from '../../runner/util/paths.js';
import { createScratchDirectory, listFailures, runCli } from '../support/cli.js';
import { CLIENT_SECRET, startProvider } from '../support/oauth/provider.js';
import { listOutputsMatching } from '../support/outputs.js';
import { findFreePort } from '../support/probing.js';
import { startProduct } from '../support/servers/http.js';

const env = { MCP_TESTBED_CLIENT_SECRET: CLIENT_SECRET };
const CREDENTIALS = new RegExp(`eyJ|${CLIENT_SECRET}|${btoa(`ci:${CLIENT_SECRET}`).slice(4, 24)}`);
const RESOURCE = 'https://mcp.example.com/mcp';

describe.concurrent('client credentials', () => {
  /** Starts a server that trusts `provider`, and runs the CLI against it. */
  async function runWithProvider(provider, flags: string[], front?) {
    const auth = { issuer: provider.url, jwks: `${provider.url}/jwks`, audience: RESOURCE, scopes: ['orders:read'] };
    await using product = await startProduct({ auth, front });
    const client = ['--token-url', provider.tokenUrl, '--client-id', 'ci', '--resource', RESOURCE];
    return await runCli(['server', '--url', product.url, '--revision', '2025-11-25', ...client, ...flags], { env });
  }

  /** Responds to every request with 503 for `delayMs`, as a server that is still starting does. */
  function delayReadiness(delayMs: number) {
    let readyTime: number | undefined;
    return (_request, response, next) => {
      readyTime ??= Date.now() + delayMs;
      return Date.now() < readyTime ? response.sendStatus(503) : next();
    };
  }

  test('refreshes a token that expires during the run, and no output has a token or the secret', async () => {
    await using provider = await startProvider({ tokenLifetimeSeconds: 6 });
    const run = await runWithProvider(provider, ['--scope', 'orders:read'], delayReadiness(7000));
    expect([run.code, listFailures(run.report)], run.output).toEqual([0, []]);
    const passedIds = run.report.checks.filter(({ status }) => status === 'pass').map(({ id }) => id);
    expect(passedIds).toEqual(
      expect.arrayContaining(['tools-list', 'valid-token', 'authorization-servers', 'query-token']),
    );
    expect(decodeJwt(provider.grants[0].token).exp).toBeLessThan(Date.now() / 1000);
    expect(provider.grants.length).toBeGreaterThan(2);
    expect(new Set(provider.grants.map(({ resource, scope }) => `${resource} ${scope}`))).toEqual(
      new Set([`${RESOURCE} orders:read`]),
    );
    expect(listOutputsMatching(run, CREDENTIALS)).toEqual([]);
  });

  test('adds the scope that the server demands, and uses client_secret_post if Basic is rejected', async () => {
    const intercept = ({ url, headers }, response) =>
      url === '/token' && headers.authorization && response.writeHead(401).end();
    await using provider = await startProvider({ intercept });
    const { code, output } = await runWithProvider(provider, ['--only', 'ping']);
    expect(code, output).toBe(0);
    expect(provider.grants.map(({ scope }) => scope)).toEqual([undefined, 'orders:read']);
  });

  test('exits with 2, and fails no check, if the token cannot be refreshed', async () => {
    let requestCount = 0;
    const intercept = ({ url }, response) =>
      url === '/token' && ++requestCount > 1 && response.writeHead(500).end('down');
    await using provider = await startProvider({ tokenLifetimeSeconds: 3, intercept });
    const { code, report } = await runWithProvider(provider, ['--scope', 'orders:read'], delayReadiness(20_000));
    expect([code, listFailures(report)]).toEqual([2, []]);
    expect(report.errors[0].message).toMatch(/^The token request to .* failed: HTTP 500: down/);
  });

  test('does not follow a redirect from the token endpoint, and redacts a secret that it echoes', async () => {
    const paths = [];
    const intercept = ({ url, headers }, response) => {
      paths.push(url);
      return response.writeHead(307, { Location: '/elsewhere' }).end(`${headers.authorization} ${CLIENT_SECRET}`);
    };
    await using provider = await startProvider({ intercept });
    const run = await runWithProvider(provider, []);
    expect([run.code, paths]).toEqual([2, ['/token']]);
    expect(run.report.errors[0].message).toContain('HTTP 307');
    expect(listOutputsMatching(run, /horse|aG9yc2|hvcnNl|ob3JzZ/)).toEqual([]);
  });
});

describe.concurrent('mcp-testbed authorization', () => {
  const CIMD = 'authorization-server-metadata-endpoint:authorization-server-metadata-cimd';
  const WITH_CIMD = { discovery: { client_id_metadata_document_supported: true } };

  async function runAuthorization(options: Parameters<typeof startProvider>[0], flags: string[], cliEnv = {}) {
    const callbackPort = await findFreePort();
    await using provider = await startProvider({ callbackPort, ...options });
    const common = ['--callback-port', `${callbackPort}`, '--resource', RESOURCE, '--scope', 'orders:read'];
    const run = await runCli(['authorization', '--url', provider.url, ...common, ...flags], { env: cliEnv });
    const grantChecks = run.report.checks.filter(({ scenario }) => scenario === 'authorization-code-grant');
    return { ...run, grants: provider.grants, grantStatuses: grantChecks.map(({ status }) => status) };
  }

  test('passes oidc-provider over TLS with a confidential client, and no output has a credential', async () => {
    const tls = await createCertificate(['127.0.0.1']);
    const caFile = join(createScratchDirectory(), 'ca.pem');
    writeFileSync(caFile, tls.ca);
    const configuration = { ...WITH_CIMD, clientAuthMethods: ['client_secret_basic'] };
    const run = await runAuthorization({ tls, configuration }, ['--client-id', 'ci', '--ca-file', caFile], env);
    expect([run.code, run.grantStatuses], run.output).toEqual([0, Array(4).fill('pass')]);
    expect(run.grants).toMatchObject([{ resource: RESOURCE }]);
    expect(listOutputsMatching(run, CREDENTIALS)).toEqual([]);
    expect(listOutputsMatching(run, /code=(?!\[redacted])/)).toEqual([]);
  });

  test('logs in with --login-command, and gates on a warning unless the baseline has it', async () => {
    const flags = [
      '--client-id',
      'app',
      '--login-command',
      `node ${join(packageRoot, 'test/support/oauth/log-in.mjs')}`,
    ];
    const run = await runAuthorization({ requiresLogin: true }, flags);
    expect([run.code, listFailures(run.report), run.grantStatuses], run.output).toEqual([
      1,
      [CIMD],
      Array(4).fill('pass'),
    ]);
    const warnings = run.report.checks.filter(({ status }) => status === 'warn');
    expect(warnings.map(({ revision }) => revision)).toEqual(['2025-11-25', '2026-07-28']);

    writeFileSync(join(run.cwd, 'baseline.yml'), `server:\n  - ${CIMD}\n`);
    const gated = await runCli(['report', 'results', '--baseline', 'baseline.yml', '--out', 'gated'], { cwd: run.cwd });
    expect(gated.code, gated.output).toBe(0);
  });

  test('fails only the metadata if S256 is missing', async () => {
    const intercept = ({ url, headers }, response) => {
      const issuer = `http://${headers.host}`;
      const metadata = {
        ...WITH_CIMD.discovery,
        issuer,
        authorization_endpoint: issuer,
        token_endpoint: issuer,
        response_types_supported: ['code'],
      };
      return (
        url.startsWith('/.well-known/') &&
        response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify(metadata))
      );
    };
    const { code, report, grantStatuses } = await runAuthorization({ intercept }, [
      '--client-id',
      'app',
      '--revision',
      '2025-11-25',
    ]);
    expect([code, listFailures(report), grantStatuses]).toEqual([
      1,
      ['authorization-server-metadata-endpoint:authorization-server-metadata'],
      ['skip'],
    ]);
  });

  test('without --client-id, reports the grant as not covered', async () => {
    const { code, report, grantStatuses } = await runAuthorization({ configuration: WITH_CIMD }, []);
    expect([code, grantStatuses]).toEqual([0, Array(4).fill('skip')]);
    expect(report.notCovered).toContainEqual(expect.stringContaining('--client-id'));
  });

  test.each([
    ['a login page', { requiresLogin: true }, ['--client-id', 'app'], {}, /ended with HTTP 200 at \/interaction/],
    [
      'another token endpoint',
      {},
      ['--client-id', 'ci', '--token-url', 'http://127.0.0.1:1/token'],
      env,
      /No credentials were sent/,
    ],
    ['a secret that the suite would not send', {}, ['--client-id', 'ci'], env, /would not send the client secret/],
    [
      'a failing login command',
      {},
      ['--client-id', 'app', '--login-command', 'false'],
      {},
      /--login-command exited with code 1/,
    ],
    [
      'a suite without the scenarios',
      {},
      ['--suite-version', '0.1.16'],
      {},
      /has no scenarios for an authorization server/,
    ],
  ])('exits with 2, and requests no token, for %s', async (_name, options, flags, cliEnv, expected) => {
    const { code, report, grants } = await runAuthorization(options, flags, cliEnv);
    expect([code, grants]).toEqual([2, []]);
    expect(report.errors[0].message).toMatch(expected);
  });

  test('exits with 2 for an unreachable server', async () => {
    const { code, report } = await runCli(['authorization', '--url', `http://127.0.0.1:${await findFreePort()}`]);
    expect([code, report.errors[0].message]).toEqual([2, expect.stringContaining('is unreachable')]);
  });
});
