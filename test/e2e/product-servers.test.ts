import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { createScratchDirectory, listFailures, runCli } from '../support/cli.js';
import { startFixture } from '../support/fixture.js';
import { createIssuerSettings, runProbes } from '../support/probing.js';
import { startProduct } from '../support/servers/http.js';
import { buildProductCommand, bundleProduct } from '../support/servers/program.js';

/** Asserts that nothing failed, and that both the suite and the probes have passing checks. */
function expectPassingRun({ code, output, report }: Awaited<ReturnType<typeof runCli>>) {
  expect({ code, failures: listFailures(report) }, output).toEqual({ code: 0, failures: [] });
  const passed = report.checks.filter(({ status }) => status === 'pass').map(({ scenario }) => scenario);
  expect(passed).toEqual(expect.arrayContaining(['tools-list', 'probe/catalogue']));
}

const NEWEST_REVISIONS = ['--revision', '2025-11-25', '--revision', '2026-07-28'];

it.each([
  ['SDK 1 with sessions', {}, []],
  ['SDK 1 stateless', { kind: 'sdk1-stateless', toolsOnly: true }, []],
  ['SDK 2', { kind: 'sdk2' }, []],
  ['a tool named greet', { kind: 'sdk2', greet: true, toolsOnly: true }, NEWEST_REVISIONS],
  [
    'only its public host, and no browser Origin',
    { kind: 'sdk2', publicHost: 'mcp.example.com' },
    [...NEWEST_REVISIONS, '--public-host', 'mcp.example.com'],
  ],
] as const)('passes a correct product server (%s), and uses no tool or resource', async (_name, options, args) => {
  await using product = await startProduct(options);
  expectPassingRun(await runCli(['server', '--url', product.url, ...args]));
  expect(product.uses).toEqual([]);
  expect(product.sessions.size).toBe(0);
});

it('passes a correct stdio product server, and uses no tool or resource', async () => {
  const directory = createScratchDirectory();
  const USES_FILE = join(directory, 'uses');
  const command = buildProductCommand(await bundleProduct(directory), { KIND: 'stdio', USES_FILE });
  expectPassingRun(await runCli(['server', '--stdio', command, ...NEWEST_REVISIONS]));
  expect(existsSync(USES_FILE)).toBe(false);
});

it('calls only the tool that --allow-tool names', async () => {
  await using product = await startProduct({ kind: 'sdk2' });
  const only = ['--revision', '2026-07-28', '--only', 'http-header-validation'];
  await runCli(['server', '--url', product.url, ...only, '--allow-tool', 'delete_all_orders']);
  expect(new Set(product.uses)).toEqual(new Set(['tools/call delete_all_orders']));
});

it('exits 1 on a planted fault, and names it', async () => {
  await using product = await startProduct({ fault: 'origin-post-only' });
  const { code, output, report } = await runCli(['server', '--url', product.url, '--revision', '2025-11-25']);
  expect(code).toBe(1);
  expect(listFailures(report)).toEqual(['probe/origin:foreign-origin-delete', 'probe/origin:foreign-origin-get']);
  expect(output).toContain('GET with Origin http://attacker.example: expected a rejection, got HTTP 200');
});

it('passes the fixture in its auth mode, including advisory checks', async () => {
  const { issuer, auth } = await createIssuerSettings();
  const env = { AUTH_ISSUER: auth.issuer, AUTH_JWKS_URL: auth.jwks, AUTH_AUDIENCE: auth.audience };
  await using fixture = await startFixture({ ...env, ALLOWED_HOSTS: 'mcp.example.com' });
  const probing = { issuer, publicHost: 'mcp.example.com', revisions: ['2025-06-18' as const, '2026-07-28' as const] };
  const { failures, getCheck } = await runProbes({ url: fixture.url, names: [] }, probing);
  expect(failures).toEqual([]);
  expect([getCheck('auth:wrong-audience').status, getCheck('auth:metadata-resource').status]).toEqual(['pass', 'pass']);
});
