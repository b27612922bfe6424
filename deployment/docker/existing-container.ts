import { uniq } from 'es-toolkit';
import type { ImageTarget } from '../../config/options.js';
import type { ComposeTarget } from '../../config/targets.js';
import { DiagnosedError } from '../../runner/model/errors.js';
import type { IssuerSettings } from '../../runner/model/oauth.js';
import { createServerJob } from '../server.js';
import type { ContainerDeployContext, ContainerStack } from './container-deployment.js';
import type { ExternalContainer } from './external-container.js';
import { getHealthcheckCommand } from './healthcheck.js';
import { buildHttpServer, getSidecarHost, waitForServiceExit } from './http-image.js';
import { describeExistingProxy, selectProxyPort } from './proxy/existing-proxy.js';
import { detectPorts, type Service, waitForPort } from './readiness.js';
import { startReplica } from './replica.js';
import type { ResourceGroup } from './resource-group.js';
import { createRemoteExecutor } from './rpc/remote-executor.js';
import { RUNNER_HOST, RunnerContainer } from './rpc/runner-container.js';
import { obtainRunnerImage } from './runner-network.js';
import { choosePort, listIssuerFiles } from './server-spec.js';

/** A container port, with the host port at which the user publishes it. */
export interface PortMapping {
  target: number;
  published?: string;
}

/** Containers that Compose or the user's test created. */
export interface ExistingStack {
  /** The replicas of the server. The direct lane goes to the first. */
  servers: [ExternalContainer, ...ExternalContainer[]];
  proxy?: ExternalContainer;
  /** The ports that the user publishes. They are preferred over the exposed ports. */
  serverPorts?: PortMapping[];
  proxyPorts?: PortMapping[];
  /** A runner that is already on their networks, and its issuer. */
  runner?: RunnerContainer;
  issuer?: IssuerSettings;
  /** Whether the server may be started again after a crash. */
  isRestartable?: boolean;
}

/** Starts a runner on one network of the server and one of the proxy. */
export async function attachRunner(group: ResourceGroup, { servers, proxy }: ExistingStack): Promise<RunnerContainer> {
  const [network] = servers[0].networks;
  const alsoJoins = !proxy || proxy.networks.includes(network) ? [] : [proxy.networks[0]];
  const aliases = network === 'bridge' ? undefined : [RUNNER_HOST];
  return RunnerContainer.start(group, await obtainRunnerImage(group), network, { alsoJoins, aliases });
}

/** A container that should listen on one of `ports` or, if that is empty, on a port that is to be detected. */
interface ServiceSpec extends Pick<Service, 'host' | 'portFlag'> {
  container: ExternalContainer;
  ports: number[];
  selectPort(candidates: number[]): number;
}

/** Waits until the container of `spec` listens, and returns the port. */
async function waitForService(runner: RunnerContainer, spec: ServiceSpec, timeoutSeconds: number): Promise<number> {
  const { container, ports } = spec;
  const { id, log, title } = container;
  const startup = new AbortController();
  const service = { ...spec, title, container: { id, log, exit: container.waitForFinalExit(startup.signal) } };
  try {
    const port = spec.selectPort(uniq(ports.length > 0 ? ports : await detectPorts(runner, service, timeoutSeconds)));
    await waitForPort(runner.group, runner, { ...service, port }, timeoutSeconds);
    await container.copyLog(true);
    return port;
  } catch (error) {
    await container.copyLog(false);
    throw error instanceof DiagnosedError ? new DiagnosedError({ ...error.details, log: log.getTail() }) : error;
  } finally {
    startup.abort();
  }
}

function listServerSpecs({ servers, serverPorts = [] }: ExistingStack, port: number | undefined): ServiceSpec[] {
  return servers.map((container) => {
    const declaredPorts = serverPorts.length > 0 ? serverPorts.map(({ target }) => target) : container.exposedPorts;
    return {
      container,
      host: container.getHost(servers.length === 1),
      portFlag: '--port',
      ports: port ? [port] : declaredPorts,
      selectPort: (ports) => choosePort(port, { name: container.title, ports }),
    };
  });
}

function buildProxySpec(
  container: ExternalContainer,
  mappings: PortMapping[],
  { proxyPort, publicUrl }: ImageTarget | ComposeTarget,
): ServiceSpec {
  return {
    container,
    host: container.getHost(true),
    portFlag: '--proxy-port',
    ports: proxyPort ? [proxyPort] : mappings.map(({ target }) => target),
    selectPort: (ports) => selectProxyPort(container, ports, mappings, publicUrl),
  };
}

/** Waits until the containers of `stack` listen, and tests them from a runner on their network. */
export async function attachToContainers(
  group: ResourceGroup,
  target: ImageTarget | ComposeTarget,
  stack: ExistingStack,
  { settings }: ContainerDeployContext,
): Promise<ContainerStack> {
  const { servers, proxy, proxyPorts = [], issuer } = stack;
  const [server] = servers;
  const { timeout } = settings;
  const { Config, Image: imageId } = server.inspection;
  const [runner, image] = await Promise.all([stack.runner ?? attachRunner(group, stack), group.obtainImage(imageId)]);
  const specs = listServerSpecs(stack, target.port);
  const [port = 0] = await Promise.all(specs.map((spec) => waitForService(runner, spec, timeout)));
  const proxyPort = proxy ? await waitForService(runner, buildProxySpec(proxy, proxyPorts, target), timeout) : 0;
  const hosts = specs.map(({ host }) => host);
  const replicaUrls = hosts.map((host) => `http://${host}:${port}${target.path}`);
  const lane = proxy && {
    ...(await describeExistingProxy(proxy, proxyPort, target)),
    replicas: hosts.length,
    replicaUrls,
  };

  const httpServer = buildHttpServer(target, hosts[0] as string, port);
  const address = { server: httpServer, proxy: lane, issuer };
  const publishedAddress = server.getPublishedAddress(port);
  const url = publishedAddress && `http://${publishedAddress}${target.path}`;
  const stopGraceSeconds = target.stopGrace ?? (Config as { StopTimeout?: number }).StopTimeout;
  const replicaSpec = {
    container: { ...server.toSpec(), files: listIssuerFiles(issuer) },
    http: { runner, port },
    startupSeconds: timeout,
    stopGraceSeconds,
  };
  const restartServer = async (): Promise<boolean> => {
    await server.handle.restart({ t: 0 });
    await waitForService(runner, { ...(specs[0] as ServiceSpec), ports: [port] }, timeout);
    return true;
  };
  return {
    restartServer: stack.isRestartable ? restartServer : undefined,
    images: { server: { ...image, name: Config.Image }, runner: runner.image },
    url,
    issueToken: issuer && (() => runner.call('issueToken', createServerJob(target, address, settings))),
    createExecutor: (context) =>
      createRemoteExecutor(runner, createServerJob(target, address, context.settings), context, url),
    waitForExit: (signal) =>
      Promise.race(
        [...servers, proxy ?? []].flat().map((container) => {
          const { title, log } = container;
          return waitForServiceExit({ title, container: { log, exit: container.waitForExit(signal) } });
        }),
      ),
    container: {
      transport: 'http',
      hasHealthcheck: !!getHealthcheckCommand(server.inspection),
      publicHost: getSidecarHost(target, httpServer),
      startReplica: (restrictions) => startReplica(group, replicaSpec, restrictions),
    },
  };
}
