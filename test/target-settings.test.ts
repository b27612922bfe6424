import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from './gate/support.js';
import { runCli } from './support/cli.js';
import { listOutputsMatching } from './support/outputs.js';
import { startProduct } from './support/servers/http.js';
import { bundleProduct } from './support/servers/program.js';

const PING = ['--revision', '2025-11-25', '--only', 'ping'];

test("a target's revisions and timeout override the top-level values", async () => {
  await using server = await startProduct();
  const closed = await startProduct();
  await closed.close();
  const cwd = writeFiles({
    'testbed.yaml': `revision: 2025-11-25\ntimeout: 600\nonly: ping\ntargets:
  current: { url: "${server.url}" }
  legacy: { url: "${server.url}", revision: 2025-06-18 }
  down: { url: "${closed.url}", timeout: 0.5 }`,
  });
  const { report } = await runCli([], { cwd });
  expect(report.errors).toMatchObject([{ target: 'down' }]);
  expect(report.plan).toMatchObject([
    { target: 'current', revision: '2025-11-25', state: 'done' },
    { target: 'legacy', revision: '2025-06-18', state: 'done' },
  ]);
  const { output } = await runCli(['list', '--only', 'legacy/**/ping'], { cwd });
  expect(output.match(/^legacy.*/gm)).toEqual(['legacy/direct/server/2025-06-18/ping']);
});

test('an unset variable or a missing file is an error only of a selected target that uses it', async () => {
  await using server = await startProduct();
  const cwd = writeFiles({
    'testbed.yaml': `revision: 2025-11-25\nenv: { A: "\${UNSET_A}" }\ntargets:
  local: { url: "${server.url}" }
  staging: { url: "\${UNSET_URL}", headers: { X-Key: "\${UNSET_KEY}" } }
  private: { url: "${server.url}", caFile: missing.pem }
  image: { image: orders }`,
  });
  expect(await runCli(['--only', 'local/**/ping'], { cwd })).toMatchObject({ code: 0 });
  const fleet = await runCli(['--only', 'ping', '--snapshot', 'seen.tsv', '--update'], { cwd });
  expect([fleet.code, fleet.report.targets.map(({ verdict }) => verdict)]).toEqual([
    2,
    ['pass', 'error', 'error', 'error'],
  ]);
  expect(fleet.report.errors.find(({ target }) => target === 'staging').message).toContain('UNSET_KEY');
  expect(readFileSync(join(cwd, 'seen.tsv'), 'utf8')).toContain('local/direct/server/2025-11-25/ping:ping\tpass');

  const { code, output, report } = await runCli(['--only', 'ping', '--skip', 'local/**'], { cwd });
  expect([code, report]).toEqual([2, undefined]);
  expect(output).toContain('testbed.yaml:5: targets.staging.headers.X-Key requires the variable UNSET_KEY');
  expect(output).toMatch(/UNSET_URL.*missing.pem.*testbed.yaml:2: env.A requires the variable UNSET_A/s);
});

test('--config tests each entry of a client file, with its args, env, cwd and headers', async () => {
  await using server = await startProduct({ apiKey: 'zq-key' });
  const mcpServers = {
    local: { command: 'node', args: ['product.mjs', 'zq-argument'], cwd: 'a b', env: { KIND: 'stdio', A: 'zq-env' } },
    remote: { url: server.url, headers: { Authorization: `Bearer \${env:KEY}` } },
  };
  const cwd = writeFiles({ 'claude_desktop_config.json': JSON.stringify({ mcpServers }) });
  await bundleProduct(join(cwd, 'a b'));
  const run = await runCli(['--config', 'claude_desktop_config.json', ...PING], { cwd, env: { KEY: 'zq-key' } });
  expect([run.code, listOutputsMatching(run, /zq-/)], run.output).toEqual([0, []]);
  expect(run.report.plan.map(({ target }) => target)).toEqual(['local', 'remote']);
});

test('--env and --env-file reach a stdio command, and their secrets are redacted', async () => {
  const cwd = writeFiles({ '.env': 'API_KEY=zq-file\nA=file\nB=file' });
  const flags = ['--stdio', 'echo "$A $B $API_KEY" >&2', '--env-file', '.env', '--env', 'A=flag'];
  const { report } = await runCli(['server', ...flags, ...PING], { cwd });
  expect(report.errors[0].log).toContain('flag file [redacted]');
});

test('--env is rejected for a URL', async () => {
  const { code, output } = await runCli(['server', '--url', 'http://127.0.0.1:1/mcp', '--env', 'A=b']);
  expect([code, output]).toEqual([2, expect.stringContaining('--env applies only to')]);
});
