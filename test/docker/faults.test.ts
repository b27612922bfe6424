import { describe, expect, it } from 'vitest';
import type { Report } from '../../runner/model/run-result.js';
import { listFailures } from '../support/cli.js';
import { buildProductImage, runImageCommand } from './support.js';

const SESSION_REVISION = ['--revision', '2025-11-25'];
const SHUTDOWN = ['--only', 'probe/shutdown'];
const SHUTDOWN_FAILURES = ['probe/shutdown:exits-on-stop-signal'];
const findShutdownCheck = ({ checks }: Report) => checks.find(({ scenario }) => scenario === 'probe/shutdown');

/** Runs an image that cannot be tested, and returns its single error. */
async function getStartupError(args: string[]) {
  const { code, output, report } = await runImageCommand(args);
  expect(code, output).toBe(2);
  expect(report.errors).toHaveLength(1);
  expect(report.checks).toEqual([]);
  return report.errors[0];
}

describe('a container that never becomes ready', () => {
  // With this timeout, a test completes only if the diagnosis is immediate.
  const LONG_TIMEOUT = ['--timeout', '3600'];

  it('reports a loopback-only bind address, in an image that has no shell', async () => {
    const error = await getStartupError([
      await buildProductImage('distroless'),
      '--env',
      'HOST=127.0.0.1',
      ...LONG_TIMEOUT,
    ]);
    expect(error?.message).toContain('listens on loopback only');
    expect(error?.fix).toContain('0.0.0.0');
    expect(error?.log).toContain('orders is listening');
  });

  it('reports the exit code and log of a container that exited', async () => {
    const error = await getStartupError([await buildProductImage(), '--env', 'KIND=nonsense', ...LONG_TIMEOUT]);
    expect(error?.message).toBe('The container exited with code 1 before it listened on port 8000.');
    expect(error?.log).toContain('Unknown KIND: nonsense');
  });

  it('suggests --stdio for a stdio image', async () => {
    const error = await getStartupError([await buildProductImage('stdio'), '--port', '8000', ...LONG_TIMEOUT]);
    expect(error?.fix).toContain('--stdio');
  });

  it('reports the actual port when it differs from --port', async () => {
    const error = await getStartupError([
      await buildProductImage('distroless'),
      '--env',
      'PORT=9999',
      '--timeout',
      '6',
    ]);
    expect(error?.message).toBe('The container listens on port 9999, not on 8000.');
    expect(error?.fix).toContain('--port 9999');
  });

  it('reports a wrong path with the container log', async () => {
    const error = await getStartupError([await buildProductImage(), '--env', 'MCP_PATH=/elsewhere', '--timeout', '6']);
    expect(error?.message).toContain('404');
    expect(error?.log).toContain('/elsewhere');
  });
});

describe('an image that cannot be started', () => {
  it.each([
    ['no-port', [], /exposes no port.*--port/],
    ['two-ports', [], /exposes several ports: 8000, 9090\./],
    ['no-entrypoint', ['--', '/no/such/program'], /could not start.*\/no\/such\/program/],
    ['dev', ['--network', 'mcp-testbed-no-such-network'], /no network named mcp-testbed-no-such-network/],
    ['dev', ['--volume', './missing:/data'], /missing does not exist/],
    ['dev', ['--env', 'ISSUER={{issuer}}'], /\{\{issuer\}\} requires --issuer/],
  ] as const)('%s %j is rejected with the cause', async (variant, flags, cause) => {
    expect((await getStartupError([await buildProductImage(variant), ...flags]))?.message).toMatch(cause);
  });
});

describe('an injected fault fails exactly one scenario', () => {
  it('a server that rejects its --alias as Host fails probe/host', async () => {
    const flags = ['--alias', 'orders', '--env', 'FAULT=host-loopback-only', ...SESSION_REVISION];
    const { code, output, report } = await runImageCommand([await buildProductImage(), ...flags]);
    expect(code, output).toBe(1);
    expect(new Set(listFailures(report).map((name) => name.split(':')[0]))).toEqual(new Set(['probe/host']));
    expect(report.checks.find(({ gates }) => gates)?.message).toMatch(/orders:8000.*421|421.*orders:8000/);
  });

  it('a server that ignores SIGTERM fails probe/shutdown', async () => {
    const flags = ['--env', 'FAULT=ignores-sigterm', '--stop-grace', '1', '--alias', 'orders', ...SESSION_REVISION];
    const { code, output, report } = await runImageCommand([await buildProductImage(), ...flags]);
    expect(code, output).toBe(1);
    expect(listFailures(report)).toEqual(SHUTDOWN_FAILURES);
    expect(findShutdownCheck(report)).toMatchObject({ layer: 'container', gates: true });
    expect(findShutdownCheck(report)?.message).toContain('the signal is ignored');
  });

  it('a shell-form CMD fails probe/shutdown, with exec form as the fix', async () => {
    const { report } = await runImageCommand([await buildProductImage('shell-form'), '--stop-grace', '1', ...SHUTDOWN]);
    expect(listFailures(report)).toEqual(SHUTDOWN_FAILURES);
    expect(findShutdownCheck(report)?.fix).toContain('exec form');
  });

  it('a server that closes its listener but waits for open streams fails probe/shutdown', async () => {
    const serverSource = `const { Server } = require('http'), { listen } = Server.prototype;
      Server.prototype.listen = function (...args) {
        process.on('SIGTERM', () => this.close(() => process.exit(0)));
        return listen.apply(this, args);
      };
      import('/product.mjs');`;
    const flags = [
      '--env',
      'FAULT=ignores-sigterm',
      '--stop-grace',
      '2',
      ...SHUTDOWN,
      '--',
      'node',
      '-e',
      serverSource,
    ];
    const { report } = await runImageCommand([await buildProductImage('command'), ...flags]);
    expect(listFailures(report)).toEqual(SHUTDOWN_FAILURES);
    expect(findShutdownCheck(report)?.message).toContain('waiting for its connections to end');
  });

  it('an image that ignores SIGTERM but handles its STOPSIGNAL passes', async () => {
    const { code, output, report } = await runImageCommand([await buildProductImage('stop-signal'), ...SHUTDOWN]);
    expect(code, output).toBe(0);
    expect(findShutdownCheck(report)).toMatchObject({ status: 'pass', message: expect.stringContaining('SIGUSR2') });
  });

  it.each([
    [
      'a container that keeps running after EOF on stdin',
      'stdio',
      ['--env', 'FAULT=outlives-stdin', '--revision', '2026-07-28'],
      /stdin/,
    ],
    ['an entrypoint that prints a banner on stdout', 'banner', SESSION_REVISION, /Starting orders/],
  ] as const)('%s fails probe/stdio', async (_, variant, flags, cause) => {
    const only = ['--only', 'probe/stdio', '--only', 'tools-list'];
    const { code, output, report } = await runImageCommand([
      await buildProductImage(variant),
      '--stdio',
      ...flags,
      ...only,
    ]);
    expect(code, output).toBe(1);
    expect(listFailures(report)).toEqual([expect.stringMatching(/^probe\/stdio:/)]);
    expect(report.checks.find(({ gates }) => gates)?.message).toMatch(cause);
  });
});
