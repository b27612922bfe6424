import { getClientCredentials } from '../config/oauth.js';
import type { UrlTarget } from '../config/targets.js';
import type { DeployContext, TargetConfig } from '../runner/engine/deployment.js';
import { isListening } from '../runner/io/port.js';
import { type ProcessGroup, startProcessGroup } from '../runner/io/process-group.js';
import { DiagnosedError } from '../runner/model/errors.js';
import type { ProxyLane } from '../runner/model/job.js';
import { getPort } from '../runner/util/hostnames.js';
import { createLocalDeployment, getServerConfig } from './server.js';
import { prepareStartCommand } from './start-command.js';

async function assertPortFree(url: URL): Promise<void> {
  if (await isListening(url.hostname.replace(/^\[|\]$/g, ''), getPort(url))) {
    throw new DiagnosedError({
      message: `Port ${getPort(url)} is already in use, so something other than the server that --start starts would be tested.`,
      fix: 'Stop the process that listens there, or choose another port.',
    });
  }
}

function startServerProcess(
  command: string,
  { tokenUrl, clientSecretEnv }: UrlTarget,
  { logs }: DeployContext,
): ProcessGroup {
  const serverProcess = startProcessGroup(command, { env: tokenUrl ? { [clientSecretEnv]: undefined } : {} });
  logs.getLog('server').follow(serverProcess.stdout, serverProcess.stderr);
  return serverProcess;
}

/** A server at a URL: one that is already running, or one that `target.start` starts. */
export function configureUrl(target: UrlTarget, proxy: ProxyLane | undefined): TargetConfig {
  const url = Object.assign(new URL(target.url), { username: '', password: '', hash: '' });
  return {
    ...getServerConfig(target, url.origin + url.pathname),
    hasProxy: !!proxy,
    exclusiveKey: target.start && `port ${getPort(url)}`,
    async deploy(context) {
      const address = {
        server: { url: url.href, names: [url.host] },
        proxy,
        clientCredentials: getClientCredentials(target),
      };
      if (!target.start) return createLocalDeployment(target, address, context);
      await assertPortFree(url);
      const { command, issuer, close } = await prepareStartCommand(target, target.start, context.secrets);
      const startProcess = (): ProcessGroup => startServerProcess(command, target, context);
      const deployment = createLocalDeployment(target, address, context, startProcess(), startProcess, issuer);
      return {
        ...deployment,
        [Symbol.asyncDispose]: () => Promise.resolve(deployment[Symbol.asyncDispose]()).finally(close),
      };
    },
  };
}
