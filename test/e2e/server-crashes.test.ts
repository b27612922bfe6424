import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { listFailures, runCli } from '../support/cli.js';
import { findFreePort } from '../support/probing.js';

const resolvePath = (path) => fileURLToPath(new URL(path, import.meta.url));
const PROGRAM = `"${resolvePath('../../node_modules/.bin/tsx')}" "${resolvePath('../support/spec-server/main.ts')}"`;

test('--start restarts a server that a check crashed, and the run fails with that check only', async () => {
  const port = await findFreePort();
  const start = `PORT=${port} ${PROGRAM} 'crashes on invalid JSON (http, 2025-11-25)'`;
  const selection = ['--only', 'probe/json-rpc', '--revision', '2025-06-18', '--revision', '2025-11-25'];
  const url = `http://127.0.0.1:${port}/mcp`;
  const { code, report, output } = await runCli(['server', '--url', url, '--start', start, ...selection]);
  expect([code, report.errors, listFailures(report)], output).toEqual([1, [], ['probe/json-rpc:parse-error']]);
  const failures = report.checks.filter(({ status }) => status === 'fail');
  expect(failures.map(({ exchanges }) => exchanges[0].request.body)).toEqual(['{', '{']);
  expect(failures[0].message).toContain('exited with code 1');
  await expect(fetch(url)).rejects.toThrow();
});
