import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GenericContainer } from 'testcontainers';
import { expect, it } from 'vitest';
import { McpTestbed } from '../../api/testcontainers.js';
import { openOutputDirectory } from '../../runner/io/output-directory.js';
import { createScratchDirectory } from '../support/cli.js';
import { buildProductImage } from './support.js';

it("redacts a started container's secret arguments, reports an untested shutdown, and replaces the results in `out`", async () => {
  // A copy of the container lacks this file, and so cannot serve.
  const content = "console.log(process.argv.slice(2).join(' ')); await import('/product.mjs');";
  await using orders = await new GenericContainer(await buildProductImage('command'))
    .withCopyContentToContainer([{ content, target: '/copied.mjs' }])
    .withCommand(['node', '/copied.mjs', '--api-key', 'k3y-0f-0rders'])
    .withExposedPorts(8000)
    .start();
  await using testbed = await new McpTestbed(orders).start();
  const out = createScratchDirectory();
  const runScenarios = (...only: string[]) => testbed.run({ revisions: ['2025-11-25'], only, out });
  const hasRawResult = (scenario: string) => existsSync(join(out, 'raw/server/direct/server/2025-11-25', scenario));

  const { notCovered } = await runScenarios('ping', 'probe/shutdown');
  expect(notCovered).toContainEqual(expect.stringMatching(/^The shutdown of server is untested.*exited with code 1/));
  expect(readFileSync(join(out, 'logs/server-server.log'), 'utf8')).toContain('--api-key [redacted]');

  await runScenarios('tools-list');
  expect([hasRawResult('ping'), hasRawResult('tools-list')]).toEqual([false, true]);
  // The CLI accepts the directory as its own output.
  expect(() => openOutputDirectory(out, 'results')[Symbol.dispose]()).not.toThrow();
});
