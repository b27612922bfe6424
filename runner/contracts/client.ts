import { Client, ProtocolError, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { LIMITS } from '../model/limits.js';
import { isStateless, type Revision } from '../model/revision.js';
import { TESTBED_VERSION } from '../model/versions.js';

/** The SDK's client, which also counts pending requests and records the errors that the server sent. */
export class ContractClient extends Client {
  pendingRequestCount = 0;
  readonly serverErrors = new WeakSet<object>();

  constructor(revision: Revision) {
    super(
      { name: 'mcp-testbed', version: TESTBED_VERSION },
      {
        capabilities: { elicitation: {} },
        listMaxPages: LIMITS.pages,
        ...(isStateless(revision)
          ? { versionNegotiation: { mode: { pin: revision } } }
          : { supportedProtocolVersions: [revision] }),
      },
    );
    this.setRequestHandler('elicitation/create', () => ({ action: 'decline' }));
  }

  override async request(...args: unknown[]): Promise<never> {
    this.pendingRequestCount++;
    try {
      return (await super.request(...(args as Parameters<Client['request']>))) as never;
    } catch (error) {
      if (error instanceof ProtocolError) this.serverErrors.add(error);
      throw error;
    } finally {
      this.pendingRequestCount--;
    }
  }

  async connectToUrl(url: string): Promise<void> {
    await this.connect(new StreamableHTTPClientTransport(new URL(url)));
    // The SDK holds a result to its tool's output schema only once it has listed the tools.
    if (this.getServerCapabilities()?.tools) await this.listTools();
  }
}
