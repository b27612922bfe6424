import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createScratchDirectory, runCli } from './support/cli.js';

const FILES = ['testbed.yaml', 'testbed.baseline.yaml', 'compose.testbed.yaml', '.github/workflows/mcp-testbed.yml'];
const readFile = (cwd: string, file: string) => readFileSync(join(cwd, file), 'utf8');
const readGeneratedFiles = (cwd: string) => {
  const [config, baseline, compose, workflow] = FILES.map((file) => parse(readFile(cwd, file)));
  return { config, baseline, compose, steps: workflow.jobs.conformance.steps.flatMap(({ run }) => run ?? []) };
};

test('init writes four files for an image, and prints their names and the next command', async () => {
  const image = 'registry.example:5000/shop/orders:1.4';
  const { code, output, cwd } = await runCli(['init', image, '--port', '8000', '--revision', '2026-07-28,2025-06-18']);
  expect(code, output).toBe(0);
  for (const file of FILES) expect(output).toContain(`wrote  ${file}\n`);
  expect(output).toMatch(/Next:\n {2}npx --no -- mcp-testbed\n$/);
  const { config, baseline, compose, steps } = readGeneratedFiles(cwd);
  expect(config).toMatchObject({ targets: { orders: { image, port: 8000 } }, revisions: ['2025-06-18', '2026-07-28'] });
  expect(baseline).toEqual({ server: [], client: [] });
  expect(compose.services.conformance.environment.MCP_TESTBED_SERVICE_URL).toBe('http://orders:8000/mcp');
  expect(steps).toEqual(['npm ci', 'npx --no -- mcp-testbed']);
  const listed = await runCli(['list', '--only', 'ping'], { cwd });
  expect(listed.output).toMatch(/^orders\/direct\/server\/2025-06-18\/ping\n/);
});

test.each([
  ['My Orders_2', 'my-orders-2'],
  ['1234', 'mcp-1234'],
  ['conformance', 'mcp-conformance'],
  ['null', 'null'],
])('with no image, the directory %s gives the name, and the Dockerfile the port', async (directory, name) => {
  const cwd = join(createScratchDirectory(), directory);
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'Dockerfile'), 'FROM a AS build\r\nEXPOSE 1\r\nFROM b\r\nEXPOSE 8123/tcp\r\n');
  expect((await runCli(['init'], { cwd })).output).toContain(`docker build --tag ${name}:dev .`);
  const { config, compose, steps } = readGeneratedFiles(cwd);
  expect(config).toMatchObject({ targets: { [name]: { image: `${name}:dev` } }, revisions: ['2025-11-25'] });
  expect(compose.services.conformance.environment.MCP_TESTBED_SERVICE_URL).toBe(`http://${name}:8123/mcp`);
  expect(steps).toContain(`docker build --tag ${name}:dev .`);
});

test('init overwrites no file, and writes no testbed.yaml beside a testbed.yml', async () => {
  const cwd = createScratchDirectory();
  const existing = ['testbed.yml', 'compose.testbed.yaml'];
  for (const file of existing) writeFileSync(join(cwd, file), 'existing');
  const { code, output } = await runCli(['init', 'orders'], { cwd });
  expect(code).toBe(0);
  for (const file of existing)
    expect([readFile(cwd, file), output]).toEqual(['existing', expect.stringContaining(`kept   ${file}`)]);
  expect(readdirSync(cwd).sort()).toEqual(['.github', 'compose.testbed.yaml', 'testbed.baseline.yaml', 'testbed.yml']);
});

test.each([
  [['two words'], 'IMAGE must be the name of an image'],
  [['orders', '--port', 'http'], '--port must be an integer'],
  [['orders', '--revision', '2031-01-01'], '--revision must be one of'],
  [['a', 'b'], 'too many arguments'],
])('init rejects %j, and writes nothing', async (args, message) => {
  const { code, output, cwd } = await runCli(['init', ...args]);
  expect([code, output, readdirSync(cwd)]).toEqual([2, expect.stringContaining(message), []]);
});

test('with MCP_TESTBED_SERVICE_URL, a command with no image target exits 2', async () => {
  const { code, output } = await runCli(['server'], { env: { MCP_TESTBED_SERVICE_URL: 'http://orders:8000/mcp' } });
  expect([code, output]).toEqual([2, expect.stringContaining('testbed.yaml must name exactly one')]);
});
