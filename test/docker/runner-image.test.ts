import { randomBytes } from 'node:crypto';
import { chownSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { GenericContainer, Network } from 'testcontainers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { $ } from 'zx';
import { DEFAULT_ENDPOINT, findSelectedEndpoint } from '../../deployment/docker/engine-endpoint.js';
import { TESTBED_VERSION } from '../../runner/model/versions.js';
import { createScratchDirectory } from '../support/cli.js';
import { extractCodeBlocks, readManualPage } from '../support/manual.js';
import { buildProductImage, runDocker } from './support.js';

const REPOSITORY = `mcp-testbed-test-${randomBytes(4).toString('hex')}`;
const RUNNER = `${REPOSITORY}/runner:${TESTBED_VERSION}`;
const PING = '--revision 2025-11-25 --only ping';
const [, serverCommand, imageCommand] = extractCodeBlocks(readManualPage('runner-image.md'), 'sh').map((block) =>
  block.trim().replace(/mcp-testbed\/runner:\S+/, RUNNER),
);

const publishImages = (tag: string) =>
  $({ preferLocal: true, nothrow: true, quiet: true })`tsx scripts/publish-images.ts ${REPOSITORY} ${tag}`;

/** Runs `command` in a directory of a non-root user, and returns the exit code, the verdict and the report's owner. */
async function runInWorkspace(command: string) {
  const cwd = createScratchDirectory();
  if (process.getuid?.() === 0) chownSync(cwd, 4321, 4321);
  const { exitCode, stdall } = await $({ cwd, nothrow: true, quiet: true })`sh -c ${command}`;
  const file = join(cwd, 'results/report.json');
  expect(statSync(file, { throwIfNoEntry: false })?.uid, stdall).toBe(statSync(cwd).uid);
  return [exitCode, JSON.parse(readFileSync(file, 'utf8')).verdict];
}

beforeAll(async () => {
  const { exitCode, stdall } = await publishImages(`v${TESTBED_VERSION}`);
  expect(exitCode, stdall).toBe(0);
});

afterAll(() => {
  const tags = ['fixture', 'runner'].flatMap((name) =>
    [TESTBED_VERSION, 'latest'].map((tag) => `${REPOSITORY}/${name}:${tag}`),
  );
  return runDocker('image', 'rm', ...tags);
});

test("a release's images are tagged with its version, and run", async () => {
  expect(await runDocker('run', '--rm', `${REPOSITORY}/runner:latest`, '--version')).toBe(TESTBED_VERSION);
  const input = '{"jsonrpc":"2.0","id":1,"method":"ping"}\n';
  const fixture = await $({ input })`docker run --rm --interactive ${REPOSITORY}/fixture:${TESTBED_VERSION} --stdio`;
  expect(fixture.json()).toMatchObject({ id: 1, result: {} });
});

test("a tag that is not the package's version publishes nothing", async () => {
  const { exitCode, stderr } = await publishImages('v999.0.0');
  expect([exitCode, stderr.includes(`v${TESTBED_VERSION}`)]).toEqual([2, true]);
});

test('`server --url` gives the exit codes 0, 1 and 2, through the entrypoint and from a CI shell', async () => {
  await using network = await new Network().start();
  await using _orders = await new GenericContainer(await buildProductImage())
    .withNetwork(network)
    .withNetworkAliases('orders')
    .start();
  const command = serverCommand.replace('shop', network.getName());
  expect(await runInWorkspace(`${command} ${PING}`)).toEqual([0, 'pass']);
  const shellCommand = command.replace(RUNNER, `--entrypoint= ${RUNNER} mcp-testbed`);
  expect(await runInWorkspace(`${shellCommand} --revision 2026-07-28`)).toEqual([1, 'fail']);
  expect(await runInWorkspace(`${command.replace(':8000', ':1')} --timeout 1`)).toEqual([2, 'error']);
});

test("`image` works with the engine's socket, also with a proxy", async () => {
  const socket = (findSelectedEndpoint() ?? DEFAULT_ENDPOINT).url.replace('unix://', '');
  const command = imageCommand
    .replace('/var/run/docker.sock:', `${socket}:`)
    .replace('orders:dev', await buildProductImage());
  expect(await runInWorkspace(`${command} --proxy nginx ${PING}`)).toEqual([0, 'pass']);
});
