import { chmodSync, renameSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { quote } from 'shell-quote';
import { expect, it } from 'vitest';
import { $ } from 'zx';
import { getDistPath } from '../../runner/util/paths.js';
import { createScratchDirectory } from '../support/cli.js';
import { extractCodeBlocks, readManualPage } from '../support/manual.js';
import { startProduct } from '../support/servers/http.js';
import { bundleProduct } from '../support/servers/program.js';
import { buildProductImage } from './support.js';

const commands = extractCodeBlocks(readManualPage('validate-an-image.md'), 'sh').flatMap((block) =>
  block.trimEnd().split(/(?<!\\)\n/),
);

it.each(commands)('the example passes: %s', async (command) => {
  const cwd = createScratchDirectory();
  writeFileSync(join(cwd, 'mcp-testbed'), `#!/bin/sh\nexec ${quote([process.execPath, getDistPath('cli.js')])} "$@"\n`);
  chmodSync(join(cwd, 'mcp-testbed'), 0o755);
  renameSync(await bundleProduct(cwd), join(cwd, 'orders.mjs'));
  const TOKEN = 'a-key-for-staging';
  await using staging = await startProduct({ apiKey: TOKEN });

  const script = command
    .replace('orders:dev', await buildProductImage('dev'))
    .replace('orders:stable', await buildProductImage('command'))
    .replace('orders:stdio', await buildProductImage('stdio'));
  const PATH = `${cwd}${delimiter}${process.env.PATH}`;
  const env = { ...process.env, GITHUB_STEP_SUMMARY: '', PATH, TOKEN, STAGING_URL: String(staging.url), KIND: 'stdio' };
  const { exitCode, stdall } = await $({ cwd, env, nothrow: true, quiet: true })`sh -c ${script}`;
  expect(exitCode, stdall).toBe(0);
});
