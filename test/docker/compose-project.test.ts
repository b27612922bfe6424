import { randomBytes } from 'node:crypto';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DockerComposeEnvironment } from 'testcontainers';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { $ } from 'zx';
import { McpTestbed } from '../../api/testcontainers.js';
import { createScratchDirectory, listFailures, runCli, startCli } from '../support/cli.js';
import { listLaneFailures, listLanePasses } from './proxy-support.js';
import { buildProductImage, listContainers, listLeftoverResources, POLL_OPTIONS, runDocker } from './support.js';

const REVISION = ['--revision', '2025-11-25'];
const PING = [...REVISION, '--only', 'ping'];
const PUBLIC_URL = 'http://mcp.example.com/orders/mcp';

/** Runs the CLI, and asserts that no container, network, volume or image remains. */
async function runAndCheckCleanup(args: string[], options: Parameters<typeof startCli>[1]) {
  const { child, done } = startCli(args, options);
  const result = await done;
  expect(await listLeftoverResources(child.pid)).toEqual([]);
  return result;
}

function writeProject(project: object) {
  const cwd = createScratchDirectory();
  writeFileSync(join(cwd, 'compose.yaml'), JSON.stringify(project));
  return cwd;
}

describe('a stack of a Python SDK server, Redis and nginx, while its own copy is running', () => {
  const cwd = createScratchDirectory();
  const name = `stack-${randomBytes(4).toString('hex')}`;
  const env = { STACK_NAME: name, COMPOSE_PROJECT_NAME: name, INGRESS_PORT: String(20_000 + (process.pid % 10_000)) };
  const flags = ['compose', 'orders', '--proxy-service', 'ingress', '--public-url', PUBLIC_URL];
  const runCompose = (...args: string[]) =>
    $({ cwd, env: { ...process.env, ...env }, quiet: true })`docker compose --profile ingress ${args}`;
  const readState = async () => [
    await runDocker(
      'inspect',
      '--format',
      '{{.Id}} {{.State.Status}} {{.State.StartedAt}}',
      ...(await runCompose('ps', '--all', '--quiet')).lines(),
    ),
    await runDocker('image', 'inspect', '--format', '{{.Id}}', `${name}-orders:dev`),
    await runDocker('exec', `${name}-redis`, 'redis-cli', 'get', 'start_count'),
  ];

  beforeAll(async () => {
    cpSync(join(import.meta.dirname, 'stack'), cwd, { recursive: true });
    await runCompose('up', '--build', '--detach');
    await vi.waitUntil(async () => (await readState())[2] === '1', { ...POLL_OPTIONS, interval: 500 });
    // The running nginx has already loaded its file. The copy also gets an upstream that does not resolve.
    const file = join(cwd, 'ingress.conf');
    writeFileSync(
      file,
      readFileSync(file, 'utf8').replace('location / {', 'location /billing/ { proxy_pass http://billing:9000/; } $&'),
    );
  });
  afterAll(() =>
    runCompose('down', '--volumes', '--rmi', 'local', '--timeout', '0')
      .then(() => runDocker('rmi', `${name}-orders:dev`))
      .catch(() => {}),
  );

  it('passes on both lanes, and leaves that copy unchanged', async () => {
    const stateBefore = await readState();
    const { code, output, report, out } = await runAndCheckCleanup([...flags, ...REVISION], { cwd, env });
    expect(code, output).toBe(0);
    expect(listLanePasses('proxy', report)).toEqual(
      expect.arrayContaining(['tools-list:tools-list', 'probe/redirects:keeps-path']),
    );
    expect(listLanePasses('direct', report)).toContain('probe/container:read-only-filesystem');
    expect(readFileSync(join(out, 'logs/orders-server.log'), 'utf8')).toContain('start count: 1 key: [redacted]\n');
    expect(await readState()).toEqual(stateBefore);
  });

  it('attributes a dropped header and a redirect that loses the prefix to the proxy', async () => {
    const configuration = readFileSync(join(cwd, 'ingress.conf'), 'utf8');
    writeFileSync(join(cwd, 'faulty.conf'), configuration.replace(/proxy_redirect.*/, 'proxy_set_header Origin "";'));
    writeFileSync(
      join(cwd, 'faulty.yaml'),
      'services: { ingress: { volumes: ["./faulty.conf:/etc/nginx/conf.d/default.conf:ro"] } }',
    );
    const selection = [...PING, '--only', 'probe/origin', '--only', 'probe/redirects'];
    const { code, output, report } = await runAndCheckCleanup(
      [...flags, '--file', 'compose.yaml', '--file', 'faulty.yaml', ...selection],
      { cwd, env },
    );
    expect(code, output).toBe(1);
    expect(listLaneFailures('direct', report).filter(({ gates }) => gates)).toEqual([]);
    const failures = listLaneFailures('proxy', report).filter(({ gates }) => gates);
    expect(new Set(failures.map(({ layer }) => layer))).toEqual(new Set(['proxy']));
    expect(failures.map(({ id }) => id)).toEqual(expect.arrayContaining(['foreign-origin-post', 'keeps-path']));
    expect(failures.find(({ id }) => id === 'foreign-origin-post').cause.fix).toContain('proxy_set_header Origin');
  });
});

describe('compose SERVICE', () => {
  it('rejects an external volume and a writable bind mount by name, unless they are allowed', async () => {
    const orders = { image: await buildProductImage(), volumes: ['.:/source', 'records:/records'] };
    const cwd = writeProject({ services: { orders }, volumes: { records: { external: true } } });
    const { code, report } = await runAndCheckCleanup(['compose', 'orders', ...PING], { cwd });
    expect(code).toBe(2);
    expect(report.errors[0].message).toContain(`orders uses the writable bind mount ${cwd}`);
    expect(report.errors[0].message).toContain('orders uses the external volume records');
  });

  it('reports a dependency that exits, with its log', async () => {
    const image = await buildProductImage('command');
    const migrate = { image, command: ['sh', '-c', 'echo no such table; exit 3'] };
    const orders = { image, depends_on: { migrate: { condition: 'service_completed_successfully' } } };
    const { code, report } = await runAndCheckCleanup(['compose', 'orders', ...PING], {
      cwd: writeProject({ services: { orders, migrate } }),
    });
    expect(code).toBe(2);
    expect(report.errors).toMatchObject([{ message: 'The service migrate exited with code 3.', log: 'no such table' }]);
  });

  it('reports a server that keeps exiting under a restart policy, with its log', async () => {
    const orders = {
      image: await buildProductImage('no-port'),
      entrypoint: ['sh', '-c', 'echo no DATABASE_URL; exit 1'],
      restart: 'always',
    };
    const { code, report } = await runAndCheckCleanup(['compose', 'orders', ...PING], {
      cwd: writeProject({ services: { orders } }),
    });
    expect(code).toBe(2);
    expect(report.errors).toMatchObject([
      { message: 'The service orders exited with code 1.', log: expect.stringContaining('no DATABASE_URL') },
    ]);
  });

  it('is the target that init writes, and works with an allowed bind mount and the issuer', async () => {
    const orders = { image: await buildProductImage(), volumes: ['.:/source'] };
    const cwd = writeProject({ services: { orders, cache: { image: 'redis:8' } } });
    expect((await runCli(['init'], { cwd })).code).toBe(0);
    expect(readFileSync(join(cwd, 'testbed.yaml'), 'utf8')).toContain('compose: orders');
    const env = ['ISSUER={{issuer}}', 'JWKS={{jwks}}', 'AUDIENCE={{audience}}'].flatMap((entry) => ['--env', entry]);
    const file = join(cwd, 'testbed.yaml');
    writeFileSync(file, readFileSync(file, 'utf8').replace('compose: orders', '$&\n    allowShared: [.]'));
    const { code, output, report } = await runAndCheckCleanup(
      ['--issuer', ...env, '--only', 'ping', '--only', 'probe/auth'],
      { cwd },
    );
    expect(code, output).toBe(0);
    expect(listLanePasses('direct', report)).toContain('probe/auth:made-up-token');
  });

  it.each(['SIGINT', 'SIGKILL'] as const)(
    'leaves nothing after %s while Compose waits for a dependency',
    async (signal) => {
      const build = { dockerfile_inline: `FROM ${await buildProductImage('command')}` };
      const migrate = { build, command: ['sleep', '600'], volumes: ['data:/data'] };
      const orders = {
        image: await buildProductImage(),
        depends_on: { migrate: { condition: 'service_completed_successfully' } },
      };
      const { child, done } = startCli(['compose', 'orders'], {
        cwd: writeProject({ services: { orders, migrate }, volumes: { data: {} } }),
      });
      await expect.poll(() => listContainers(child.pid, 'runner'), POLL_OPTIONS).toHaveLength(1);
      // Three containers, a network, a volume and an image.
      expect(await listLeftoverResources(child.pid)).toHaveLength(6);
      child.kill(signal);
      await done;
      await expect.poll(() => listLeftoverResources(child.pid), POLL_OPTIONS).toEqual([]);
    },
  );
});

it('McpTestbed tests a started DockerComposeEnvironment on both lanes, and leaves it running', async () => {
  const content =
    'server { listen 80; location /orders/ { proxy_pass http://orders:8000/; proxy_set_header Host $$http_host; } }';
  const cwd = writeProject({
    services: {
      orders: { image: await buildProductImage(), environment: { PUBLIC_HOST: 'mcp.example.com' }, ports: ['8000'] },
      ingress: {
        image: 'nginx:1.30',
        depends_on: ['orders'],
        configs: [{ source: 'site', target: '/etc/nginx/conf.d/default.conf' }],
      },
    },
    configs: { site: { content } },
  });
  await using environment = await new DockerComposeEnvironment(cwd, 'compose.yaml').up();
  const testbed = await new McpTestbed(environment, 'orders')
    .withProxyService('ingress')
    .withPublicUrl(PUBLIC_URL)
    .start();
  const report = await testbed.run({ revisions: ['2025-11-25'], only: ['ping:ping'] });
  await testbed.stop();
  expect([report.verdict, listFailures(report), report.checks.map(({ lane }) => lane)]).toEqual([
    'pass',
    [],
    ['direct', 'proxy'],
  ]);
  expect((await fetch(new URL('/health', testbed.url))).status).toBe(200);
});
