import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Network } from 'testcontainers';
import { describe, expect, it } from 'vitest';
import { createScratchDirectory, listFailures, startCli } from '../support/cli.js';
import {
  buildProductImage,
  listContainers,
  listLeftoverResources,
  NODE_IMAGE,
  runDocker,
  runImageCommand,
} from './support.js';

const SESSION_REVISION = ['--revision', '2025-11-25'];
const PING = [...SESSION_REVISION, '--only', 'ping'];

describe('a correct image', () => {
  it('passes with no baseline and no tool called, also when it has no shell', async () => {
    const name = await buildProductImage('distroless');
    const { code, output, report, out } = await runImageCommand([name, '--env', 'KIND=sdk2', '--alias', 'orders']);
    expect(code, output).toBe(0);
    expect(listFailures(report)).toEqual([]);
    expect(new Set(report.checks.map(({ revision }) => revision)).size).toBe(5);
    expect(report.checks.find(({ scenario }) => scenario === 'probe/shutdown')).toMatchObject({
      status: 'pass',
      revision: 'any',
      message: 'With a stream open, the container exited with code 0 on SIGTERM.',
    });

    const digest = await runDocker('image', 'inspect', '--format', '{{.Id}}', name);
    expect(report.targets).toMatchObject([{ name: 'orders-distroless', source: name, digest }]);
    expect(report.versions[`image ${name}`]).toBe(digest);
    expect(Object.keys(report.versions)).toContainEqual(expect.stringMatching(/^image mcp-testbed-runner:/));

    const log = readFileSync(join(out, 'logs/orders-distroless-server.log'), 'utf8');
    expect(log).toContain('orders is listening');
    expect(log).not.toContain('USED');
    expect(readdirSync(join(out, 'raw/orders-distroless'), { recursive: true }).join()).toContain('.json');
  });

  it('passes over stdio, where probe/shutdown is not applicable', async () => {
    const only = ['ping', 'tools-list', 'probe/stdio', 'probe/shutdown'].flatMap((name) => ['--only', name]);
    const { code, output, report } = await runImageCommand([
      await buildProductImage('stdio'),
      '--stdio',
      ...SESSION_REVISION,
      ...only,
    ]);
    expect(code, output).toBe(0);
    const passed = report.checks.filter(({ status }) => status === 'pass').map(({ scenario }) => scenario);
    expect(new Set(passed)).toEqual(new Set(['ping', 'tools-list', 'probe/stdio']));
    expect(report.checks.at(-1)).toMatchObject({ scenario: 'probe/shutdown', status: 'not-applicable' });
  });

  it('gets its environment, arguments and volumes, and reaches a service on an existing network', async () => {
    await using network = await new Network().start();
    const databaseSource = "require('http').createServer((_, reply) => reply.end('rows')).listen(5432)";
    const runArgs = ['run', '--detach', '--network', network.getName(), '--network-alias', 'database'];
    const database = await runDocker(...runArgs, NODE_IMAGE, 'node', '-e', databaseSource);
    const cwd = createScratchDirectory();
    writeFileSync(
      join(cwd, 'orders.env'),
      '\uFEFF# orders\r\nMCP_PATH=/rpc\r\nREGION="from the file"\r\nSIZE=file\r\n',
    );
    writeFileSync(
      join(cwd, 'boot.mjs'),
      `let rows;
      while (!rows) rows = await fetch('http://database:5432').then((reply) => reply.text(), () => {});
      console.log(rows, process.env.REGION, process.env.SIZE);
      await import('/product.mjs');`,
    );
    try {
      const flags = ['--network', network.getName(), '--volume', './boot.mjs:/boot.mjs:ro', '--path', '/rpc'];
      const env = ['--env-file', 'orders.env', '--env', 'SIZE=flag'];
      const args = [await buildProductImage('command'), ...flags, ...env, ...PING, '--', 'node', '/boot.mjs'];
      const { code, output, out } = await runImageCommand(args, { cwd });
      expect(code, output).toBe(0);
      expect(readFileSync(join(out, 'logs/orders-command-server.log'), 'utf8')).toContain('rows from the file flag');
    } finally {
      await runDocker('rm', '--force', database);
    }
  });
});

describe('several images', () => {
  it('produce one matrix, and an error in one does not affect the others', async () => {
    const names = await Promise.all([
      buildProductImage('dev'),
      buildProductImage('no-port'),
      buildProductImage('command'),
    ]);
    const { code, report } = await runImageCommand([...names, ...PING]);
    expect(code).toBe(2);
    expect(report.errors).toMatchObject([{ target: 'orders-no-port' }]);
    const passed = report.checks.filter(({ status }) => status === 'pass').map(({ target }) => target);
    expect([...new Set(passed)]).toEqual(['orders-dev', 'orders-command']);
  });

  it('share a runner container, and each is tested on its own server', async () => {
    const names = await Promise.all([
      buildProductImage('dev'),
      buildProductImage('unhealthy'),
      buildProductImage('healthy'),
    ]);
    const { child, done } = startCli([
      'image',
      ...names,
      ...PING,
      '--only',
      'probe/container:healthcheck',
      '--concurrency',
      '1',
    ]);
    const runnerIds = new Set();
    const poll = setInterval(async () => runnerIds.add(...(await listContainers(child.pid, 'runner'))), 300);
    const { report } = await done.finally(() => clearInterval(poll));
    expect(report.targets.map(({ verdict }) => verdict)).toEqual(['pass', 'fail', 'pass']);
    expect([...runnerIds].filter(Boolean)).toHaveLength(1);
    expect(await listLeftoverResources(child.pid)).toEqual([]);
  });
});

describe('the issuer', () => {
  it("is trusted by the fixture's image, which then passes probe/auth", async () => {
    const { code, output, report } = await runImageCommand([
      '--issuer',
      ...PING,
      '--only',
      'probe/auth',
      '--only',
      'probe/shutdown',
    ]);
    expect(code, output).toBe(0);
    const auth = report.checks.filter(({ scenario }) => scenario === 'probe/auth');
    expect(auth.length).toBeGreaterThan(5);
    // These need a required scope, a later revision or --public-url.
    const inapplicableIds = [
      'server-metadata',
      'insufficient-scope',
      'scope-advertised',
      'scope-challenge',
      'no-offline-access',
      'resource-audience',
    ];
    expect(auth.filter(({ status }) => status !== 'pass')).toMatchObject(
      inapplicableIds.map((id) => ({ id, status: 'not-applicable' })),
    );
    expect(report.checks.at(-1)).toMatchObject({ scenario: 'probe/shutdown', status: 'pass' });
  });

  it('is configured through placeholders, and probe/auth detects an accepted token with a wrong audience', async () => {
    const env = ['ISSUER={{issuer}}', 'JWKS={{jwks}}', 'AUDIENCE={{audience}}', 'FAULT=auth-any-audience'];
    const flags = ['--issuer', ...env.flatMap((entry) => ['--env', entry]), '--only', 'probe/auth'];
    const { code, output, report } = await runImageCommand([await buildProductImage(), ...flags, ...PING]);
    expect(code, output).toBe(1);
    expect(listFailures(report)).toEqual([expect.stringMatching(/^probe\/auth:.*audience/)]);
  });
});
