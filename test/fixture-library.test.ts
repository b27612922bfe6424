import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { $ } from 'zx';
import { getDistPath, packageRoot } from '../runner/util/paths.js';
import { createScratchDirectory } from './support/cli.js';

/** Creates a project with the built package and only `sdks`. Returns a function that runs a file in it. */
function createProject(...sdks: string[]) {
  const cwd = createScratchDirectory();
  const installed = join(cwd, 'node_modules/mcp-testbed');
  cpSync(getDistPath(), join(installed, 'dist'), { recursive: true, filter: (path) => path !== getDistPath('suite') });
  cpSync(join(packageRoot, 'package.json'), join(installed, 'package.json'));
  mkdirSync(join(cwd, 'node_modules/@modelcontextprotocol'));
  for (const sdk of sdks) {
    const path = `node_modules/@modelcontextprotocol/${sdk}`;
    symlinkSync(join(packageRoot, path), join(cwd, path));
  }
  return (file: string, source: string, ...command: string[]) => {
    writeFileSync(join(cwd, file), source);
    return $({ cwd, nothrow: true, quiet: true, env: { ...process.env, NODE_PATH: '' } })`${command} ${file}`;
  };
}

const COUNT = "console.log(String(registerFixtures(new McpServer({ name: 'a', version: '1' })).length));";

test('the library bundles no SDK code', async () => {
  const { metafile } = await build({
    entryPoints: [join(packageRoot, 'fixture/index.ts')],
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
    metafile: true,
  });
  const packages = Object.keys(metafile.inputs).flatMap((path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? []);
  expect(new Set(packages)).toEqual(new Set(['es-toolkit', 'zod']));
});

test('registerFixtures works with SDK 1 alone, from CommonJS', async () => {
  const source = `const { McpServer } = require('@modelcontextprotocol/sdk/server/mcp.js');
    const { registerFixtures } = require('mcp-testbed/fixture'); ${COUNT}`;
  expect(await createProject('sdk')('app.cjs', source, process.execPath)).toMatchObject({ stdout: '9\n', exitCode: 0 });
});

test('registerFixtures works with SDK 2 alone', async () => {
  const source = `import { McpServer } from '@modelcontextprotocol/server';
    import { registerFixtures } from 'mcp-testbed/fixture'; ${COUNT}`;
  expect(await createProject('server')('app.mjs', source, process.execPath)).toMatchObject({
    stdout: '13\n',
    exitCode: 0,
  });
});

test('the error names an SDK that cannot be resolved', async () => {
  const source = `import { McpServer } from '${import.meta.resolve('@modelcontextprotocol/server')}';
    import { registerFixtures } from 'mcp-testbed/fixture'; ${COUNT}`;
  const { stderr } = await createProject()('app.mjs', source, process.execPath);
  expect(stderr).toContain('cannot find @modelcontextprotocol/server');
});

const TSC = [join(packageRoot, 'node_modules/.bin/tsc'), '--strict', '--noEmit', '--module', 'nodenext'];

test('the declarations need no other package', async () => {
  const source = `import { type AnyMcpServer, registerFixtures } from 'mcp-testbed/fixture';
    declare const server: AnyMcpServer;
    // @ts-expect-error
    registerFixtures(server, { features: ['nonsense'] });`;
  expect(await createProject()('app.mts', source, ...TSC)).toMatchObject({ stdout: '', exitCode: 0 });
});

test('the declarations accept the McpServer of each SDK', async () => {
  const source = `import { McpServer as One } from '@modelcontextprotocol/sdk/server/mcp.js';
    import { createMcpHandler, createRequestStateCodec, McpServer as Two } from '@modelcontextprotocol/server';
    import { registerFixtures } from 'mcp-testbed/fixture';
    declare const one: One, two: Two;
    registerFixtures(one);
    const { notify } = createMcpHandler(() => two);
    registerFixtures(two, { notify, requestState: createRequestStateCodec<{ step: number }>({ key: '' }) });
    // @ts-expect-error
    registerFixtures(two.server);`;
  const checked = await createProject('sdk', 'server')('app.mts', source, ...TSC, '--skipLibCheck');
  expect(checked).toMatchObject({ stdout: '', exitCode: 0 });
});
