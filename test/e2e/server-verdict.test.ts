import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getDistPath, packageRoot } from '../../runner/util/paths.js';
import { listFailures, runCli } from '../support/cli.js';
import { startFixture } from '../support/fixture.js';
import { OFFICIAL_NODE_ARGS } from '../support/official.js';
import { startProduct } from '../support/servers/http.js';

const toOnlyFlags = (...patterns) => patterns.flatMap((pattern) => ['--only', pattern]);
const findCheck = (report, id) => report.checks.find((check) => check.id === id);

/** Starts a correct server that lists `tools`. */
const startWithTools = (tools, options = {}) =>
  startProduct({
    ...options,
    front: (request, response, next) =>
      request.body?.method === 'tools/list'
        ? response.json({ jsonrpc: '2.0', id: request.body.id, result: { tools } })
        : next(),
  });
const buildTool = (name, description = 'A tool.') => ({ name, description, inputSchema: { type: 'object' } });

test('the fixture with its guards off fails dns-rebinding-protection, with the exchange and the fix', async () => {
  await using fixture = await startFixture({ ALLOWED_HOSTS: '*', ALLOWED_ORIGINS: '*' });
  const { code, report } = await runCli(['server', '--url', fixture.url, ...toOnlyFlags('dns-rebinding-protection')]);
  expect([code, listFailures(report)]).toEqual([1, ['dns-rebinding-protection:localhost-host-rebinding-rejected']]);
  expect(findCheck(report, 'localhost-host-rebinding-rejected')).toMatchObject({
    exchanges: [{ request: { headers: { host: 'evil.example.com' } }, response: { status: 200 } }],
    fix: expect.stringContaining('allowedHosts'),
    spec: expect.stringContaining('https://'),
    rerun: expect.stringContaining('--only'),
  });
});

test('the stable suite passes on the fixture', async () => {
  const { code, report } = await runCli(['server', '--suite-version', '0.1.16']);
  expect([code, listFailures(report), report.versions.suite]).toEqual([0, [], '0.1.16']);
  expect(new Set(report.plan.map(({ scenario }) => scenario).filter((name) => !name.startsWith('probe/'))).size).toBe(
    32,
  );
});

test('--suite-path runs another installed release', async () => {
  const args = [
    'server',
    '--suite-path',
    join(packageRoot, 'node_modules/conformance-alpha'),
    ...toOnlyFlags('ping', 'tools-list'),
  ];
  const { code, report } = await runCli(args, {
    env: { NODE_OPTIONS: OFFICIAL_NODE_ARGS.map((argument) => `"${argument}"`).join(' ') },
  });
  expect([code, findCheck(report, 'ping').status]).toEqual([0, 'pass']);
});

test('the fixture passes over stdio, where HTTP checks are not applicable', async () => {
  const command = `"${process.execPath}" "${getDistPath('fixture-server.mjs')}" --stdio`;
  const selection = toOnlyFlags(
    '2026-07-28/server-stateless',
    '2026-07-28/input-required-*',
    '2025-11-25/tools-call-with-*',
    '2025-11-25/tools-call-sampling',
    'dns-*',
  );
  const { code, report } = await runCli([
    'server',
    '--stdio',
    command,
    '--require-fixtures',
    '--gate',
    'all',
    ...selection,
  ]);
  expect([code, listFailures(report)]).toEqual([0, []]);
  for (const id of [
    'tools-call-sampling',
    'tools-call-with-progress',
    'sep-2575-server-sends-tools-list-changed-on-subscription',
  ]) {
    expect(findCheck(report, id).status, id).toBe('pass');
  }
  expect(report.checks.find(({ scenario }) => scenario === 'dns-rebinding-protection').status).toBe('not-applicable');
});

test('a selection in which nothing applies is an error, never a pass', async () => {
  await using product = await startProduct();
  const { code, report } = await runCli([
    'server',
    '--url',
    product.url,
    ...toOnlyFlags('tools-call-simple-text', 'tools-call-error'),
  ]);
  expect([code, ...new Set(report.checks.map(({ status }) => status))]).toEqual([2, 'not-applicable']);
});

test('an empty selection is an error', async () => {
  const { code, output } = await runCli(['server', '--only', 'ping', '--skip', 'ping']);
  expect(code).toBe(2);
  expect(output).toMatch(/select/i);
});

test('an unsupported --revision fails, whatever is selected', async () => {
  await using product = await startProduct();
  const { code, report } = await runCli([
    'server',
    '--url',
    product.url,
    '--revision',
    '2025-11-25',
    '--revision',
    '2026-07-28',
    ...toOnlyFlags('ping'),
  ]);
  expect([code, listFailures(report)]).toEqual([1, ['probe/revisions:spoken']]);
});

test('one fixture of a feature makes the others required, although the suite passes without them', async () => {
  await using product = await startWithTools([buildTool('test_image_content')]);
  const { code, report } = await runCli([
    'server',
    '--url',
    product.url,
    ...toOnlyFlags('tools-call-simple-text', 'tools-call-sampling'),
  ]);
  expect([code, listFailures(report)]).toEqual([1, ['tools-call-simple-text:scenario']]);
});

test('--require-fixtures fails a product server without calling its tools', async () => {
  await using product = await startProduct({ kind: 'sdk2', greet: true });
  const { code, report } = await runCli([
    'server',
    '--url',
    product.url,
    '--require-fixtures',
    ...toOnlyFlags('tasks-lifecycle'),
  ]);
  expect([code, listFailures(report), product.uses]).toEqual([1, ['tasks-lifecycle:scenario'], []]);
});

test('a missing description is reported and does not gate, but a missing name does', async () => {
  await using undescribed = await startWithTools([buildTool('search', '')]);
  const advisory = await runCli(['server', '--url', undescribed.url, ...toOnlyFlags('2025-11-25/tools-list')]);
  expect([advisory.code, findCheck(advisory.report, 'tools-list')]).toMatchObject([
    0,
    { status: 'fail', scored: false },
  ]);
  await using unnamed = await startWithTools([buildTool('', '')]);
  expect((await runCli(['server', '--url', unnamed.url, ...toOnlyFlags('2025-06-18/tools-list')])).code).toBe(1);
});

test('a product tool or resource is used only once it is allowed by name, as the report suggests', async () => {
  await using product = await startProduct({ kind: 'sdk2' });
  const args = ['server', '--url', product.url, '--gate', 'all', ...toOnlyFlags('http-header-validation', 'caching')];
  const blocked = await runCli(args);
  expect([blocked.code, product.uses]).toEqual([0, []]);
  expect(findCheck(blocked.report, 'sep-2549-resources-read-caching-hints').status).toBe('not-applicable');

  const flags = blocked.report.notCovered
    .join('\n')
    .match(/They run with: (.*)/)[1]
    .match(/--allow-\S+ \S+/g)
    .flatMap((flag) => flag.split(' '));
  expect(flags).toHaveLength(4);
  const allowed = await runCli([...args, ...flags]);
  for (const id of ['sep-2549-resources-read-caching-hints', 'sep-2243-server-accepts-whitespace-header-value']) {
    expect(findCheck(allowed.report, id).status, id).toBe('pass');
  }
  expect(product.uses.some((use) => use.startsWith('resources/read'))).toBe(true);
});

test('no session is left open', async () => {
  await using product = await startProduct();
  expect((await runCli(['server', '--url', product.url])).code).toBe(0);
  expect(product.sessions.size).toBe(0);
});

test('a header that the server echoes appears in no output', async () => {
  const token = 'tok/en+1234567890"abc';
  const front = (request, response, next) =>
    request.body?.method === 'ping'
      ? response.status(400).set('X-Echo', request.headers['x-key']).json({ got: request.headers })
      : next();
  await using product = await startProduct({ front });
  const { code, out, output } = await runCli([
    'server',
    '--url',
    product.url,
    '--header',
    `X-Key: ${token}`,
    ...toOnlyFlags('ping'),
  ]);
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const written = files.map((file) => readFileSync(join(file.parentPath, file.name), 'utf8'));
  expect([code, files.length > 4, output.includes('[redacted]')]).toEqual([1, true, true]);
  expect([output, ...written].filter((text) => text.includes('1234567890'))).toEqual([]);
});
