import { randomUUID } from 'node:crypto';
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { $ } from 'zx';
import { getDistPath } from '../../runner/util/paths.js';
import { createScratchDirectory, listFailures, runCli } from '../support/cli.js';
import { selectScenarios } from '../support/clients/commands.js';
import { readManualPage } from '../support/manual.js';
import { NODE_IMAGE } from './support.js';

const image = `testbed-test-client-${randomUUID()}`;
const documentedCommand = /--command '(docker run .*) my-client'/.exec(readManualPage('test-a-client.md'))[1];
const listClientContainers = () => $`docker ps --all --quiet --filter ancestor=${image}`.lines();

beforeAll(async () => {
  const context = createScratchDirectory();
  copyFileSync(getDistPath('fixture-client.mjs'), join(context, 'client.mjs'));
  const lines = [
    `FROM ${NODE_IMAGE}`,
    `LABEL test=${image}`,
    'COPY client.mjs /',
    'ENTRYPOINT ["node", "/client.mjs"]',
  ];
  writeFileSync(join(context, 'Dockerfile'), lines.join('\n'));
  await $`docker build --quiet --tag ${image} ${context}`;
});

afterAll(async () => {
  for (const id of await listClientContainers()) await $`docker rm --force ${id}`;
  await $`docker image rm ${image}`;
});

test('a client in its own image passes, with the documented command', async () => {
  const flags = selectScenarios('2026-07-28', 'tools_call', 'auth/metadata-default', 'auth/client-credentials-jwt');
  const { code, report } = await runCli(['client', '--command', `${documentedCommand} ${image}`, ...flags]);
  expect(listFailures(report)).toEqual([]);
  expect([code, report.plan.length]).toEqual([0, 3]);
  expect(await listClientContainers()).toEqual([]);
});

test('a hung client leaves no container, even when it ignores SIGTERM', async () => {
  const hang = `-e 'process.on("SIGTERM", () => {}); console.error("stuck"); setInterval(() => {}, 1000)'`;
  const command = `${documentedCommand} --entrypoint node ${image} ${hang}`;
  const { code, report } = await runCli([
    'client',
    '--command',
    command,
    '--timeout',
    '12',
    ...selectScenarios('2025-11-25', 'initialize'),
  ]);
  expect(code).toBe(2);
  expect(report.errors[0]).toMatchObject({ message: expect.stringMatching(/timed out.*after 12 s/), log: 'stuck' });
  await expect.poll(listClientContainers, { timeout: 30_000 }).toEqual([]);
});
