import { parse } from 'shell-quote';
import { expect, test, vi } from 'vitest';
import type { Invocation } from '../config/flags.js';
import { loadOptions } from '../config/load-options.js';
import { createFailedCheck } from '../test/support/reports.js';
import { runProgram } from './program.js';
import { createRerun } from './rerun.js';

async function parseCommandLine(argv: string[]) {
  const invoke = vi.fn();
  await runProgram(argv, { invoke, serveFixture: vi.fn() });
  return invoke.mock.calls[0][0] as Invocation;
}

const formatRerun = async (argv: string[]) => createRerun(await parseCommandLine(argv), {})(createFailedCheck());

test('with its variables set, a rerun command has the original values and selects one check', async () => {
  const flags = ['--skip', 'ping', '--proxy=gateway', '--allow-tool=--', "--allow-tool=it's two", '--env', 'A=b c'];
  const rerun = await formatRerun(['image', 'orders', ...flags, '--proxy-arg=--port', '--', '--verbose']);
  vi.stubEnv('MCP_ENV_A', 'b c').stubEnv('MCP_PROXY_ARG_1', '--port').stubEnv('MCP_ARG_1', '--verbose');
  const commandArguments = parse(rerun).filter((word) => typeof word === 'string');
  expect(loadOptions(await parseCommandLine(commandArguments.slice(1))).options).toMatchObject({
    targets: [
      {
        image: 'orders',
        allowTools: ['--', "it's two"],
        env: { A: 'b c' },
        proxyArgs: ['--port'],
        args: ['--verbose'],
      },
    ],
    skip: [],
    revisions: ['2025-11-25'],
    only: ['orders/direct/server/2025-11-25/probe/origin:foreign-origin-post'],
  });
});

test.each([
  [['image', 'a', '--header', 'X-Key: hunter2'], `--header 'X-Key: \${MCP_X_KEY}'`],
  [['image', 'a', '--header', `Authorization: Bearer \${TOKEN}`], `--header 'Authorization: Bearer \${TOKEN}'`],
  [['image', 'a', '--env', 'PLAIN=hunter2', '--env', 'HOME'], `'PLAIN=\${MCP_ENV_PLAIN}' --env 'HOME=\${HOME}'`],
  [['image', 'a', '--env', `PLAIN=\${UNSET:-hunter2}`], `--env 'PLAIN=\${MCP_ENV_PLAIN}'`],
  [['image', 'a', '--proxy-env', 'A=hunter2', '--proxy-env', 'B={{upstream}}'], `--proxy-env 'B={{upstream}}'`],
  [['image', 'a', '--proxy-arg=hunter2'], `--proxy-arg '\${MCP_PROXY_ARG_1}'`],
  [['image', 'a', '--path', '/mcp?code=hunter2'], `--path '/mcp?code=\${MCP_CODE}'`],
  [['image', 'a', '--', 'hunter2'], `-- '\${MCP_ARG_1}'  # first set MCP_ARG_1 to container argument 1`],
  [['server', '--stdio', 'node main.js hunter2'], `--stdio "\${MCP_STDIO}"`],
  [['server', '--stdio', './server'], '--stdio ./server '],
  [['server', '--url', 'http://a:hunter2@b/mcp#hunter2'], `'http://\${MCP_URL_CREDENTIALS}@b/mcp'`],
  [['server', '--url', 'http://b/?hunter2==&a=hunter2&a=hunter2'], `?\${MCP_QUERY}&a=\${MCP_A}&a=\${MCP_A_2}'`],
  [['server', '--url', 'http://b/s/hunter2hunter2hunter2/mcp'], `'http://b/s/\${MCP_URL_TOKEN}/mcp'`],
  [['client', '--command', 'A=hunter2 agent'], `--command "\${MCP_COMMAND}"`],
])('the rerun command of %j contains %s', async (argv, expected) => {
  const rerun = await formatRerun(argv);
  expect(rerun).toContain(expected);
  expect(rerun).not.toContain('hunter2');
});
