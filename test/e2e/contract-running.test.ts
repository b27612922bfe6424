import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { packageRoot } from '../../runner/util/paths.js';
import { createScratchDirectory, listFailures, runCli } from '../support/cli.js';
import { startFixture } from '../support/fixture.js';
import { startProduct } from '../support/servers/http.js';
import { startShop } from '../support/shop.js';

const IMPORT = "import { call, check, contract, pages, rejection } from 'mcp-testbed/contract';";
const buildContractSource = (body) =>
  `${IMPORT}\nexport default contract(async ({ client, revision }) => {\n${body}\n});`;

const fixture = await startFixture();
afterAll(() => fixture.stop());

/** Runs contracts in a directory without packages, in one run. `listResults` returns the checks of one of them. */
async function runContracts(files, { url = fixture.url, flags = [], otherFiles = {} } = {}) {
  const cwd = createScratchDirectory();
  for (const [name, text] of Object.entries({ ...files, ...otherFiles })) writeFileSync(join(cwd, name), text);
  const config = { targets: { server: { url, contracts: Object.keys(files) } }, only: ['contract/*'] };
  writeFileSync(join(cwd, 'testbed.yaml'), JSON.stringify(config));
  const result = await runCli(['run', ...flags], { cwd });
  const listResults = (name) =>
    result.report.checks
      .filter((c) => c.scenario === `contract/${name}`)
      .map((c) => `${c.status} ${c.id}: ${c.message}`);
  return { ...result, listResults };
}

test('loads TypeScript, ES modules and CommonJS, with a BOM or CRLF', async () => {
  const { code, report } = await runContracts(
    {
      'typed.ts':
        `\ufeffimport { Size } from './size.js';\n${buildContractSource("const size: Size = Size.One;\ncheck(size === 1, 'Größe: is 1?');")}`.replaceAll(
          '\n',
          '\r\n',
        ),
      'module.mjs': buildContractSource("check(true, 'loads');"),
      'plain name.js': buildContractSource("check(true, 'loads');"),
      'common.cjs':
        "const { check } = require('mcp-testbed/contract');\nmodule.exports = () => { check(true, 'loads'); };",
    },
    { otherFiles: { 'size.ts': 'export enum Size { One = 1 }' } },
  );
  expect(report.errors).toEqual([]);
  expect(report.checks.map(({ scenario, id }) => `${scenario}:${id}`)).toEqual([
    'contract/typed:größe-is-1',
    'contract/module:loads',
    'contract/plain-name:loads',
    'contract/common:loads',
  ]);
  expect(code).toBe(0);
});

test('fails a contract that throws, exits or returns early, and keeps its earlier checks', async () => {
  const buildAfterPass = (body) => buildContractSource(`check(true, 'first');\n${body}`);
  const { code, listResults, report } = await runContracts({
    'throws.ts': buildAfterPass("console.log('printed');\nthrow new Error('boom');"),
    'exits.ts': buildAfterPass('process.exit(0);'),
    'unawaited.ts': buildAfterPass("[1].forEach(async () => check(await call(client, 'test_simple_text'), 'late'));"),
    'promise.ts': buildAfterPass("check(rejection(client, 'test_simple_text'), 'rejects');"),
    'stray.ts': buildAfterPass("Promise.reject(new Error('stray'));\nawait call(client, 'test_simple_text');"),
    'endless.ts': buildAfterPass("await pages(async () => ({ nextCursor: 'again' }));"),
    'rejected.ts': buildAfterPass("await call(client, 'test_error_handling');"),
    'mixed.ts': buildContractSource("for (const holds of [true, false, true]) check(holds, 'each', { holds });"),
  });
  expect(code).toBe(1);
  const expectedMessages = {
    throws: 'threw an error: boom',
    exits: 'called process.exit()',
    unawaited: 'a request was still pending',
    promise: 'is a promise',
    stray: 'threw an error: stray',
    endless: 'pagination never ends',
    rejected: 'test_error_handling was rejected',
  };
  for (const [name, message] of Object.entries(expectedMessages)) {
    expect(listResults(name)).toEqual(['pass first: first', expect.stringMatching(`^fail scenario: .*${message}`)]);
  }
  expect(listResults('mixed')).toEqual(['fail each: Check failed: each. Actual: {"holds":false}']);
  expect(report.checks[1]).toMatchObject({ log: 'printed', fix: 'The error was thrown at throws.ts:5.' });
});

test('stops a contract in an infinite loop at the timeout', async () => {
  const { code, output } = await runContracts(
    { 'spins.ts': buildContractSource('for (;;);') },
    { flags: ['--timeout', '3'] },
  );
  expect(code).not.toBe(0);
  expect(output).toContain('no progress for 3 s');
});

test('a file that cannot be loaded or checks nothing is a run error, even beside one that passes', async () => {
  const { code, report } = await runContracts({
    'empty.ts': buildContractSource(''),
    'syntax.ts': 'export default (',
    'named.ts': 'export const shop = () => {};',
    'good.ts': buildContractSource("check(true, 'holds'); setInterval(() => {}, 1000);"),
  });
  expect(code).toBe(2);
  expect(report.errors.map(({ message }) => message)).toEqual([
    expect.stringMatching(/empty\.ts checked nothing/),
    expect.stringMatching(/syntax\.ts cannot be loaded: .*Unexpected token/s),
    expect.stringMatching(/named\.ts cannot be loaded: its default export is not a function/),
  ]);
  expect(report.checks.map(({ id }) => id)).toEqual(['holds']);
});

test('two files of one name are refused', async () => {
  const { code, output } = await runContracts({ 'shop.ts': '', 'shop.js': '' });
  expect(code).toBe(2);
  expect(output).toContain('would both be named contract/shop');
});

test.each(['2025-06-18', '2026-07-28'])('at %s a contract can respond to an elicitation request', async (revision) => {
  const tool =
    revision < '2026' ? "'test_elicitation', { message: 'Sure?' }" : "'test_input_required_result_elicitation'";
  const { listResults } = await runContracts(
    {
      'asks.ts': buildContractSource(`let asked = 0;
        client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { name: 'A', username: 'a', email: 'a@example.com', n: asked++ } }));
        await call(client, ${tool});
        check(asked === 1, 'asked at ' + revision);`),
    },
    { flags: ['--revision', revision] },
  );
  expect(listResults('asks')).toEqual([`pass asked-at-${revision}: asked at ${revision}`]);
});

test('neither an HTTP error nor a result that breaks its output schema counts as a rejection', async () => {
  const front = ({ body }, response, next) => {
    const respond = (result) => response.json({ jsonrpc: '2.0', id: body.id, result });
    const object = { type: 'object' };
    if (body?.method === 'tools/list')
      respond({ tools: [{ name: 'odd', inputSchema: object, outputSchema: { ...object, required: ['id'] } }] });
    else if (body?.params?.name === 'odd') respond({ content: [], structuredContent: {} });
    else if (body?.params?.name === 'crash') response.status(500).send('oops');
    else next();
  };
  await using product = await startProduct({ kind: 'sdk1', front });
  const buildRejectionContract = (tool) => buildContractSource(`check(await rejection(client, '${tool}'), 'refuses');`);
  const { report } = await runContracts(
    { 'odd.ts': buildRejectionContract('odd'), 'crash.ts': buildRejectionContract('crash') },
    { url: product.url },
  );
  expect(report.checks.map(({ status }) => status)).toEqual(['fail', 'fail']);
  expect(listFailures(report)).toEqual(['contract/crash:scenario', 'contract/odd:scenario']);
});

test('headers and the public host reach the server, secrets reach no output, and sessions are ended', async () => {
  const secret = 'k3y-0f-the-0rders-server';
  const front = ({ body, headers }, response, next) =>
    body?.params?.name === 'echo'
      ? response.json({
          jsonrpc: '2.0',
          id: body.id,
          result: { content: [{ type: 'text', text: headers.authorization }] },
        })
      : next();
  await using product = await startProduct({ kind: 'sdk1', apiKey: secret, publicHost: 'orders.example', front });
  const body = `await call(client, 'delete_all_orders');
    const key = await call(client, 'echo');
    console.log(key);
    check(false, 'echoes ' + key, { key });
    throw new Error(key);`;
  const flags = ['--header', `Authorization: Bearer ${secret}`, '--public-host', 'orders.example'];
  const { report, output, out } = await runContracts(
    { 'echo.ts': buildContractSource(body) },
    { url: product.url, flags },
  );
  expect(listFailures(report)).toEqual(['contract/echo:echoes-redacted', 'contract/echo:scenario']);
  expect(product.uses).toEqual(['tools/call delete_all_orders']);
  expect(product.sessions.size).toBe(0);
  const files = readdirSync(out, { recursive: true }).filter((name) => /\.\w+$/.test(name));
  expect(files).toContain('logs/server-contract-echo.log');
  for (const text of [output, ...files.map((name) => readFileSync(join(out, name), 'utf8'))])
    expect(text).not.toContain(secret);
});

test.each([
  ['breaks off', "await call(client, 'get_order');"],
  ['catches the error', "check(await call(client, 'get_order').then(() => false, () => true), 'refuses');"],
])('a server that dies is a run error, when the contract %s', async (_, body) => {
  await using south = await startShop('south', [
    'const tool = TOOLS.find',
    'process.exit(1);\nconst tool = TOOLS.find',
  ]);
  const { code, report } = await runContracts({ 'dies.ts': buildContractSource(body) }, { url: south.url });
  expect(code).toBe(2);
  expect(report.errors[0].message).toContain('The server became unreachable during the run');
});

test('the contract in the manual runs', async () => {
  const [, source] = /```ts\n(.*?)```/s.exec(readFileSync(join(packageRoot, 'docs/contracts.md'), 'utf8'));
  await using south = await startShop('south');
  const { code, report } = await runContracts({ 'orders.ts': source }, { url: south.url });
  expect([code, report.checks.length]).toEqual([0, 3]);
});
