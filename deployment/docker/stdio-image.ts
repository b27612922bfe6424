import type { ImageTarget } from '../../config/options.js';
import type { StdioProcess } from '../../runner/model/job.js';
import { createLocalDeployment } from '../server.js';
import type { ContainerDeployContext, ContainerStack } from './container-deployment.js';
import { startReplica } from './replica.js';
import type { ResourceGroup } from './resource-group.js';
import { listRequiredRestrictions } from './restrictions.js';
import { buildServerSpec, obtainServerImage } from './server-spec.js';

/** An image that uses the stdio transport: one container for each session, bridged from this process. */
export async function deployStdioImage(
  group: ResourceGroup,
  target: ImageTarget,
  context: ContainerDeployContext,
): Promise<ContainerStack> {
  const image = await obtainServerImage(group, target);
  const network = target.network ?? 'default';
  const spec = { ...(await buildServerSpec(group, target, image)), network, alsoJoins: [], interactive: true };
  const replicaSpec = { container: spec, startupSeconds: context.settings.timeout, stopGraceSeconds: target.stopGrace };
  if (listRequiredRestrictions(target).length > 0) {
    // No container starts before discovery, so a copy shows whether the restrictions prevent start-up.
    await using replica = await startReplica(group, replicaSpec);
    await replica.waitUntilReady();
  }
  const launch = async (): Promise<StdioProcess> => {
    const container = await group.startContainer({ ...spec, role: 'server' });
    const { stdin, stdout, stderr, exit } = container;
    return {
      stdin,
      stdout,
      stderr,
      ended: exit.then(({ description }) => description),
      stop: () => container.remove(),
    };
  };
  const { createExecutor } = createLocalDeployment(target, { server: { launch } }, context);
  return {
    images: { server: image },
    createExecutor,
    container: {
      transport: 'stdio',
      hasHealthcheck: false,
      startReplica: (restrictions) => startReplica(group, replicaSpec, restrictions),
    },
  };
}
