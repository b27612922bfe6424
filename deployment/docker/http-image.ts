import { getResourceUrl } from '../../config/oauth.js';
import type { ImageTarget } from '../../config/options.js';
import type { ComposeTarget } from '../../config/targets.js';
import { DiagnosedError, type ErrorDetails } from '../../runner/model/errors.js';
import type { HttpServer } from '../../runner/model/job.js';
import type { IssuerSettings } from '../../runner/model/oauth.js';
import { createIssuerSettings } from '../../runner/oauth/issuer-settings.js';
import { createServerJob } from '../server.js';
import type { Container } from './container.js';
import type { ContainerDeployContext, ContainerStack } from './container-deployment.js';
import { ignoreMissing } from './engine.js';
import { getHealthcheckCommand } from './healthcheck.js';
import { startProxy } from './proxy/index.js';
import { type Service, waitForPort } from './readiness.js';
import { startReplica } from './replica.js';
import type { ResourceGroup } from './resource-group.js';
import { createRemoteExecutor } from './rpc/remote-executor.js';
import { RUNNER_HOST } from './rpc/runner-container.js';
import { borrowRunnerNetwork, startRunnerNetwork } from './runner-network.js';
import {
  buildServerSpec,
  choosePort,
  getReplicaHosts,
  obtainServerImage,
  removePort,
  SERVER_HOST,
} from './server-spec.js';

const ISSUER_PORT = 9000;

/** A client that calls the server by an alias sends the port in Host too. */
export function buildHttpServer(
  { path, alias }: Pick<ImageTarget, 'path' | 'alias'>,
  host: string,
  port: number,
): HttpServer {
  const names = alias.map((name) => (name === removePort(name) && port !== 80 ? `${name}:${port}` : name));
  return { url: `http://${host}:${port}${path}`, names };
}

/** Returns the Host header that a sidecar proxy would forward to `server`. */
export function getSidecarHost({ publicHost }: Pick<ImageTarget, 'publicHost'>, server: HttpServer): string {
  return publicHost ?? server.names[0] ?? new URL(server.url).host;
}

export async function waitForServiceExit({
  title,
  container,
}: {
  title: string;
  container: Pick<Container, 'log' | 'exit'>;
}): Promise<ErrorDetails> {
  const { description } = await container.exit;
  return { message: `${title} ${description} during the run.`, log: container.log.getTail() };
}

/** Returns the settings of the issuer in the runner container, if `target` has one. `serverAddress` is `host:port`. */
export async function buildIssuerSettings(
  target: ImageTarget | ComposeTarget,
  serverAddress: string,
): Promise<IssuerSettings | undefined> {
  const audience = getResourceUrl(target, `http://${serverAddress}${target.path}`);
  return target.issuer ? createIssuerSettings(target, `${RUNNER_HOST}:${ISSUER_PORT}`, audience) : undefined;
}

/** Starts an image's replicas, its proxy and a runner on a network of their own, and waits until they listen. */
export async function deployHttpImage(
  group: ResourceGroup,
  target: ImageTarget,
  context: ContainerDeployContext,
): Promise<ContainerStack> {
  const { settings, publishPort } = context;
  const { timeout } = settings;
  // A runner's issuer has the settings and the keys of one target.
  const { name, runner: runnerStarted } =
    context.sharesRunner && !target.issuer ? borrowRunnerNetwork(group, context) : startRunnerNetwork(group);
  const [image, network] = await Promise.all([obtainServerImage(group, target), name]);
  const port = choosePort(target.port, image);
  const issuer = await buildIssuerSettings(target, `${SERVER_HOST}:${port}`);
  const spec = { ...(await buildServerSpec(group, target, image, issuer)), network };
  const hosts = getReplicaHosts(target);

  // A server may fetch the issuer's keys during start-up.
  if (issuer) await (await runnerStarted).call('startIssuer', issuer);
  const startServer = async (host: string, index: number): Promise<Service & { container: Container }> => {
    const isSingle = hosts.length === 1;
    const container = await group.startContainer({
      ...spec,
      role: isSingle ? SERVER_HOST : host,
      aliases: [host, SERVER_HOST, ...target.alias.map(removePort)],
      publish: publishPort && index === 0 ? port : undefined,
    });
    return { title: isSingle ? 'The container' : `Replica ${index + 1}`, container, host, port, portFlag: '--port' };
  };
  const [runner, ...servers] = await Promise.all([runnerStarted, ...hosts.map(startServer)]);
  const firstServer = servers[0] as (typeof servers)[number];
  await Promise.all(servers.map((server) => waitForPort(group, runner, server, timeout))).catch((error) => {
    if (!issuer || issuer.tls || !(error instanceof DiagnosedError)) throw error;
    const fix = 'If the server requires an HTTPS issuer, pass --issuer-tls and make it trust the CA at {{ca}}.';
    throw new DiagnosedError({ ...error.details, fix: error.details.fix ?? fix });
  });

  const addresses = (): Promise<string[]> =>
    Promise.all(servers.map(async ({ container }) => (await container.getAddresses()).ip));
  const proxy = target.proxy ? await startProxy(group, target, { network, hosts, addresses, port, issuer }) : undefined;
  if (proxy) await waitForPort(group, runner, proxy.service, timeout);

  // The direct lane reaches the first replica only.
  const restartServer = async (): Promise<boolean> => {
    const { container } = servers[0] as typeof firstServer;
    const state = (await container.inspect().catch(ignoreMissing))?.State;
    // A container that someone killed or removed did not crash.
    if (!state || (state.ExitCode === 137 && !state.OOMKilled)) return false;
    await container.remove();
    servers[0] = await startServer(firstServer.host, 0);
    await waitForPort(group, runner, servers[0], timeout);
    return true;
  };

  const url = publishPort
    ? `http://${(await firstServer.container.getAddresses()).published}${target.path}`
    : undefined;
  const address = { server: buildHttpServer(target, firstServer.host, port), issuer, proxy: proxy?.lane };
  const replicaSpec = {
    container: spec,
    http: { runner, port },
    startupSeconds: timeout,
    stopGraceSeconds: target.stopGrace,
  };
  return {
    images: { server: image, runner: runner.image, proxy: proxy?.image },
    url,
    issueToken: () => runner.call('issueToken', createServerJob(target, address, settings)),
    createExecutor: (runContext) =>
      createRemoteExecutor(runner, createServerJob(target, address, runContext.settings), runContext, url),
    waitForExit: () => Promise.race([...servers, ...(proxy ? [proxy.service] : [])].map(waitForServiceExit)),
    // A new container would get another published port, which the users of `url` do not know.
    restartServer: publishPort ? undefined : restartServer,
    container: {
      transport: 'http',
      hasHealthcheck: !!getHealthcheckCommand(await firstServer.container.inspect()),
      publicHost: getSidecarHost(target, address.server),
      startReplica: (restrictions) => startReplica(group, replicaSpec, restrictions),
    },
  };
}
