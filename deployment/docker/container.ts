import type { Socket } from 'node:net';
import { posix } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { ProcessLog } from '../../runner/io/process-log.js';
import { type ArchivedFile, copyFilesToVolumes, createArchive } from './archive.js';
import { type Docker, type Engine, ignoreMissing } from './engine.js';

export interface ContainerSpec {
  /** Its role in the run, such as `server` or `proxy`. Names its log file and sets a label. */
  role: string;
  image: string;
  /** A network's name, or `container:ID`. */
  network: string;
  /** Its hostnames on `network`. */
  aliases?: string[];
  /** Additional networks, on which it has no alias. */
  alsoJoins?: string[];
  /** The DNS servers for hostnames outside its networks. */
  dns?: string[];
  /** Entries for its /etc/hosts, each `NAME:ADDRESS`. */
  extraHosts?: string[];
  entrypoint?: string[];
  args?: string[];
  env?: Record<string, string>;
  user?: string;
  workingDir?: string;
  stopSignal?: string;
  healthcheck?: Docker.HealthConfig;
  /** `OS/ARCHITECTURE[/VARIANT]`. */
  platform?: string;
  labels?: Record<string, string>;
  /** Overrides for the engine's HostConfig. */
  hostConfig?: Docker.HostConfig;
  /** Each is `SOURCE:/TARGET[:OPTIONS]`. */
  binds?: string[];
  /** Copied into the container before it starts, which also works on a remote engine. */
  files?: ArchivedFile[];
  /** A port to publish on the engine's host. */
  publish?: number;
  /** Keeps stdin open, and leaves stdout and stderr for the caller to read. */
  interactive?: boolean;
}

export interface Exit {
  code: number;
  /** Such as "exited with code 1". */
  description: string;
}

export type Inspection = Docker.ContainerInspectInfo;

function buildCreateOptions(spec: ContainerSpec, engine: Engine): Docker.ContainerCreateOptions {
  const published = spec.publish ? [`${spec.publish}/tcp`] : [];
  const binding = [{ HostIp: engine.isLocal ? '127.0.0.1' : '', HostPort: '' }];
  // The engine rejects a copy into a read-only root filesystem.
  const volumePaths = spec.hostConfig?.ReadonlyRootfs ? (spec.files ?? []).map(({ path }) => posix.dirname(path)) : [];
  return {
    Image: spec.image,
    Entrypoint: spec.entrypoint,
    Cmd: spec.args?.length ? spec.args : undefined,
    Env: Object.entries(spec.env ?? {}).map(([name, value]) => `${name}=${value}`),
    User: spec.user,
    WorkingDir: spec.workingDir,
    StopSignal: spec.stopSignal,
    Volumes: Object.fromEntries(volumePaths.map((path) => [path, {}])),
    Healthcheck: spec.healthcheck,
    Labels: { ...spec.labels, 'mcp-testbed.role': spec.role },
    AttachStdin: spec.interactive,
    OpenStdin: spec.interactive,
    StdinOnce: spec.interactive,
    ExposedPorts: Object.fromEntries(published.map((port) => [port, {}])),
    HostConfig: {
      NetworkMode: spec.network,
      Dns: spec.dns,
      ExtraHosts: spec.extraHosts,
      Binds: spec.binds,
      PortBindings: Object.fromEntries(published.map((port) => [port, binding])),
      // An engine may add an init by default, which would mask an image that ignores its stop signal.
      Init: false,
      // Output is read from the attached stream. A log driver would store it unredacted and unbounded.
      LogConfig: { Type: 'none', Config: {} },
      ...spec.hostConfig,
    },
    NetworkingConfig: spec.aliases && { EndpointsConfig: { [spec.network]: { Aliases: spec.aliases } } },
  };
}

/** Waits for a container to exit. One that has been removed counts as killed. */
export async function waitForExit(handle: Docker.Container, abortSignal?: AbortSignal): Promise<Exit> {
  const code: number = (await handle.wait({ abortSignal }).catch(ignoreMissing))?.StatusCode ?? 137;
  if (code !== 137) return { code, description: `exited with code ${code}` };
  const isOutOfMemory = (await handle.inspect().catch(ignoreMissing))?.State.OOMKilled;
  return { code, description: isOutOfMemory ? 'ran out of memory and was killed' : 'was killed (exit code 137)' };
}

/** A container that a `ResourceGroup` creates and removes. */
export class Container {
  readonly stdout = new PassThrough();
  readonly stderr = new PassThrough();
  /** Its output, unless it is interactive. */
  readonly log: ProcessLog;
  /** Resolves when the container has exited and its output is drained. */
  exit!: Promise<Exit>;
  /** The attached connection to the engine, which carries stdin, stdout and stderr. */
  stdin!: Socket;
  readonly #engine: Engine;
  readonly #handle: Docker.Container;
  readonly #spec: ContainerSpec;
  #removal: Promise<void> | undefined;

  private constructor(engine: Engine, handle: Docker.Container, spec: ContainerSpec, log: ProcessLog) {
    this.#engine = engine;
    this.#handle = handle;
    this.#spec = spec;
    this.log = spec.interactive ? log : log.follow(this.stdout, this.stderr);
  }

  static async create(engine: Engine, spec: ContainerSpec, log: ProcessLog): Promise<Container> {
    // Without `_query`, dockerode repeats every option in the URL, including the environment.
    const request = {
      _query: spec.platform ? { platform: spec.platform } : {},
      _body: buildCreateOptions(spec, engine),
    };
    return new Container(engine, await engine.docker.createContainer(request as never), spec, log);
  }

  get id(): string {
    return this.#handle.id;
  }

  async start(): Promise<void> {
    const { docker } = this.#engine;
    const { files, alsoJoins = [] } = this.#spec;
    const [socket] = await Promise.all([
      this.#attach(),
      files && this.#copyFiles(files),
      ...alsoJoins.map((network) => docker.getNetwork(network).connect({ Container: this.id })),
    ]);
    const drained = new Promise((resolve) => socket.once('end', resolve).once('close', resolve));
    await this.#handle.start();
    this.exit = drained
      .then(() => {
        this.stdout.end();
        this.stderr.end();
        return waitForExit(this.#handle);
      })
      .catch((): Exit => ({ code: -1, description: 'was lost with the connection to the engine' }));
  }

  async #copyFiles(files: ArchivedFile[]): Promise<void> {
    if (this.#spec.hostConfig?.ReadonlyRootfs) await copyFilesToVolumes(this.#handle, files);
    else await this.#handle.putArchive(await createArchive(files), { path: '/' });
  }

  /** Attaches before the start, so that no output is missed. */
  async #attach(): Promise<Socket> {
    const query = { stream: true, stdout: true, stderr: true, stdin: !!this.#spec.interactive };
    // `attach()` sends its options as a body too, which the engine can pass on to the container's stdin.
    const socket = await new Promise<Socket>((resolve, reject) => {
      const request = { path: `/containers/${this.id}/attach?`, method: 'POST', hijack: true, isStream: true };
      this.#engine.docker.modem.dial(
        { ...request, options: query, file: Buffer.alloc(0), statusCodes: { 200: true } } as never,
        (error, result) => (error ? reject(error) : resolve(result as Socket)),
      );
    });
    socket.on('error', () => {}); // A container exit is reported through `exit`.
    this.#engine.docker.modem.demuxStream(socket, this.stdout, this.stderr);
    this.stdin = socket;
    return socket;
  }

  inspect(): Promise<Inspection> {
    return this.#handle.inspect();
  }

  /** Returns the IP address on `spec.network` and the published `host:port`. Both are empty after an exit. */
  async getAddresses(): Promise<{ ip: string; published: string }> {
    const { Networks, Ports } = (await this.inspect()).NetworkSettings;
    const port = Ports?.[`${this.#spec.publish}/tcp`]?.[0]?.HostPort;
    return { ip: Networks[this.#spec.network]?.IPAddress ?? '', published: port ? `${this.#engine.host}:${port}` : '' };
  }

  /** Runs `command` in the container, and returns its exit code and its combined stdout and stderr. */
  async runCommand(command: string[]): Promise<{ exitCode?: number; output: string }> {
    const exec = await this.#handle.exec({ Cmd: command, AttachStdout: true, AttachStderr: true, Tty: true });
    const output = await text(await exec.start({ Tty: true }));
    return { exitCode: (await exec.inspect()).ExitCode ?? undefined, output };
  }

  async sendSignal(signal: string): Promise<void> {
    await this.#handle.kill({ signal });
  }

  remove(): Promise<void> {
    this.stdin?.ref();
    this.#removal ??= this.#handle
      .remove({ force: true, v: true })
      .catch(ignoreMissing)
      .then(() => this.exit)
      .then(() => void this.stdin?.destroy());
    return this.#removal;
  }
}
