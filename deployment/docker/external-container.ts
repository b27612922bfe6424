import type { IncomingMessage } from 'node:http';
import { addAbortSignal, PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { partition, pick } from 'es-toolkit';
import { findSecretsInArguments, findSecretsInEnv } from '../../config/find-secrets.js';
import type { ProcessLog } from '../../runner/io/process-log.js';
import { TestbedError } from '../../runner/model/errors.js';
import { type ContainerSpec, type Exit, type Inspection, waitForExit } from './container.js';
import { type Docker, ignoreMissing } from './engine.js';
import { getTcpPorts } from './image.js';
import type { ResourceGroup } from './resource-group.js';

export const SERVICE_LABEL = 'com.docker.compose.service';
export const PROJECT_LABEL = 'com.docker.compose.project';

// biome-ignore format: a list of field names
const COPIED_HOST_SETTINGS = [
  'Binds', 'Mounts', 'Tmpfs', 'VolumesFrom', 'ReadonlyRootfs', 'CapAdd', 'CapDrop', 'SecurityOpt', 'GroupAdd', 'Init',
  'ExtraHosts', 'Dns', 'Sysctls', 'Ulimits', 'Memory', 'ShmSize',
] as const;

/** A container that Compose or the user's test created. It is observed, and never changed. */
export class ExternalContainer {
  readonly id: string;
  readonly log: ProcessLog;
  #logCopied: Promise<void> | undefined;

  private constructor(
    private readonly group: ResourceGroup,
    readonly handle: Docker.Container,
    readonly inspection: Inspection,
    /** The container whose network namespace it uses. This is usually itself. */
    private readonly networkOwner: Inspection,
    role: string,
  ) {
    this.id = inspection.Id;
    this.log = group.getLog(role);
  }

  /** Inspects the container `id`, and registers the secrets in its environment and arguments with `group`. */
  static async inspect(group: ResourceGroup, id: string, role: string): Promise<ExternalContainer> {
    const { docker } = group.engine;
    const handle = docker.getContainer(id);
    const inspection = await handle.inspect().catch(ignoreMissing);
    if (!inspection) throw new TestbedError('The container is not running.');
    const ownerId = /^container:(.+)/.exec(inspection.HostConfig.NetworkMode ?? '')?.[1];
    const networkOwner = ownerId ? await docker.getContainer(ownerId).inspect() : inspection;
    const container = new ExternalContainer(group, handle, inspection, networkOwner, role);
    group.addSecrets([
      ...findSecretsInEnv(container.env),
      ...findSecretsInArguments([inspection.Path, ...inspection.Args]),
    ]);
    return container;
  }

  get env(): Record<string, string> {
    const entries = (this.inspection.Config.Env ?? []).map((entry) => entry.split(/=(.*)/s, 2));
    return Object.fromEntries(entries.filter((pair) => pair.length === 2));
  }

  /** The name of its Compose service, if it has one. */
  get serviceName(): string | undefined {
    return this.inspection.Config.Labels?.[SERVICE_LABEL];
  }

  /** The subject of a diagnosis. */
  get title(): string {
    return this.serviceName ? `The service ${this.serviceName}` : 'The container';
  }

  get exposedPorts(): number[] {
    return getTcpPorts(this.inspection.Config.ExposedPorts);
  }

  /** Its networks. Testcontainers may connect it to the default bridge too, which is used only if there is no other. */
  get networks(): [string, ...string[]] {
    const names = Object.keys(this.networkOwner.NetworkSettings.Networks).filter((name) => !/^(host|none)$/.test(name));
    const [first = names[0], ...others] = partition(
      names.filter((name) => name !== 'bridge'),
      (name) => this.#isProjectNetwork(name),
    ).flat();
    if (!first) throw new TestbedError(`${this.title} is on no bridge network, so the runner cannot reach it.`);
    return [first, ...others];
  }

  #isProjectNetwork(name: string): boolean {
    return name.startsWith(`${this.inspection.Config.Labels?.[PROJECT_LABEL]}_`);
  }

  /** Returns its address on its first network. A name is preferred, because a restart may change the IP address. */
  getHost(isOnlyReplica: boolean): string {
    const { Config, Id, NetworkSettings } = this.networkOwner;
    const [network] = this.networks;
    const serviceName = Config.Labels?.[SERVICE_LABEL];
    if (!serviceName || network === 'bridge') return NetworkSettings.Networks[network]?.IPAddress || 'exited.invalid';
    // On a shared network, the service name may also belong to another project.
    return isOnlyReplica && this.#isProjectNetwork(network) ? serviceName : Id.slice(0, 12);
  }

  /** Returns the `host:port` at which this process reaches `port`, if that is published. */
  getPublishedAddress(port: number): string | undefined {
    const hostPort = this.networkOwner.NetworkSettings.Ports?.[`${port}/tcp`]?.[0]?.HostPort;
    return hostPort && `${this.group.engine.host}:${hostPort}`;
  }

  /** Returns the settings of an equivalent container. Files that were copied into this one are not included. */
  toSpec(): Omit<ContainerSpec, 'role'> {
    const { Image, Config, HostConfig } = this.inspection;
    const [network, ...alsoJoins] = this.networks;
    return {
      image: Image,
      network,
      alsoJoins,
      entrypoint: [Config.Entrypoint ?? []].flat(),
      args: Config.Cmd ?? undefined,
      env: this.env,
      user: Config.User,
      workingDir: Config.WorkingDir,
      stopSignal: (Config as { StopSignal?: string }).StopSignal,
      healthcheck: Config.Healthcheck,
      hostConfig: pick(HostConfig, COPIED_HOST_SETTINGS),
    };
  }

  /** Copies its output to `log`: the output so far or, with `follow`, all until the group closes. Only one call counts. */
  copyLog(follow: boolean): Promise<void> {
    // Some log drivers cannot be read.
    this.#logCopied ??= this.#streamLog(follow).catch(() => {});
    return this.#logCopied;
  }

  async #streamLog(follow: boolean): Promise<void> {
    const { modem } = this.group.engine.docker;
    const request = { path: `/containers/${this.id}/logs?`, method: 'GET', isStream: true, statusCodes: { 200: true } };
    const stream = await new Promise<IncomingMessage>((resolve, reject) =>
      modem.dial({ ...request, options: { follow, stdout: true, stderr: true } } as never, (error, result) =>
        error ? reject(error) : resolve(result as IncomingMessage),
      ),
    );
    const output = new PassThrough();
    this.log.follow(output);
    if (this.inspection.Config.Tty) stream.pipe(output);
    else modem.demuxStream(stream, output, output);
    if (follow)
      addAbortSignal(this.group.signal, stream)
        .on('error', () => {})
        .socket.unref();
    else await finished(stream);
  }

  /** Waits for its next exit. A pending wait keeps this process alive, so `signal` ends it, and then it never settles. */
  waitForExit(signal: AbortSignal): Promise<Exit> {
    return waitForExit(this.handle, signal).catch(() => new Promise<Exit>(() => {}));
  }

  /** As `waitForExit`, but ignores an exit after which its restart policy starts it again. */
  async waitForFinalExit(signal: AbortSignal): Promise<Exit> {
    const exit = await this.waitForExit(signal);
    const inspection = await this.handle.inspect().catch(() => undefined);
    return inspection?.State.Running ? this.waitForFinalExit(signal) : exit;
  }
}
