import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { delimiter, join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { GenericContainer, type StartedTestContainer, Wait } from 'testcontainers';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { $ } from 'zx';
import { DEFAULT_ENDPOINT, findSelectedEndpoint } from '../../deployment/docker/engine-endpoint.js';
import { readEnvFile } from '../../deployment/docker/env-file.js';
import { createCertificate } from '../../runner/oauth/certificate.js';
import { createScratchDirectory, runCli } from '../support/cli.js';
import { buildProductImage, runDocker, runImageCommand } from './support.js';

const PING = ['--revision', '2025-11-25', '--only', 'ping'];
const ENGINE_URL = (findSelectedEndpoint() ?? DEFAULT_ENDPOINT).url;

/** Returns an environment with an empty Docker configuration, and a function that runs the Docker CLI in it. */
function createDockerEnvironment(DOCKER_HOST = '') {
  const env = { DOCKER_HOST, DOCKER_CONTEXT: '', DOCKER_AUTH_CONFIG: '', DOCKER_CONFIG: createScratchDirectory() };
  const runDockerCli = (...args: string[]) => $({ env: { ...process.env, ...env }, quiet: true })`docker ${args}`;
  return { env, runDockerCli };
}

/** Returns a PATH on which `name` is a shell script. */
function installScript(name: string, script: string) {
  const directory = createScratchDirectory();
  writeFileSync(join(directory, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return `${directory}${delimiter}${process.env.PATH}`;
}

describe('the engine', () => {
  it('is that of the current context, over TLS with a client certificate', async () => {
    const { ca, cert, key } = await createCertificate(['127.0.0.1']);
    const clientNames = new Set();
    const options = { cert, key, requestCert: true, rejectUnauthorized: false, allowHalfOpen: true };
    const relay = createServer(options, (socket) => {
      clientNames.add(socket.getPeerCertificate().subject?.CN);
      pipeline(socket, connect(ENGINE_URL.replace('unix://', '')), socket, () => {});
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void relay.close());
    const { env, runDockerCli } = createDockerEnvironment();
    const file = join(createScratchDirectory(), 'tls.pem');
    writeFileSync(file, cert);
    writeFileSync(`${file}.key`, key);
    writeFileSync(`${file}.ca`, ca);
    const endpoint = `host=tcp://127.0.0.1:${relay.address().port},ca=${file}.ca,cert=${file},key=${file}.key`;
    await runDockerCli('context', 'create', 'remote', '--docker', endpoint);
    await runDockerCli('context', 'use', 'remote');

    const { code, output } = await runImageCommand([await buildProductImage(), ...PING], { env });
    expect(code, output).toBe(0);
    expect([...clientNames]).toEqual(['mcp-testbed']);
  });

  it('is reached through the ssh command for an ssh:// DOCKER_HOST', async () => {
    const log = join(createScratchDirectory(), 'ssh.log');
    const PATH = installScript('ssh', `echo "$@" >${log}; DOCKER_HOST=${ENGINE_URL} exec docker system dial-stdio`);
    const env = { DOCKER_HOST: 'ssh://deploy@localhost:2222', PATH };
    const { code, output } = await runImageCommand([await buildProductImage(), ...PING], { env });
    expect(code, output).toBe(0);
    expect(readFileSync(log, 'utf8')).toBe('-l deploy -p 2222 -T -- localhost docker system dial-stdio\n');
  });

  it('is never replaced by another when DOCKER_HOST is unreachable or DOCKER_CONTEXT is unknown', async () => {
    const { env, runDockerCli } = createDockerEnvironment();
    await runDockerCli('context', 'create', 'working', '--docker', `host=${ENGINE_URL}`);
    await runDockerCli('context', 'use', 'working');
    const DOCKER_HOST = `unix://${createScratchDirectory()}/docker.sock`;
    expect(await runCli(['image', ...PING], { env: { ...env, DOCKER_HOST } })).toMatchObject({
      code: 2,
      report: { errors: [{ message: expect.stringContaining(`${DOCKER_HOST} (DOCKER_HOST)`) }] },
    });
    expect(await runCli(['image', ...PING], { env: { ...env, DOCKER_CONTEXT: 'colima' } })).toMatchObject({
      code: 2,
      report: { errors: [{ message: expect.stringContaining('context "colima" does not exist') }] },
    });
  });
});

describe('a registry that requires a login', () => {
  const [USERNAME, PASSWORD] = ['ci', 'registry:password'];
  const HTPASSWD = 'ci:$2b$04$abcdefghijklmnopqrstuuJE.5d.TJc/786/hP4F.MpL4fxT79qfm';
  const { env, runDockerCli } = createDockerEnvironment(ENGINE_URL);
  let registry: StartedTestContainer;
  let address: string;
  let image: string;

  beforeAll(async () => {
    registry = await new GenericContainer('registry:2')
      .withEnvironment({ REGISTRY_AUTH_HTPASSWD_PATH: '/htpasswd', REGISTRY_AUTH_HTPASSWD_REALM: 'test' })
      .withCopyContentToContainer([{ content: HTPASSWD, target: '/htpasswd' }])
      .withExposedPorts(5000)
      .withWaitStrategy(Wait.forLogMessage(/listening on/))
      .start();
    address = `127.0.0.1:${registry.getMappedPort(5000)}`;
    image = `${address}/shop/orders`;
    const context = createScratchDirectory();
    writeFileSync(join(context, 'Dockerfile'), `FROM scratch\nCOPY Dockerfile /${randomUUID()}\nEXPOSE 81 82`);
    await runDocker('build', '--quiet', '--tag', image, context);
    await runDockerCli('login', '--username', USERNAME, '--password', PASSWORD, address);
    await runDockerCli('push', image);
    await runDocker('rmi', image);
  });
  afterAll(() => registry?.stop());

  /** Returns the run's error. The image exposes two ports, so a run ends directly after a successful pull. */
  async function pullImage(environment: object, name = image, ...flags: string[]) {
    const { report, output } = await runImageCommand([name, ...PING, ...flags], { env: environment });
    await runDocker('rmi', name).catch(() => {});
    expect(output).not.toContain(PASSWORD);
    return report.errors[0].message;
  }

  it("gives the registry's reason without a login", async () => {
    expect(await pullImage(createDockerEnvironment(ENGINE_URL).env)).toMatch(/could not be pulled.*auth/);
  });

  it('pulls with the credentials of docker login', async () => {
    expect(await pullImage(env)).toContain('exposes several ports: 81, 82');
  });

  it('pulls with the credentials of a credential helper', async () => {
    const environment = createDockerEnvironment(ENGINE_URL).env;
    writeFileSync(
      join(environment.DOCKER_CONFIG, 'config.json'),
      JSON.stringify({ credHelpers: { [address]: 'test' } }),
    );
    const credentials = JSON.stringify({ Username: USERNAME, Secret: PASSWORD });
    const PATH = installScript('docker-credential-test', `[ "$(cat)" = ${address} ] && echo '${credentials}'`);
    expect(await pullImage({ ...environment, PATH })).toContain('exposes several ports: 81, 82');
  });

  it('reports an image that lacks the platform of the engine, and pulls it with --platform', async () => {
    const context = createScratchDirectory();
    writeFileSync(join(context, 'Dockerfile'), 'FROM scratch\nCOPY Dockerfile /\nEXPOSE 83 84');
    await runDocker('build', '--quiet', '--platform', 'linux/s390x', '--tag', `${image}:s390x`, context);
    await runDockerCli('push', `${image}:s390x`);
    await runDocker('rmi', `${image}:s390x`);
    await runDockerCli('manifest', 'create', '--insecure', `${image}:list`, `${image}:s390x`);
    await runDockerCli('manifest', 'push', '--insecure', `${image}:list`);
    expect(await pullImage(env, `${image}:list`)).toMatch(/no match.*--platform/);
    expect(await pullImage(env, `${image}:list`, '--platform', 'linux/s390x')).toContain('ports: 83, 84');
  });
});

it('--env-file gives the same variables as the env_file of Compose', async () => {
  const cwd = createScratchDirectory();
  const lines = String.raw`# comment
HASH=$$2b$$10$$abc
COLON: 1
QUOTE='Let\'s go! $HASH \n'
a[0]=x
TAB=x	# c
LEADING= #c
export SPACED = two words  # c
DOUBLE="a\tb \"c\" \$COLON $COLON \\ \q
second line" # c
EMPTY=
LONE=a$ b$1 $
PATH
REFERENCES=@{COLON}$COLON-@{UNSET_NAME}-@{EMPTY:-d}-@{EMPTY-d}-@{COLON:+p}-@{UNSET_NAME+p}-@{COLON:?e}
NESTED=@{UNSET_NAME:-@{EMPTY:-@{COLON}}}/@{PATH}`;
  writeFileSync(join(cwd, 'a.env'), lines.replaceAll('@{', '${'));
  writeFileSync(join(cwd, 'compose.yaml'), 'services: { a: { image: a, env_file: a.env } }');
  const { services } = JSON.parse((await $({ cwd, quiet: true })`docker compose -p a config --format json`).stdout);
  // `config` escapes each $ as $$.
  const expected = JSON.parse(JSON.stringify(services.a.environment).replaceAll('$$', '$'));
  expect(readEnvFile(join(cwd, 'a.env'))).toEqual(expected);
});
