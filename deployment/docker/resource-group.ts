import { randomBytes } from 'node:crypto';
import type { DeployContext } from '../../runner/engine/deployment.js';
import type { ProcessLog } from '../../runner/io/process-log.js';
import { TestbedError } from '../../runner/model/errors.js';
import type { Secret } from '../../runner/model/secrets.js';
import { Container, type ContainerSpec } from './container.js';
import { type Engine, getEngineErrorMessage } from './engine.js';
import { type Image, obtainImage } from './image.js';
import { type ReaperRegistration, registerGroup } from './reaper.js';

/** The Docker resources of one target, which are removed together. */
export class ResourceGroup {
  /** The target's secrets, for the runner container. */
  readonly secretValues: Secret[] = [];
  /** Called after the resources have been removed. */
  onClosed: (() => Promise<void>) | undefined;
  readonly #controller = new AbortController();
  /** Aborts when the group closes. */
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #registration: ReaperRegistration;
  readonly #containers: Container[] = [];
  readonly #pending = new Set<Promise<unknown>>();
  #closed: Promise<void> | undefined;

  constructor(
    readonly engine: Engine,
    private readonly context: DeployContext,
  ) {
    this.#registration = registerGroup(engine);
  }

  /** Any container, network, volume or image with these labels is removed with the group. */
  get labels(): Record<string, string> {
    return this.#registration.labels;
  }

  addSecrets(values: Secret[]): void {
    for (const value of values) this.context.secrets.add(value);
    this.secretValues.push(...values);
  }

  reportStatus(message: string): void {
    this.context.emit({ type: 'status', message });
  }

  getLog(role: string): ProcessLog {
    return this.context.logs.getLog(role);
  }

  obtainImage(name: string, platform?: string): Promise<Image> {
    return obtainImage(this.engine, name, { platform, onPull: () => this.reportStatus(`Pulling ${name}`) });
  }

  /** Creates a network that no other run shares, and returns its name. */
  createNetwork(): Promise<string> {
    return this.#trackCreation('The network could not be created', async () => {
      const name = `mcp-testbed-${randomBytes(6).toString('hex')}`;
      await this.engine.docker.createNetwork({ Name: name, Labels: this.labels });
      return name;
    });
  }

  /** Starts a container, without waiting for it to listen. */
  startContainer(spec: ContainerSpec): Promise<Container> {
    return this.#trackCreation(`The ${spec.role} container could not start`, async () => {
      const container = await Container.create(this.engine, { ...spec, labels: this.labels }, this.getLog(spec.role));
      this.#containers.push(container);
      await container.start();
      return container;
    });
  }

  unref(): void {
    for (const container of this.#containers) container.stdin?.unref();
  }

  /** Removes every resource, including those still being created. If that fails, the reaper stays active. */
  close(): Promise<void> {
    this.#closed ??= this.#removeAll().catch((error) => {
      throw new TestbedError(`The run's containers could not all be removed: ${getEngineErrorMessage(error)}`);
    });
    return this.#closed;
  }

  async #removeAll(): Promise<void> {
    this.#controller.abort(new TestbedError('The testbed has been stopped.'));
    await Promise.allSettled(this.#pending);
    await Promise.all(this.#containers.map((container) => container.remove()));
    await this.#registration.removeResources();
    await this.onClosed?.();
  }

  /** Makes `close` wait for `operation`, which may create resources. */
  trackOperation<Result>(operation: Promise<Result>): Promise<Result> {
    this.#pending.add(operation);
    return operation.finally(() => this.#pending.delete(operation));
  }

  async #trackCreation<Result>(errorPrefix: string, create: () => Promise<Result>): Promise<Result> {
    this.signal.throwIfAborted();
    return this.trackOperation(create()).catch((error) => {
      throw new TestbedError(`${errorPrefix}: ${getEngineErrorMessage(error)}`);
    });
  }
}
