import { describe, expect, it } from 'vitest';
import type { Report } from '../../runner/model/run-result.js';
import { listFailures } from '../support/cli.js';
import { buildProductImage, runImageCommand } from './support.js';

const SELECTION = ['--revision', '2025-11-25', '--only', 'probe/container', '--only', 'ping'];
const WRITES_TO_HOME = "fs.mkdirSync(os.homedir() + '/.orders', { recursive: true });";

const findCheck = ({ checks }: Report, checkId: string) => checks.find(({ id }) => id === checkId);
const listStatuses = ({ checks }: Report) =>
  Object.fromEntries(
    checks.filter(({ scenario }) => scenario === 'probe/container').map(({ id, status }) => [id, status]),
  );

/** Tests the product server, with `source` executed before it starts. */
async function runWithPrelude(source: string, ...flags: string[]) {
  return runImageCommand([
    await buildProductImage('command'),
    ...flags,
    '--',
    'node',
    '-e',
    `${source}; import('/product.mjs')`,
  ]);
}

describe('probe/container', () => {
  it('passes a correct image', async () => {
    const { code, output, report } = await runImageCommand([
      await buildProductImage('healthy'),
      '--alias',
      'orders',
      ...SELECTION,
    ]);
    expect(code, output).toBe(0);
    expect(listStatuses(report)).toEqual({
      healthcheck: 'pass',
      'read-only-filesystem': 'pass',
      'arbitrary-uid': 'pass',
      'no-capabilities': 'pass',
      'loopback-sidecar': 'pass',
      'drains-requests': 'pass',
      'stdio-stop-signal': 'not-applicable',
    });
  });

  it('fails a HEALTHCHECK whose program is missing', async () => {
    const { code, output, report } = await runImageCommand([
      await buildProductImage('unhealthy'),
      '--only',
      'probe/container:healthcheck',
    ]);
    expect(code, output).toBe(1);
    expect(findCheck(report, 'healthcheck')).toMatchObject({
      status: 'fail',
      layer: 'container',
      message: expect.stringContaining('no-such-wget'),
    });
  });

  it('gives advisories for a write to HOME, an exit without draining, and a rejected sidecar', async () => {
    const source = `if (process.getuid() === 0) ${WRITES_TO_HOME}
      process.on('SIGTERM', () => process.exit(0));
      diagnostics_channel.subscribe('http.server.request.start', ({ request, socket }) => {
        if (socket.localAddress === '127.0.0.1') request.headers.host = 'rejected.invalid';
      })`;
    const { code, output, report } = await runWithPrelude(source, '--alias', 'orders', ...SELECTION);
    expect(code, output).toBe(0);
    expect(listFailures(report)).toEqual(
      ['drains-requests', 'loopback-sidecar', 'read-only-filesystem'].map((id) => `probe/container:${id}`),
    );
    expect(findCheck(report, 'read-only-filesystem')).toMatchObject({
      status: 'warn',
      scored: false,
      log: expect.stringContaining('.orders'),
    });
  });

  it('gives advisories for a stdio image that needs a passwd entry and a capability, and ignores SIGTERM', async () => {
    const source = "os.userInfo(); process.setgid(1000); process.env.KIND = 'stdio'";
    const flags = ['--stdio', '--env', 'FAULT=ignores-sigterm', '--stop-grace', '1', ...SELECTION];
    const { code, output, report } = await runWithPrelude(source, ...flags);
    expect(code, output).toBe(0);
    expect(listFailures(report)).toEqual(
      ['arbitrary-uid', 'no-capabilities', 'stdio-stop-signal'].map((id) => `probe/container:${id}`),
    );
  });
});

describe('container options', () => {
  it('--read-only fails a server that writes to HOME, and the other checks still run', async () => {
    const { code, output, report } = await runWithPrelude(
      WRITES_TO_HOME,
      '--read-only',
      '--only',
      'probe/container:read-only-filesystem',
      '--only',
      'ping',
      '--revision',
      '2025-11-25',
    );
    expect(code, output).toBe(1);
    expect(findCheck(report, 'read-only-filesystem')).toMatchObject({ status: 'fail', gates: true });
    expect(findCheck(report, 'ping').status).toBe('pass');
  });

  it('--restricted is exit 2 for such a server if probe/container is not selected', async () => {
    const { code, report } = await runWithPrelude(WRITES_TO_HOME, '--restricted', '--only', 'ping');
    expect([code, report.errors[0].log]).toEqual([2, expect.stringContaining('.orders')]);
  });

  it('--restricted, --user, --tmpfs and --entrypoint apply to the container under test', async () => {
    const source = `assert.equal(process.getuid(), 1234);
      assert.match(fs.readFileSync('/proc/self/status', 'utf8'), /CapBnd:\\s0+\\n/);
      assert.throws(() => fs.writeFileSync('/tmp/file', ''), /EROFS/);
      fs.writeFileSync('/scratch/file', '');
      import('/product.mjs')`;
    const flags = ['--restricted', '--user', '1234', '--tmpfs', '/scratch', '--entrypoint', 'node', ...SELECTION];
    const { code, output, report } = await runImageCommand([
      await buildProductImage('banner'),
      '--port',
      '8000',
      '--env',
      'KIND=sdk1',
      ...flags,
      '--',
      '-e',
      source,
    ]);
    expect(code, output).toBe(0);
    expect(findCheck(report, 'no-capabilities')).toMatchObject({ status: 'pass', scored: true });
  });
});
