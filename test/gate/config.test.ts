import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadOptions } from '../../config/load-options.js';
import { packageRoot } from '../../runner/util/paths.js';
import { startProduct } from '../support/servers/http.js';
import { bundleProduct } from '../support/servers/program.js';
import { formatServerList, METADATA, runGateCli, writeFiles } from './support.js';

const TARGET = 'targets:\n  orders:\n    image: orders:dev\n';

describe.concurrent('an invalid testbed.yaml is rejected with the line number', () => {
  test.each([
    [`${TARGET}baselin: known.yml`, 'testbed.yaml:4: baselin is not a setting. Did you mean baseline?'],
    [`${TARGET}    port: http`, 'testbed.yaml:4: targets.orders.port must be an integer'],
    [`${TARGET}    out: results`, 'testbed.yaml:4: targets.orders.out applies to the whole run'],
    [`${TARGET}    stdio: node main.js`, 'testbed.yaml:4: targets.orders.stdio cannot be used together with image'],
    [`${TARGET}revisions:\n  - 2025-11-25\n  - 2031-01-01`, 'testbed.yaml:6: revisions must be one of'],
    [`${TARGET}fail-on: never`, 'testbed.yaml:4: failOn must be one of warn, fail'],
    [`${TARGET}failOn: warn\nfail-on: fail`, 'testbed.yaml:5: failOn is set twice'],
    [`${TARGET}timeout: \${NOT_SET_HERE}`, 'testbed.yaml:4: timeout requires the variable NOT_SET_HERE'],
    [`${TARGET}snapshot: seen.tsv\nupdate: true`, 'testbed.yaml:5: --update is allowed only on the command line'],
    [`${TARGET}\tport: 1`, 'testbed.yaml:4: YAML does not allow tabs'],
    ['image: orders:dev', 'testbed.yaml:1: image belongs to a target'],
    [`\`\`\`yaml\n${TARGET}\`\`\``, /testbed.yaml:1: .* remove the Markdown fence/],
    [`${TARGET}    port:\u00a0http\n\u00a0   path: /`, 'testbed.yaml:4: targets.orders.port must be an integer'],
    ['timeout: 5', 'the file defines no targets'],
    ['', 'the file defines no targets'],
  ])('%j', (text, message) => {
    const config = join(writeFiles({ 'testbed.yaml': text }), 'testbed.yaml');
    expect(() => loadOptions({ command: 'run', operands: [], args: [], flags: new Map(), config })).toThrow(message);
  });

  test.each(['list', 'report'])('`%s` rejects a target that is not a map', (command) => {
    const config = join(writeFiles({ 'testbed.yaml': 'targets:\n  orders: orders:dev' }), 'testbed.yaml');
    expect(() => loadOptions({ command, operands: [], args: [], flags: new Map(), config })).toThrow(
      'testbed.yaml:2: targets.orders must be a map of settings',
    );
  });

  test('the CLI exits 2 and lists every issue', async () => {
    const { code, output } = await runGateCli(writeFiles({ 'testbed.yaml': `${TARGET}gate: some\nidle: 0` }), []);
    expect([code, output]).toEqual([2, expect.stringMatching(/testbed.yaml:4: gate .*\ntestbed.yaml:5: idle/)]);
  });
});

test.each(['server', 'client', 'image'])(
  '`%s --config` exits 2 instead of testing the bundled fixture',
  async (command) => {
    const { code, output } = await runGateCli(writeFiles({ 'testbed.yaml': TARGET }), [
      command,
      '--config',
      'testbed.yaml',
    ]);
    expect([code, output]).toEqual([2, expect.stringContaining('would test the bundled fixture')]);
  },
);

test('flags override the file, and a rejected run removes the previous report', async () => {
  await using server = await startProduct({ fault: 'origin-any', apiKey: 'the-right-key' });
  const cwd = writeFiles({
    'known.yml': formatServerList(METADATA, '- probe/origin'),
    'empty.yml': '',
    'testbed.yaml': `revision: 2025-11-25\nonly: probe/origin\nbaseline: known.yml
targets:\n  orders:\n    url: \${URL}\n    headers: { authorization: Bearer a-wrong-key }`,
  });
  const runCommand = (...args: string[]) =>
    runGateCli(cwd, ['--header', 'Authorization: Bearer the-right-key', ...args], { URL: server.url });
  expect((await runCommand('--baseline', 'empty.yml')).code).toBe(1);
  const { report } = await runCommand('--only', 'ping', '--revision', '2025-06-18');
  expect(report.plan).toMatchObject([{ scenario: 'ping', revision: '2025-06-18' }]);
  expect((await runCommand()).code).toBe(0);
  expect(await runCommand('--gate', 'some')).toMatchObject({ code: 2, report: undefined });
});

test('credentials in a URL are sent as Basic authorization, and appear in no output', async () => {
  const sent = new Set<string | undefined>();
  await using server = await startProduct({
    front: (request, _response, next) => {
      sent.add(request.headers.authorization);
      next();
    },
  });
  const url = server.url.replace('//', '//ann:pass%40word-1@');
  const args = ['server', '--url', url, '--only', 'ping', '--revision', '2025-11-25'];
  const { code, output, readFile } = await runGateCli(writeFiles({}), args);
  expect([code, [...sent]]).toEqual([0, expect.arrayContaining([`Basic ${btoa('ann:pass@word-1')}`])]);
  expect(output + readFile('results/report.json')).not.toContain('word-1');
});

test("paths and commands are relative to the file's directory", async () => {
  const { port, close } = await startProduct();
  await close();
  const client = `${packageRoot}dist/fixture-client.mjs`;
  const cwd = writeFiles({
    "it's here/known.yml": '',
    "it's here/client.sh": `exec node '${client}' "$@"`,
    "it's here/testbed.yaml": `revision: 2025-11-25\nonly: [ping, initialize]\nbaseline: known.yml\nout: found
targets:
  started: { url: "http://127.0.0.1:${port}/mcp", start: "true & PORT=${port} exec node product.mjs" }
  piped: { stdio: KIND=stdio node product.mjs }
  caller: { command: sh client.sh }`,
  });
  await bundleProduct(join(cwd, "it's here"));
  const { code, output } = await runGateCli(cwd, ['--config', "it's here/testbed.yaml"]);
  expect(code, output).toBe(0);
  for (const name of ['started', 'piped', 'caller']) expect(output).toContain(`✓ ${name}`);
  expect(existsSync(join(cwd, "it's here/found/report.json"))).toBe(true);
});
