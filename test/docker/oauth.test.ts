import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { beforeAll, expect, test } from 'vitest';
import { McpTestbed } from '../../api/testcontainers.js';
import { isFailureOrWarning } from '../../runner/model/check.js';
import { packageRoot } from '../../runner/util/paths.js';
import { bundle, ESM } from '../../scripts/build/bundle.js';
import { createScratchDirectory, runCli } from '../support/cli.js';
import { SESSION_ERA, sendHandshake } from '../support/fixture-calls.js';
import { listOutputsMatching } from '../support/outputs.js';
import { NODE_IMAGE, runDocker, runImageCommand } from './support.js';

const SERVERS = join(packageRoot, 'test/support/oauth');
const [NODE_SERVER, PYTHON_SERVER] = ['node', 'python'].map((tag) => `mcp-testbed-test/oauth:${tag}`);
const ISSUER_ENV = { ISSUER: '{{issuer}}', AUDIENCE: '{{audience}}' };
const NODE_ENV = { ...ISSUER_ENV, NODE_EXTRA_CA_CERTS: '{{ca}}' };
const PYTHON_ENV = { ...ISSUER_ENV, INTROSPECTION: '{{introspection}}', SSL_CERT_FILE: '{{ca}}' };
const FLAWED_TOKEN_IDS = ['wrong-audience', 'wrong-issuer', 'expired-token', 'bad-signature', 'unsigned-token'];
const REQUIRED_IDS = [
  ...FLAWED_TOKEN_IDS,
  'insufficient-scope',
  'scope-advertised',
  'authorization-servers',
  'sign-in',
];

const toEnvFlags = (env: object) => Object.entries(env).flatMap((entry) => ['--env', entry.join('=')]);

beforeAll(async () => {
  const directory = createScratchDirectory();
  await bundle({ ...ESM, entryPoints: [join(SERVERS, 'server.mjs')], outfile: join(directory, 'server.mjs') });
  copyFileSync(join(SERVERS, 'server.py'), join(directory, 'server.py'));
  const settings = 'ENV HOST=0.0.0.0 PORT=8000\nEXPOSE 8000';
  const dockerfiles = {
    [NODE_SERVER]: `FROM ${NODE_IMAGE}\nCOPY server.mjs /\n${settings}\nCMD ["node", "/server.mjs"]`,
    [PYTHON_SERVER]: `FROM python:3.14-slim\nRUN python -m pip install --no-cache-dir "mcp==1.28.*"
COPY server.py /\n${settings}\nCMD ["python", "/server.py"]`,
  };
  for (const [tag, dockerfile] of Object.entries(dockerfiles)) {
    writeFileSync(join(directory, 'Dockerfile'), dockerfile);
    await runDocker('build', '--quiet', '--tag', tag, directory);
  }
});

test.each([
  ['SDK 1', NODE_SERVER, { ...NODE_ENV, SDK: '1' }, [], ['session-binding']],
  ['SDK 2', NODE_SERVER, { ...NODE_ENV, SDK: '2' }, ['--public-url', 'https://mcp.example.com/mcp', '--read-only'], []],
  [
    'the Python SDK',
    PYTHON_SERVER,
    PYTHON_ENV,
    ['--issuer-token-type', 'opaque'],
    ['server-metadata', 'scope-challenge'],
  ],
])(
  'an image on %s with a required scope passes, with every flawed token sent',
  async (_, image, env, flags, advisory) => {
    const envFlags = toEnvFlags(env);
    const run = await runImageCommand([image, '--issuer-tls', ...envFlags, ...flags]);
    expect(run.code, run.output).toBe(0);
    const checks = run.report.checks.filter(({ scenario }) => scenario === 'probe/auth');
    const undecided = checks.filter(({ status }) => status === 'skip');
    expect(undecided.map(({ id, message }) => `${id}: ${message}`)).toEqual([]);
    expect([...new Set(checks.filter(isFailureOrWarning).map(({ id }) => id))]).toEqual(advisory);
    for (const { revision } of run.report.targets[0].offers.filter((offer) => offer.revision >= SESSION_ERA)) {
      const passedIds = checks
        .filter((check) => check.revision === revision && check.status === 'pass')
        .map(({ id }) => id);
      expect(passedIds, revision).toEqual(expect.arrayContaining(REQUIRED_IDS));
    }
    expect(checks.length).toBeGreaterThan(0);
    expect(listOutputsMatching(run, /eyJ/)).toEqual([]);
  },
);

test('suggests --issuer-tls when the server exits with the plain issuer', async () => {
  const envFlags = toEnvFlags({ ...ISSUER_ENV, SDK: '1' });
  const { code, report } = await runImageCommand([NODE_SERVER, '--issuer', ...envFlags]);
  expect([code, report.errors[0].fix]).toEqual([2, expect.stringContaining('--issuer-tls')]);
});

test('a Compose service trusts the HTTPS issuer', async () => {
  const cwd = createScratchDirectory();
  writeFileSync(join(cwd, 'compose.yaml'), `services:\n  orders:\n    image: ${NODE_SERVER}\n    read_only: true\n`);
  const envFlags = toEnvFlags({ ...NODE_ENV, SDK: '2' });
  const selection = ['--only', 'probe/auth:sign-in', '--revision', SESSION_ERA];
  const { code, output, report } = await runCli(['compose', 'orders', '--issuer-tls', ...envFlags, ...selection], {
    cwd,
  });
  expect([code, report.checks.map(({ status }) => status)], output).toEqual([0, ['pass']]);
});

test('McpTestbed gives a token with the advertised scope and the configured claims before any run', async () => {
  await using testbed = await new McpTestbed(NODE_SERVER)
    .withIssuer({ tls: true, claims: { tenant: 'acme', roles: ['admin'] }, tokenType: 'at+jwt' })
    .withEnvironment({ ...NODE_ENV, SDK: '1', TENANT: 'acme', TOKEN_TYPE: 'at+jwt' })
    .start();
  const token = await testbed.token();
  expect(decodeJwt(token)).toMatchObject({ scope: 'orders:read', roles: ['admin'] });
  expect((await sendHandshake(testbed.url, SESSION_ERA, { Authorization: `Bearer ${token}` })).status).toBe(200);
  const report = await testbed.run({ only: ['probe/auth:sign-in'], revisions: [SESSION_ERA] });
  expect(report.checks.map(({ id, status }) => [id, status])).toEqual([['sign-in', 'pass']]);
});
