import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { transform } from 'esbuild';
import { GenericContainer } from 'testcontainers';
import { describe, expect, it } from 'vitest';
import { McpTestbed } from '../../api/testcontainers.js';
import { packageRoot } from '../../runner/util/paths.js';
import { createScratchDirectory, listFailures } from '../support/cli.js';
import { installPackageCopy } from '../support/copies.js';
import { readManualPage } from '../support/manual.js';
import { buildProductImage, listLeftoverResources, runDocker } from './support.js';

const PING = { revisions: ['2025-11-25' as const], only: ['ping'] };

/** Creates a user's project, with the package's files and one of our copies of testcontainers. */
function createProject(testcontainers: string) {
  const directory = createScratchDirectory();
  installPackageCopy(directory, testcontainers);
  symlinkSync(
    join(packageRoot, 'node_modules/@modelcontextprotocol'),
    join(directory, 'node_modules/@modelcontextprotocol'),
  );
  return directory;
}

async function startScript(directory: string, source: string) {
  const { code } = await transform(source.replaceAll('orders:dev', await buildProductImage()), {
    loader: 'ts',
    target: 'node20',
  });
  writeFileSync(join(directory, 'script.mjs'), code);
  const child = spawn(process.execPath, ['script.mjs'], { cwd: directory });
  return { child, errors: text(child.stderr), closed: once(child, 'close') };
}

const page = readManualPage('testcontainers.md');
const examples = [...page.matchAll(/^## ([^\n]+)\n[^#]*?```ts\n(.*?)```/gms)].map(([, title, source]) => [
  title,
  source,
]);
const canLoad12 = Number.parseInt(process.versions.node, 10) >= 22;

it('extracts every example of the manual page', () => expect(examples).toHaveLength(page.split('```ts').length - 1));

describe.each(['testcontainers', ...(canLoad12 ? ['testcontainers-12'] : [])])('the examples, on %s', (packageName) => {
  it.each(examples)('%s', async (_, source) => {
    const directory = createProject(packageName);
    const { child, errors, closed } = await startScript(directory, source);
    const output = await text(child.stdout);
    expect(await closed, await errors).toEqual([0, null]);
    expect(output.trim()).toBe(/^console\.log.* \/\/ (.*)$/m.exec(source)?.[1]);
    expect(await listLeftoverResources(child.pid)).toEqual([]);
    expect(existsSync(join(directory, 'results'))).toBe(false);
  });
});

describe('a process that does not stop its containers', () => {
  const START = `import { McpFixtureContainer, McpTestbed } from 'mcp-testbed/testcontainers';
    await Promise.all([new McpTestbed('orders:dev').start(), new McpFixtureContainer().start()]);
    console.log('started');`;

  it('exits by itself, and leaves nothing', async () => {
    const { child, errors, closed } = await startScript(createProject('testcontainers'), START);
    expect(await text(child.stdout), await errors).toBe('started\n');
    expect(await closed).toEqual([0, null]);
    expect(await listLeftoverResources(child.pid)).toEqual([]);
  });

  it('exits on Ctrl-C, and leaves nothing', async () => {
    const { child, closed } = await startScript(
      createProject('testcontainers'),
      `${START} setInterval(() => {}, 1000);`,
    );
    await once(child.stdout, 'data');
    expect(await listLeftoverResources(child.pid)).toHaveLength(4);
    child.kill('SIGINT');
    expect(await closed).toEqual([null, 'SIGINT']);
    expect(await listLeftoverResources(child.pid)).toEqual([]);
  });
});

describe('McpTestbed', () => {
  it('throws the readable failures, and gates each run by its own options', async () => {
    const builder = new McpTestbed(await buildProductImage()).withEnvironment({ FAULT: 'origin-any' });
    await using testbed = await builder.start();
    const out = createScratchDirectory();
    const origin = { ...PING, only: ['probe/origin'] };
    const [failed, reportOnly] = await Promise.all([
      testbed.run({ ...origin, out }),
      testbed.run({ ...origin, reportOnly: ['probe/origin'] }),
    ]);
    expect(() => failed.assertPassed()).toThrow(/probe\/origin:foreign-origin-post.*testbed\.run\(\{ only/s);
    expect(JSON.parse(readFileSync(join(out, 'report.json'), 'utf8')).verdict).toBe('fail');
    expect(readFileSync(join(out, 'logs/orders-dev-server.log'), 'utf8')).toContain('listening');
    expect([reportOnly.verdict, listFailures(reportOnly)]).toEqual(['pass', listFailures(failed)]);
    await expect(testbed.run({ only: ['pnig'] })).rejects.toThrow(/pnig/);
  });

  it("keeps its issuer's keys across runs, and provides a token for the test's own requests", async () => {
    await using testbed = await new McpTestbed().withIssuer().start();
    const getStatus = async (headers = {}) => (await fetch(testbed.url, { method: 'DELETE', headers })).status;
    expect(await getStatus()).toBe(401);
    expect(await getStatus({ Authorization: `Bearer ${await testbed.token()}` })).not.toBe(401);
    (await testbed.run(PING)).assertPassed();
    (await testbed.run(PING)).assertPassed();
  });

  it('throws the diagnosis from start(), and leaves nothing', async () => {
    const builder = new McpTestbed(await buildProductImage()).withEnvironment({ KIND: 'nonsense' });
    await expect(builder.start()).rejects.toThrow(/exited with code 1.*Unknown KIND/s);
    expect(await listLeftoverResources(process.pid)).toEqual([]);
  });

  it('leaves a started container running, and skips probe/shutdown when no copy of it can serve', async () => {
    await using orders = await new GenericContainer(await buildProductImage('command'))
      .withCopyContentToContainer([{ content: "import '/product.mjs';", target: '/copied.mjs' }])
      .withCommand(['node', '/copied.mjs'])
      .withExposedPorts(8000)
      .start();
    await expect(new McpTestbed(orders).withIssuer().start()).rejects.toThrow('cannot be given issuer');

    const testbed = await new McpTestbed(orders).start();
    const report = await testbed.run({ ...PING, only: ['ping', 'probe/shutdown'] });
    await testbed.stop();
    report.assertPassed();
    expect(report.checks.at(-1)).toMatchObject({
      status: 'skip',
      message: expect.stringContaining('exited with code 1'),
    });
    expect(await runDocker('inspect', '--format', '{{.State.Running}}', orders.getId())).toBe('true');
    await expect(testbed.run()).rejects.toThrow('stopped');
  });
});
