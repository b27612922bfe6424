import { getAccessPolicy, getConnectionOptions } from '../config/options.js';
import type { ServerTarget } from '../config/targets.js';
import type { DeployContext, Deployment, TargetConfig } from '../runner/engine/deployment.js';
import { ServerExecutor } from '../runner/execution/server-executor.js';
import type { ProcessGroup } from '../runner/io/process-group.js';
import type { RunSettings, ServerJob } from '../runner/model/job.js';
import type { Issuer } from '../runner/model/oauth.js';

/** The parts of a job that depend on how its server is deployed. */
export type ServerAddress = Pick<ServerJob, 'server' | 'proxy' | 'issuer' | 'clientCredentials'>;

/** The fields of `TargetConfig` that every kind of server shares, with their defaults. */
export function getServerConfig(
  { name, contracts, source }: ServerTarget,
  defaultSource = '',
): Omit<TargetConfig, 'deploy'> {
  return { name, side: 'server', source: source ?? defaultSource, hasProxy: false, isContainer: false, contracts };
}

export function createServerJob(target: ServerTarget, address: ServerAddress, settings: RunSettings): ServerJob {
  return {
    ...address,
    target: target.name,
    connection: getConnectionOptions(target),
    access: getAccessPolicy(target),
    hasContracts: target.contracts.length > 0,
    settings,
  };
}

/** A server that is tested from this process. `firstProcess` is given if the deployment started the server, and `startProcess` if it can do so again. */
export function createLocalDeployment(
  target: ServerTarget,
  address: ServerAddress,
  { logs }: Pick<DeployContext, 'logs'>,
  firstProcess?: ProcessGroup,
  startProcess?: () => ProcessGroup,
  issuer?: Issuer,
): Deployment {
  let serverProcess = firstProcess;
  return {
    createExecutor: (context) =>
      new ServerExecutor(createServerJob(target, address, context.settings), context, {
        log: logs.getLog('server'),
        issuer,
      }),
    ...(serverProcess && {
      async waitForExit() {
        const { ended, child } = serverProcess as ProcessGroup;
        const message = `The server ${await ended} before the run ended.`;
        return {
          message,
          fix: child.exitCode === 0 ? 'The command must keep the server in the foreground.' : undefined,
        };
      },
    }),
    ...(startProcess && {
      async restartServer() {
        await serverProcess?.stop();
        serverProcess = startProcess();
        return true;
      },
    }),
    [Symbol.asyncDispose]: async () => serverProcess?.stop(),
  };
}
