import { sortBy } from 'es-toolkit';
import type { ComposeTarget } from '../../config/targets.js';
import { DiagnosedError, TestbedError } from '../../runner/model/errors.js';
import type { ExistingStack } from '../docker/existing-container.js';
import { ExternalContainer, PROJECT_LABEL, SERVICE_LABEL } from '../docker/external-container.js';
import type { ResourceGroup } from '../docker/resource-group.js';

export type ServiceNames = Pick<ComposeTarget, 'service' | 'proxyService'>;

/** Returns the containers of the Compose project `projectName`, in name order. */
export async function inspectProject(
  group: ResourceGroup,
  projectName: string,
  { service, proxyService }: ServiceNames,
): Promise<ExternalContainer[]> {
  const filters = { label: [`${PROJECT_LABEL}=${projectName}`, 'com.docker.compose.oneoff=False'] };
  const containers = await group.engine.docker.listContainers({ all: true, filters });
  return Promise.all(
    sortBy(containers, [({ Names }) => Names[0]]).map(({ Id, Labels: { [SERVICE_LABEL]: name } }) =>
      ExternalContainer.inspect(
        group,
        Id,
        name === service ? 'server' : name === proxyService ? 'proxy' : `service-${name}`,
      ),
    ),
  );
}

export function selectStack(containers: ExternalContainer[], { service, proxyService }: ServiceNames): ExistingStack {
  const selectService = (name: string): ExistingStack['servers'] => {
    const [first, ...others] = containers.filter(({ serviceName }) => serviceName === name);
    if (!first) throw new TestbedError(`The Compose project has no container for the service ${name}.`);
    return [first, ...others];
  };
  return { servers: selectService(service), proxy: proxyService ? selectService(proxyService)[0] : undefined };
}

function describeFailure({ inspection: { State } }: ExternalContainer): string | undefined {
  const lastCheck = State.Health?.Log?.at(-1);
  // The engine also marks a stopped container as unhealthy.
  if (State.ExitCode !== 0 && State.Status !== 'created') return `exited with code ${State.ExitCode}`;
  if (!State.Running || State.Health?.Status !== 'unhealthy') return undefined;
  return `is unhealthy: its healthcheck exited with code ${lastCheck?.ExitCode} and printed ${JSON.stringify(lastCheck?.Output.trim())}`;
}

/** Saves the log of every service after a failed start, and reports the failed service, preferring a dependency to its dependents. */
export async function diagnoseProject(
  group: ResourceGroup,
  projectName: string,
  names: ServiceNames,
): Promise<DiagnosedError | undefined> {
  const containers = await inspectProject(group, projectName, names);
  // The logs of the server and the proxy may have been copied already.
  await Promise.all(containers.map((container) => container.log.getText() || container.copyLog(false)));
  const isTested = ({ serviceName }: ExternalContainer): boolean =>
    [names.service, names.proxyService].includes(serviceName);
  const [failed] = sortBy(containers.filter(describeFailure), [
    (container) => Number(isTested(container)),
    ({ serviceName }) => Number(serviceName === names.proxyService),
  ]);
  return (
    failed && new DiagnosedError({ message: `${failed.title} ${describeFailure(failed)}.`, log: failed.log.getTail() })
  );
}
