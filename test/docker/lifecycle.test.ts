import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createScratchDirectory, startCli } from '../support/cli.js';
import {
  buildProductImage,
  listContainers,
  listLeftoverResources,
  obtainBaseImage,
  POLL_OPTIONS,
  runDocker,
  runImageCommand,
} from './support.js';

/** Passes `ping`, then blocks in probe/shutdown for longer than the test timeout. */
async function startStalledRun(flags: string[] = [], options?: Parameters<typeof startCli>[1]) {
  const stall = ['--env', 'FAULT=ignores-sigterm', '--stop-grace', '3600', '--only', 'probe/shutdown'];
  const ping = ['--only', 'ping', '--revision', '2025-11-25'];
  const run = startCli(['image', await buildProductImage('command'), ...stall, ...ping, ...flags], options);
  onTestFinished(() => void run.child.kill('SIGKILL'));
  await expect.poll(() => listContainers(run.child.pid, 'replica'), POLL_OPTIONS).toHaveLength(1);
  return run;
}

function readAllFiles(directory: string) {
  return readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
    .join('\n');
}

describe('an interrupted run', () => {
  it('leaves nothing after Ctrl-C, and exits 2', async () => {
    const { child, done } = await startStalledRun();
    expect((await listLeftoverResources(child.pid)).length).toBeGreaterThanOrEqual(4);
    child.kill('SIGINT');
    const { code, report } = await done;
    expect(await listLeftoverResources(child.pid)).toEqual([]);
    expect(code).toBe(2);
    expect(report.errors[0]?.message).toMatch(/interrupted/i);
  });

  it('leaves nothing after Ctrl-C while its containers are starting', async () => {
    const { child, done } = startCli(['image', await buildProductImage()]);
    await expect.poll(() => listLeftoverResources(child.pid), { ...POLL_OPTIONS, interval: 10 }).not.toEqual([]);
    child.kill('SIGINT');
    expect((await done).code).toBe(2);
    expect(await listLeftoverResources(child.pid)).toEqual([]);
  });

  it('leaves nothing after SIGKILL', async () => {
    const { child } = await startStalledRun();
    child.kill('SIGKILL');
    await expect.poll(() => listLeftoverResources(child.pid), POLL_OPTIONS).toEqual([]);
  });
});

describe('a container that is killed mid-run', () => {
  /** Never answers the Origin `null`, which keeps probe/origin waiting. */
  const HANGING_SERVER = `const { Server } = require('http'), { emit } = Server.prototype;
    Server.prototype.emit = function (event, request, ...rest) {
      return (event === 'request' && request.headers.origin === 'null') || emit.call(this, event, request, ...rest);
    };
    import('/product.mjs');`;

  it.each([
    ['server', 'The container was killed (exit code 137) during the run.'],
    ['runner', 'The runner container was killed (exit code 137).'],
  ])('ends the run with the cause and the results so far: %s', async (role, message) => {
    const flags = ['--only', 'ping', '--only', 'probe/origin', '--revision', '2025-11-25', '--timeout', '3600'];
    const { child, done, output } = startCli([
      'image',
      await buildProductImage('command'),
      ...flags,
      '--',
      'node',
      '-e',
      HANGING_SERVER,
    ]);
    await expect.poll(output, POLL_OPTIONS).toContain('1/2 scenarios');
    await runDocker('kill', ...(await listContainers(child.pid, role)));
    const { code, report } = await done;
    expect(code).toBe(2);
    expect(report.errors[0]).toMatchObject({ target: 'orders-command', message });
    expect(report.checks).toContainEqual(expect.objectContaining({ scenario: 'ping', status: 'pass' }));
    expect(await listLeftoverResources(child.pid)).toEqual([]);
  });
});

it('restarts a container that a check crashed, fails that check and runs the later ones', async () => {
  const crashingServer = `require('diagnostics_channel').subscribe('http.server.request.start', ({ request }) => {
      if (request.headers.accept === 'text/html') throw new Error('unhandled Accept');
    });
    import('/product.mjs');`;
  const flags = ['--only', 'probe/http', '--revision', '2025-11-25'];
  const { child, done } = startCli([
    'image',
    await buildProductImage('command'),
    ...flags,
    '--',
    'node',
    '-e',
    crashingServer,
  ]);
  const { code, report, output } = await done;
  expect([code, report.errors], output).toEqual([1, []]);
  const [failure, ...others] = report.checks.filter(({ status }) => status === 'fail');
  expect([failure.id, others]).toEqual(['unexpected-headers', []]);
  expect(failure.message).toContain('The container exited with code');
  expect(failure.log).toContain('unhandled Accept');
  expect(report.checks).toContainEqual(expect.objectContaining({ id: 'client-disconnect', status: 'pass' }));
  expect(await listLeftoverResources(child.pid)).toEqual([]);
});

describe('secrets', () => {
  /** Logs its environment and every request's headers, and then serves as the product does. */
  const ECHOING_SERVER = `console.log(JSON.stringify(process.env));
    require('diagnostics_channel').subscribe('http.server.request.start', ({ request }) => console.log(JSON.stringify(request.headers)));
    import('/product.mjs');`;

  it('appear in no output, container argument or inspection of the runner container', async () => {
    const [header, flag, envFileValue] = [randomUUID(), randomUUID(), randomUUID()];
    const cwd = createScratchDirectory();
    writeFileSync(join(cwd, '.env'), `DATABASE_URL=postgres://orders:${envFileValue}@database/orders\n`);
    const settings = ['--header', `X-Api-Key: ${header}`, '--env', `DB_PASSWORD=${flag}`, '--env-file', '.env'];
    const { child, done } = await startStalledRun([...settings, '--issuer', '--', 'node', '-e', ECHOING_SERVER], {
      cwd,
    });

    const [runner] = JSON.parse(await runDocker('inspect', ...(await listContainers(child.pid, 'runner'))));
    const args = await runDocker('inspect', '--format', '{{json .Args}}', ...(await listContainers(child.pid)));
    expect(runner.Mounts).toEqual([]);
    child.kill('SIGINT');
    const { output, out } = await done;

    const log = readFileSync(join(out, 'logs/orders-command-server.log'), 'utf8');
    for (const name of ['"x-api-key":"', '"DB_PASSWORD":"', 'postgres://orders:'])
      expect(log).toContain(`${name}[redacted]`);
    expect(log).toMatch(/"authorization":"(Bearer )?\[redacted\]"/);
    const visibleText = [JSON.stringify(runner), args, output, readAllFiles(out)].join('\n');
    for (const secret of [header, flag, envFileValue]) expect(visibleText).not.toContain(secret);
    expect(visibleText).not.toMatch(/eyJ[\w-]+\.eyJ/);
  });
});

it('four concurrent runs each build the runner image, and test their own server', async () => {
  // The base image's name is part of the runner's tag, so under a new name none of them finds it built.
  const base = `mcp-testbed-test/base:${randomUUID()}`;
  await runDocker('tag', await obtainBaseImage(), base);
  const name = await buildProductImage();
  const runs = await Promise.all(
    [1, 2, 3, 4].map((tools) => {
      const flags = [
        '--alias',
        'orders',
        '--env',
        `TOOLS=${tools}`,
        '--revision',
        '2025-11-25',
        '--only',
        'tools-list',
      ];
      return runImageCommand([name, ...flags, '--timeout', '120'], { env: { MCP_TESTBED_NODE_IMAGE: base } });
    }),
  );
  const built = new Set(
    runs.flatMap(({ report }) => Object.keys(report.versions).filter((key) => key.includes('-runner:'))),
  );
  await runDocker('rmi', '--no-prune', base, ...[...built].map((key) => key.replace('image ', '')));
  for (const { code, output } of runs) expect(code, output).toBe(0);
  expect(runs.map(({ report }) => report.targets[0]?.offers[0]?.tools.length)).toEqual([1, 2, 3, 4]);
  expect(built.size).toBe(1);
});
