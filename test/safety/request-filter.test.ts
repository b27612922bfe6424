import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { listFailures, runCli } from '../support/cli.js';
import { selectScenarios } from '../support/clients/commands.js';
import { startSpecServer } from '../support/spec-server/http.js';

const buildTool = (name, annotations = {}) => ({
  name,
  description: 'A tool.',
  inputSchema: { type: 'object' },
  annotations,
});
const listAllowFlags = ({ checks }) => [
  ...new Set(checks.flatMap(({ reason }) => (reason?.code === 'not-allowed' ? reason.subject : []))),
];

/** Runs scenarios against a server. `uses` has each request that named a tool, prompt or resource. */
async function testServer(behavior, revision, scenarios, flags = []) {
  const uses = [];
  const onMessage = ({ message: { method, params } }, next) => {
    if (params?.name ?? params?.uri) uses.push(`${method} ${params.name ?? params.uri}`);
    return next();
  };
  using server = await startSpecServer({ ...behavior, onMessage });
  return {
    ...(await runCli(['server', '--url', server.url, ...selectScenarios(revision, ...scenarios), ...flags])),
    uses,
  };
}

test('sends no request for a product skill whose name starts with "test-", and reports no failure', async () => {
  const uri = 'skill://test-driven-development/SKILL.md';
  const skill = {
    uri,
    frontmatter: { name: 'test-driven-development', description: 'A skill.' },
    resources: 'dynamic',
  };
  const behavior = {
    capabilities: { resources: {}, extensions: { 'io.modelcontextprotocol/skills': { directoryRead: true } } },
    resources: [{ uri, name: 'test-driven-development', mimeType: 'text/markdown' }],
    methods: { 'skills/list': () => ({ skills: [skill], ttlMs: 0, cacheScope: 'public' }) },
  };
  const { code, report, uses } = await testServer(behavior, '2026-07-28', ['sep-2640-skills-*', 'caching']);
  expect({ code, uses, failures: listFailures(report) }).toEqual({ code: 0, uses: [], failures: [] });
  expect(listAllowFlags(report)).toEqual([`--allow-resource ${uri}`]);
});

test.each([
  ['tool', { tools: [buildTool('test_input_required_result_export')] }, 'http-header-validation'],
  ['resource', { resources: [{ uri: 'test://template/invoice', name: 'invoice' }] }, 'caching'],
])('does not use a product %s that has the prefix of a fixture', async (_kind, behavior, scenario) => {
  expect(await testServer(behavior, '2026-07-28', [scenario])).toMatchObject({ code: 0, uses: [] });
});

test('does not call a destructive tool that has the name of a fixture, or require its feature', async () => {
  const tools = [buildTool('test_simple_text', { destructiveHint: true })];
  const { code, uses, report } = await testServer({ tools }, '2026-07-28', ['tools-call-*', 'http-header-validation']);
  expect({ code, uses }).toEqual({ code: 0, uses: [] });
  expect(report.checks.find(({ scenario }) => scenario === 'tools-call-image').reason).toEqual({
    code: 'no-fixtures',
    subject: 'content',
  });
});

test('calls a destructive tool of a present feature only if it is allowed by name', async () => {
  const tools = [buildTool('test_simple_text', { destructiveHint: true }), buildTool('test_image_content')];
  const scenarios = ['tools-call-simple-text', 'ping'];
  const blocked = await testServer({ tools }, '2025-11-25', scenarios);
  expect([blocked.code, blocked.uses, listAllowFlags(blocked.report)]).toEqual([
    0,
    [],
    ['--allow-tool test_simple_text'],
  ]);
  const allowed = await testServer({ tools }, '2025-11-25', scenarios, ['--allow-tool', 'test_simple_text']);
  expect([allowed.code, allowed.uses]).toEqual([0, ['tools/call test_simple_text']]);
});

test("quotes a tool's name in the --allow-tool hint, so that a shell reads it back unchanged", async () => {
  const name = "x;echo$(echo)'y";
  const { report } = await testServer({ tools: [buildTool(name)] }, '2026-07-28', ['http-header-validation']);
  const hint = /They run with: (.*)/.exec(report.notCovered.join('\n'))[1];
  expect(hint).toBe(String.raw`--allow-tool 'x;echo$(echo)'\''y'`);
  expect(execFileSync('sh', ['-c', `printf '%s\n' ${hint}`], { encoding: 'utf8' })).toBe(`--allow-tool\n${name}\n`);
});
