import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createScratchDirectory, listFailures, runCli } from '../support/cli.js';
import { buildFaultyClientCommand, selectScenarios } from '../support/clients/commands.js';

const testClient = (command, flags = [], options = {}) => runCli(['client', '--command', command, ...flags], options);
const listPasses = ({ checks }) =>
  checks.filter((check) => check.status === 'pass').map((check) => `${check.scenario}:${check.id}`);

function writeBaseline(directory, scenarios) {
  const reviewBy = new Date(Date.now() + 7 * 86_400_000).toISOString().slice(0, 10);
  const header = `client:\n  # owner: @clients  reason: not supported yet  review-by: ${reviewBy}\n`;
  writeFileSync(join(directory, 'baseline.yaml'), header + scenarios.map((name) => `  - ${name}\n`).join(''));
}

describe('a client that does not work at all', () => {
  test.each([
    ['true', /exited with code 0, and sent no request to the server/],
    ['false', /exited with code 1, and sent no request to the server/],
    ['no-such-client-program', /could not start[\s\S]*no-such-client-program.*not found/],
  ])('`%s` ends the run early with exit code 2 and the cause', async (command, expectedMessage) => {
    const { code, output, report } = await testClient(command, ['--revision', '2025-11-25']);
    expect(code).toBe(2);
    expect(output).toMatch(expectedMessage);
    expect(report.checks.map((check) => [check.id, check.status])).toEqual(Array(4).fill(['scenario', 'fail']));
  });

  test('passes no check that the suite passes for an idle client, even with a baseline', async () => {
    const cwd = createScratchDirectory();
    writeBaseline(cwd, ['auth/resource-mismatch']);
    const flags = [...selectScenarios('2026-07-28', 'auth/resource-mismatch'), '--baseline', 'baseline.yaml'];
    const { code, report } = await testClient('false', flags, { cwd });
    expect([code, listPasses(report)]).toEqual([2, []]);
    expect(report.errors[0].message).toMatch(/sent no request/);
  });
});

describe('a client that does not complete a scenario', () => {
  test.each([
    ['throws-at-the-end', 'tools_call', /exited with code 1/],
    ['dies-at-the-end', 'auth/resource-mismatch', /SIGKILL/],
  ])('%s fails %s as a whole', async (fault, scenario, expectedMessage) => {
    const { code, report } = await testClient(buildFaultyClientCommand(fault), selectScenarios('2026-07-28', scenario));
    expect(code).toBe(1);
    expect(report.checks).toMatchObject([
      { id: 'scenario', status: 'fail', message: expect.stringMatching(expectedMessage) },
    ]);
  });

  test('keeps the failure that the suite observed, and the stderr of the client', async () => {
    const { report, out } = await testClient(
      buildFaultyClientCommand('nameless-then-throws'),
      selectScenarios('2025-11-25', 'initialize'),
    );
    expect(listFailures(report)).toEqual(['initialize:mcp-client-initialization', 'initialize:scenario']);
    expect(report.checks[0].log).toContain('Error: planted error');
    expect(readFileSync(join(out, 'logs/client/client/2025-11-25/initialize.log'), 'utf8')).toContain('planted error');
  });

  test('passes the gate if a baseline lists those scenarios', async () => {
    const cwd = createScratchDirectory();
    const failing = ['initialize', 'auth/metadata-default', 'auth/metadata-var1', 'auth/metadata-var2'];
    writeBaseline(cwd, failing);
    const flags = [...selectScenarios('2025-11-25', 'tools_call', ...failing), '--baseline', 'baseline.yaml'];
    const { code, report } = await testClient(buildFaultyClientCommand('knows-one-scenario'), flags, { cwd });
    expect(listFailures(report)).toEqual(failing.map((name) => `${name}:scenario`).sort());
    expect(code).toBe(0);
  });

  test('gets a fix that names --skip if it has no OAuth', async () => {
    const { report } = await testClient(
      buildFaultyClientCommand('throws-at-the-end'),
      selectScenarios('2025-11-25', 'auth/metadata-default'),
    );
    expect(report.checks).toMatchObject([{ id: 'scenario', fix: expect.stringContaining("--skip 'auth/*'") }]);
  });
});

describe('a client that completes its scenarios', () => {
  test('fails only the check that it violates, with the request and a fix', async () => {
    const { code, report } = await testClient(
      buildFaultyClientCommand('none'),
      selectScenarios('2026-07-28', 'tools_call', 'http-standard-*'),
    );
    expect(code).toBe(1);
    expect(listFailures(report)).toEqual(['http-standard-headers:sep-2243-client-includes-standard-headers']);
    const failure = report.checks.find((check) => check.status === 'fail');
    expect(failure.fix).toContain('Mcp-Method');
    expect(failure.exchanges.at(-1)).toMatchObject({
      request: { body: expect.stringContaining('add_numbers'), headers: { authorization: 'Bearer [redacted]' } },
      response: { status: 200 },
    });
  });

  test('passes no check if it sends only GET requests', async () => {
    const { code, report } = await testClient(buildFaultyClientCommand('only-gets'));
    expect([code, listPasses(report)]).toEqual([1, []]);
    const failed = new Set(report.checks.filter((check) => check.status === 'fail').map((check) => check.scenario));
    const otherScenarios = report.plan.map((key) => key.scenario).filter((name) => !failed.has(name));
    expect(otherScenarios.filter((name) => !name.startsWith('sep-2640-'))).toEqual([]);
  });

  test('fails under the stable suite if it always reconnects late', async () => {
    const flags = [...selectScenarios('2025-11-25', 'sse-retry'), '--suite-version', '0.1.16'];
    const { report } = await testClient(buildFaultyClientCommand('ignores-retry'), flags);
    expect(listFailures(report)).toEqual(['sse-retry:client-sse-retry-timing']);
  });

  test('leaves only one scenario unfinished if it crashes a mock server', async () => {
    const flags = selectScenarios('2026-07-28', 'tools_call', 'request-metadata', 'http-standard-headers');
    const { code, report } = await testClient(buildFaultyClientCommand('sends-null'), flags);
    expect(code).toBe(2);
    expect(report.errors[0].message).toMatch(
      /The suite exited with code 1 before writing the result of request-metadata/,
    );
    expect(report.plan.filter((key) => key.state !== 'done').map((key) => key.scenario)).toEqual(['request-metadata']);
  });
});

test('secrets that a client prints reach no output', async () => {
  const command = 'echo "$API_TOKEN $MCP_CONFORMANCE_CONTEXT" >&2; false';
  const env = { API_TOKEN: 'very-private-value' };
  const { output, out, report } = await testClient(
    command,
    selectScenarios('2026-07-28', 'auth/client-credentials-jwt'),
    { env },
  );
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const all = output + files.map((file) => readFileSync(join(file.parentPath, file.name), 'utf8')).join('');
  expect(report.checks[0].log).toContain('[redacted] {"name":"auth/client-credentials-jwt"');
  expect(all).not.toMatch(/very-private-value|PRIVATE KEY/);
});
