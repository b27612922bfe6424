import { AbstractStartedContainer, GenericContainer, ImageName, type StartedTestContainer, Wait } from 'testcontainers';
import { connectTestcontainersEngine } from '../deployment/docker/engine.js';
import { obtainBundledImage } from '../deployment/docker/image-builder.js';
import { registerGroup } from '../deployment/docker/reaper.js';
import { LOOPBACK_HOSTS } from '../deployment/docker/server-spec.js';

const PORT = 3000;

/** The bundled fixture server, for a test of a client. Its image is built on first use. */
export class McpFixtureContainer extends GenericContainer {
  constructor() {
    super('mcp-testbed-fixture');
    this.withExposedPorts(PORT).withWaitStrategy(Wait.forLogMessage(/listening/i));
  }

  override async start(): Promise<StartedMcpFixtureContainer> {
    const engine = await connectTestcontainersEngine();
    const { name } = await obtainBundledImage(engine, 'fixture');
    // The image is local, so testcontainers must not add its configured registry prefix.
    this.imageName = Object.assign(ImageName.fromString(name), { string: name });
    this.createOpts.Image = name;
    if (this.environment.ALLOWED_HOSTS === undefined) {
      this.withEnvironment({ ALLOWED_HOSTS: [...LOOPBACK_HOSTS, engine.host, ...this.networkAliases].join(',') });
    }
    // A failed start can leave its container running, so the reaper is not released in that case.
    const { labels, unregister } = registerGroup(engine);
    this.withLabels({ ...labels, 'mcp-testbed.role': 'fixture' });
    return new StartedMcpFixtureContainer(await super.start(), unregister);
  }
}

export class StartedMcpFixtureContainer extends AbstractStartedContainer {
  readonly #unregister: () => void;

  /** Created by `McpFixtureContainer.start()`. */
  constructor(started: StartedTestContainer, unregister: () => void) {
    super(started);
    this.#unregister = unregister;
  }

  /** The MCP endpoint as reached from the test process. On its network it is `http://ALIAS:3000/mcp`. */
  get url(): string {
    return `http://${this.getHost()}:${this.getMappedPort(PORT)}/mcp`;
  }

  protected override async containerStopped(): Promise<void> {
    this.#unregister();
  }
}
