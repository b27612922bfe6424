import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createScratchDirectory, runCli } from './support/cli.js';
import { startSpecServer } from './support/spec-server/http.js';

const SELECTION = ['--revision', '2025-11-25', '--only', 'probe/calls'];

test('an allowed name that the server does not list is exit code 2', async () => {
  using http = await startSpecServer();
  const names = ['--allow-tool', 'get_ordr', '--allow-prompt', 'nothing', '--allow-resource', 'billing://1'];
  const { code, output } = await runCli([
    'server',
    '--url',
    http.url,
    ...SELECTION,
    ...names,
    '--allow-resource',
    'orders://order/7',
  ]);
  expect(code).toBe(2);
  expect(output).toMatch(
    /--allow-tool "get_ordr" .*Did you mean get_order\?[\s\S]*--allow-prompt "nothing"[\s\S]*--allow-resource "billing:/,
  );
  expect(output).not.toContain('"orders://order/7"');
});

test('an allowed name of an undeclared capability is exit code 2, with that cause', async () => {
  using http = await startSpecServer({ capabilities: { tools: {} } });
  const { code, output } = await runCli(['server', '--url', http.url, ...SELECTION, '--allow-prompt', 'plan_delivery']);
  expect([code, output]).toEqual([2, expect.stringContaining('does not declare the prompts capability')]);
});

test('an allowed name that is listed without its capability is exit code 1', async () => {
  const methods = { 'prompts/list': () => ({ prompts: [{ name: 'plan_delivery' }] }) };
  using http = await startSpecServer({ capabilities: { tools: {} }, methods });
  const selection = [...SELECTION, '--only', 'probe/lifecycle:undeclared-capabilities'];
  const { code, output } = await runCli(['server', '--url', http.url, ...selection, '--allow-prompt', 'plan_delivery']);
  expect([code, output]).toEqual([1, expect.stringContaining('prompts/list, without the prompts capability')]);
});

test('a tool that rejects overlapping calls passes at every revision', async () => {
  let activeCount = 0;
  const callTool = async (_params, _request, next) => {
    const isBusy = ++activeCount > 1;
    await sleep(50);
    activeCount--;
    return isBusy ? { content: [], isError: true } : next();
  };
  using http = await startSpecServer({ methods: { 'tools/call': callTool } });
  const flags = ['--only', 'probe/calls:tool-succeeds', '--allow-tool', 'list_carriers'];
  const { report } = await runCli(['server', '--url', http.url, ...flags]);
  expect(report.checks.map(({ status }) => status)).toEqual(['pass', 'pass', 'pass', 'pass']);
});

test('a tool is called with the toolArguments of testbed.yaml, with their types', async () => {
  const received = [];
  using http = await startSpecServer({
    methods: { 'tools/call': (params, _, next) => received.push(params.arguments) && next() },
  });
  const cwd = createScratchDirectory();
  const target = `url: ${http.url}\n    allowTools: [get_order]\n    toolArguments: { get_order: { id: '007', limit: 2, tags: [a], all: true } }`;
  writeFileSync(join(cwd, 'testbed.yaml'), `targets:\n  orders:\n    ${target}\n`);
  const { code, output } = await runCli(['run', ...SELECTION], { cwd });
  expect(code, output).toBe(0);
  expect(received[0]).toEqual({ id: '007', limit: 2, tags: ['a'], all: true });
});
