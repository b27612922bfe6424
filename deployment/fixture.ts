import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { getFixtureServiceUrl } from '../config/compose-service.js';
import type { FixtureTarget } from '../config/targets.js';
import type { DeployContext, TargetConfig } from '../runner/engine/deployment.js';
import { type ProcessGroup, startProcessGroup } from '../runner/io/process-group.js';
import { TestbedError } from '../runner/model/errors.js';
import type { ProxyLane } from '../runner/model/job.js';
import { getDistPath } from '../runner/util/paths.js';
import { combineSignals } from '../runner/util/signals.js';
import { createLocalDeployment, getServerConfig } from './server.js';

/** The service name in compose.yaml. A local fixture accepts it as Host too, so that both runs make the same checks. */
const FIXTURE_HOST = 'fixture';
/** The variables that the fixture reads. Values meant for the user's own server must not reach it. */
const FIXTURE_VARIABLES = /^(ALLOWED_(HOSTS|ORIGINS)|AUTH_\w+|PUBLIC_URL|SESSION_IDLE_SECONDS|MAX_SESSIONS)$/;

/** Starts the bundled fixture on a free port. */
async function startFixture(
  { publicHost = '', allowedOrigins }: FixtureTarget,
  { logs, settings, signal }: DeployContext,
): Promise<{ url: string; serverProcess?: ProcessGroup }> {
  const inherited = Object.keys(process.env).filter((name) => FIXTURE_VARIABLES.test(name));
  const loopback = ['localhost', '127.0.0.1', '[::1]'];
  const serverProcess = startProcessGroup([process.execPath, getDistPath('fixture-server.mjs')], {
    env: {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      HOST: '127.0.0.1',
      PORT: '0',
      ALLOWED_HOSTS: [...loopback, FIXTURE_HOST, publicHost].join(),
      ALLOWED_ORIGINS: [...loopback, ...allowedOrigins, publicHost.replace(/:\d+$/, '')].join(),
    },
  });
  logs.getLog('server').follow(serverProcess.stdout, serverProcess.stderr);
  const deadline = combineSignals(signal, AbortSignal.timeout(settings.timeout * 1000));
  const firstLine = once(createInterface(serverProcess.stdout), 'line', { signal: deadline }).then(
    ([line]) => line as string,
    () => `did not listen within ${settings.timeout} s`,
  );
  const status = await Promise.race([firstLine, serverProcess.ended]);
  const url = /^listening on (\S+)$/.exec(status)?.[1];
  if (url) return { url, serverProcess };
  await serverProcess.stop();
  throw new TestbedError(`The bundled fixture ${status}.`);
}

/** The bundled fixture: the Compose service if there is one, and otherwise a child process. */
export function configureFixture(target: FixtureTarget, proxy: ProxyLane | undefined): TargetConfig {
  const serviceUrl = getFixtureServiceUrl();
  return {
    ...getServerConfig(target, 'the bundled fixture'),
    hasProxy: !!proxy,
    async deploy(context) {
      const { url, serverProcess } = serviceUrl ? { url: serviceUrl } : await startFixture(target, context);
      const server = { url, names: [FIXTURE_HOST] };
      return { ...createLocalDeployment(target, { server, proxy }, context, serverProcess), info: { source: url } };
    },
  };
}
