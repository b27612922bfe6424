import { randomBytes } from 'node:crypto';
import type { ComposeTarget } from '../../config/targets.js';
import { TestbedError } from '../../runner/model/errors.js';
import { TIMEOUTS } from '../../runner/model/timeouts.js';
import { combineSignals } from '../../runner/util/signals.js';
import { copyFilesToVolumes } from '../docker/archive.js';
import type { ContainerDeployContext, ContainerStack } from '../docker/container-deployment.js';
import { attachRunner, attachToContainers, type PortMapping } from '../docker/existing-container.js';
import { buildIssuerSettings } from '../docker/http-image.js';
import { listUnknownUpstreams, UNREACHABLE_ADDRESS } from '../docker/proxy/builtin-proxies.js';
import { readProxyConfiguration } from '../docker/proxy/existing-proxy.js';
import type { ResourceGroup } from '../docker/resource-group.js';
import { obtainRunnerImage } from '../docker/runner-network.js';
import { listIssuerFiles } from '../docker/server-spec.js';
import { ComposeCli } from './compose-cli.js';
import { isolateProject, isSharingAllowed } from './isolate.js';
import { type ComposeModel, type ComposeService, listHostnames, selectServices } from './model.js';
import { applyOverrides } from './overrides.js';
import { diagnoseProject, inspectProject, selectStack } from './project.js';

function listPortMappings(service: ComposeService | undefined): PortMapping[] {
  return service?.ports?.filter(({ protocol = 'tcp' }) => protocol === 'tcp') ?? [];
}

/** Lets nginx start although `upstreams` includes hosts outside `model`. Requests to those hosts fail. */
function stubUnknownUpstreams(model: ComposeModel, proxyName: string, upstreams: string[]): ComposeModel {
  const proxy = model.services[proxyName] as ComposeService;
  const { extra_hosts = [], links = [] } = proxy;
  const knownHosts = [
    ...Object.entries(model.services).flatMap(([name, service]) => listHostnames(name, service)),
    ...[...extra_hosts, ...links].flatMap((entry) => entry.split(/[=:]/)),
  ];
  const stubs = listUnknownUpstreams(upstreams, knownHosts).map((host) => `${host}=${UNREACHABLE_ADDRESS}`);
  if (stubs.length === 0) return model;
  return {
    ...model,
    services: { ...model.services, [proxyName]: { ...proxy, extra_hosts: [...extra_hosts, ...stubs] } },
  };
}

/** Starts an isolated copy of the user's Compose project, and attaches to its server and proxy services. */
export async function deployComposeProject(
  group: ResourceGroup,
  target: ComposeTarget,
  context: ContainerDeployContext,
): Promise<ContainerStack> {
  const { service: serviceName, proxyService } = target;
  const names = [serviceName, ...(proxyService ? [proxyService] : [])];
  const compose = new ComposeCli(`mcp-testbed-${randomBytes(6).toString('hex')}`, target, group.getLog('compose'));
  const [project] = await Promise.all([compose.readProject(names, group.signal), obtainRunnerImage(group)]);
  const service = project.services[serviceName] as ComposeService;
  const serverPorts = listPortMappings(service);
  const proxyPorts = listPortMappings(project.services[proxyService ?? '']);
  const port = target.port ?? serverPorts[0]?.target ?? Number.parseInt(service.expose?.[0] ?? '', 10);
  const issuer = await buildIssuerSettings(target, port ? `${serviceName}:${port}` : serviceName);

  const publish = context.publishPort
    ? { host_ip: group.engine.isLocal ? '127.0.0.1' : '0.0.0.0', target: port }
    : undefined;

  const applyModel = (model: ComposeModel, command: string[], signal = group.signal): Promise<void> => {
    const isolated = isolateProject(model, {
      labels: group.labels,
      isAllowed: (name) => isSharingAllowed(name, target.allowShared),
    });
    const overridden = applyOverrides(isolated, target, { issuer, publish });
    return group.trackOperation(compose.applyModel(overridden, command, signal));
  };

  let model = selectServices(project, names);
  group.addSecrets(compose.listSecrets(project));
  group.reportStatus(`Building and creating a copy of ${Object.keys(model.services).join(', ')}`);
  await applyModel(model, ['up', '--no-start']);
  const created = selectStack(await inspectProject(group, compose.projectName, target), target);
  const createdCount = Object.keys(model.services).length;
  if (created.proxy && proxyService) {
    const { adapter, code } = await readProxyConfiguration(created.proxy);
    const upstreams = adapter?.listUpstreamHosts?.(code) ?? [];
    model = stubUnknownUpstreams(selectServices(project, names, upstreams), proxyService, upstreams);
  }
  await Promise.all(created.servers.map(({ handle }) => copyFilesToVolumes(handle, listIssuerFiles(issuer) ?? [])));
  const runnerStarted = attachRunner(group, created);
  // A server may fetch the issuer's keys during start-up.
  if (issuer) await (await runnerStarted).call('startIssuer', issuer);

  // Only a service that the proxy's configuration added may still need a build.
  const buildFlags = Object.keys(model.services).length > createdCount ? [] : ['--no-build'];
  const timeoutMs = TIMEOUTS.composeStartMs + context.settings.timeout * 1000;
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    const [runner] = await Promise.all([
      runnerStarted,
      applyModel(model, ['up', '--detach', ...buildFlags], combineSignals(group.signal, timeout)),
    ]);
    const containers = await inspectProject(group, compose.projectName, target);
    const stack = {
      ...selectStack(containers, target),
      serverPorts,
      proxyPorts,
      runner,
      issuer,
      isRestartable: !publish,
    };
    const { images, ...attached } = await attachToContainers(group, target, stack, context);
    await Promise.all(containers.map((container) => container.copyLog(true)));
    const name = service.image ?? `Compose service ${serviceName}`;
    return { ...attached, images: { ...images, server: { ...images.server, name } } };
  } catch (error) {
    group.signal.throwIfAborted();
    const timeoutError = new TestbedError(`The depends_on conditions were not met within ${timeoutMs / 1000} s.`);
    throw (await diagnoseProject(group, compose.projectName, target)) ?? (timeout.aborted ? timeoutError : error);
  }
}
