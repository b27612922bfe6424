import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { $ } from 'zx';
import { createScratchDirectory, runCli } from '../support/cli.js';
import { installPackageCopy } from '../support/copies.js';
import { buildProductImage, obtainBaseImage } from './support.js';

const cwd = createScratchDirectory();
const env = { ...process.env, GITHUB_STEP_SUMMARY: '', COMPOSE_PROJECT_NAME: `init-${randomBytes(4).toString('hex')}` };
const runShell = (command: string) =>
  $({ cwd, env, nothrow: true, quiet: true, stdio: ['ignore', 'pipe', 'pipe'] })`sh -c ${command}`;
const readText = (file: string) => readFileSync(join(cwd, file), 'utf8');
const listPasses = () =>
  JSON.parse(readText('results/report.json'))
    .checks.filter(({ status }) => status === 'pass')
    .map(({ target, scenario }) => `${target} ${scenario}`);

let nextCommand: string;
let composeRun: string;
let composeDown: string;

beforeAll(async () => {
  installPackageCopy(cwd);
  mkdirSync(join(cwd, 'node_modules/.bin'));
  symlinkSync('../mcp-testbed/dist/cli.js', join(cwd, 'node_modules/.bin/mcp-testbed'));
  await runShell('chmod +x node_modules/mcp-testbed/dist/cli.js');
  await obtainBaseImage();
  const { output } = await runCli(['init', await buildProductImage(), '--port', '8000'], { cwd });
  nextCommand = output.split('Next:\n')[1].trim();
  [composeRun, composeDown] = readText('compose.testbed.yaml').match(/(?<=^# )docker compose [\w .-]+/gm);
});

afterAll(() => runShell(`${composeDown} --timeout 0`));

it('passes a correct image with the command that init prints', async () => {
  const { exitCode, stdall } = await runShell(nextCommand);
  expect(exitCode, stdall).toBe(0);
  expect(listPasses()).toEqual(expect.arrayContaining(['orders ping', 'orders probe/shutdown']));
});

it('passes the image in Compose, under the same target name', async () => {
  const { exitCode, stdall } = await runShell(composeRun);
  expect(exitCode, stdall).toBe(0);
  expect(listPasses()).toEqual(expect.arrayContaining(['orders ping', 'orders probe/host']));
});

it('fails in Compose on a revision that the server does not support, with a rerun command that works', async () => {
  expect((await runShell(`${composeRun} --revision 2026-07-28`)).exitCode).toBe(1);
  const [{ rerun }] = JSON.parse(readText('results/report.json')).checks.filter(({ gates }) => gates);
  expect(rerun).toContain(composeRun.trim());
  const { exitCode, stdall } = await runShell(rerun);
  expect(exitCode, stdall).toBe(1);
});
