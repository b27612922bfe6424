import { mapValues } from 'es-toolkit';
import type { StartedDockerComposeEnvironment, StartedNetwork, StartedTestContainer } from 'testcontainers';
import { getRunSettings, type ImageTarget, parseOptions, type TargetInput } from '../config/options.js';
import { FIXTURE, toTargetName } from '../config/targets.js';
import { deployContainers, deployImage, type StartStack } from '../deployment/docker/deploy.js';
import { connectEngine, connectTestcontainersEngine, type Engine } from '../deployment/docker/engine.js';
import { findSelectedEndpoint } from '../deployment/docker/engine-endpoint.js';
import { LogSet } from '../runner/io/log-set.js';
import { getErrorMessage, TestbedError } from '../runner/model/errors.js';
import { Secrets } from '../runner/model/secrets.js';
import { attachToContainer, attachToEnvironment } from './existing-server.js';
import { StartedMcpTestbed } from './started-testbed.js';

/** The options that apply only to a container that the testbed starts. */
const STARTUP_OPTIONS = [
  'stdio',
  'env',
  'envFile',
  'args',
  'volumes',
  'network',
  'issuer',
  'proxy',
  'replicas',
  'user',
  'readOnly',
  'restricted',
  'entrypoint',
  'platform',
  'tmpfs',
] as const;

export interface IssuerOptions {
  /** Serves the issuer over HTTPS. `{{ca}}` is the path of its CA's certificate in the container. */
  tls?: boolean;
  /** Default: the scopes that the server advertises. */
  scopes?: string[];
  /** Added to every token. */
  claims?: Record<string, string | boolean | object>;
  /** The tokens' `typ` header, or `opaque` for tokens that the server verifies at `{{introspection}}`. */
  tokenType?: 'jwt' | 'at+jwt' | 'opaque';
}

export interface ProxyOptions {
  /** A file with your own configuration for nginx, Caddy or Traefik. */
  config?: string;
  /** The port on which the proxy listens. Default: 8080. */
  port?: number;
  /** A gateway's environment, in which `{{upstream}}` expands to the server's URL. */
  environment?: Record<string, string>;
  /** A gateway's arguments, likewise. */
  command?: string[];
}

/** An MCP server in a container, and the settings for testing it. */
export class McpTestbed {
  readonly #input: TargetInput;
  readonly #started: StartedTestContainer | StartedDockerComposeEnvironment | undefined;
  readonly #service: string;
  #proxyService: string | undefined;
  #usesTestcontainersNetwork = false;
  #name: string;
  #timeout: number | undefined;

  /** Takes an image's name, or a container that the test has started. With neither, it is the bundled fixture. */
  constructor(server?: string | StartedTestContainer);
  /** Takes a Compose environment that the test has started, and the name of the server's service. */
  constructor(environment: StartedDockerComposeEnvironment, service: string);
  constructor(server?: string | StartedTestContainer | StartedDockerComposeEnvironment, service?: string) {
    this.#started = typeof server === 'object' ? server : undefined;
    this.#service = service ?? '';
    const image = typeof server === 'object' ? 'server' : server;
    this.#input = image === undefined ? { bundled: 'image' } : { image };
    this.#name = service ?? (image === undefined ? FIXTURE : toTargetName(image));
  }

  /** The target's name in reports, baselines and snapshots. */
  withName(name: string): this {
    this.#name = name;
    return this;
  }

  /** The port in the container. Default: the only one that it exposes. */
  withPort(port: number): this {
    return this.#setOptions({ port });
  }

  /** The MCP endpoint. Default: `/mcp`. */
  withPath(path: string): this {
    return this.#setOptions({ path });
  }

  /** The image uses the stdio transport. Each session gets a container of its own. */
  withStdio(): this {
    return this.#setOptions({ stdio: true });
  }

  withEnvironment(environment: Record<string, string>): this {
    return this.#setOptions({ env: { ...this.#input.env, ...environment } });
  }

  withEnvironmentFiles(...files: string[]): this {
    return this.#add('envFile', files);
  }

  /** The arguments that replace the image's CMD. */
  withCommand(command: string[]): this {
    return this.#setOptions({ args: command });
  }

  /** Each is `SOURCE:/TARGET[:ro]`, with a path or a volume's name as the source. */
  withVolumes(...volumes: string[]): this {
    return this.#add('volumes', volumes);
  }

  /** A network that the server also joins, such as the one that its database is on. */
  withNetwork(network: Pick<StartedNetwork, 'getName'> | string): this {
    this.#usesTestcontainersNetwork = typeof network !== 'string';
    return this.#setOptions({ network: typeof network === 'string' ? network : network.getName() });
  }

  /** The names by which other services call the server. It must accept each as its Host. */
  withAliases(...aliases: string[]): this {
    return this.#add('alias', aliases);
  }

  /** Added to every request, and kept out of every result. */
  withHeaders(headers: Record<string, string>): this {
    return this.#setOptions({ headers: { ...this.#input.headers, ...headers } });
  }

  /** The Host by which clients call the server in production. */
  withPublicHost(publicHost: string): this {
    return this.#setOptions({ publicHost });
  }

  /** The URL by which clients reach the endpoint in production. The proxy lane requests its path. */
  withPublicUrl(publicUrl: string): this {
    return this.#setOptions({ publicUrl });
  }

  withUser(user: string): this {
    return this.#setOptions({ user });
  }

  /** Replaces the image's ENTRYPOINT, and removes its CMD. */
  withEntrypoint(entrypoint: string): this {
    return this.#setOptions({ entrypoint });
  }

  /** Such as `linux/amd64`. */
  withPlatform(platform: string): this {
    return this.#setOptions({ platform });
  }

  /** Makes the root filesystem read-only. Each of `tmpfsPaths` gets an empty, writable tmpfs. */
  withReadOnly(...tmpfsPaths: string[]): this {
    return this.#setOptions({ readOnly: true }).#add('tmpfs', tmpfsPaths);
  }

  /** Runs the server with a read-only root filesystem, a non-root UID and no capabilities. */
  withRestricted(): this {
    return this.#setOptions({ restricted: true });
  }

  /** Also tests through this service of the Compose environment. Default `port`: the one that it publishes. */
  withProxyService(service: string, port?: number): this {
    this.#proxyService = service;
    return this.#setOptions({ proxyPort: port });
  }

  /** Browser origins that the server accepts. */
  withAllowedOrigins(...origins: string[]): this {
    return this.#add('allowedOrigins', origins);
  }

  /** A PEM file of certificate authorities to trust. */
  withCaFile(caFile: string): this {
    return this.#setOptions({ caFile });
  }

  /** Tools of the product that may be called. */
  withAllowedTools(...names: string[]): this {
    return this.#add('allowTools', names);
  }

  /** Resources of the product that may be read. */
  withAllowedResources(...uris: string[]): this {
    return this.#add('allowResources', uris);
  }

  /** Prompts of the product that may be requested. */
  withAllowedPrompts(...names: string[]): this {
    return this.#add('allowPrompts', names);
  }

  /** Requires every fixture feature. */
  withRequiredFixtures(): this {
    return this.#setOptions({ requireFixtures: true });
  }

  /** Contract files to run against the server, after the other checks. */
  withContracts(...files: string[]): this {
    return this.#add('contracts', files);
  }

  /** Starts a token issuer, which `{{issuer}}` and the related placeholders name in the environment and command. */
  withIssuer({ tls, scopes, claims = {}, tokenType }: IssuerOptions = {}): this {
    // A claim's value is given as JSON text, so a string is quoted too.
    const issuerClaims = mapValues(claims, (value) => JSON.stringify(value));
    return this.#setOptions({
      issuer: true,
      issuerTls: tls,
      issuerScopes: scopes,
      issuerClaims,
      issuerTokenType: tokenType,
    });
  }

  /** Puts `nginx`, `caddy`, `traefik` or a gateway's image in front, and runs every check through it as well. */
  withProxy(proxy: string, { config, port, environment, command }: ProxyOptions = {}): this {
    return this.#setOptions({ proxy, proxyConfig: config, proxyPort: port, proxyEnv: environment, proxyArgs: command });
  }

  /** Copies of the server behind the proxy. */
  withReplicas(replicas: number): this {
    return this.#setOptions({ replicas });
  }

  /** Milliseconds in which the container must exit after its stop signal. Default: 10,000. */
  withStopGrace(milliseconds: number): this {
    return this.#setOptions({ stopGrace: milliseconds / 1000 });
  }

  /** Milliseconds in which the server must listen. Default: 30,000. */
  withStartupTimeout(milliseconds: number): this {
    this.#timeout = milliseconds / 1000;
    return this;
  }

  /** Resolves once the server accepts connections. Otherwise it throws the cause, and leaves nothing running. */
  async start(): Promise<StartedMcpTestbed> {
    const startupKeys = this.#started ? STARTUP_OPTIONS.filter((key) => this.#input[key] !== undefined) : [];
    if (startupKeys.length > 0) {
      throw new TestbedError(`A started container cannot be given ${startupKeys.join(', ')}. Name its image instead.`);
    }
    const targets = { [this.#name]: structuredClone(this.#input) };
    const options = parseOptions({ targets, timeout: this.#timeout }, (path) => String(path.at(-1)));
    const target = options.targets[0] as ImageTarget;
    const startStack = this.#selectStartStack();
    const secrets = new Secrets();
    const logs = new LogSet(secrets);
    const { signal } = new AbortController();
    const context = { settings: getRunSettings(options), secrets, logs, signal, emit: () => {}, publishPort: true };
    const deployment = await deployContainers(target, context, startStack, await this.#connectEngine()).catch(
      (error) => {
        throw new TestbedError(secrets.redactMessage(getErrorMessage(error)));
      },
    );
    deployment.unref();
    return new StartedMcpTestbed({
      deployment,
      secrets,
      logs,
      target,
      targets,
      hasProxy: !!(target.proxy ?? this.#proxyService),
    });
  }

  #selectStartStack(): StartStack<ImageTarget> {
    const started = this.#started;
    if (started && 'getContainer' in started) return attachToEnvironment(started, this.#service, this.#proxyService);
    if (this.#proxyService) throw new TestbedError('withProxyService() requires a Compose environment.');
    return started ? attachToContainer(started) : deployImage;
  }

  /** Uses the engine that DOCKER_HOST or a context selects, unless the test's own resources are on that of testcontainers. */
  #connectEngine(): Promise<Engine> {
    const endpoint = this.#started || this.#usesTestcontainersNetwork ? undefined : findSelectedEndpoint();
    return endpoint ? connectEngine(endpoint) : connectTestcontainersEngine();
  }

  #setOptions(settings: TargetInput): this {
    Object.assign(this.#input, settings);
    return this;
  }

  #add(
    key:
      | 'contracts'
      | 'envFile'
      | 'volumes'
      | 'tmpfs'
      | 'alias'
      | `allow${'edOrigins' | 'Tools' | 'Resources' | 'Prompts'}`,
    items: string[],
  ): this {
    return this.#setOptions({ [key]: [...(this.#input[key] ?? []), ...items] });
  }
}
