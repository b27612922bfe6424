import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { $ } from 'zx';
import { getDistPath } from '../../runner/util/paths.js';
import { quoteShellArguments } from '../../runner/util/shell.js';
import { createScratchDirectory, runCli } from '../support/cli.js';
import { listOutputsMatching } from '../support/outputs.js';
import { startProduct } from '../support/servers/http.js';
import { bundleProduct } from '../support/servers/program.js';

// Every secret in this file contains "zq".
const SECRET = /zq/;
const GITHUB_ENV = { GITHUB_ACTIONS: 'true' };
const CREDENTIAL_ARGUMENTS = quoteShellArguments([
  ...['--header', 'Authorization: Bearer zq-bearer', '--header', 'X-Custom: zq-custom'],
  ...['sh', '-c', 'API_KEY=zq-assigned exec true'],
  '{"database":{"password": "zq json"}}',
  'Server=db;Password=zq connection;',
  'mongodb://app:zq-mongo@h1:27017,h2:27017/db',
  'https://example.test/hook?sig=zq-signature',
  ...['--token', 'zq-flag', 'zq4f9c1b7e2d8a6053'],
]);

/** Applies `pattern` to every output, except where the HTML report has a base64 digest. */
const listLeaks = (run, pattern = SECRET) =>
  listOutputsMatching(run, new RegExp(`(?<!sha256-[\\w+/]{0,44})(${pattern.source})`));
const selectScenario = (scenario: string) => ['--revision', '2025-11-25', '--only', scenario];

/** Middleware that rejects `ping`, and echoes the request URL and the X-Tenant header. */
function echoOnPing(request, response, next) {
  if (request.body?.method !== 'ping') return next();
  const { originalUrl, query, headers } = request;
  const message = `${originalUrl} ${JSON.stringify(query)} tenant=${headers['x-tenant']} host=${headers.host}`;
  response.json({ jsonrpc: '2.0', id: request.body.id, error: { code: -32603, message } });
}

describe('command arguments', () => {
  const directory = createScratchDirectory();
  const echoProgram = join(directory, 'echo.mjs');
  let productProgram: string;
  beforeAll(async () => {
    productProgram = await bundleProduct(directory);
    writeFileSync(echoProgram, "console.error(process.argv.slice(2), 'pw', process.env.DB_PASSWORD); process.exit(3)");
  });

  test('no output has an argument of --stdio, and the rerun command works with its placeholder set', async () => {
    const command = `KIND=stdio FAULT=stdout-banner PLAIN=zq-1 node ${productProgram} zq-2 ${CREDENTIAL_ARGUMENTS}`;
    const env = { ...GITHUB_ENV, MCP_TESTBED_COMMAND: `node ${getDistPath('cli.js')}` };
    const run = await runCli(['server', '--stdio', command, ...selectScenario('probe/stdio')], { env });
    expect([run.code, listLeaks(run), run.report.targets[0].source]).toEqual([1, [], 'node']);

    const { rerun } = run.report.checks.find(({ gates }) => gates);
    const rerunEnv = { PATH: process.env.PATH, MCP_STDIO: command };
    const { exitCode, stdall } = await $({ cwd: run.cwd, env: rerunEnv, nothrow: true, quiet: true })`sh -c ${rerun}`;
    expect(exitCode, stdall).toBe(1);
  });

  test('no output has an argument of --start', async () => {
    const { port, url, close } = await startProduct();
    await close();
    const command = `PORT=${port} FAULT=origin-any exec node ${productProgram} zq-1 ${CREDENTIAL_ARGUMENTS}`;
    const args = ['server', '--url', url, '--start', command, ...selectScenario('probe/origin')];
    const run = await runCli(args, { env: GITHUB_ENV });
    expect([run.code, listLeaks(run)]).toEqual([1, []]);
  });

  test.each([
    ['server', '--stdio', 'ping'],
    ['client', '--command', 'initialize'],
  ])('`%s %s` redacts echoed credentials and a short inherited password', async (command, flag, scenario) => {
    const args = [command, flag, `node ${echoProgram} ${CREDENTIAL_ARGUMENTS}`, ...selectScenario(scenario)];
    const run = await runCli(args, { env: { ...GITHUB_ENV, DB_PASSWORD: 'zq7' } });
    expect([run.code, listLeaks(run)]).toEqual([2, []]);
    expect(run.output).toContain('mongodb://app:[redacted]@h1:27017,h2:27017/db');
    expect(run.output).toContain('pw [redacted]');
  });
});

test('no output has a query value, in any encoding', async () => {
  await using server = await startProduct({ front: echoOnPing });
  const url = `${server.url}?code=zq-code&sig=zq%2Bsig&token=zq%2f%3dtoken`;
  const run = await runCli(['server', '--url', url, ...selectScenario('ping')], { env: GITHUB_ENV });
  expect([run.code, listLeaks(run), run.report.targets[0].source]).toEqual([1, [], server.url]);
  expect(run.output).toContain('token=[redacted]');
});

describe('a URL from a variable', () => {
  const args = ['server', '--url', `\${ORDERS_URL}`, ...selectScenario('ping'), '--timeout', '2'];

  test('is shown as the variable in a failure', async () => {
    await using server = await startProduct({ path: '/s/zq-path/mcp', front: echoOnPing });
    const run = await runCli(args.slice(0, -2), { env: { ...GITHUB_ENV, ORDERS_URL: server.url } });
    expect([run.code, listLeaks(run), run.report.targets[0].source]).toEqual([1, [], `\${ORDERS_URL}`]);
  });

  test('is shown as the variable in a readiness error', async () => {
    const { url, close } = await startProduct({ path: '/s/zq-path/mcp' });
    await close();
    const run = await runCli(args, { env: { ...GITHUB_ENV, ORDERS_URL: `${url}?code=zq-code` } });
    expect([run.code, listLeaks(run)]).toEqual([2, []]);
    expect(run.report.errors[0].message).toContain(`\${ORDERS_URL}`);
  });
});

test('a header value that is an English word is redacted in an echo, and nowhere else', async () => {
  await using server = await startProduct({ front: echoOnPing });
  const headers = ['--header', 'X-Tenant: server', '--header', 'X-Mode: fixtures'];
  const selection = [...selectScenario('ping'), '--only', 'tools-call-*', '--only', 'probe/origin'];
  const { out, report } = await runCli(['server', '--url', server.url, ...headers, ...selection]);
  const otherChecks = report.checks.filter(({ scenario }) => scenario !== 'ping');
  expect(JSON.stringify([otherChecks, report.notCovered])).toMatch(/server.*fixtures/);
  expect(JSON.stringify([otherChecks, report.notCovered])).not.toContain('[redacted]');
  expect(readFileSync(join(out, 'report.json'), 'utf8')).not.toContain('tenant=server');
  expect(report.checks.find(({ gates }) => gates).message).toContain('tenant=[redacted]');
});
