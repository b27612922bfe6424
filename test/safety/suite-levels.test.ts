import { expect, test } from 'vitest';
import { listFailures, runCli } from '../support/cli.js';
import { buildFaultyClientCommand, selectScenarios } from '../support/clients/commands.js';
import { startSpecServer } from '../support/spec-server/http.js';

async function testServer(behavior, revision, scenario, ...flags) {
  using server = await startSpecServer(behavior);
  const { code, report } = await runCli([
    'server',
    '--url',
    server.url,
    ...selectScenarios(revision, scenario),
    ...flags,
  ]);
  return { code, report, failures: listFailures(report) };
}

test.each([400, 500])('fails a server that responds with %i to an ended session at 2025-11-25', async (status) => {
  const onHttp = async (_request, next) => {
    const reply = await next();
    return reply.status === 404 ? { ...reply, status } : reply;
  };
  expect(await testServer({ onHttp }, '2025-11-25', 'server-session-lifecycle')).toMatchObject({
    code: 1,
    failures: ['server-session-lifecycle:server-session-terminated-returns-404'],
  });
});

test.each([
  [403, 0],
  [500, 1],
])('a DELETE with status %i, which the specification does not set, gives exit code %i', async (status, code) => {
  const onHttp = ({ method }, next) => (method === 'DELETE' ? { status } : next());
  expect(await testServer({ onHttp }, '2025-11-25', 'server-session-lifecycle')).toMatchObject({
    code,
    failures: ['server-session-lifecycle:server-session-delete-accepted'],
  });
});

test('fails a server that does not compare Mcp-Method with the body', async () => {
  const onHttp = ({ headers, message }, next) => next({ headers: { ...headers, 'mcp-method': message?.method } });
  const { code, report } = await testServer({ onHttp }, '2026-07-28', 'http-header-validation');
  const findings = report.checks.filter(({ gates, causedBy }) => gates || causedBy);
  expect([
    code,
    ...findings.map(({ id, status, causedBy }) => `${id} ${status}${causedBy ? ', consequent' : ''}`),
  ]).toEqual([1, 'sep-2243-server-reject-invalid-headers fail', 'sep-2243-server-reject-error-code fail, consequent']);
});

test("passes a padded Mcp-Name when an allowed tool rejects only the suite's arguments", async () => {
  const onMessage = ({ message }, next) =>
    message.method === 'tools/call'
      ? { jsonrpc: '2.0', id: message.id, error: { code: -32602, message: 'id is required' } }
      : next();
  const result = await testServer({ onMessage }, '2026-07-28', 'http-header-validation', '--allow-tool', 'get_order');
  expect(result).toMatchObject({ code: 0, failures: [] });
});

test('fails a server that declares the skills extension and has no skills/list', async () => {
  const capabilities = { resources: {}, extensions: { 'io.modelcontextprotocol/skills': {} } };
  const { code, failures } = await testServer({ capabilities }, '2026-07-28', 'sep-2640-skills-enumeration');
  expect(code).toBe(1);
  expect(failures).toContain('sep-2640-skills-enumeration:sep-2640-skills-list-implemented');
});

test.each([
  ['ping', 'Withheld by mcp-testbed: it would use x, which is not a fixture. [end]'],
  ['ping', 'mcp-testbed did not forward this request to the server.'],
  ['tools-list', 'Tool 0: missing description'],
])('fails %s when the error message is "%s"', async (scenario, text) => {
  const onMessage = ({ message }, next) =>
    message.method === scenario.replace('-', '/')
      ? { jsonrpc: '2.0', id: message.id, error: { code: -32601, message: text } }
      : next();
  expect(await testServer({ onMessage }, '2025-11-25', scenario)).toMatchObject({
    code: 1,
    failures: [`${scenario}:${scenario}`],
  });
});

test.each([
  ['prefetches-skills', 'sep-2640-client-no-prefetch', 1],
  ['prefetches-skills', 'auth/client-credentials-basic', 0],
])(
  'the client %s fails %s with exit code %i, as only an extension that it uses gates',
  async (fault, scenario, code) => {
    const result = await runCli([
      'client',
      '--command',
      buildFaultyClientCommand(fault),
      ...selectScenarios('2026-07-28', scenario, 'tools_call'),
    ]);
    expect(listFailures(result.report).filter((name) => name.startsWith(scenario))).not.toEqual([]);
    expect(result.code).toBe(code);
  },
);

test.each([
  [['--only', 'server-initialize'], 'server-initialize', 'skip'],
  [[], 'ping', 'fail'],
])(
  'with the extra flags %j, an initialize result without serverInfo.version fails only %s',
  async (flags, scenario, pingStatus) => {
    const methods = {
      initialize: async (_params, _call, next) => ({ ...(await next()), serverInfo: { name: 'orders' } }),
    };
    const { code, report, failures } = await testServer({ methods }, '2025-11-25', 'ping', ...flags);
    expect([code, ...new Set(failures.map((name) => name.split(':')[0]))]).toEqual([1, scenario]);
    expect(report.checks.find(({ id }) => id === 'ping').status).toBe(pingStatus);
  },
);

test('passes a serverInfo whose version is empty', async () => {
  const _meta = { 'io.modelcontextprotocol/serverInfo': { name: 'orders', version: '' } };
  const methods = { 'server/discover': async (_params, _call, next) => ({ ...(await next()), _meta }) };
  const check = 'server-stateless:sep-2575-server-identifies-in-result-meta';
  expect(await testServer({ methods }, '2026-07-28', check)).toMatchObject({ code: 0, failures: [] });
});
