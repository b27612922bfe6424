import type { StartedDockerComposeEnvironment, StartedTestContainer } from 'testcontainers';
import type { ImageTarget } from '../config/options.js';
import { inspectProject, selectStack } from '../deployment/compose/project.js';
import type { StartStack } from '../deployment/docker/deploy.js';
import { attachToContainers, type PortMapping } from '../deployment/docker/existing-container.js';
import { ExternalContainer, PROJECT_LABEL, SERVICE_LABEL } from '../deployment/docker/external-container.js';
import { TestbedError } from '../runner/model/errors.js';

export function attachToContainer(container: StartedTestContainer): StartStack<ImageTarget> {
  return async (group, target, context) => {
    const server = await ExternalContainer.inspect(group, container.getId(), 'server');
    if (!server.inspection.State.Running) throw new TestbedError('The container is not running.');
    return attachToContainers(group, target, { servers: [server] }, context);
  };
}

function listPortMappings(container: ExternalContainer | undefined): PortMapping[] {
  const bindings: Record<string, { HostPort: string }[]> = container?.inspection.HostConfig.PortBindings ?? {};
  return Object.entries(bindings)
    .filter(([port]) => port.endsWith('/tcp'))
    .map(([port, hostPorts]) => ({ target: Number.parseInt(port, 10), published: hostPorts?.[0]?.HostPort }));
}

/** testcontainers knows a container as `SERVICE-1`, or by its `container_name` if it has one. */
function getServiceLabels(environment: StartedDockerComposeEnvironment, name: string): Record<string, string> {
  for (const containerName of [`${name}-1`, name]) {
    try {
      return environment.getContainer(containerName).getLabels();
    } catch {
      // `getContainer` throws for an unknown name.
    }
  }
  throw new TestbedError(
    `The Compose environment has no container ${name}-1. If the service sets container_name, pass that name.`,
  );
}

export function attachToEnvironment(
  environment: StartedDockerComposeEnvironment,
  name: string,
  proxyService?: string,
): StartStack<ImageTarget> {
  return async (group, target, context) => {
    const { [PROJECT_LABEL]: projectName = '', [SERVICE_LABEL]: service = '' } = getServiceLabels(environment, name);
    const names = { service, proxyService };
    const stack = selectStack(await inspectProject(group, projectName, names), names);
    const ports = { serverPorts: listPortMappings(stack.servers[0]), proxyPorts: listPortMappings(stack.proxy) };
    return attachToContainers(group, target, { ...stack, ...ports }, context);
  };
}
