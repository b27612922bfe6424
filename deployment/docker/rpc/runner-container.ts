import type { BirpcReturn } from 'birpc';
import { connectRpc } from '../../../runner/io/rpc.js';
import { DiagnosedError } from '../../../runner/model/errors.js';
import type { Container, ContainerSpec } from '../container.js';
import type { Image } from '../image.js';
import type { ResourceGroup } from '../resource-group.js';
import type { HostFunctions, RunnerFunctions } from './protocol.js';

/** The runner's name on the network, by which servers reach the issuer. */
export const RUNNER_HOST = 'mcp-testbed-issuer';

/** The host's end of the RPC connection to a runner container, over that container's stdin and stdout. */
export class RunnerContainer {
  /** Receives the events of the current run. */
  onEvent: HostFunctions['emit'] | undefined;
  recoverServer: HostFunctions['recoverServer'] | undefined;
  readonly #rpc: BirpcReturn<RunnerFunctions, HostFunctions>;
  #exitError: Error | undefined;

  private constructor(
    /** The resources of the target that it serves. */
    public group: ResourceGroup,
    readonly image: Image,
    readonly container: Container,
  ) {
    container.log.follow(container.stderr);
    const functions: HostFunctions = {
      emit: (event) => this.onEvent?.(event),
      recoverServer: async (shouldRestart) => (await this.recoverServer?.(shouldRestart)) ?? { isRestarted: false },
      addSecret: (value) => this.group.addSecrets([value]),
    };
    this.#rpc = connectRpc(functions, container.stdout, container.stdin);
    void container.exit.then(({ description }) => {
      const error = new DiagnosedError({
        message: `The runner container ${description}.`,
        log: container.log.getTail(),
      });
      this.#exitError = error;
      this.#rpc.$rejectPendingCalls(({ reject }) => reject(error));
    });
  }

  static async start(
    group: ResourceGroup,
    image: Image,
    network: string,
    options: Partial<Pick<ContainerSpec, 'role' | 'aliases' | 'alsoJoins'>> = {},
  ): Promise<RunnerContainer> {
    const entrypoint = ['node', '/opt/mcp-testbed/dist/container-runner.js'];
    const spec = { role: 'runner', image: image.id, network, entrypoint, user: 'node', interactive: true, ...options };
    return new RunnerContainer(group, image, await group.startContainer(spec));
  }

  get isRunning(): boolean {
    return !this.#exitError;
  }

  async call<Name extends keyof RunnerFunctions>(
    method: Name,
    ...args: Parameters<RunnerFunctions[Name]>
  ): Promise<Awaited<ReturnType<RunnerFunctions[Name]>>> {
    this.group.signal.throwIfAborted();
    if (this.#exitError) throw this.#exitError;
    this.container.stdin.ref();
    return (await this.#rpc.$call(method, ...(args as never))) as never;
  }
}
